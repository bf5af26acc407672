"""From documents and checked options to a query for the model, by either trainer."""

from typing import Any

from .._cluster.workers import cluster
from .._core.progress import Progress
from .._core.quoting import call
from .._core.tables import Scratch, named
from .counting import counted_on
from .options import ITERATIVE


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
    """The rows of `maxent_train(docs, **options)`."""
    if not (address := options.pop("dask", None)):
        progress("Counting and tuning", None)
        return f"FROM {call('_maxent_train', docs, options)}"
    progress("Reading", None)
    with cluster(address, scratch.con) as engine:
        return counted_on(engine, scratch, docs, options, progress)
