"""Closed-form training with the counting done on a cluster.

These are the stages of maxent_train. Workers count features, the one stage that reads every
word. Counts are integers, so their sum, and the model, are exactly those of one process.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pyarrow.parquet as pq

from .._cluster.engine import Answer, Engine, piece_bytes, pipelined
from .._cluster.workers import cluster
from .._core.quoting import call, exact_path
from .._core.tables import Scratch
from .options import ITERATIVE


def first_stage(scratch: Scratch, docs: str, options: dict[str, Any]) -> tuple[str, str, str]:
    """The tables of checked settings, rows and labels, from which every trainer starts."""
    is_iterative = options["method"] in ITERATIVE
    settings = scratch.table(
        f"FROM {call('_maxent_training_settings', docs, options, is_iterative=is_iterative)}"
    )
    rows = scratch.table(f"FROM {call('_maxent_training_rows', docs, options, settings)}")
    return settings, rows, scratch.table(f"FROM {call('_maxent_label_dictionary', rows)}")


def counted_on_cluster(
    scratch: Scratch,
    docs: str,
    address: Any,
    options: dict[str, Any],
    report: Callable[[str, float | None], None],
) -> str:
    """A query that gives the rows of `maxent_train(docs, **options)`."""
    con = scratch.con
    report("Reading", None)
    settings, rows, labels = first_stage(scratch, docs, options)
    folder = Path(scratch.enter_context(TemporaryDirectory(prefix="maxent-")))
    with cluster(address, con) as engine:
        bounds = _piece_bounds(con, engine, rows)
        counts = _started_counts(con, engine, bounds, rows, labels, settings)
        for done, answer in enumerate(pipelined(engine, counts), start=1):
            pq.write_table(answer(), folder / f"{done}.parquet", use_dictionary=False)
            report("Counting on the cluster", done / len(bounds))

    report("Tuning", None)
    pairs = scratch.table(f"""
        SELECT feature, label_id, sum(documents)::BIGINT AS documents, sum(mass)::BIGINT AS mass
        FROM read_parquet({exact_path(folder)} || '/*.parquet', hive_partitioning := false)
        GROUP BY feature, label_id
    """)
    return f"FROM {call('_maxent_fit', rows, labels, pairs, settings)}"


def _piece_bounds(con: duckdb.DuckDBPyConnection, engine: Engine, rows: str) -> list[Any]:
    """The first and last id of each piece."""
    parts = "32, strlen(content), strlen(fields::VARCHAR), 4 * len(vector)"
    sized = f"SELECT id, list_sum([{parts}]) AS bytes FROM {rows}"
    [(total,)] = con.sql(f"SELECT sum(bytes) FROM ({sized})").fetchall()
    # A piece's counts come back in one table, some ten times the size of its text.
    size = max(piece_bytes(engine, 2 * total) // 2, 1)
    return con.sql(f"""
        SELECT min(id), max(id)
        FROM (SELECT id, (sum(bytes) OVER (ORDER BY id ASC) - 1) // {size} AS piece FROM ({sized}))
        GROUP BY piece
        ORDER BY piece ASC
    """).fetchall()


def _started_counts(
    con: duckdb.DuckDBPyConnection,
    engine: Engine,
    bounds: list[Any],
    rows: str,
    labels: str,
    settings: str,
) -> Iterator[Answer]:
    # Counting knows a label by its spelling, and not every type survives the trip through Arrow.
    spelt = "SELECT * REPLACE (label::VARCHAR AS label)"
    common = {
        "labels": con.sql(f"{spelt} FROM {labels}").to_arrow_table(),
        "settings": con.sql(f"FROM {settings}").to_arrow_table(),
    }
    query = f"FROM {call('_maxent_count_pairs', 'piece', 'labels', 'settings')}"
    for first, last in bounds:
        piece = con.sql(f"{spelt} FROM {rows} WHERE id BETWEEN {first} AND {last}")
        yield engine.submit(query, common | {"piece": piece.to_arrow_table()})
