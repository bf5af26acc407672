"""maxent-duckdb drift"""

from typing import TYPE_CHECKING, Annotated

from .._core.connection import connect
from .._core.errors import MaxentError, known_as
from .model_file import ModelArgument, model_and_documents
from .options import DateFormat, option
from .output import FormatOption, OutputOption, emit, say
from .periods import SPAN, Every, with_spans
from .session import MemoryLimit, Threads, working
from .source import Source, takes_source

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_ALARM = 0.05


@takes_source
def drift(
    model: ModelArgument,
    source: Source,
    period_column: Annotated[str, option("NAME", "Rows that share it are one period.")],
    every: Every = None,
    reference: Annotated[
        str | None, option("PERIOD", "The period to compare with [default: the first].")
    ] = None,
    date_format: DateFormat = None,
    output: OutputOption = None,
    format: FormatOption = None,
    memory_limit: MemoryLimit = None,
    threads: Threads = None,
) -> None:
    """Find the periods whose rows have changed, and their new words.

    It needs no labels. Leave out the rows that the model was trained on.

    Example: maxent-duckdb drift model.parquet inbox.csv --period-column created_at --every month
    """
    from .._core.quoting import call
    from .._score.seen import seen_rows

    with (
        connect(memory_limit, threads) as con,
        model_and_documents(con, model, source) as (opened, docs),
    ):
        table, column = docs.table, period_column
        options = {"reference": reference, "text_column": docs.text_columns}
        if every:
            table = with_spans(con, table, column, every, date_format, "--period-column")
            column = SPAN
        else:
            options["date_format"] = date_format
        with working("Scoring"), known_as(SPAN, f"{period_column}'s {every}"):
            periods = call("maxent_drift", opened.rows, table, column, **options)
            con.execute(f"CREATE TEMP TABLE _maxent_result AS FROM {periods}")
        verdict = _verdict(con, reference, seen_rows(opened, docs.table, docs.text_columns).rows)
        emit(con.sql("FROM _maxent_result"), format, output)
        say(verdict)


def _verdict(con: "DuckDBPyConnection", reference: str | None, seen: int) -> str:
    query = "SELECT period::VARCHAR, documents, known_share, q_value FROM _maxent_result"
    periods = con.sql(query).fetchall()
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
