"""Any source as something that SQL can select from."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import duckdb

from .._core.errors import MaxentError
from .._core.quoting import call
from .._core.table_formats import refuse_local_tables
from .._core.tables import named
from . import database, formats, hive, parquet
from .columns import require_text
from .folders import read_folders
from .gathering import gather
from .lines import with_fewest_labels
from .request import Request
from .scratch import Rows


class Scan(NamedTuple):
    rows: str
    """SQL to put after FROM."""
    is_text: bool = False
    """Whether people may have typed the values."""
    metadata: Sequence[bytes] = ()
    """What Hugging Face says of each file's columns."""
    is_untyped: bool = False
    """Whether every cell is text, for want of types in the format."""


def scan(con: duckdb.DuckDBPyConnection, source: Any, request: Request, cleanup: ExitStack) -> Scan:
    """The result holds until `cleanup` closes."""
    if source is None:
        raise MaxentError("The source is None; give a path, the name of a table or a DataFrame.")
    if not isinstance(source, str | os.PathLike):
        request.allow_only((), "a table")
        arrow_metadata = getattr(getattr(source, "schema", None), "metadata", None) or {}
        metadata = [arrow_metadata.get(b"huggingface", b"")]
        labels = [name for names in request.label_choices for name in names]
        return Scan(cleanup.enter_context(named(con, source, labels)), metadata=metadata)
    if re.search("[\0\ud800-\udfff]", os.fspath(source)):
        raise MaxentError(f"DuckDB cannot read the name {source!r}; rename it in UTF-8.")
    if isinstance(source, str) and _is_table(con, source):
        request.allow_only((), "a table")
        return Scan(call("query_table", source))
    name = os.path.expanduser(source)
    if not name:
        raise MaxentError("The source is an empty string; name a file, glob or folder.")
    path = Path(name)
    if os.path.isdir(name):
        refuse_local_tables([path])
        kind, files = formats.of_folder(path, request)
    elif name == "-" or os.path.exists(name):
        files = [path if path.is_file() else _copy_of_pipe(path, cleanup)]
        kind = formats.of_files(files, request)
    elif files := formats.matches(name):
        path = formats.fixed_part(name)
        kind = formats.of_files(files, request)
    elif "://" in name:
        raise MaxentError(
            f"{name} is not on this machine; copy it here, or pass a DuckDB view of it."
        )
    else:
        raise MaxentError(f"No file, folder or table matches {name}; check the name.")

    if path.is_dir():
        refuse_local_tables({path, *(file.parent for file in files)})
    request.allow_only(formats.FORMATS[kind].options.split(), f"a source of format {kind}")
    if kind == "duckdb":
        return Scan(database.scan(con, files[0], request, _scratch_folder(cleanup)))
    if kind == "parquet":
        _check_alike(parquet.columns_by_file(con, files), request)
        rows = hive.scan(con, {file: file for file in files}, path, request)
        return Scan(rows, metadata=parquet.metadata(con, files))
    if read := formats.FORMATS[kind].read:
        # Spark writes a file of no bytes for a partition without rows.
        filled = [file for file in files if file.stat().st_size] or files
        request.note_files_left_out(sorted({*files} - {*filled}), "empty")
        tables: Iterable[tuple[Path, Rows]] = ((file, read(file, request)) for file in filled)
    else:
        tables = [(path, read_folders(path, files, request))]
    rows = gather(con, tables, path, request, _scratch_folder(cleanup))
    rows = with_fewest_labels(con, rows) if kind == "fasttext" else rows
    return Scan(rows, is_text=True, is_untyped=kind in ("csv", "tsv", "xlsx"))


def _check_alike(files: list[tuple[str, list[str]]], request: Request) -> None:
    """Matching by name would give a file that lacks an input column a NULL in every row."""
    first: dict[object, str] = {}
    for file, columns in files if len(files) > 1 else []:
        texts = dict(enumerate(require_text(columns, request, file)))
        for role, found in (texts | hive.require_in_file(columns, request, Path(file))).items():
            if (expected := first.setdefault(role, found)).lower() != found.lower():
                held = "text" if role in texts else role
                raise MaxentError(
                    f"{file} has its {held} in {found!r}, and the files before it in "
                    f"{expected!r}; read them separately."
                )


def _is_table(con: duckdb.DuckDBPyConnection, name: str) -> bool:
    """As in DuckDB, a table comes before a file or folder of the same name."""
    # This asks only the catalogue. FROM would also try files, extensions and Python variables.
    try:
        con.sql(f"FROM {call('pragma_table_info', name)}")
    except duckdb.ProgrammingError:
        return False
    return True


def _scratch_folder(cleanup: ExitStack) -> Path:
    return Path(cleanup.enter_context(TemporaryDirectory(prefix="maxent-")))


def _copy_of_pipe(pipe: Path, cleanup: ExitStack) -> Path:
    """The readers look at the top of a file and then start again, which a pipe cannot do."""
    piped = str(pipe) == "-"
    copy = _scratch_folder(cleanup) / ("stdin" if piped else pipe.name)
    with nullcontext(sys.stdin.buffer) if piped else pipe.open("rb") as old, copy.open("wb") as new:
        shutil.copyfileobj(old, new)
    return copy
