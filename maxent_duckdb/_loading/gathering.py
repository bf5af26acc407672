"""The rows that the readers give for one or many files, as one table for DuckDB."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import duckdb
import pyarrow as pa

from .._errors import MaxentError
from .._quoting import exact_path, identifier
from . import hive
from .columns import find_labels, find_text, unused_name
from .delimited import read_csv, read_tsv
from .folders import read_folders
from .json_records import read_json
from .lines import read_fasttext, read_lines
from .request import Request
from .reuters import read_reuters
from .scratch import Rows, write_parquet
from .workbook import read_workbook

_READERS = {
    "csv": read_csv,
    "tsv": read_tsv,
    "json": read_json,
    "jsonl": read_json,
    "xlsx": read_workbook,
    "fasttext": read_fasttext,
    "lines": read_lines,
    "reuters": read_reuters,
}


class _Part(NamedTuple):
    file: Path
    copy: Path
    schema: pa.Schema


def read_files(
    con: duckdb.DuckDBPyConnection,
    kind: str,
    root: Path,
    files: Sequence[Path],
    request: Request,
    folder: Path,
) -> str:
    """SQL to put after FROM. It reads Parquet files, which are written to `folder`."""
    if kind == "folders":
        tables: Iterable[tuple[Path, Rows]] = [(root, read_folders(root, files, request))]
    else:
        tables = ((file, _READERS[kind](file, request)) for file in _filled(files, request))
    rows = _through_parquet(con, tables, root, request, folder)
    return _with_fewest_labels(con, rows) if kind == "fasttext" else rows


def _filled(files: Sequence[Path], request: Request) -> Sequence[Path]:
    """Spark writes a file of no bytes for a partition without rows."""
    empty = {file for file in files if not file.stat().st_size}
    if len(empty) == len(files):
        return files
    request.note_files_left_out(sorted(empty), "empty")
    return [file for file in files if file not in empty]


def _through_parquet(
    con: duckdb.DuckDBPyConnection,
    tables: Iterable[tuple[Path, Rows]],
    root: Path,
    request: Request,
    folder: Path,
) -> str:
    parts: list[_Part] = []
    spellings: dict[tuple[str, int], str] = {}
    unnamed: dict[str, None] = {}
    for number, (file, rows) in enumerate(tables):
        part = folder / f"{number}.parquet"
        schema = _spelt_alike(rows.schema, spellings, request)
        write_parquet(Rows(schema, rows.values), part)
        parts.append(_Part(file, part, schema))
        unnamed.update(dict.fromkeys(rows.unnamed))
    _refuse_lists_beside_values(con, parts)
    scan = hive.scan(con, {part.copy: part.file for part in parts}, root, request)
    return _without_empty_columns(con, scan, list(unnamed), request)


def _refuse_lists_beside_values(con: duckdb.DuckDBPyConnection, parts: Sequence[_Part]) -> None:
    """DuckDB would fail to join them, in a message about the scratch files."""
    columns = [(part, column) for part in parts for column in part.schema]
    lists = {c.name.lower(): part.file for part, c in columns if pa.types.is_list(c.type)}
    for part, column in columns:
        if column.name.lower() in lists and not pa.types.is_list(column.type):
            rows = con.sql(f"FROM read_parquet({exact_path(part.copy)}, hive_partitioning = false)")
            if rows.filter(f"{identifier(column.name)} IS NOT NULL").limit(1).fetchall():
                raise MaxentError(
                    f"{column.name!r} holds lists in {lists[column.name.lower()]} and single "
                    f"values in {part.file}; use one kind, or join the files into one."
                )


def _spelt_alike(
    schema: pa.Schema, spellings: dict[tuple[str, int], str], request: Request
) -> pa.Schema:
    """The label and text columns take their names from the first file that has them."""
    found = {"label": find_labels(schema.names, request), "text": find_text(schema.names, request)}
    names: dict[str, str] = {}
    for role, columns in found.items():
        for place, old in enumerate(columns or ()):
            names[old] = spellings.setdefault((f"{role} of {len(columns or ())}", place), old)
    for old in schema.names:
        if old not in names:
            names[old] = unused_name(old, names.values())
    return pa.schema([column.with_name(names[column.name]) for column in schema])


def _without_empty_columns(
    con: duckdb.DuckDBPyConnection, rows: str, unnamed: Sequence[str], request: Request
) -> str:
    """Spreadsheets pad a table with columns that have neither a name nor a value."""
    if not unnamed:
        return rows
    counted = ", ".join(f"count({identifier(name)})" for name in unnamed)
    counts = dict(zip(unnamed, con.sql(f"SELECT {counted} FROM {rows}").fetchall()[0], strict=True))
    if filled := [name for name in unnamed if counts[name]]:
        request.notes.append(f"Columns with values but no name go by number: {', '.join(filled)}.")
    empty = ", ".join(identifier(name) for name in unnamed if not counts[name])
    return f"(SELECT * EXCLUDE ({empty}) FROM {rows})" if empty else rows


def _with_fewest_labels(con: duckdb.DuckDBPyConnection, rows: str) -> str:
    """fastText's labels are lists only if some line has several."""
    [(most,)] = con.sql(f"SELECT max(len(label)) FROM {rows}").fetchall()
    if not most:
        return f"(SELECT * EXCLUDE (label) FROM {rows})"
    return f"(SELECT * REPLACE (label[1] AS label) FROM {rows})" if most == 1 else rows
