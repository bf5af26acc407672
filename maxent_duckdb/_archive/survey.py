"""What an archive holds tonight: its files, and what their footers say."""

import os
import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from pyarrow.fs import FileType

from .._core.errors import MaxentError
from .._core.listing import Listing, list_files
from .._core.storage import BAD_NAME, StoragePath
from .model import PieceScorer
from .reading import FILE_ERRORS, Archive, WrongColumns, reaching
from .records import is_hidden, read_manifest

_PARQUET_ENDING = re.compile(r"(?i)\.(parquet|parq|pqt?)(\.(gzip|gz|snappy|zstd|zst|lz4))?\Z")
# Reading footers from an object store is all waiting.
_REQUESTS_AT_ONCE = 16


@dataclass(frozen=True)
class Input:
    name: str
    identity: dict[str, Any] | None = None
    """None for a file that is not Parquet, or cannot be read."""
    rows: int = 0
    bytes: int = 0
    needs_rewrite: bool = False
    error: Exception | None = None


def list_archive(archive: StoragePath, output: StoragePath) -> tuple[StoragePath, Listing]:
    """The folder that the output mirrors, and the files within it: a folder's, a glob's, or one."""
    if output.apparent_type == FileType.File:
        raise MaxentError(f"{output} is a file; name a folder for the scores.")
    # Of a link that leads nowhere, only the name tells what it was.
    is_link = archive.is_local and os.path.islink(archive.path) and not os.path.isdir(archive.path)
    root, listing = archive.parent, Listing({archive.name: None})
    if not (
        archive.apparent_type == FileType.File or (is_link and _PARQUET_ENDING.search(archive.name))
    ):
        root, listing = list_files(archive, is_hidden)
    inner = output.relative_to(root)
    if root.relative_to(output) is not None or (inner and root == archive and not is_hidden(inner)):
        raise MaxentError(
            f"The output {output} and the archive {archive} overlap; write to another folder."
        )
    if bad := next(filter(BAD_NAME.search, listing), None):
        raise MaxentError(f"The name {os.fsencode(bad)!r} is not UTF-8; rename it.")
    scores = f"{inner}/" if inner else ()
    listing = {name: error for name, error in listing.items() if not name.startswith(scores)}
    if not listing and not _has_scores(root, output):
        raise MaxentError(f"There are no files at {archive}; name a Parquet file, glob or folder.")
    return root, listing


def survey(
    archive: Archive, listing: Listing, scorer: PieceScorer, output: StoragePath
) -> list[Input]:
    """Read every footer. Options that fit no file are the user's slip, and must change nothing."""

    def inspect(name: str) -> Input:
        try:
            with reaching():
                if error := listing[name]:
                    raise error
                if not _is_parquet(archive.root / name):
                    return Input(name)
            with archive.open(name) as file:
                return Input(name, file.identity, file.rows, file.bytes, scorer.needs_rewrite(file))
        except FILE_ERRORS as error:
            return Input(name, error=error.with_traceback(None))

    inputs = for_each(archive.root, inspect, listing)
    if not any(file.identity for file in inputs):
        errors = [file.error for file in inputs if file.error]
        if misfits := [error for error in errors if isinstance(error, WrongColumns)]:
            raise misfits[0]
        if not errors and not _has_scores(archive.root, output):
            raise MaxentError(
                f"There is no Parquet file among those in {archive.root}, such as "
                f"{min(listing)!r}; convert them with maxent-duckdb load."
            )
    return inputs


def for_each(folder: StoragePath, read: Callable[[str], Any], names: Iterable[str]) -> list[Any]:
    if folder.is_local:
        return list(map(read, names))
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        return list(pool.map(read, names))


def _has_scores(root: StoragePath, output: StoragePath) -> bool:
    """Then an archive without files has gone, and is not a mistyped name."""
    return any(record["archive"] == str(root) for record in read_manifest(output))


def _is_parquet(file: StoragePath) -> bool:
    """By its ending, or by its first bytes if it has none, as Hive's and Athena's files."""
    if "." in file.name:
        return bool(_PARQUET_ENDING.search(file.name))
    with file.open() as stream:
        return stream.read(4) == b"PAR1"
