"""From documents and checked options to a query for the model, by either trainer."""

from contextlib import nullcontext
from typing import Any

from .._cluster.engine import Engine, LocalEngine
from .._cluster.workers import cluster
from .._core.progress import Progress
from .._core.quoting import call
from .._core.tables import Scratch, named
from .counting import counted_pieces, cut_into_pieces, first_stage
from .options import ITERATIVE
from .stages import Parts


def with_tables(scratch: Scratch, docs: Any, given: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The name of `docs`, and the options with the name of the keywords, which may be a dict."""
    name = scratch.enter_context(named(scratch.con, docs, [str(given["label_column"])]))
    keywords = given.get("keywords")
    if isinstance(keywords, dict):
        import pyarrow as pa

        listed = {
            key: [words] if isinstance(words, str) else words for key, words in keywords.items()
        }
        rows = [{"label": key, "keyword": word} for key, words in listed.items() for word in words]
        keywords = pa.Table.from_pylist(rows or [{"label": "", "keyword": ""}])[: len(rows)]
    return name, given if keywords is None else given | {"keywords": scratch.arrow(keywords)}


def model_query(
    scratch: Scratch, docs: str, given: dict[str, Any], progress: Progress | None = None
) -> str:
    """A query that gives the trained model's rows for as long as `scratch` lasts."""
    report = progress or (lambda stage, done: None)
    if given["method"] in ITERATIVE:
        from .._solver.fitting import fitted

        return fitted(scratch, docs, given, report)
    return _counted(scratch, docs, dict(given), report)


def _counted(scratch: Scratch, docs: str, options: dict[str, Any], progress: Progress) -> str:
    """The rows of `maxent_train(docs, **options)`, counted in pieces if the rows are many."""
    con, address = scratch.con, options.pop("dask", None)
    progress("Reading", None)
    settings, rows, labels = first_stage(scratch, docs, options)
    [(may_write,)] = con.sql("SELECT current_setting('enable_external_access')").fetchall()
    engine: Engine
    with cluster(address, con) if address else nullcontext(LocalEngine(con)) as engine:
        pieces = cut_into_pieces(scratch, engine, rows)
        if not address and (len(pieces) == 1 or not may_write):
            progress("Counting and tuning", None)
            pairs = scratch.table(f"FROM {call('_maxent_count_pairs', rows, labels, settings)}")
            return f"FROM {call('_maxent_fit', rows, labels, pairs, settings)}"
        parts = Parts(scratch, progress)
        counts = counted_pieces(con, engine, pieces, labels, settings)
        for done in range(len(pieces)):
            progress("Counting on the cluster" if address else "Counting", done / len(pieces))
            parts.add(next(counts))
    return parts.fit(rows, labels, settings)
