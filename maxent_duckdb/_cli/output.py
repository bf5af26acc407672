"""Rows to standard output or a file."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from .._errors import MaxentError

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

_TABLE_ROWS = 200
_CELL_CHARACTERS = 120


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
) -> None:
    """Print the rows, or write them to `output`, which appears only once it is whole."""
    from .._files import replacing

    if output is None:
        _write(rows, format or Format.table, sys.stdout, title)
        return
    ending = output.suffix.lower().lstrip(".")
    if ending != "parquet" and format is None and ending not in ("csv", "json"):
        raise MaxentError(f"End {output} in .parquet, .csv or .json, or give --format.")
    with replacing(output) as scratch:
        if ending == "parquet":
            rows.write_parquet(str(scratch), compression="zstd")
        else:
            with scratch.open("w", encoding="utf-8", newline="") as stream:
                _write(rows, format or Format(ending), stream, title)


def say(message: str) -> None:
    """A message for the person, away from the data."""
    print(message, file=sys.stderr)


def _write(rows: "DuckDBPyRelation", format: Format, stream: TextIO, title: str | None) -> None:
    if format is Format.table:
        _write_table(rows, stream, title)
    elif format is Format.csv:
        _write_csv(rows, stream)
    else:
        _write_json(rows, stream)


@contextmanager
def _fetching(rows: "DuckDBPyRelation") -> Iterator[Iterator[tuple[Any, ...]]]:
    """Closed even if writing fails, because DuckDB runs no clean-up while a result is open."""
    import pyarrow as pa

    with pa.RecordBatchReader.from_stream(rows) as batches:
        columns = ([column.to_pylist() for column in batch.columns] for batch in batches)
        yield (row for batch in columns for row in zip(*batch, strict=True))


def _write_csv(rows: "DuckDBPyRelation", stream: TextIO) -> None:
    import csv
    from itertools import chain, islice

    with _fetching(rows) as fetched:
        # The first row comes before the header, so that a failed query prints nothing.
        first = list(islice(fetched, 1))
        lines = chain([rows.columns], first, fetched)
        csv.writer(stream).writerows(map(_csv_cell, line) for line in lines)


def _csv_cell(value: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula; -1 is only a number."""
    import json
    import re

    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, str) and re.match(r"(?![-+][\d.]*\Z)[-+=@\t\r]", value):
        return "'" + value
    return value


def _write_json(rows: "DuckDBPyRelation", stream: TextIO) -> None:
    import json
    import math

    separator = "["
    with _fetching(rows) as fetched:
        for row in fetched:
            finite = (None if isinstance(v, float) and not math.isfinite(v) else v for v in row)
            record = dict(zip(rows.columns, finite, strict=True))
            stream.write(f"{separator}\n{json.dumps(record, ensure_ascii=False, default=str)}")
            separator = ","
    stream.write("[]\n" if separator == "[" else "\n]\n")


def _write_table(rows: "DuckDBPyRelation", stream: TextIO, title: str | None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    # Off a terminal nothing needs wrapping, and no row is held back.
    on_screen = stream.isatty()
    with _fetching(rows.limit(_TABLE_ROWS + 1) if on_screen else rows) as fetched:
        shown = list(fetched)
    cut = on_screen and len(shown) > _TABLE_ROWS
    table = Table(title=title and Text(title), title_justify="left", box=box.SIMPLE_HEAD)
    for name, kind in zip(rows.columns, rows.types, strict=True):
        numeric = str(kind).endswith(("INT", "INTEGER", "DOUBLE"))
        table.add_column(Text(_cell(name)), justify="right" if numeric else "left", overflow="fold")
    for row in shown[:-1] if cut else shown:
        table.add_row(*(Text(_cell(value)) for value in row))
    Console(file=stream, width=None if on_screen else 10_000).print(table)
    if cut:
        say(f"These are the first {_TABLE_ROWS} rows; -o or --format csv gives them all.")


def _cell(value: Any) -> str:
    """One short line, without the control characters that a terminal would act on."""
    import re

    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.4f}" if value == 0 or abs(value) >= 1e-4 else f"{value:.1e}"
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    text = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", str(value))
    return text if len(text) <= _CELL_CHARACTERS else text[: _CELL_CHARACTERS - 1] + "…"
