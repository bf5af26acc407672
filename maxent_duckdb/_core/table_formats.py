"""Tables whose log says which rows count, so that their Parquet files alone give wrong rows."""

import os
import re
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path, PurePath

from .errors import MaxentError

# The log's folder, and a name in it that tells it from a folder that is only called so.
_LOGS = {
    "a Delta": ("_delta_log", None),
    "a Hudi": (".hoodie", None),
    "an Iceberg": ("metadata", re.compile(r"v?\d.*\.metadata\.json(\.gz)?")),
}


def refuse_local_tables(folders: Iterable[str | PathLike[str]]) -> None:
    """Fail if one of these folders is a table's, or lies in one, even by a link."""
    spellings = (spell(path) for path in folders for spell in (os.path.abspath, os.path.realpath))
    refuse_tables(map(Path, spellings), _local_names)


def refuse_tables(
    folders: Iterable[PurePath], names_in: Callable[[PurePath], list[str] | None]
) -> None:
    """The same on any store. `names_in` lists a folder, or gives None if it cannot."""
    # A store's paths start at a bucket, and above that are other people's.
    enclosing = {above for folder in folders for above in (folder, *folder.parents) if above.parts}
    for folder in sorted(enclosing):
        for kind, (log, telling) in _LOGS.items():
            names = names_in(folder / log)
            if names is not None and (not telling or any(map(telling.fullmatch, names))):
                raise MaxentError(
                    f"{folder} is {kind} table, with old rows too; export it as Parquet."
                )


def _local_names(folder: PurePath) -> list[str] | None:
    try:
        return os.listdir(folder)
    except OSError:
        return [] if os.path.isdir(folder) else None
