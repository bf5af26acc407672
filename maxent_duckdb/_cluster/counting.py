"""Closed-form training with the counting done on a cluster.

These are the stages of maxent_train. Workers count features, the one stage that reads every
word. Counts are integers, so their sum, and the model, are exactly those of one process.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pyarrow.parquet as pq

from .._quoting import call, exact_path
from .._tables import drop, private_name
from .engine import Answer, Engine, in_turn, piece_bytes
from .workers import cluster

# maxent_train's options with its defaults, in the order of _maxent_training_settings.
TRAINING_DEFAULTS: dict[str, Any] = {
    **{"text_column": "text", "label_column": "label", "group_column": None},
    **{"ngrams": None, "cooccurrence": 0, "stop_words": [], "min_count": 1, "method": "auto"},
    **{"form": None, "alpha": None, "delta": None, "epsilon": None, "calibrate": True},
}


@contextmanager
def counted_on_cluster(
    con: duckdb.DuckDBPyConnection,
    docs: str,
    address: Any,
    *,
    progress: Callable[[str, float | None], None] | None = None,
    **options: Any,
) -> Iterator[str]:
    """A query that gives the rows of `maxent_train(docs, **options)`."""
    report = progress or (lambda stage, done: None)
    chosen = TRAINING_DEFAULTS | options
    columns = [chosen[name] for name in ("text_column", "label_column", "group_column")]
    with ExitStack() as cleanup:

        def stored(query: str) -> str:
            name = private_name()
            con.execute(f"CREATE TEMP TABLE {name} AS {query}")
            cleanup.callback(drop, con, "TABLE", name)
            return name

        report("Reading", None)
        settings = stored(f"FROM {call('_maxent_training_settings', docs, *chosen.values())}")
        rows = stored(f"FROM {call('_maxent_training_rows', docs, *columns)}")
        labels = stored(f"FROM {call('_maxent_label_dictionary', rows)}")
        folder = Path(cleanup.enter_context(TemporaryDirectory(prefix="maxent-")))
        with cluster(address, con) as engine:
            bounds = _piece_bounds(con, engine, rows)
            counts = _started_counts(con, engine, bounds, rows, labels, settings)
            for done, answer in enumerate(in_turn(engine, counts), start=1):
                pq.write_table(answer(), folder / f"{done}.parquet", use_dictionary=False)
                report("Counting on the cluster", done / len(bounds))

        report("Tuning", None)
        parts = f"read_parquet({exact_path(folder)} || '/*.parquet', hive_partitioning := false)"
        pairs = stored(f"""
            SELECT feature, label_id, sum(documents)::BIGINT AS documents, sum(mass)::BIGINT AS mass
            FROM {parts}
            GROUP BY feature, label_id
        """)
        yield f"FROM {call('_maxent_fit', rows, labels, pairs, settings)}"


def _piece_bounds(con: duckdb.DuckDBPyConnection, engine: Engine, rows: str) -> list[Any]:
    """The first and last id of each piece."""
    sized = f"SELECT id, 32 + coalesce(strlen(content), 0) AS bytes FROM {rows}"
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
