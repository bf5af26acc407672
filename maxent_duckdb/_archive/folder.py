"""The output folder, in which files appear whole or not at all."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq

from .._core.errors import MaxentError
from .._core.storage import StoragePath
from .records import (
    MANIFEST_NAME,
    Entry,
    Stamp,
    folded,
    is_hidden,
    manifest_text,
    output_name,
    read_manifest,
)

_PARTIAL = "_partial-"


class ScoredFolder:
    """Use it only under the folder's lock, which `confirm_lock` checks before each change."""

    def __init__(self, path: StoragePath, confirm_lock: Callable[[], None]) -> None:
        self.path = path
        self._confirm_lock = confirm_lock
        names = path.files()
        self._partial_files = [name for name in names if name.startswith(_PARTIAL)]
        self.outputs = [n for n in names if n.endswith(".parquet") and not is_hidden(n)]
        records = read_manifest(path)
        self.earlier_archive = records[0]["archive"] if records else None
        self._listed = {output_name(record["file"]) for record in records}
        # The files that the last run could not find, and whose scores it kept.
        self.kept = {r["file"] for r in records if r["status"] == "failed" and r.get("scored_at")}

    def stamp(self, name: str) -> Stamp | None:
        """None for an output that was damaged. A file that we did not write is an error."""
        file = self.path / name
        try:
            with file.open() as stream:
                stamp = Stamp.of(pq.read_metadata(stream), file)
        except (OSError, ValueError, KeyError):
            if name in self._listed:
                return None
            stamp = None
        if stamp is None or folded(output_name(stamp.source["file"])) != folded(name):
            raise MaxentError(
                f"{file} was not written by this scorer, and could be lost; "
                "move it, or choose another output folder."
            )
        return stamp if output_name(stamp.source["file"]) == name else None

    def clear_partial_files(self) -> None:
        for name in self._partial_files:
            (self.path / name).delete()

    def remove(self, name: str) -> None:
        self._confirm_lock()
        file = self.path / name
        file.delete()
        # An object store has no empty folders to speak of.
        with suppress(OSError):
            while self.path.is_local and (file := file.parent) != self.path:
                os.rmdir(file.path)

    def write_manifest(self, entries: Iterable[Entry], archive: StoragePath) -> None:
        partial = self.partial_file()
        try:
            partial.write(manifest_text(entries, str(archive)))
            self.publish(partial, MANIFEST_NAME)
        finally:
            partial.delete()

    def partial_file(self) -> StoragePath:
        """A name that neither `*.parquet` nor Spark nor pyarrow reads."""
        return self.path / f"{_PARTIAL}{uuid4().hex}"

    def publish(self, partial: StoragePath, name: str) -> None:
        target = self.path / name
        if self.path.is_local:
            # Otherwise a power cut could leave the new name with no content.
            with open(partial.path, "rb+") as file:
                os.fsync(file.fileno())
        self._confirm_lock()
        target.parent.make_folder()
        partial.move_to(target)


class OutputFile:
    """The scores of one input, under a hidden name."""

    def __init__(self, folder: ScoredFolder, schema: pa.Schema, stamp: Stamp) -> None:
        self.stamp, self.partial, self.rows = stamp, folder.partial_file(), 0
        self._schema = schema.with_metadata(stamp.metadata())
        self._stream: Any = None
        self._writer: Any = None

    def write(self, columns: list[pa.ChunkedArray]) -> None:
        table = pa.Table.from_arrays(columns, schema=self._schema)
        self._opened().write_table(table)
        self.rows += len(table)

    def close(self) -> None:
        self._opened().close()
        self._stream.close()

    def discard(self) -> None:
        # After a failed write, closing fails too. The next run clears whatever stays.
        for part in filter(None, (self._writer, self._stream)):
            with suppress(OSError, pa.ArrowException):
                part.close()
        if self._writer is not None:
            self._writer.is_open = False
        with suppress(OSError):
            self.partial.delete()

    def _opened(self) -> pq.ParquetWriter:
        if self._writer is None:
            self._stream = self.partial.create()
            self._writer = pq.ParquetWriter(
                self._stream, self._schema, compression="zstd", compression_level=1
            )
        return self._writer
