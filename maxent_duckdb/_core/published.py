"""A folder of model versions. Stored views depend on this layout.

0001.parquet, 0002.parquet   the versions, never changed once written
_live/2-1767225600000        an empty marker: version 2 is live from that millisecond
_columns                     Parquet that gives the view its columns; never pruned
"""

import re
from collections.abc import Iterable
from pathlib import Path

from .errors import MaxentError

MARKER = "[0-9]*-*[0-9]"


def version_name(number: int) -> str:
    return f"{number:04}.parquet"


def versions(folder: Path) -> list[int]:
    names = (re.fullmatch(r"([0-9]{4,})\.parquet", path.name) for path in folder.iterdir())
    return sorted(int(name[1]) for name in names if name)


def markers(folder: Path) -> dict[Path, int]:
    return {path: int(path.name.split("-")[0]) for path in folder.glob(f"_live/{MARKER}")}


def live_version(folder: Path) -> int | None:
    return max(markers(folder).values(), default=None)


def live_name(marker_names: Iterable[str], folder: object) -> str:
    """The live version's file, from the names in `_live`, which may be on any store."""
    numbers = [int(name.split("-")[0]) for name in marker_names if re.fullmatch(r"\d+-\d+", name)]
    if not numbers:
        raise MaxentError(f"{folder} has no published model; run maxent-duckdb publish first.")
    return version_name(max(numbers))


def live_file(folder: Path) -> Path:
    return folder / live_name((path.name for path in markers(folder)), folder)
