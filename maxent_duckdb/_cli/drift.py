"""maxent-duckdb drift"""

from typing import TYPE_CHECKING, Annotated

from .._core.errors import MaxentError, known_as
from .options import DateFormat, option
from .output import say
from .periods import SPAN, Every, with_spans
from .runner import Run, runs_model

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

_ALARM = 0.05


@runs_model()
def drift(
    run: Run,
    period_column: Annotated[str, option("NAME", "Rows that share it are one period.")],
    every: Every = None,
    reference: Annotated[
        str | None, option("PERIOD", "The period to compare with [default: the first].")
    ] = None,
    date_format: DateFormat = None,
) -> None:
    """Find the periods whose rows have changed, and their new words.

    It needs no labels. Leave out the rows that the model was trained on.

    Example: maxent-duckdb drift model.parquet inbox.csv --period-column created_at --every month
    """
    from .._score.seen import seen_rows

    table, column = run.docs.table, period_column
    if every:
        table = with_spans(run.con, table, column, every, date_format, "--period-column")
        column, date_format = SPAN, None
    periods = run.call(
        "maxent_drift", column, table=table, reference=reference, date_format=date_format
    )
    with known_as(SPAN, f"{period_column}'s {every}"):
        result = run.store(f"FROM {periods}")
    seen = seen_rows(run.model, run.docs.table, run.docs.text_columns)
    verdict = _verdict(result, reference, seen.rows)
    run.emit(result)
    say(verdict)


def _verdict(result: "DuckDBPyRelation", reference: str | None, seen: int) -> str:
    periods = result.select("period::VARCHAR, documents, known_share, q_value").fetchall()
    if not periods:
        raise MaxentError("There are no rows to compare; check the source and --where.")
    name, rows, known_share, _ = next((one for one in periods if one[0] == reference), periods[0])
    changed = sum(q_value < _ALARM for *_, q_value in periods)
    verdict = f"Periods that differ from {name} (rows: {rows:,}), at q < {_ALARM}: {changed:,}."
    if changed and (known_share == 1 or 4 * seen > rows):
        verdict += (
            "\nWarning: the model seems to have been trained on some of these rows, and all others "
            "differ from those; leave them out with --where."
        )
    return verdict
