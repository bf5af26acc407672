"""Any source as something that SQL can select from."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

from .._core.errors import MaxentError
from .._core.quoting import call
from .._core.storage import BAD_NAME
from .._core.tables import named
from . import database, formats, union
from .folders import read_folders
from .lines import with_fewest_labels
from .request import Request
from .scratch import Rows
from .text_files import EncodingError, refuse_to_garble
from .union import Scan


def scan(con: duckdb.DuckDBPyConnection, source: Any, request: Request, cleanup: ExitStack) -> Scan:
    """The result holds until `cleanup` closes."""
    if source is None:
        raise MaxentError("The source is None; give a path, the name of a table or a DataFrame.")
    if not isinstance(source, str | os.PathLike):
        request.allow_only((), "a table")
        arrow_metadata = getattr(getattr(source, "schema", None), "metadata", None) or {}
        metadata = [arrow_metadata.get(b"huggingface", b"")]
        view = cleanup.enter_context(named(con, source, request.label_column_names))
        return Scan(view, metadata=metadata)
    if BAD_NAME.search(os.fspath(source)):
        raise MaxentError(f"DuckDB cannot read the name {source!r}; rename it in UTF-8.")
    if isinstance(source, str) and _is_table(con, source):
        request.allow_only((), "a table")
        return Scan(call("query_table", source))
    name = os.path.expanduser(source)
    if not name:
        raise MaxentError("The source is an empty string; name a file, glob or folder.")
    path = Path(name)
    if name == "-" or (os.path.exists(name) and not path.is_dir()):
        files = [path if path.is_file() else _copy_of_pipe(path, cleanup)]
    elif "://" in name:
        raise MaxentError(
            f"{name} is not on this machine; copy it here, or pass a DuckDB view of it."
        )
    else:
        path, files = formats.files_in(name)
    if os.path.isdir(name):
        kind, files = formats.of_folder(path, files, request)
    elif files:
        kind = formats.of_files(files, request)
    else:
        raise MaxentError(f"No file, folder or table matches {name}; check the name.")

    request.allow_only(formats.FORMATS[kind].options.split(), f"a source of format {kind}")
    if kind == "duckdb":
        return Scan(database.scan(con, files[0], request, _scratch_folder(cleanup)))
    if kind == "parquet":
        return union.of_parquet(con, {file: file for file in files}, path, request)
    try:
        found = union.of_copies(
            con, _tables(kind, path, files, request), path, request, _scratch_folder(cleanup)
        )
    except EncodingError as error:
        if not request.is_one_of_several and (len(files) == 1 or kind == "folders"):
            raise
        if request.is_one_of_several:
            fix = "save every file as UTF-8 (in a spreadsheet, as CSV UTF-8), and name no encoding"
        else:
            fix = "save every file as UTF-8, or give --encoding if they all have the same one"
        raise MaxentError(f"{error.fault}; {fix}.") from error
    return found._replace(rows=with_fewest_labels(con, found.rows)) if kind == "fasttext" else found


def _tables(
    kind: str, path: Path, files: list[Path], request: Request
) -> Iterator[tuple[Path, Rows]]:
    if (read := formats.FORMATS[kind].read) is None:
        yield path, read_folders(path, files, request)
        return
    # Spark writes a file of no bytes for a partition without rows.
    filled = [file for file in files if file.stat().st_size] or files
    request.note_files_left_out(sorted({*files} - {*filled}), "empty")
    for file in filled:
        refuse_to_garble(file, request.encoding)
        yield file, read(file, request)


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
