"""Models that stay checked and loaded in this process, for callers that score again and again."""

import atexit
import os
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import NamedTuple

import pyarrow as pa
from duckdb import DuckDBPyConnection

from .._core.connection import connect
from .._core.quoting import call
from .._core.tables import named, private_name
from .predicting import checked_call


class Resident(NamedTuple):
    """The names of a model's tables."""

    rows: str
    top: str
    settings: str

    def scored(self, macro: str, docs: str, text_column: Sequence[str]) -> str:
        return checked_call(macro, self.rows, self.settings, docs, text_column)

    def one_scored(self, docs: str) -> str:
        """`maxent_probabilities` of a single row, by the scalars' shorter plan."""
        return call("_maxent_row_probabilities", *self, docs)


@contextmanager
def resident(model: pa.Table) -> Iterator[tuple[DuckDBPyConnection, Resident]]:
    """A connection for this thread alone, in which the model is loaded for as long as it lives."""
    database, loaded = _database(os.getpid())
    with database.cursor() as con:
        con.execute("SET enable_progress_bar = false")
        try:
            if id(model) not in loaded:
                tables = loaded[id(model)] = _loaded(con, model)
                weakref.finalize(model, _unload, os.getpid(), id(model), tables).atexit = False
            yield con, loaded[id(model)]
        finally:
            con.interrupt()


@cache
def _database(process: int) -> tuple[DuckDBPyConnection, dict[int, Resident]]:
    """One for each process, because DuckDB's threads do not survive a fork."""
    stack = ExitStack()
    atexit.register(lambda: stack.close() if os.getpid() == process else None)
    return stack.enter_context(connect()), {}


def _loaded(con: DuckDBPyConnection, model: pa.Table) -> Resident:
    tables = Resident(private_name(), private_name(), private_name())
    with named(con, model) as given:
        settings = call("_maxent_model_settings", given, "model_")
        con.execute(f"CREATE TABLE {tables.settings} AS FROM {settings}")
        rows = call("_maxent_model_rows", given)
        con.execute(f"CREATE TABLE {tables.rows} AS FROM {rows} WHERE kind != 'rare'")
    con.execute(f"CREATE TABLE {tables.top} AS FROM {call('_maxent_top_rows', tables.rows)}")
    return tables


def _unload(process: int, key: int, tables: Resident) -> None:
    if os.getpid() == process:
        database, loaded = _database(process)
        loaded.pop(key, None)
        with database.cursor() as con:
            con.execute("".join(f"DROP TABLE {table};" for table in tables))
