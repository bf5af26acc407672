"""One or many files as one table: their columns matched by name, and their Hive folders."""

import glob
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection, DuckDBPyRelation, InvalidInputException

from .._core.errors import MaxentError
from .._core.listing import partition_values
from .._core.pandas_index import unstored_index
from .._core.quoting import call, identifier, literal
from .._core.storage import absolute
from .columns import find, find_labels, require_fields, require_text, unused_name
from .nested import first
from .request import Request
from .scratch import ORIGINS_KEY, Origin, Rows, write_parquet


class Scan(NamedTuple):
    rows: str
    """SQL to put after FROM."""
    is_text: bool = False
    """Whether people may have typed the values."""
    metadata: Sequence[bytes] = ()
    """What Hugging Face says of each file's columns."""
    origins: Mapping[str, Origin] = {}
    """Of the text columns that may stand for another type, by their names in lower case."""


class _Part(NamedTuple):
    parquet: Path
    folders: dict[str, str | None]
    renamed: dict[str, str]
    pandas_index: dict[str, range]


def parquet_rows(files: Iterable[Path], reader: str = "read_parquet", **options: object) -> str:
    return call(reader, [glob.escape(str(absolute(path))) for path in files], **options)


def of_copies(
    con: DuckDBPyConnection,
    tables: Iterable[tuple[Path, Rows]],
    root: Path,
    request: Request,
    folder: Path,
) -> Scan:
    """Of the rows that Python reads from each file, through a Parquet copy in `folder`."""
    copies: dict[Path, Path] = {}
    unnamed: dict[str, None] = {}
    for file, rows in tables:
        copies[copy := folder / f"{len(copies)}.parquet"] = file
        write_parquet(rows, copy)
        unnamed |= dict.fromkeys(rows.unnamed)
    scan = of_parquet(con, copies, root, request)
    rows_with_values = _without_empty_columns(con, scan.rows, [*unnamed], request)
    return scan._replace(rows=rows_with_values, is_text=True)


def of_parquet(
    con: DuckDBPyConnection, files: dict[Path, Path], root: Path, request: Request
) -> Scan:
    """`files` maps each Parquet file to the user's file that it is, or is a copy of."""
    parts, spellings = [], dict[object, str]()
    lists: dict[str, Path] = {}
    for parquet, file in files.items():
        rows = _opened(con, parquet)
        index = _pandas_index(parquet, rows.columns)
        folders = _folders(file, [*rows.columns, *index], root, request)
        renamed = _renamed([*rows.columns, *index, *folders], spellings, request, file)
        parts.append(_Part(parquet, folders, renamed, index))
        lists |= dict.fromkeys(_list_columns(rows), file)
    for parquet, file in files.items() if lists and len(files) > 1 else ():
        _refuse_values_beside_lists(_opened(con, parquet), file, lists)
    alike = groupby(parts, lambda part: (part.renamed, list(part.folders), list(part.pandas_index)))
    union = " UNION ALL BY NAME ".join(_select(list(group)) for _, group in alike)

    notes = con.sql(f"FROM {parquet_rows(files, 'parquet_kv_metadata')}").select("key, value")
    origins = {key.lower(): Origin.CSV for part in parts for key in part.folders}
    for _, stored in notes.filter(f"key = {literal(ORIGINS_KEY)}").fetchall():
        for name, origin in json.loads(stored).items():
            origins[name] = max(Origin[origin], origins.get(name, min(Origin)))
    metadata = [value for _, value in notes.filter("key = 'huggingface'").fetchall()]
    return Scan(f"({union})", False, metadata, origins)


def _opened(con: DuckDBPyConnection, parquet: Path) -> DuckDBPyRelation:
    try:
        return con.sql(f"FROM {parquet_rows([parquet], hive_partitioning=False)}")
    except InvalidInputException as error:
        cause = str(error).splitlines()[0].removeprefix("Invalid Input Error: ")
        raise MaxentError(
            f"A file is not whole Parquet ({cause}); copy or unpack it again, "
            "or name its real format with --source-format."
        ) from error


