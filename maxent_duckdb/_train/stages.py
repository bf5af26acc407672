"""The stages of `_maxent_fit`, run one by one, and on one part of the vocabulary at a time.

A feature's weights follow from its own counts and a few short tables, so no statement need hold
more than a part. The parts are kept in Parquet files. The model is exactly that of one statement.
"""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from .._core.connection import resources
from .._core.files import MODEL_PARQUET
from .._core.macros import script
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
_STAGE = re.compile(r"(?ms)^(-- By part\.\n)?(?:WITH )?(\w+) AS (NOT )?MATERIALIZED \(\n(.*?)^\)")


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
        view = self._scratch.view
        body = re.findall(
            r"(?ms)^CREATE OR REPLACE MACRO _maxent_fit\(.*?TABLE\n(.*?);$", script()
        )[0]
        stages, result = _STAGE.findall(body), body[body.rindex("\nFROM ") :]
        whole = {"row_table": rows, "label_table": labels, "settings_table": settings}
        parts = [{"pair_table": self._written(query)} for query in self._added_up()]
        shutil.rmtree(self._buckets, ignore_errors=True)
        whole["pair_table"] = view(
            " UNION ALL ".join(f"FROM {part['pair_table']}" for part in parts)
        )
        for done, (is_by_part, name, is_view, query) in enumerate(stages):
            self._progress("Fitting", done / len(stages))
            key = literal(name)
            if not is_by_part:
                whole[key] = self._scratch.table(_bound(query, whole))
                continue
            for part in parts:
                part[key] = (view if is_view else self._written)(_bound(query, whole | part))
            whole[key] = view(" UNION ALL ".join(f"FROM {part[key]}" for part in parts))
        self._progress("Writing the model", None)
        return _bound(result, whole)

    def _added_up(self) -> list[str]:
        """A query for each part's pairs."""
        memory, _ = resources(self._con)
        count = min(1 + self._pairs // min(memory // _PAIR_BYTES, _LARGEST_PART), _BUCKETS)
        queries = []
        for buckets in [[0], *(range(part, _BUCKETS + 1, count) for part in range(1, count + 1))]:
            files = [file for at in buckets for file in self._buckets.glob(f"bucket={at}/*")]
            pairs = self._scratch.view(_read(files) if files else _NO_PAIRS)
            queries.append(f"FROM {call('_maxent_added_up', pairs)}")
        self._progress("Adding up", None)
        return queries

    def _written(self, query: str) -> str:
        """A view of a new file with the query's rows."""
        file = self._folder / f"{private_name()}.parquet"
        self._con.execute(
            f"COPY ({query}) TO {literal(file)} ({MODEL_PARQUET}, PRESERVE_ORDER false)"
        )
        return self._scratch.view(_read([file]))


def _bound(query: str, tables: dict[str, str]) -> str:
    """A stage's query, with these tables in place of its parameters and the earlier stages."""
    return re.sub(
        r"'\w+'|\w+", lambda word: literal(tables[word[0]]) if word[0] in tables else word[0], query
    )


def _read(files: list[Path]) -> str:
    return f"FROM read_parquet([{', '.join(map(exact_path, files))}], hive_partitioning := false)"
