"""The stages of `_maxent_fit` on one part of the vocabulary at a time, kept in Parquet files.

A feature's weights follow from its own counts and a few short tables, so no statement need hold
more than a part. The model is exactly that of one statement.
"""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from .._core.connection import resources
from .._core.files import MODEL_PARQUET
from .._core.progress import Progress
from .._core.quoting import call, exact_path, literal
from .._core.tables import Scratch, named, private_name

# Phrases go to buckets by their hash. All else is bucket 0, because subwords, bins and a vector's
# weights each follow from the counts of several features.
_BUCKETS = 64
_BUCKET = f"""
    CASE _maxent_evidence_of(feature) WHEN 'phrases' THEN 1 + hash(feature) % {_BUCKETS} ELSE 0 END
"""
# What a pair takes in the dearest stage, and the number past which a larger part is no faster.
_PAIR_BYTES = 400
_LARGEST_PART = 4_000_000
_NO_PAIRS = "SELECT '' AS feature, 0 AS label_id, 0 AS documents, 0 AS mass WHERE false"


class Parts:
    """Takes the pairs of each piece, and then fits the model."""

    def __init__(self, scratch: Scratch, progress: Progress) -> None:
        self._scratch, self._con, self._progress = scratch, scratch.con, progress
        self._folder = Path(scratch.enter_context(TemporaryDirectory(prefix="maxent-")))
        self._buckets = self._folder / "pairs"
        self._pairs = 0

    def add(self, pairs: pa.Table) -> None:
        self._pairs += len(pairs)
        with named(self._con, pairs) as name:
            self._con.execute(f"""
                COPY (SELECT *, {_BUCKET} AS bucket FROM {name}) TO {literal(self._buckets)}
                ({MODEL_PARQUET}, PARTITION_BY bucket, APPEND)
            """)

    def fit(self, rows: str, labels: str, settings: str) -> str:
        """A query for the model's rows."""
        table, view = self._scratch.table, self._scratch.view
        self._progress("Adding up", 0)
        sources = self._added_up(self._scratch, [0])
        fitting = table(_from("_maxent_deriving", sources, labels, settings))
        derived = table(_from("_maxent_derived_pairs", sources, fitting))
        first = view(f"FROM {sources} UNION ALL FROM {derived}")
        selected = self._selected(first, fitting)
        count_files = [
            self._written(_from("_maxent_with_totals", pairs, selected, fitting))
            for _, pairs in self._each_part("Adding up", first)
        ]
        shutil.rmtree(self._buckets, ignore_errors=True)

        self._progress("Tuning", None)
        counts = view(_read(count_files))
        histogram = table(_from("_maxent_histogram", counts))
        choice = table(_from("_maxent_tune", rows, labels, counts, histogram, fitting))

        body_files, sums = [], []
        for done, file in enumerate(count_files):
            self._progress("Weighing", done / len(count_files))
            with Scratch(self._con) as step:
                stages = labels, step.view(_read([file])), histogram, choice, fitting
                body = step.table(_from("_maxent_counted_body", *stages))
                sums.append(table(_from("_maxent_body_sums", body)))
                body_files.append(self._written(f"FROM {body}"))

        self._progress("Writing the model", None)
        return _from(
            "_maxent_with_counted_head",
            *(labels, sources, counts, histogram, choice, fitting),
            view(_read(body_files)),
            view(" UNION ALL ".join(f"FROM {part}" for part in sums)),
        )

    def _selected(self, first: str, fitting: str) -> str:
        """The features that max_features has room for."""
        table = self._scratch.table
        best = table("SELECT '' AS feature, 0::BIGINT AS weights, 0e0 AS gain WHERE false")
        if self._con.sql(f"SELECT 1 FROM {fitting} WHERE given['max_features'] != ''").fetchall():
            every_pair = self._scratch.view(self._pairs_in(range(_BUCKETS + 1)))
            shares = table(_from("_maxent_label_shares", every_pair, fitting))
            for step, pairs in self._each_part("Choosing features", first):
                gains = _from("_maxent_gains", pairs, shares, fitting)
                rivals = step.view(f"{gains} UNION ALL BY NAME FROM {best}")
                shortlist = step.table(_from("_maxent_shortlist", rivals, fitting))
                kept = f"SELECT feature, weights, gain FROM {shortlist}"
                self._con.execute(f"TRUNCATE {best}; INSERT INTO {best} {kept}")
        return table(_from("_maxent_best_features", best, fitting))

    def _each_part(self, stage: str, first: str) -> Iterator[tuple[Scratch, str]]:
        """Each part's table of pairs, with scratch that lasts as long."""
        memory, _ = resources(self._con)
        parts = min(1 + self._pairs // min(memory // _PAIR_BYTES, _LARGEST_PART), _BUCKETS)
        for part in range(parts + 1):
            self._progress(stage, part / (parts + 1))
            # An error in the caller's loop does not end this one, so the whole tidies up too.
            with self._scratch.enter_context(Scratch(self._con)) as step:
                buckets = range(part, _BUCKETS + 1, parts)
                yield step, self._added_up(step, buckets) if part else first

    def _added_up(self, scratch: Scratch, buckets: Iterable[int]) -> str:
        return scratch.table(_from("_maxent_added_up", scratch.view(self._pairs_in(buckets))))

    def _pairs_in(self, buckets: Iterable[int]) -> str:
        files = [file for at in buckets for file in self._buckets.glob(f"bucket={at}/*")]
        return _read(files) if files else _NO_PAIRS

    def _written(self, query: str) -> Path:
        file = self._folder / f"{private_name()}.parquet"
        self._con.execute(f"COPY ({query}) TO {literal(file)} ({MODEL_PARQUET})")
        return file


def _from(macro: str, *tables: str) -> str:
    return f"FROM {call(macro, *tables)}"


def _read(files: list[Path]) -> str:
    return f"FROM read_parquet([{', '.join(map(exact_path, files))}], hive_partitioning := false)"
