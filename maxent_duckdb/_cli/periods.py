"""The options that part a command's rows into periods or segments."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from .._core.errors import MaxentError
from .options import option

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

SPAN = "_maxent_span"


class Span(StrEnum):
    day = "day"
    week = "week"
    month = "month"
    quarter = "quarter"
    year = "year"


Every = Annotated[
    Span | None, typer.Option(help="Make periods of this length from dates or times.")
]
SegmentColumn = Annotated[str | None, option("NAME", "Rows that share it are one segment.")]


def segmented(
    con: "DuckDBPyConnection",
    table: str,
    column: str | None,
    every: Span | None,
    date_format: str | None,
) -> tuple[str, str | None]:
    """The table and its segment column, as --segment-column and --every ask."""
    if every and column is None:
        raise MaxentError("--every needs dates; name their column with --segment-column.")
    if date_format and not every:
        raise MaxentError("--date-format is for --every; give that too, or leave it out.")
    if every and column is not None:
        return with_spans(con, table, column, every, date_format, "--segment-column"), SPAN
    return table, column


def with_spans(
    con: "DuckDBPyConnection",
    table: str,
    column: str,
    every: Span,
    date_format: str | None,
    flag: str,
) -> str:
    """A view with the first day of each row's period, in UTC, as SPAN. `flag` named the column."""
    from .._core.quoting import call, identifier, literal

    found = f"_maxent_column_type(_maxent_schema, {literal(column)}, {literal(flag)})"
    con.execute(f"SELECT {found} FROM {call('_maxent_columns', table, True)}").fetchall()
    spelt = f"_maxent_as_text({identifier(column)})"
    con.execute(f"""
        CREATE TEMP TABLE _maxent_spans AS
        WITH _maxent_cells AS (SELECT {spelt} AS spelt FROM {table})
        SELECT spelt AS _maxent_spelt, CASE
            WHEN misfit IS NOT null THEN _maxent_fail('--every needs dates, but ' || misfit)
            WHEN doubt IS NOT null THEN _maxent_fail(doubt)
            ELSE date_trunc('{every}', moment)::DATE
        END AS {SPAN}
        FROM {call("_maxent_dates", "_maxent_cells", column, date_format)};

        CREATE TEMP VIEW _maxent_spanned AS
        SELECT * EXCLUDE (_maxent_spelt)
        FROM {table} LEFT JOIN _maxent_spans ON {spelt} = _maxent_spelt
    """)
    return "_maxent_spanned"
