"""Compare the archive with the output folder, and decide what to score and what to remove."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePosixPath

from .._core.errors import MaxentError
from .._core.storage import StoragePath
from .folder import ScoredFolder
from .reading import Unreachable, WrongColumns, one_line
from .records import Entry, Stamp, content_of, folded, output_name
from .survey import Input, for_each


@dataclass
class Plan:
    entries: dict[str, Entry] = field(default_factory=dict)
    to_score: list[Input] = field(default_factory=list)
    to_remove: list[str] = field(default_factory=list)
    standing: dict[str, Stamp] = field(default_factory=dict)
    """The earlier scores of files that have not changed, which stay if scoring them fails."""


def plan(
    root: StoragePath,
    inputs: list[Input],
    folder: ScoredFolder,
    fingerprint: str,
    options: dict,
    prune: bool,
) -> Plan:
    found = for_each(folder.path, folder.stamp, folder.outputs)
    stamps = {stamp.source["file"]: stamp for stamp in found if stamp}
    _refuse_another_archive(root, inputs, folder, stamps)
    result = Plan()
    owners: dict[str, str] = {}
    for file in [*inputs, *_missing(root, inputs, folder, stamps, prune)]:
        name, output = file.name, output_name(file.name)
        stamp = stamps.get(name)
        if stamp and isinstance(file.error, Unreachable | WrongColumns):
            owners.setdefault(output, name)
            entry = Entry.failed(name, one_line(file.error), stamp)
        elif file.error:
            entry = Entry(name, "failed", error=one_line(file.error))
        elif not file.identity:
            entry = Entry(name, "ignored", error="This is not a Parquet file.")
        elif owners.setdefault(output, name) != name:
            entry = Entry(name, "failed", error=f"{owners[output]} has this output; rename one.")
        elif (
            stamp
            and (stamp.fingerprint, stamp.options) == (fingerprint, options)
            and stamp.source == file.identity
            and (stamp.is_rewritten or not file.needs_rewrite)
        ):
            entry = Entry(name, "scored", file.rows, None, fingerprint, stamp.scored_at)
        else:
            entry = Entry(name, "pending")
            result.to_score.append(file)
            if stamp and content_of(stamp.source) == content_of(file.identity):
                result.standing[name] = stamp
        result.entries[name] = entry
    result.to_remove = sorted(set(folder.outputs) - owners.keys())
    return result


def _missing(
    root: StoragePath,
    inputs: list[Input],
    folder: ScoredFolder,
    stamps: dict[str, Stamp],
    prune: bool,
) -> Iterator[Input]:
    """The scored files that are not listed tonight, and whose scores must stay all the same."""
    gone = sorted(stamps.keys() - {file.name for file in inputs})
    unreachable = {file.name: file.error for file in inputs if isinstance(file.error, Unreachable)}
    filled = {up for file in inputs if file.identity or file.error for up in _folders(file.name)}
    new = [file for file in inputs if file.identity and file.name not in stamps]
    new_names = {folded(file.name) for file in new}
    new_contents = {content_of(file.identity) for file in new if file.identity}
    every_name = cache(lambda: set(root.files()))
    renamed = {
        name
        for name in gone
        if folded(name) in new_names or content_of(stamps[name].source) in new_contents
    }
    lost = len(gone) - len(renamed)
    for name in gone:
        cause = None
        if errors := [unreachable[up] for up in _folders(name) if up in unreachable]:
            yield Input(name, error=errors[0])
        # Where case is ignored, a file still answers to its old name, and only a listing tells.
        elif (root / name).is_file and (folded(name) not in new_names or name in every_name()):
            raise MaxentError(
                f"{folder.path} also holds the scores of {root / name}, which would be lost; "
                "name the whole archive, or choose another output folder."
            )
        elif name in renamed:
            continue
        elif empty := [up for up in _folders(name) if up not in filled]:
            cause = f"The folder {root if empty[-1] == '.' else root / empty[-1]} is gone or empty"
        elif 2 * lost > len(stamps):
            cause = f"Most of the archive is gone ({lost:,} of {len(stamps):,} files)"
        # New files make the share that is gone smaller each night, but explain nothing.
        elif name in folder.kept:
            cause = "The file is still missing"
        if cause and not prune:
            fix = "restore the files, or give --prune to remove their scores"
            yield Input(name, error=Unreachable(f"{cause}, so the earlier scores stay; {fix}."))


def _folders(name: str) -> list[str]:
    """From the file's own to the archive's, which is "."."""
    return list(map(str, PurePosixPath(name).parents))


def _refuse_another_archive(
    root: StoragePath, inputs: list[Input], folder: ScoredFolder, stamps: dict[str, Stamp]
) -> None:
    """Its scores would all be taken for stale. An archive that only moved has files in common."""
    if folder.earlier_archive == str(root) or not folder.outputs:
        return
    ours = {(file.name, file.identity["tail_sha256"]) for file in inputs if file.identity}
    if ours.isdisjoint((name, stamp.source["tail_sha256"]) for name, stamp in stamps.items()):
        raise MaxentError(
            f"{folder.path} holds the scores of {folder.earlier_archive or 'another archive'}, "
            "which would be lost; choose another output folder, or delete that one."
        )
