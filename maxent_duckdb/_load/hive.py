"""Folders such as `year=2024/` as text columns.

DuckDB's own reading of them takes every folder up to the root, and lets one replace a column.
"""

from itertools import chain
from pathlib import Path, PurePath
from urllib.parse import unquote

from duckdb import DuckDBPyConnection

from .._core.quoting import identifier, literal
from . import parquet
from .columns import find, require_fields
from .request import Request


def scan(con: DuckDBPyConnection, files: dict[Path, Path], root: Path, request: Request) -> str:
    """`files` maps each Parquet file to the user's file that it is, or is a copy of."""
    plain = parquet.scan(list(files))
    if not all(file.absolute().is_relative_to(root.absolute()) for file in files.values()):
        return plain  # The copy of a pipe.
    stored = con.sql(f"FROM {plain}").columns
    # Where the source happens to lie gives no text or label, unless that column is named.
    named = request.text_columns + request.label_columns
    defaults = ["text", "label", *chain(*request.text_choices, *request.label_choices)]
    above = {
        key: value
        for key, value in folder_values(root.absolute().parent).items()
        if not find(key, stored) and (find(key, named) or not find(key, defaults))
    }
    depth = len(root.absolute().parent.parts)
    values = [
        above | folder_values(Path(*file.absolute().parent.parts[depth:]))
        for file in files.values()
    ]
    keys = sorted(values[0])
    if not keys or any(sorted(each) != keys for each in values):
        return plain
    if own := [key for key in keys if find(key, stored)]:
        if unread := [key for key in keys if key not in own]:
            request.notes.append(
                f"Folder names are not read as columns ({', '.join(unread)}), "
                f"since the files have their own column {own[0]!r}."
            )
        return plain
    place = f"list_position({literal([file.absolute() for file in files])}, _maxent_file)"
    columns = ", ".join(
        f"{literal([each[key] for each in values])}[{place}]::VARCHAR AS {identifier(key)}"
        for key in keys
    )
    rows = parquet.scan(list(files), filename="_maxent_file")
    return f"(SELECT * EXCLUDE (_maxent_file), {columns} FROM {rows})"


def require_in_file(columns: list[str], request: Request, file: Path) -> dict[str, str]:
    """The fields, each of which is a column of this file or one of its folders."""
    return require_fields([*columns, *folder_values(file.absolute().parent)], request, file)


def folder_values(folder: PurePath) -> dict[str, str | None]:
    pairs = (name.split("=") for name in folder.parts if name.count("=") == 1)
    return {
        key: None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for key, value in pairs
        if key
    }
