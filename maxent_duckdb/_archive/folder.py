"""The output folder, in which files appear whole or not at all."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq

from .._core.errors import MaxentError
from .listing import is_hidden, output_name
from .places import Place
from .records import MANIFEST_NAME, Entry, Stamp, manifest_archives, manifest_text

_PARTIAL = "_partial-"


class ScoredFolder:
    """Use it only under the folder's lock, which `confirm_lock` checks before each change."""

    def __init__(self, place: Place, confirm_lock: Callable[[], None]) -> None:
        self.place = place
        self._confirm_lock = confirm_lock
        names = place.files()
        self._partial_files = [name for name in names if name.startswith(_PARTIAL)]
        self.outputs = [n for n in names if n.endswith(".parquet") and not is_hidden(n)]
        manifest = place / MANIFEST_NAME
        text = manifest.read() if MANIFEST_NAME in names else b""
        listed = manifest_archives(text, manifest)
        self.earlier_archive = next(iter(listed.values()), None)
        self._listed = set(map(output_name, listed))

    def stamp(self, name: str) -> Stamp | None:
        """None for an output that was damaged. A file that we did not write is an error."""
        file = self.place / name
        try:
            with file.open() as stream:
                stamp = Stamp.of(pq.read_metadata(stream).metadata, file)
        except (OSError, ValueError, KeyError):
            if name in self._listed:
                return None
            stamp = None
        if stamp is None or output_name(stamp.source["file"]) != name:
            raise MaxentError(
                f"{file} was not written by this scorer, and could be lost; "
                "move it, or choose another output folder."
            )
        return stamp

    def clear_partial_files(self) -> None:
        for name in self._partial_files:
            (self.place / name).delete()

    def remove(self, name: str) -> None:
        self._confirm_lock()
        file = self.place / name
        file.delete()
        # An object store has no empty folders to speak of.
        with suppress(OSError):
            while self.place.is_local and (file := file.parent) != self.place:
                os.rmdir(file.path)

    def write_manifest(self, entries: Iterable[Entry], archive: Place) -> None:
        partial = self.partial_file()
        try:
            partial.write(manifest_text(entries, str(archive)))
            self.publish(partial, MANIFEST_NAME)
        finally:
            partial.delete()

    def partial_file(self) -> Place:
        """A name that neither `*.parquet` nor Spark nor pyarrow reads."""
        return self.place / f"{_PARTIAL}{uuid4().hex}"

    def publish(self, partial: Place, name: str) -> None:
        target = self.place / name
        if self.place.is_local:
            # Otherwise a power cut could leave the new name with no content.
            with open(partial.path, "rb+") as file:
                os.fsync(file.fileno())
        self._confirm_lock()
        target.parent.make_folder()
        partial.move(target)


class OutputFile:
    """The scores of one input, under a hidden name until `publish`."""

    def __init__(self, folder: ScoredFolder, schema: pa.Schema, stamp: Stamp) -> None:
        self.stamp = stamp
        self.rows = 0
        self._folder = folder
        self._schema = schema.with_metadata(stamp.metadata())
        self._partial = folder.partial_file()
        self._stream: Any = None
        self._writer: Any = None

    def write(self, columns: list[pa.ChunkedArray]) -> None:
        table = pa.Table.from_arrays(columns, schema=self._schema)
        self._opened().write_table(table)
        self.rows += len(table)

    def close(self) -> Place:
        self._opened()
        for part in (self._writer, self._stream):
            if part is not None:
                part.close()
        return self._partial

    def publish(self) -> None:
        self._folder.publish(self._partial, output_name(self.stamp.source["file"]))

    def discard(self) -> None:
        # After a failed write, closing fails too. The next run clears whatever stays.
        for part in (self._writer, self._stream):
            if part is not None:
                with suppress(OSError, pa.ArrowException):
                    part.close()
        if self._writer is not None:
            self._writer.is_open = False
        with suppress(OSError):
            self._partial.delete()

    def _opened(self) -> pq.ParquetWriter:
        if self._writer is None:
            self._stream = self._partial.create()
            self._writer = pq.ParquetWriter(
                self._stream, self._schema, compression="zstd", compression_level=1
            )
        return self._writer
