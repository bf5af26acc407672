"""The rows that the readers give for one or many files, as one table for DuckDB."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from duckdb import DuckDBPyConnection

from .._core.errors import MaxentError
from .._core.quoting import identifier
from . import hive, parquet
from .columns import find_fields, find_labels, find_text, unused_name
from .nested import first
from .request import Request
from .scratch import Rows, write_parquet


def gather(
    con: DuckDBPyConnection,
    tables: Iterable[tuple[Path, Rows]],
    root: Path,
    request: Request,
    folder: Path,
) -> str:
    """SQL to put after FROM. It reads a Parquet copy of each file, which is written to `folder`."""
    copies: dict[Path, Path] = {}
    spellings: dict[object, str] = {}
    unnamed: dict[str, None] = {}
    lists: dict[str, Path] = {}
    for file, rows in tables:
        copy = folder / f"{len(copies)}.parquet"
        copies[copy] = file
        hive.require_in_file(rows.names, request, file)
        names = _spelt_alike(rows.names, spellings, request)
        write_parquet(rows, names, copy)
        unnamed |= dict.fromkeys(rows.unnamed)
        for old, new in zip(rows.names, names, strict=True):
            if isinstance(rows.types.get(old), list):
                lists[new.lower()] = file
    for copy, file in copies.items() if lists else ():
        _refuse_values_beside_lists(con, copy, file, lists)
    return _without_empty_columns(con, hive.scan(con, copies, root, request), [*unnamed], request)


def _spelt_alike(columns: list[str], spellings: dict[object, str], request: Request) -> list[str]:
    """The columns that are asked for take their names from the first file that has them."""
    names = {
        old: spellings.setdefault((role, len(found), place), old)
        for role, found in enumerate([find_labels(columns, request), find_text(columns, request)])
        for place, old in enumerate(found)
    }
    for field, old in find_fields(columns, request).items():
        names.setdefault(old, spellings.setdefault(field, old))
    for old in columns:
        if old not in names:
            names[old] = unused_name(old, names.values())
    return [names[old] for old in columns]


def _refuse_values_beside_lists(
    con: DuckDBPyConnection, copy: Path, file: Path, lists: dict[str, Path]
) -> None:
    """DuckDB would fail to join them, in a message about the scratch files."""
    rows = con.sql(f"FROM {parquet.scan([copy])}")
    for name, kind in zip(rows.columns, rows.types, strict=True):
        is_single = name.lower() in lists and not str(kind).endswith("]")
        if is_single and first(rows, "true", f"{identifier(name)} IS NOT NULL"):
            raise MaxentError(
                f"{name!r} holds lists in {lists[name.lower()]} and single values in {file}; "
                "use one kind, or join the files into one."
            )


def _without_empty_columns(
    con: DuckDBPyConnection, rows: str, unnamed: Sequence[str], request: Request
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
