"""Which files a source means, and their format."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from .._core.errors import MaxentError
from .._core.listing import list_files
from .._core.storage import StoragePath
from .columns import find_inputs
from .delimited import read_delimited
from .json_records import read_json
from .lines import read_fasttext, read_lines
from .request import Request
from .reuters import read_reuters
from .scratch import Rows
from .text_files import start_of
from .workbook import read_workbook


class Format(NamedTuple):
    endings: str
    options: str
    """The reading options that apply."""
    read: Callable[[Path, Request], Rows] | None = None
    """For a format that Python reads a file at a time."""


_CSV_OPTIONS = "--encoding --delimiter --quote --no-header"
FORMATS = {
    "parquet": Format(".parquet .parq .pq", ""),
    "csv": Format(".csv", _CSV_OPTIONS, partial(read_delimited, usual=",")),
    "tsv": Format(".tsv .tab", _CSV_OPTIONS, partial(read_delimited, usual="\t")),
    "json": Format(".json", "--encoding", read_json),
    "jsonl": Format(".jsonl .ndjson", "--encoding", read_json),
    "xlsx": Format(".xlsx .xlsm .xlsb .xls .ods", "--sheet --no-header", read_workbook),
    "fasttext": Format("", "--encoding", read_fasttext),
    "lines": Format("", "--encoding", read_lines),
    "reuters": Format(".sgm", "--encoding", read_reuters),
    "duckdb": Format(".duckdb .ddb .db", "--table"),
    "folders": Format("", "--encoding"),
}
_BY_ENDING = {ending: name for name, kind in FORMATS.items() for ending in kind.endings.split()}
_NAMES = ", ".join(FORMATS)

# What file managers, office programs, Spark and our own command score leave among the data.
_LITTER = re.compile(
    r"\..*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini"
    r"|_(SUCCESS|temporary|(common_|spark_)?metadata|(started|committed)_.*)"
    r"|_(manifest\.jsonl|lock|leases|partial-.*)"
)


def files_in(name: str) -> tuple[Path, list[Path]]:
    """The folder, or the one before a glob's first wildcard, and its files."""
    root, listing = list_files(StoragePath(Path(name).as_posix()), _LITTER.fullmatch)
    for error in filter(None, listing.values()):
        raise MaxentError(f"A part of {name} cannot be read ({error}); restore or remove it.")
    return Path(root.path), [Path(root.path, file) for file in listing]


def of_files(files: Sequence[Path], request: Request) -> str:
    """The one format of a file, or of a glob's files."""
    name = _given(request)
    if name == "folders":
        raise MaxentError(
            "--source-format folders needs the folder that holds the labels' folders."
        )
    if name is None:
        name = _only({_by_ending(path) or _by_content(path, request) for path in files})
    if name == "duckdb" and len(files) > 1:
        raise MaxentError("Only one DuckDB database can be read at a time; name one.")
    return name


def of_folder(root: Path, files: list[Path], request: Request) -> tuple[str, list[Path]]:
    """A folder's format and files. It holds tables if most of its files are, else documents."""
    files = sorted(files)
    if not files:
        raise MaxentError(f"The folder {root} holds no files.")
    kinds = {path: _by_ending(path) for path in files}
    name = _given(request)
    if name is None:
        counts = Counter(kinds.values())
        nested_documents = sum(kind is None and p.parent != root for p, kind in kinds.items())
        if len(files) - counts[None] > nested_documents:
            name = _only({kind for kind in counts if kind})
        else:
            name = "parquet" if _is_parquet(files[-1]) else "folders"
    if name in kinds.values():
        others = [path for path in files if kinds[path] != name]
        request.note_files_left_out(others, f"not {name}")
        files = [path for path in files if kinds[path] == name]
    if name == "duckdb":
        raise MaxentError(f"{root} is a folder; name the DuckDB database in it.")
    return name, files


def _given(request: Request) -> str | None:
    if request.source_format is None:
        return None
    name = request.source_format.lower()
    if name not in FORMATS:
        raise MaxentError(
            f"--source-format must be one of {_NAMES}, not {request.source_format!r}."
        )
    return name


def _only(names: set[str]) -> str:
    if len(names) > 1:
        raise MaxentError(
            f"The source mixes formats ({', '.join(sorted(names))}); "
            "choose the files of one with a glob, such as 'data/*.csv'."
        )
    return names.pop()


def _by_ending(path: Path) -> str | None:
    return _BY_ENDING.get(os.path.splitext(path.name.lower().removesuffix(".gz"))[1])


def _by_content(path: Path, request: Request) -> str:
    """For endings such as .txt and .train, which several formats use."""
    if _is_parquet(path):
        return "parquet"
    if path.suffix.lower() in (".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst", ".7z"):
        raise MaxentError(f"{path} is an archive; unpack it first (only .gz is read as it is).")
    if request.delimiter is not None:
        return "tsv"
    start = start_of(path, request.encoding)
    if re.match(r'[\[\s]*\{\s*"', start):
        return "json"
    if "__label__" in start:
        return "fasttext"
    first_line = start.partition("\n")[0]
    if not request.header or find_inputs(re.split(r'"?[,\t;|]"?|"', first_line), request):
        return "tsv"
    raise MaxentError(
        f"The name of {path} does not tell its format; give --source-format one of {_NAMES}."
    )


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(4) == b"PAR1"
