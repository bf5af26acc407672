"""Tables whose log says which rows count, so that their Parquet files alone give wrong rows."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from .errors import MaxentError
from .storage import StoragePath, absolute

# The log's folder, and a name in it that tells it from a folder that is only called so.
_LOGS = {
    "a Delta": ("_delta_log", ".*"),
    "a Hudi": (".hoodie", ".*"),
    "an Iceberg": ("metadata", r"v?\d.*\.metadata\.json(\.gz)?"),
    "a Paimon": ("snapshot", r"snapshot-\d+"),
    "a Spark streaming": ("_spark_metadata", ".*"),
}
# These keep no log in a folder of its own, and are known by a name beside the data.
_NEIGHBOURS = {
    "a DuckLake": r"ducklake-[0-9a-f-]{36}(-delete)?\.parquet",
    "a Databricks": r"_(committed|started)_.+",
}


def refuse_table_formats(
    root: StoragePath, files: Iterable[str], listed: Sequence[str] = ()
) -> None:
    """Fail if `root` or one of the `files` within it lies in such a table, even by a link.

    On an object store, all that is `listed` within `root` saves asking about each folder.
    """
    holders = {(root / name).parent.path for name in files}
    paths = {root.path, *holders}
    if root.is_local:
        spellings = (absolute, os.path.realpath)
        paths = {Path(spell(path)).as_posix() for path in paths for spell in spellings}
    top = PurePosixPath(root.path)
    filled = {(top / name).parent for name in listed}
    # A store's paths start at a bucket, and above that are other people's.
    folders = {up for path in map(PurePosixPath, paths) for up in (path, *path.parents) if up.parts}
    for folder in sorted(folders):
        for kind, (log, telling) in _LOGS.items():
            if listed and top in folder.parents and folder / log not in filled:
                continue
            # The user's rights may reach no higher than the files.
            with suppress(OSError):
                names = StoragePath(str(folder / log), root.filesystem).files(recursive=False)
                _refuse_if_among(names, telling, folder, kind)
    beside = defaultdict(list)
    for file in map(root.__truediv__, listed):
        beside[file.parent.path].append(file.name)
    for holder in sorted(holders):
        with suppress(OSError):
            names = os.listdir(holder or ".") if root.is_local else beside[holder]
            for kind, telling in _NEIGHBOURS.items():
                _refuse_if_among(names, telling, holder or ".", kind)


def _refuse_if_among(names: Iterable[str], telling: str, folder: object, kind: str) -> None:
    if any(re.fullmatch(telling, name) for name in names):
        raise MaxentError(f"{folder} is {kind} table, with old rows too; export it as Parquet.")
