"""Rows to standard output or a file."""

import json
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from .._core.errors import MaxentError, printable
from .._core.quoting import identifier, literal
from .values import csv_lines, json_lines

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

_TABLE_ROWS = 200
_CELL_CHARACTERS = 120
# Rows are held in memory this many at a time: a Parquet row group, or a stretch of a long table.
_ROWS_AT_ONCE = 8_192
_FETCHED_LINES = 2_048


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


FormatOption = Annotated[
    Format | None,
    typer.Option("--format", help="How rows print [default: table, or by the -o file's ending]."),
]
OutputOption = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="Write to a .parquet, .csv or .json file instead."),
]


def emit(
    rows: "DuckDBPyRelation",
    format: Format | None = None,
    output: Path | None = None,
    title: str | None = None,
    for_spreadsheet: bool = False,
) -> None:
    """Print the rows, or write them to `output`, which appears only once it is whole."""
    from .._core.files import replacing

    if output is None:
        _write(rows, format or Format.table, sys.stdout, title)
        return
    ending = output.suffix.lower().lstrip(".")
    if ending in ("xlsx", "xls", "ods"):
        raise MaxentError(f"Output cannot be a workbook; end {output} in .csv instead.")
    if ending != "parquet" and format is None and ending not in ("csv", "json"):
        raise MaxentError(f"End {output} in .parquet, .csv or .json, or give --format.")
    with replacing(output) as scratch:
        if ending == "parquet":
            rows = with_every_digit(rows)
            rows.write_parquet(str(scratch), compression="zstd", row_group_size=_ROWS_AT_ONCE)
        else:
            # Without a byte order mark, Excel takes a CSV file for the local code page.
            encoding = "utf-8-sig" if for_spreadsheet and ending == "csv" else "utf-8"
            with scratch.open("w", encoding=encoding, newline="") as stream:
                _write(rows, format or Format(ending), stream, title)


def with_every_digit(rows: "DuckDBPyRelation") -> "DuckDBPyRelation":
    """Parquet has no 128-bit integer, and DuckDB would round one to a double."""
    for name, kind in zip(map(identifier, rows.columns), rows.types, strict=True):
        if str(kind) in ("HUGEINT", "UHUGEINT"):
            too_long = rows.filter(f"len(ltrim({name}::VARCHAR, '-')) > 38").limit(1).fetchall()
            exact = "VARCHAR" if too_long else "DECIMAL(38, 0)"
            rows = rows.select(f"* REPLACE ({name}::{exact} AS {name})")
    return rows


@contextmanager
def saying_warnings() -> Iterator[None]:
    """Print the warnings of the work inside, once it is done."""
    with warnings.catch_warnings(record=True) as doubts:
        warnings.simplefilter("always", UserWarning)
        yield
    for message in dict.fromkeys(str(doubt.message) for doubt in doubts):
        say(f"Warning: {message}")


def say(message: str) -> None:
    """A message for the person, away from the data."""
    print(printable(message), file=sys.stderr)


def _write(rows: "DuckDBPyRelation", format: Format, stream: TextIO, title: str | None) -> None:
    if format is Format.table:
        _write_table(rows, stream, title)
    elif format is Format.csv:
        _write_csv(rows, stream)
    else:
        _write_json(rows, stream)


@contextmanager
def _batches(lines: "DuckDBPyRelation") -> Iterator[Iterator[list[str]]]:
    # Closed even if writing fails, because DuckDB runs no clean-up while a result is open.
    with lines.arrow(_FETCHED_LINES) as batches:
        yield (batch.column(0).to_pylist() for batch in batches if len(batch))


def _write_csv(rows: "DuckDBPyRelation", stream: TextIO) -> None:
    import duckdb

    with duckdb.connect() as con:
        names = con.sql(f"VALUES ({', '.join(map(literal, rows.columns))})")
        [(header,)] = csv_lines(names).fetchall()
    with _batches(csv_lines(rows)) as batches:
        # The header waits for the first rows, so that a failed query prints nothing.
        for lines in chain([[header, *next(batches, [])]], batches):
            stream.write("\r\n".join(lines) + "\r\n")


def _write_json(rows: "DuckDBPyRelation", stream: TextIO) -> None:
    separator = "["
    with _batches(json_lines(rows)) as batches:
        for lines in batches:
            stream.write(f"{separator}\n" + ",\n".join(lines))
            separator = ","
    stream.write("[]\n" if separator == "[" else "\n]\n")


def _write_table(rows: "DuckDBPyRelation", stream: TextIO, title: str | None) -> None:
    from rich.console import Console

    # Off a terminal nothing needs wrapping, and no row is held back.
    on_screen = stream.isatty()
    console = Console(file=stream, width=None if on_screen else 10_000)
    with _batches(json_lines(rows, finite=False)) as batches:
        records = map(json.loads, chain.from_iterable(batches))
        lines = (list(map(_cell, record.values())) for record in records)
        shown = list(islice(lines, _TABLE_ROWS if on_screen else _ROWS_AT_ONCE))
        console.print(_table(rows, shown, title))
        if on_screen and next(lines, None):
            say(f"These are the first {_TABLE_ROWS} rows; -o or --format csv gives them all.")
        while not on_screen and (shown := list(islice(lines, _ROWS_AT_ONCE))):
            console.print(_table(rows, shown, show_header=False))


def _table(
    rows: "DuckDBPyRelation", lines: list[list[str]], title: str | None = None, **style: Any
) -> Any:
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(title=title and Text(title), title_justify="left", box=box.SIMPLE_HEAD, **style)
    for name, kind in zip(rows.columns, rows.types, strict=True):
        numeric = str(kind).endswith(("INT", "INTEGER", "DOUBLE"))
        table.add_column(Text(_cell(name)), justify="right" if numeric else "left", overflow="fold")
    for line in lines:
        table.add_row(*map(Text, line))
    return table


def _cell(value: Any) -> str:
    """One short line, without the control characters that a terminal would act on."""
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.4f}" if value == 0 or abs(value) >= 1e-4 else f"{value:.1e}"
    if isinstance(value, list):
        return ", ".join(
            f"[{_cell(one)}]" if isinstance(one, list) else _cell(one) for one in value
        )
    text = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", str(value))
    return text if len(text) <= _CELL_CHARACTERS else text[: _CELL_CHARACTERS - 1] + "…"
