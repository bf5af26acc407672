"""Counting on a cluster, piece by piece.

Counts are integers, so the pieces' add up to exactly those of one statement.
"""

from collections.abc import Iterator
from typing import Any

import duckdb
import pyarrow as pa

from .._cluster.engine import Answer, Engine, piece_bytes, pipelined
from .._core.connection import connect, resources
from .._core.progress import Progress
from .._core.tables import Scratch, named
from . import stages

# Counting knows a label by its spelling, and not every type survives the trip through Arrow.
_INPUTS = {
    "_maxent_units": "SELECT * REPLACE (label::VARCHAR AS label) FROM _maxent_units",
    "_maxent_unsampled": (
        "SELECT * REPLACE (_maxent_label::VARCHAR AS _maxent_label) FROM _maxent_unsampled"
    ),
}
_SHARED = {
    "_maxent_settings": "FROM _maxent_settings",
    "_maxent_labels": "SELECT * REPLACE (label::VARCHAR AS label) FROM _maxent_labels",
    "_maxent_vocabulary": "FROM _maxent_vocabulary",
    "_maxent_judged": "FROM _maxent_judged",
}
_BATCH_ROWS = 100


def counted_on(
    engine: Engine, scratch: Scratch, docs: str, options: dict[str, Any], progress: Progress
) -> str:
    """A query for the rows of `maxent_train(docs, **options)`."""
    con, plan = scratch.con, stages.start(scratch, docs, options)
    stages.run(scratch, "_maxent_reading_stages", plan)
    absent = {"streams": "_maxent_unsampled", "tunes": "_maxent_judged"}
    skipped = [name for word, name in absent.items() if word not in plan.split()]
    inputs = {name: query for name, query in _INPUTS.items() if name not in skipped}
    shared = {
        name: con.sql(query).to_arrow_table()
        for name, query in (_SHARED | {one: f"{inputs[one]} LIMIT 0" for one in inputs}).items()
        if name not in skipped
    }
    [(rows, row_bytes)] = con.sql(
        "SELECT (SELECT max(documents) FROM _maxent_labels), avg(bytes) + 32 FROM _maxent_units"
    ).fetchall()
    # A piece's counts come back in one table, some ten times the size of its text.
    size = max(piece_bytes(engine, int(2 * rows * row_bytes)) // 2, 1)
    query = stages.as_query("_maxent_counting_stages", plan)

    def started() -> Iterator[tuple[int, Answer]]:
        for name, source in inputs.items():
            for piece in _pieces(con, source, size):
                yield len(piece), engine.submit(query, shared | {name: piece})

    # The user's connection is busy reading, so another adds up.
    with connect(f"{resources(con)[0] // 2}B") as adder:
        done = 0
        for piece_rows, answer in pipelined(engine, started()):
            _add(adder, answer())
            done += piece_rows
            progress("Counting on the cluster", min(done / rows, 1))
        pairs = adder.sql("FROM pairs").to_arrow_table()
    scratch.table(f"FROM {scratch.arrow(pairs)}", "_maxent_pairs")
    progress("Tuning", None)
    return stages.as_query("_maxent_fitting_stages", plan)


def _pieces(con: duckdb.DuckDBPyConnection, query: str, size: int) -> Iterator[pa.Table]:
    batches: list[pa.RecordBatch] = []
    held = 0
    for batch in con.sql(query).arrow(_BATCH_ROWS):
        batches.append(batch)
        held += batch.nbytes
        if held >= size:
            yield pa.Table.from_batches(batches).combine_chunks()
            batches, held = [], 0
    if batches:
        yield pa.Table.from_batches(batches).combine_chunks()


def _add(adder: duckdb.DuckDBPyConnection, pairs: pa.Table) -> None:
    with named(adder, pairs) as name:
        adder.execute(f"""
            CREATE TABLE IF NOT EXISTS pairs AS FROM {name} LIMIT 0;
            CREATE OR REPLACE TABLE pairs AS
            WITH both_tables AS (FROM pairs UNION ALL FROM {name})
            FROM _maxent_added_up('both_tables')
        """)