def _pandas_index(parquet: Path, columns: list[str]) -> dict[str, range]:
    # DuckDB reads some files that Arrow cannot, and pandas wrote none of those.
    with suppress(OSError, ValueError, NotImplementedError), parquet.open("rb") as stream:
        return unstored_index(pq.read_metadata(stream), columns)
    return {}


def _folders(file: Path, own: list[str], root: Path, request: Request) -> dict[str, str | None]:
    """A file's own column comes first. DuckDB would let any folder up to / replace it."""
    file, above = absolute(file), absolute(root).parent
    if not file.is_relative_to(absolute(root)):
        return {}  # The copy of a pipe.
    # Where the source happens to lie gives no text or label, unless that column is named.
    named = request.text_columns + request.label_columns
    usual = ["text", "label", *request.text_names, *request.label_column_names]
    outer = partition_values(above).items()
    values = {key: value for key, value in outer if find(key, named) or not find(key, usual)}
    values |= partition_values(file.parent.relative_to(above))
    return {key: values[key] for key in sorted(values) if not find(key, own)}


def _renamed(
    columns: list[str], spellings: dict[object, str], request: Request, file: Path
) -> dict[str, str]:
    """The columns that are asked for take their names from the first file that has them."""
    roles = [find_labels(columns, request), require_text(columns, request, file)]
    names = {
        old: spellings.setdefault((role, len(found), place), old)
        for role, found in enumerate(roles)
        for place, old in enumerate(found)
    }
    for field, old in require_fields(columns, request, file).items():
        names.setdefault(old, spellings.setdefault(field, old))
    asked = {new.lower() for new in names.values()}
    for old in columns:
        if old not in names and old.lower() in asked:
            names[old] = unused_name(old, [*columns, *names.values()])
    # DuckDB overlooks the case of ASCII letters.
    return {old: new for old, new in names.items() if old.encode().lower() != new.encode().lower()}


def _select(parts: list[_Part]) -> str:
    """Of files that have the same folder names, and the same columns to rename."""
    files = [absolute(part.parquet) for part in parts]
    rows = parquet_rows(files, union_by_name=True, hive_partitioning=False, filename="_maxent_file")
    place = f"list_position({literal(files)}, _maxent_file)"
    columns = ""
    for name in parts[0].pandas_index:
        ranges = [part.pandas_index[name] for part in parts]
        starts, steps = [one.start for one in ranges], [one.step for one in ranges]
        columns += f", {starts}[{place}] + {steps}[{place}] * file_row_number AS {identifier(name)}"
    columns += "".join(
        f", {literal([part.folders[key] for part in parts])}[{place}]::VARCHAR AS {identifier(key)}"
        for key in parts[0].folders
    )
    pairs = [" AS ".join(map(identifier, pair)) for pair in parts[0].renamed.items()]
    rename = f"RENAME ({', '.join(pairs)})" if pairs else ""
    return f"SELECT * {rename} FROM (SELECT * EXCLUDE (_maxent_file){columns} FROM {rows})"


def _list_columns(rows: DuckDBPyRelation) -> list[str]:
    kinds = zip(rows.columns, rows.types, strict=True)
    return [name.lower() for name, kind in kinds if kind.id == "list"]


def _refuse_values_beside_lists(rows: DuckDBPyRelation, file: Path, lists: dict[str, Path]) -> None:
    """DuckDB would fail to join them, in a message about the scratch files."""
    for name in (lists.keys() & map(str.lower, rows.columns)).difference(_list_columns(rows)):
        if first(rows, "true", f"{identifier(find(name, rows.columns) or name)} IS NOT NULL"):
            raise MaxentError(
                f"{name!r} holds lists in {lists[name]} and single values in {file}; "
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
