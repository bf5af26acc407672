"""Compare the archive with the output folder, and decide what to score and what to remove."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from pyarrow.fs import FileType

from .._core.errors import MaxentError
from .folder import ScoredFolder
from .listing import Listing, Unreachable, is_parquet, output_name
from .places import Place
from .reading import FILE_ERRORS, Wanted, WrongColumns, one_line, opened
from .records import Entry, Stamp

# Reading footers from an object store is all waiting.
_REQUESTS_AT_ONCE = 16


@dataclass(frozen=True)
class Input:
    name: str
    identity: dict[str, Any] | None = None
    """None for a file that is not Parquet, or cannot be read."""
    rows: int = 0
    bytes: int = 0
    error: Exception | None = None


@dataclass
class Plan:
    entries: dict[str, Entry] = field(default_factory=dict)
    to_score: list[Input] = field(default_factory=list)
    to_remove: list[str] = field(default_factory=list)


def survey(root: Place, names: Listing, wanted: Wanted) -> list[Input]:
    """Read every footer. Options that fit no file are the user's slip, and must change nothing."""

    def inspect(name: str) -> Input:
        if names[name]:
            return Input(name, error=names[name])
        try:
            if not is_parquet(root / name):
                return Input(name)
            with opened(root, name, wanted) as file:
                return Input(name, file.identity, file.rows, file.bytes)
        except FILE_ERRORS as error:
            return Input(name, error=error.with_traceback(None))

    inputs = _each(root, inspect, list(names))
    if not any(file.identity for file in inputs):
        errors = [file.error for file in inputs if file.error]
        if misfits := [error for error in errors if isinstance(error, WrongColumns)]:
            raise misfits[0]
        if not errors:
            raise MaxentError(
                f"There is no Parquet file among those in {root}, such as {min(names)!r}; "
                "convert them with maxent-duckdb load."
            )
    return inputs


def plan(
    root: Place, inputs: list[Input], folder: ScoredFolder, fingerprint: str, options: dict
) -> Plan:
    stamps = dict(
        zip(folder.outputs, _each(folder.place, folder.stamp, folder.outputs), strict=True)
    )
    _refuse_another_archive(root, inputs, folder, stamps)
    inputs = _with_files_out_of_reach(inputs, stamps)
    _refuse_part_of_archive(root, inputs, folder, stamps)
    result = Plan()
    owners: dict[str, str] = {}
    for file in inputs:
        name, output = file.name, output_name(file.name)
        stamp = stamps.get(output)
        if file.error:
            entry = Entry(name, "failed", error=one_line(file.error))
        elif not file.identity:
            entry = Entry(name, "ignored", error="This is not a Parquet file.")
        elif owners.setdefault(output, name) != name:
            entry = Entry(name, "failed", error=f"{owners[output]} has this output; rename one.")
        elif stamp and stamp == Stamp(fingerprint, options, file.identity, stamp.scored_at):
            entry = Entry(name, "scored", file.rows, None, fingerprint, stamp.scored_at)
        else:
            entry = Entry(name, "pending")
            result.to_score.append(file)
        result.entries[name] = entry
    staying = {output_name(file.name) for file in inputs if isinstance(file.error, Unreachable)}
    result.to_remove = sorted(stamps.keys() - owners.keys() - staying)
    return result


def _with_files_out_of_reach(inputs: list[Input], stamps: dict[str, Stamp | None]) -> list[Input]:
    """What was scored in a folder that cannot be read has failed, and not left the archive."""
    lost = {file.name: file.error for file in inputs if isinstance(file.error, Unreachable)}
    scored = [stamp.source["file"] for stamp in stamps.values() if stamp] if lost else []
    return inputs + [
        Input(name, error=lost[folder])
        for name in scored
        for folder in map(str, PurePosixPath(name).parents)
        if folder in lost
    ]


def _refuse_another_archive(
    root: Place, inputs: list[Input], folder: ScoredFolder, stamps: dict[str, Stamp | None]
) -> None:
    """Its scores would all be removed as stale. An archive that only moved has files in common."""
    if folder.earlier_archive == str(root) or not stamps:
        return
    ours = {(file.name, file.identity["tail_sha256"]) for file in inputs if file.identity}
    theirs = {(s.source["file"], s.source["tail_sha256"]) for s in stamps.values() if s}
    if not ours & theirs:
        raise MaxentError(
            f"{folder.place} holds the scores of {folder.earlier_archive or 'another archive'}, "
            "which would be lost; choose another output folder, or delete that one."
        )


def _refuse_part_of_archive(
    root: Place, inputs: list[Input], folder: ScoredFolder, stamps: dict[str, Stamp | None]
) -> None:
    """A narrower glob must not cost the scores of the files that it leaves out."""
    scored = {stamp.source["file"] for stamp in stamps.values() if stamp}
    for name in sorted(scored - {file.name for file in inputs}):
        if (root / name).kind == FileType.File:
            raise MaxentError(
                f"{folder.place} also holds the scores of {root / name}, which would be lost; "
                "name the whole archive, or choose another output folder."
            )


def _each(place: Place, function: Any, names: list[str]) -> list[Any]:
    if place.is_local:
        return list(map(function, names))
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        return list(pool.map(function, names))
