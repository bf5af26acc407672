"""maxent-duckdb route"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from .._core.errors import MaxentError, known_as
from .options import option
from .output import say
from .runner import Run, runs_model

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

    from .._score.model import Model

_THRESHOLDS = "_maxent_thresholds"


@runs_model()
def route(
    run: Run,
    thresholds: Annotated[
        Path | None,
        option("FILE", "As cross-validate --thresholds writes it [default: the model's own]."),
    ] = None,
    min_known_share: Annotated[
        float | None,
        option(
            "X",
            "Hold back a row with less than this share of known features "
            "[default: from the model].",
        ),
    ] = None,
) -> None:
    """Label the rows that are safe to route, and say why the rest need a person.

    Example: maxent-duckdb route model.parquet inbox.csv -o routed.csv
    """
    from .._core.quoting import literal
    from .._score.scorer import ROUTING, Scorer

    if thresholds is None and not run.model.has_thresholds:
        raise MaxentError(
            f"{run.model.shown_as} carries no thresholds; "
            "train it with --min-precision, run the command threshold, or give --thresholds."
        )
    table = _read_thresholds(run.model, thresholds, run.output) if thresholds else None
    scorer = Scorer(run.model)
    with known_as(_THRESHOLDS, str(thresholds)):
        routing = scorer.routing(table, min_known_share)
    query = scorer.query(literal(run.docs.table), ROUTING, run.docs.text_columns, routing=routing)
    routes = run.store_rows(query, ROUTING)
    run.emit(routes)
    say(_summary(routes))


def _read_thresholds(model: "Model", path: Path, output: Path | None) -> str:
    from .._load.side_tables import read_side_table

    if not path.is_file():
        raise MaxentError(
            f"There is no file {path}; write one with maxent-duckdb cross-validate --thresholds."
        )
    if output and output.exists() and output.samefile(path):
        raise MaxentError(f"{output} is part of this command's input; give -o another path.")
    columns = ["label", "threshold"]
    for note in read_side_table(model.con, path, _THRESHOLDS, columns, columns[1:], model.labels):
        say(note)
    return _THRESHOLDS


def _summary(routes: "DuckDBPyRelation") -> str:
    counts = dict(routes.aggregate("reason, count(*)").order("2 DESC, 1 ASC").fetchall())
    total, routed = sum(counts.values()), counts.pop(None, 0)
    held = "; ".join(f"{reason}, {count:,}" for reason, count in counts.items())
    return f"Routed {routed:,} of {total:,} rows." + f" For a person: {held}." * bool(held)
