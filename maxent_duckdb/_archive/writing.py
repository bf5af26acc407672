"""Turn scored chunks into output files, and keep the manifest and the progress up to date."""

import time
from datetime import UTC, datetime, timedelta
from typing import Any

import pyarrow as pa

from .._core.progress import Progress
from .folder import OutputFile, ScoredFolder
from .model import PieceScorer
from .pieces import Chunk, Job
from .planning import Plan
from .reading import FILE_ERRORS, Archive, Unreachable, one_line
from .records import Entry, Stamp, output_name

_MANIFEST_SECONDS = 30


class Writer:
    """Files arrive one after another, so one output at most is open."""

    def __init__(
        self,
        archive: Archive,
        folder: ScoredFolder,
        plan: Plan,
        scorer: PieceScorer,
        options: dict[str, Any],
        progress: Progress,
    ) -> None:
        self._archive, self._folder, self._entries = archive, folder, plan.entries
        self._scorer, self._options, self._progress = scorer, options, progress
        self._standing = plan.standing
        self._output: OutputFile | None = None
        self._rows_left = {file.name: file.rows for file in plan.to_score}
        self._rows, self._all_rows = 0, sum(self._rows_left.values())
        self._started = self._manifest_written = time.monotonic()

    def write(self, job: Job, chunks: list[Chunk], is_last: bool) -> None:
        try:
            if not job.error:
                self._extend(job, chunks, is_last)
        except (OSError, pa.ArrowException) as error:
            job.fail(OSError(f"Could not write the scores: {error}"))
        if job.error and is_last:
            self._discard()
            kept = self._standing.get(job.name)
            if not kept and not isinstance(job.error, Unreachable):
                # Whatever is there came from rows that the archive no longer has.
                self._folder.remove(output_name(job.name))
            self._entries[job.name] = Entry.failed(job.name, one_line(job.error), kept)
        rows = self._rows_left[job.name] if is_last else sum(len(chunk.inputs) for chunk in chunks)
        self._rows_left[job.name] -= rows
        self._rows += rows

    def report(self) -> None:
        now = time.monotonic()
        if self._rows and now > self._started:
            rate = self._rows / (now - self._started)
            left = timedelta(seconds=round((self._all_rows - self._rows) / rate))
            line = f"{self._rows:,} of {self._all_rows:,} rows, {rate:,.0f} rows/s, {left} left"
            self._progress(line, self._rows / max(self._all_rows, self._rows))
        if now - self._manifest_written > _MANIFEST_SECONDS:
            self.write_manifest()

    def write_manifest(self) -> None:
        self._folder.write_manifest(self._entries.values(), self._archive.root)
        self._manifest_written = time.monotonic()

    def close(self) -> None:
        self._discard()
        self.write_manifest()

    def _extend(self, job: Job, chunks: list[Chunk], is_last: bool) -> None:
        if self._output is None:
            now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
            stamp = Stamp(self._scorer.model.fingerprint, self._options, job.identity, now)
            schema = pa.schema([*(job.kept_schema or ()), *self._scorer.schema])
            self._output = OutputFile(self._folder, schema, stamp)
        output, stamp = self._output, self._output.stamp
        if chunks:
            kept = pa.concat_tables([chunk.kept for chunk in chunks])
            predictions = pa.concat_tables([chunk.predictions for chunk in chunks])
            output.write(kept.columns + predictions.columns)
        if not is_last:
            return
        output.close()
        if job.needs_rewrite:
            try:
                with self._archive.open(job.name) as file:
                    self._scorer.rewrite(file, output.partial, stamp.metadata())
                    file.confirm(job.identity)
            except FILE_ERRORS as error:
                return job.fail(error)
        self._folder.publish(output.partial, output_name(job.name))
        self._output = None
        self._entries[job.name] = Entry(
            job.name, "scored", output.rows, None, stamp.fingerprint, stamp.scored_at
        )

    def _discard(self) -> None:
        if self._output is not None:
            self._output.discard()
            self._output = None
