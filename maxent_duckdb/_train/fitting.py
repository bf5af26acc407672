"""From documents and checked options to a query for the model, by either trainer."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

from .._cluster.workers import cluster
from .._core.errors import MaxentError
from .._core.progress import Progress
from .._core.quoting import call
from .._core.tables import Scratch, named
from .._core.training_options import ITERATIVE
from .counting import counted_on


def with_tables(scratch: Scratch, docs: Any, given: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The name of `docs`, and the options with the name of the keywords."""
    name = scratch.enter_context(named(scratch.con, docs, [str(given["label_column"])]))
    if (keywords := given.get("keywords")) is None:
        return name, given
    return name, given | {"keywords": scratch.arrow(_as_table(keywords))}


def _as_table(keywords: Any) -> Any:
    """A dict of each label's keywords, or a list of the labels' names, as SQL takes them."""
    import pyarrow as pa

    if isinstance(keywords, Mapping):
        rows = [(label, word) for label, words in keywords.items() for word in _listed(words)]
        columns = {"label": [row[0] for row in rows], "keyword": [row[1] for row in rows]}
    elif isinstance(keywords, list | tuple | Set) or getattr(keywords, "ndim", None) == 1:
        columns = {"label": list(keywords)}
    else:
        return keywords
    try:
        table = pa.table(columns)
        if not any(map(pa.types.is_nested, table.schema.types)):
            return table
    except pa.ArrowException:
        pass
    raise MaxentError(
        "keywords must have labels of one type, and words that are strings; give a dict such as "
        "{'billing': ['refund'], 'other': None}, or a list of the labels' names."
    )


def _listed(words: Any) -> list[Any]:
    """One label's keywords. The label for the rest has a blank one."""
    if isinstance(words, str) or not isinstance(words, Iterable):
        return [words]
    return list(words) or [None]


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
