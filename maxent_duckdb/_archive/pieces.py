"""The stream of rows, cut into pieces that fit in memory, and scored.

Every query pays for reading the model, so a piece holds part of a large file or many small ones.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import pyarrow as pa

from .._cluster.engine import Answer, Engine, PieceTooLarge, QueryFailed, pipelined
from .model import PieceScorer
from .reading import FILE_ERRORS, Archive

_CHUNKS_A_PIECE = 16
# A chunk that weighs more than this share of a piece is split.
_LARGEST_SHARE = 0.25
# A cell, however short, becomes a feature that spells out its column, and each label has a score.
_CELL_BYTES, _LABEL_BYTES = 16, 2
# What a file costs besides its rows. It keeps the files of a piece to some thousands.
_FILE_BYTES = 20_000


@dataclass
class Job:
    """One file on its way through. Whichever stage fails it sets `error`, and the rest skip it."""

    name: str
    identity: dict[str, Any] = field(default_factory=dict)
    kept_schema: pa.Schema | None = None
    needs_rewrite: bool = False
    """Then no column is carried with the rows: they join the predictions at the end."""
    error: Exception | None = None

    def fail(self, error: Exception) -> None:
        self.error = self.error or error.with_traceback(None)


@dataclass
class Chunk:
    job: Job
    kept: pa.Table
    inputs: pa.Table
    predictions: pa.Table | None = None


@dataclass
class Piece:
    chunks: list[Chunk] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)
    """The files that end in this piece."""
    weight: float = 0
    answer: Answer | None = None


Write = Callable[[Job, list[Chunk], bool], None]


class Pipeline:
    def __init__(
        self, archive: Archive, scorer: PieceScorer, engine: Engine, piece_bytes: int
    ) -> None:
        self._archive, self._scorer, self._engine = archive, scorer, engine
        self._piece_bytes = piece_bytes

    def run(self, names: Iterable[str], write: Write, after_piece: Callable[[], None]) -> None:
        """Call `write` with each file's scored chunks in order, and whether they are its last."""
        for piece in pipelined(self._engine, self._pieces(names)):
            self._finish(piece.chunks, piece.answer)
            _hand_over(piece, write)
            after_piece()
            # Let go of these rows before the next piece is read.
            del piece

    def _pieces(self, names: Iterable[str]) -> Iterator[Piece]:
        piece = Piece()
        for job in map(Job, names):
            for chunk in self._chunks(job):
                if piece.weight >= self._piece_bytes:
                    piece.answer = self._start(piece.chunks)
                    yield piece
                    piece = Piece()
                piece.chunks.append(chunk)
                piece.weight += self._weight(chunk)
            piece.jobs.append(job)
            piece.weight += _FILE_BYTES
        piece.answer = self._start(piece.chunks)
        yield piece

    def _chunks(self, job: Job) -> Iterator[Chunk]:
        try:
            with self._archive.open(job.name) as file:
                job.identity, job.needs_rewrite = file.identity, self._scorer.needs_rewrite(file)
                job.kept_schema = pa.schema([]) if job.needs_rewrite else file.kept_schema
                inputs = self._scorer.inputs.reader(file)
                for rows in file.chunks(self._piece_bytes // _CHUNKS_A_PIECE):
                    whole = Chunk(job, rows.select(job.kept_schema.names), inputs(rows))
                    share = self._weight(whole) / self._piece_bytes
                    yield from _split(whole, int(share / _LARGEST_SHARE) + 1)
                    if job.error:
                        return
        except FILE_ERRORS as error:
            job.fail(error)

    def _weight(self, chunk: Chunk) -> float:
        """Memory, in bytes of text: carried columns only wait, so they count half."""
        each_row = _CELL_BYTES * chunk.inputs.num_columns + _LABEL_BYTES * len(
            self._scorer.model.labels
        )
        return max(chunk.inputs.nbytes, chunk.kept.nbytes / 2) + each_row * len(chunk.inputs)

    def _start(self, chunks: list[Chunk]) -> Answer | None:
        tables = [chunk.inputs for chunk in chunks]
        return self._scorer.start(self._engine, pa.concat_tables(tables)) if tables else None

    def _finish(self, chunks: list[Chunk], answer: Answer | None) -> None:
        """Give each chunk its predictions, or its file an error."""
        if answer is None:
            return
        try:
            predictions = answer()
        except QueryFailed as error:
            self._retry_in_halves(chunks, error.with_traceback(None))
            return
        first = 0
        for chunk in chunks:
            chunk.predictions = predictions.slice(first, len(chunk.inputs))
            first += len(chunk.inputs)
        assert first == len(predictions), "rows in must equal rows out"

    def _retry_in_halves(self, chunks: list[Chunk], error: QueryFailed) -> None:
        """Find the file at fault, or a size that fits in memory."""
        too_large = isinstance(error, PieceTooLarge)
        if too_large:
            half = int(sum(map(self._weight, chunks)) / 2)
            self._piece_bytes = max(min(self._piece_bytes, half), _FILE_BYTES)
        can_shrink = too_large and sum(len(chunk.inputs) for chunk in chunks) > 1
        if chunks[0].job is chunks[-1].job and not can_shrink:
            chunks[0].job.fail(error)
            return
        parts = chunks if len(chunks) > 1 else list(_split(chunks[0], 2))
        for half_of_them in (parts[: len(parts) // 2], parts[len(parts) // 2 :]):
            sound = [chunk for chunk in half_of_them if not chunk.job.error]
            self._finish(sound, self._start(sound))
        if len(chunks) == 1 and not chunks[0].job.error:
            chunks[0].predictions = pa.concat_tables([part.predictions for part in parts])


def _hand_over(piece: Piece, write: Write) -> None:
    by_file = {name: list(part) for name, part in groupby(piece.chunks, lambda c: c.job.name)}
    for job in piece.jobs:
        write(job, by_file.pop(job.name, []), True)
    for chunks in by_file.values():
        write(chunks[0].job, chunks, False)


def _split(chunk: Chunk, parts: int) -> Iterator[Chunk]:
    size = -(-len(chunk.inputs) // parts)
    for first in range(0, len(chunk.inputs), size):
        yield Chunk(chunk.job, chunk.kept.slice(first, size), chunk.inputs.slice(first, size))
