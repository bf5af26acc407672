"""Which files make up an archive, and what their outputs are called."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import PurePath, PurePosixPath
from stat import S_ISDIR, S_ISREG

from pyarrow.fs import FileType

from .._core.errors import MaxentError
from .._core.table_formats import refuse_local_tables, refuse_tables
from .places import Place

_PARQUET_ENDING = re.compile(r"(?i)\.(parquet|parq|pqt?)(\.(gzip|gz|snappy|zstd|zst|lz4))?\Z")
_WILDCARD = re.compile(r"[*?[]")


class Unreachable(MaxentError):
    """A file or folder that may be as it was, so that its scores stay."""


@contextmanager
def reaching() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unreachable(f"It cannot be reached ({error}); any earlier scores stay.") from None


# Each file's name, and those of the links and folders that could not be read, with the reason.
Listing = dict[str, Unreachable | None]


def list_archive(archive: Place, output: Place) -> tuple[Place, Listing]:
    """The folder that the output mirrors, and the files within it: a folder's, a glob's, or one."""
    kind = archive.apparent_kind
    if archive.is_local and os.path.islink(archive.path) and kind != FileType.Directory:
        # Of a link that leads nowhere, only the name tells what it was.
        is_file = kind == FileType.File or _PARQUET_ENDING.search(archive.name)
        kind = FileType.File if is_file else FileType.Directory
    root = archive
    pattern: list[str] = []
    if kind == FileType.File:
        root = archive.parent
    elif kind != FileType.Directory:
        while _WILDCARD.search(root.path) and root.apparent_kind != FileType.Directory:
            root, pattern = root.parent, [root.name, *pattern]
    inner = output.relative_to(root)
    if root.relative_to(output) is not None or (
        kind == FileType.Directory and inner is not None and not is_hidden(inner)
    ):
        raise MaxentError(
            f"The output {output} and the archive {archive} overlap; write to another folder."
        )
    if kind == FileType.File:
        return root, {archive.name: None}

    recursive = len(pattern) != 1 or pattern == ["**"]
    found: Listing = {}
    if not root.is_local:
        found = dict.fromkeys(root.files(recursive))
    elif os.path.lexists(root.path):
        found = dict(_walk(root.path, "", recursive, ()))
    names = {
        name: error
        for name, error in sorted(found.items())
        if name == "."
        or (
            not is_hidden(name)
            and (not pattern or _matches(name.split("/"), pattern, bool(error)))
            and (inner is None or not name.startswith(f"{inner}/"))
        )
    }
    _refuse_table_formats(root, names, found)
    if not names:
        raise MaxentError(f"There are no files at {archive}; name a Parquet file, glob or folder.")
    return root, names


def _walk(
    path: str, name: str, recursive: bool, above: tuple[str, ...]
) -> Iterator[tuple[str, Unreachable | None]]:
    """Arrow's listing passes over a broken link, as if its files had been deleted."""
    if re.search("[\ud800-\udfff]", name):
        raise MaxentError(f"The name {os.fsencode(name)!r} is not UTF-8; rename that file.")
    try:
        with reaching():
            mode = os.stat(path).st_mode
            if S_ISREG(mode):
                yield name, None
            elif S_ISDIR(mode) and (recursive or not name) and os.path.realpath(path) not in above:
                above = (*above, os.path.realpath(path))
                for child in os.listdir(path):
                    within = posixpath.join(name, child)
                    if not is_hidden(child):
                        yield from _walk(os.path.join(path, child), within, recursive, above)
    except Unreachable as error:
        yield name or ".", error


def _refuse_table_formats(root: Place, chosen: Listing, found: Listing) -> None:
    folders = {root.path, *((root / name).parent.path for name in chosen)}
    if root.is_local:
        refuse_local_tables(folders)
        return
    top = PurePosixPath(root.path)
    listed: dict[PurePath, list[str]] = {}
    for file in (top / name for name in found):
        listed.setdefault(file.parent, []).append(file.name)

    def names_in(folder: PurePath) -> list[str] | None:
        if top in folder.parent.parents:
            return listed.get(folder)
        # The keys may reach no higher than the archive.
        with suppress(OSError):
            return Place(root.filesystem, str(folder)).files(recursive=False) or None
        return None

    refuse_tables(map(PurePosixPath, folders), names_in)


def is_hidden(name: str) -> bool:
    """Spark's rule: `_SUCCESS`, `_temporary/` and `.a.crc` are not data, but `_day=1/` is."""
    parts = name.split("/")
    return name.endswith("_$folder$") or any(
        part.startswith(".") or (part.startswith("_") and "=" not in part) for part in parts
    )


def is_parquet(file: Place) -> bool:
    """By its ending, or by its first bytes if it has none, as Hive's and Athena's files."""
    if "." in file.name:
        return bool(_PARQUET_ENDING.search(file.name))
    with reaching(), file.open() as stream:
        return stream.read(4) == b"PAR1"


def output_name(name: str) -> str:
    """Every output must match `**/*.parquet`."""
    return name if name.endswith(".parquet") else f"{name}.parquet"


def partition_names(name: str) -> list[str]:
    """The columns that a file's Hive folders give it."""
    return [part.split("=")[0] for part in posixpath.dirname(name).split("/") if "=" in part]


def _matches(parts: Sequence[str], pattern: Sequence[str], or_below: bool = False) -> bool:
    """With `or_below`, also whether a file within a folder of this name could match."""
    if not pattern or not parts:
        return not parts and (or_below or not pattern)
    if pattern[0] == "**":
        rests = (parts[n:] for n in range(len(parts)))
        return or_below or len(pattern) == 1 or any(_matches(rest, pattern[1:]) for rest in rests)
    return fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:], or_below)
