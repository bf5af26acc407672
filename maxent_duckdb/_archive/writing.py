"""Turn scored chunks into output files, and keep the manifest and the progress up to date."""

import time
from datetime import UTC, datetime, timedelta
from typing import Any

import pyarrow as pa

from .._core.progress import Progress
from .folder import OutputFile, ScoredFolder
from .listing import output_name
from .model import Scorer
from .pieces import Chunk, Job
from .places import Place
from .planning import Plan
from .reading import FILE_ERRORS, Wanted, opened
from .records import Entry, Stamp

_MANIFEST_SECONDS = 30


class Writer:
    """Files arrive one after another, so one output at most is open."""

    def __init__(
        self,
        root: Place,
        wanted: Wanted,
        folder: ScoredFolder,
        plan: Plan,
        scorer: Scorer,
        options: dict[str, Any],
        progress: Progress,
    ) -> None:
        self._root, self._folder, self._scorer, self._options = root, folder, scorer, options
        self._wanted, self._entries = wanted, plan.entries
        self._meter = Meter(plan, progress)
        self._output: OutputFile | None = None
        self._manifest_written = time.monotonic()

    def write(self, job: Job, chunks: list[Chunk], is_last: bool) -> None:
        try:
            if not job.error:
                self._extend(job, chunks, is_last)
        except (OSError, pa.ArrowException) as error:
            job.fail(OSError(f"Could not write the scores: {error}"))
        if job.error and is_last:
            self._discard()
            # Whatever is there came from another model or an earlier input.
            self._folder.remove(output_name(job.name))
            self._entries[job.name] = Entry(job.name, "failed", error=job.error)
        self._meter.advance(job.name, sum(len(chunk.inputs) for chunk in chunks), is_last)

    def report(self) -> None:
        self._meter.report()
        if time.monotonic() - self._manifest_written > _MANIFEST_SECONDS:
            self.write_manifest()

    def write_manifest(self) -> None:
        self._folder.write_manifest(self._entries.values(), self._root)
        self._manifest_written = time.monotonic()

    def close(self) -> None:
        self._discard()
        self.write_manifest()

    def _extend(self, job: Job, chunks: list[Chunk], is_last: bool) -> None:
        if self._output is None:
            now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
            stamp = Stamp(self._scorer.fingerprint, self._options, job.identity, now)
            schema = pa.schema([*(job.kept_schema or ()), *self._scorer.schema])
            self._output = OutputFile(self._folder, schema, stamp)
        output = self._output
        if chunks:
            kept = pa.concat_tables([chunk.kept for chunk in chunks])
            predictions = pa.concat_tables([chunk.predictions for chunk in chunks])
            output.write(kept.columns + predictions.columns)
        if is_last:
            partial, stamp = output.close(), output.stamp
            if job.needs_rewrite and not self._rewritten(job, partial, stamp):
                return
            output.publish()
            self._output = None
            self._entries[job.name] = Entry(
                job.name, "scored", output.rows, None, stamp.fingerprint, stamp.scored_at
            )

    def _rewritten(self, job: Job, partial: Place, stamp: Stamp) -> bool:
        try:
            with opened(self._root, job.name, self._wanted) as file:
                file.confirm(job.identity)
                self._scorer.rewrite(file, partial, stamp.metadata())
        except FILE_ERRORS as error:
            job.fail(error)
        return not job.error

    def _discard(self) -> None:
        if self._output is not None:
            self._output.discard()
            self._output = None


class Meter:
    """Rows a second, and the time left if the remaining bytes go as fast as those done."""

    def __init__(self, plan: Plan, progress: Progress) -> None:
        self._progress = progress
        self._files = {file.name: file for file in plan.to_score}
        self._all_rows = sum(file.rows for file in plan.to_score)
        self._all_bytes = sum(file.bytes for file in plan.to_score)
        self._rows = self._rows_of_file = self._bytes_of_ended_files = 0
        self._bytes = 0.0
        self._started = time.monotonic()

    def advance(self, name: str, rows: int, is_last: bool) -> None:
        file = self._files[name]
        self._rows += rows
        self._rows_of_file = 0 if is_last else self._rows_of_file + rows
        self._bytes_of_ended_files += file.bytes if is_last else 0
        within_file = file.bytes * min(self._rows_of_file / max(file.rows, 1), 1)
        self._bytes = self._bytes_of_ended_files + within_file

    def report(self) -> None:
        if done := self._bytes / max(self._all_bytes, 1):
            seconds = max(time.monotonic() - self._started, 1e-3)
            left = timedelta(seconds=round(seconds * (1 - done) / done))
            rate = f"{self._rows / seconds:,.0f} rows/s"
            self._progress(f"{self._rows:,} of {self._all_rows:,} rows, {rate}, {left} left", done)
