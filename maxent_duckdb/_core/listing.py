"""The files that a folder or glob means, and the values that Hive folders give them."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePath
from stat import S_ISDIR, S_ISREG
from urllib.parse import unquote

from pyarrow.fs import FileType

from .storage import StoragePath
from .table_formats import refuse_table_formats

_WILDCARD = re.compile(r"[*?[]")
# As Hive and DuckDB 1.4 name the folder of the rows that have no value.
_NULLS = ("__HIVE_DEFAULT_PARTITION__", "NULL")

# The name of each file, and of each link or folder that could not be read, with the reason.
Listing = dict[str, OSError | None]


def list_files(
    path: StoragePath, is_hidden: Callable[[str], object]
) -> tuple[StoragePath, Listing]:
    """The folder, or the one before a glob's first wildcard, and the files within it, in order.

    `is_hidden` takes one part of a name.
    """
    root, pattern = path, list[str]()
    while _WILDCARD.search(root.path) and root.apparent_type != FileType.Directory:
        root, pattern = root.parent, [root.name, *pattern]

    def is_wanted(name: str, or_within: bool = False) -> bool:
        parts = name.split("/")
        return not any(map(is_hidden, parts)) and _matches(parts, pattern or ["**"], or_within)

    if root.is_local:
        folder = root.path or "."
        found = dict(_walk(folder, "", is_wanted, ())) if os.path.lexists(folder) else {}
        refuse_table_formats(root, found)
    else:
        names = root.files(recursive=len(pattern) != 1 or pattern == ["**"])
        # An object that has the name of a folder only marks it.
        folders = {str(folder) for name in names for folder in PurePath(name).parents}
        found = {name: None for name in names if is_wanted(name) and name not in folders}
        refuse_table_formats(root, found, names)
    return root, dict(sorted(found.items()))


def _walk(
    path: str, name: str, is_wanted: Callable[[str, bool], bool], above: tuple[str, ...]
) -> Iterator[tuple[str, OSError | None]]:
    """Follows links, but not in circles. Arrow and DuckDB pass over a broken one in silence."""
    try:
        mode = os.stat(path).st_mode
        if S_ISREG(mode) and name and is_wanted(name, False):
            yield name, None
        elif S_ISDIR(mode) and (real := os.path.realpath(path)) not in above:
            for child in os.listdir(path):
                if is_wanted(within := posixpath.join(name, child), True):
                    yield from _walk(os.path.join(path, child), within, is_wanted, (*above, real))
    except OSError as error:
        yield name or ".", error


def _matches(parts: Sequence[str], pattern: Sequence[str], or_within: bool) -> bool:
    """With `or_within`, also whether a file in a folder of this name could match."""
    if not pattern or not parts:
        return not parts and (or_within or not pattern)
    if pattern[0] == "**":
        rests = (_matches(parts[start:], pattern[1:], False) for start in range(len(parts)))
        return or_within or len(pattern) == 1 or any(rests)
    return fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:], or_within)


def partition_values(folder: str | PurePath) -> dict[str, str | None]:
    """What names such as `year=2024` on the way to this folder say."""
    pairs = (name.split("=") for name in PurePath(folder).parts if name.count("=") == 1)
    return {
        unquote(key): None if value in _NULLS else unquote(value) for key, value in pairs if key
    }
