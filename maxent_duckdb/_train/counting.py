"""Counting features piece by piece, in this process or on a cluster.

Counts are integers, so the pieces' add up to exactly those of one statement.
"""

from collections.abc import Iterator
from typing import Any

import duckdb
import pyarrow as pa

from .._cluster.engine import Answer, Engine, piece_bytes, pipelined
from .._core.quoting import call
from .._core.tables import Scratch
from .options import ITERATIVE

_BYTES = "list_sum([32, strlen(content), strlen(fields::VARCHAR), 4 * len(vector)])"
_PIECES_IN_A_STRETCH = 8


def first_stage(scratch: Scratch, docs: str, options: dict[str, Any]) -> tuple[str, str, str]:
    """The tables of checked settings, rows and labels, from which every trainer starts."""
    is_iterative = options["method"] in ITERATIVE
    settings = scratch.table(
        f"FROM {call('_maxent_training_settings', docs, options, is_iterative=is_iterative)}"
    )
    rows = scratch.table(f"FROM {call('_maxent_docs_to_count', docs, options, settings)}")
    return settings, rows, scratch.table(f"FROM {call('_maxent_label_dictionary', rows)}")


def cut_into_pieces(scratch: Scratch, engine: Engine, rows: str) -> list[str]:
    """A query for each piece of the rows.

    Rows of one label share more features, and so give fewer pairs. But picking them reads their
    neighbours, so they are picked from a stretch that stays in memory.
    """
    con = scratch.con
    sized = f"SELECT id, label_keys, {_BYTES} AS bytes FROM {rows} WHERE label_keys IS NOT null"
    [(total,)] = con.sql(f"SELECT sum(bytes) FROM ({sized})").fetchall()
    # A piece's counts come back in one table, some ten times the size of its text.
    size = max(piece_bytes(engine, 2 * total) // 2, 1)
    if total <= size:
        return [f"FROM {rows} WHERE label_keys IS NOT null"]
    stretch = size * _PIECES_IN_A_STRETCH
    pieces = scratch.table(f"""
        WITH stretches AS (
            SELECT id, hash(label_keys) AS labels, bytes,
                (sum(bytes) OVER (ORDER BY id ASC) - 1) // {stretch} AS stretch
            FROM ({sized})
        )
        SELECT
            id, (sum(bytes) OVER (ORDER BY stretch ASC, labels ASC, id ASC) - 1) // {size} AS piece
        FROM stretches
    """)
    bounds = f"SELECT piece, min(id), max(id) FROM {pieces} GROUP BY piece ORDER BY piece ASC"
    return [
        f"FROM {rows} WHERE id BETWEEN {first} AND {last} "
        f"AND id IN (SELECT id FROM {pieces} WHERE piece = {piece})"
        for piece, first, last in con.sql(bounds).fetchall()
    ]


def counted_pieces(
    con: duckdb.DuckDBPyConnection, engine: Engine, pieces: list[str], labels: str, settings: str
) -> Iterator[pa.Table]:
    """The pairs of each piece in turn."""
    # Counting knows a label by its spelling, and not every type survives the trip through Arrow.
    spelt = "SELECT * REPLACE (label::VARCHAR AS label)"
    common = {
        "_maxent_piece_labels": con.sql(f"{spelt} FROM {labels}").to_arrow_table(),
        "_maxent_piece_settings": con.sql(f"FROM {settings}").to_arrow_table(),
    }
    # One thread would read an Arrow table, and then do all the work on it.
    query = f"""
        WITH _maxent_piece_rows AS MATERIALIZED (FROM _maxent_piece)
        FROM {call("_maxent_count_pairs", "_maxent_piece_rows", *common)}
    """

    def start(piece: str) -> Answer:
        rows = con.sql(f"{spelt} {piece}").to_arrow_table()
        return engine.submit(query, common | {"_maxent_piece": rows})

    for answer in pipelined(engine, map(start, pieces)):
        yield answer()
