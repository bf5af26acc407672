"""Closed-form training from Python: the stages of maxent_train, in pieces if the rows are many."""

from contextlib import nullcontext
from typing import Any

from .._cluster.engine import Engine, LocalEngine
from .._cluster.workers import cluster
from .._core.progress import Progress
from .._core.quoting import call
from .._core.tables import Scratch
from .counting import counted_pieces, cut_into_pieces, first_stage
from .parts import Parts


def counted(scratch: Scratch, docs: str, options: dict[str, Any], progress: Progress) -> str:
    """A query that gives the rows of `maxent_train(docs, **options)`. `dask` may be among them."""
    con, address = scratch.con, options.pop("dask", None)
    progress("Reading", None)
    settings, rows, labels = first_stage(scratch, docs, options)
    engine: Engine
    with cluster(address, con) if address else nullcontext(LocalEngine(con)) as engine:
        pieces = cut_into_pieces(scratch, engine, rows)
        if not address and (len(pieces) == 1 or not _may_write_files(scratch)):
            progress("Counting and tuning", None)
            pairs = scratch.table(f"FROM {call('_maxent_count_pairs', rows, labels, settings)}")
            return f"FROM {call('_maxent_fit', rows, labels, pairs, settings)}"
        parts, counts = (
            Parts(scratch, progress),
            counted_pieces(con, engine, pieces, labels, settings),
        )
        for done in range(len(pieces)):
            progress("Counting on the cluster" if address else "Counting", done / len(pieces))
            parts.add(next(counts))
    return parts.fit(rows, labels, settings)


def _may_write_files(scratch: Scratch) -> bool:
    [(allowed,)] = scratch.con.sql("SELECT current_setting('enable_external_access')").fetchall()
    return bool(allowed)
