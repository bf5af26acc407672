"""The database that a process's estimators share, and each one's scorer in it."""

import atexit
import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import pyarrow as pa
from duckdb import DuckDBPyConnection

from .._core.connection import connect
from .._core.tables import private_name
from .model import open_model
from .scorer import Scorer

# DuckDB's threads do not survive a fork, nor does a lock that was held, so each process has its
# own.
_locks: dict[int, threading.RLock] = {}
_databases: dict[int, DuckDBPyConnection] = {}
_scorers: dict[tuple[int, int], Scorer] = {}


@contextmanager
def resident(model: pa.Table) -> Iterator[tuple[DuckDBPyConnection, Scorer]]:
    """A connection for this thread alone, in which the model is stored for as long as it lives."""
    process = os.getpid()
    key = process, id(model)
    with _locks.setdefault(process, threading.RLock()):
        if process not in _databases:
            stack = ExitStack()
            atexit.register(stack.close)
            _databases[process] = stack.enter_context(connect())
        if key not in _scorers:
            with _databases[process].cursor() as con:
                opened = open_model(con, model, "model_")
                _scorers[key] = Scorer(opened, private_name() + "_", temporary=False)
                con.unregister(opened.rows)
            weakref.finalize(model, _unload, key).atexit = False
    with _databases[process].cursor() as con:
        con.execute("SET enable_progress_bar = false")
        try:
            yield con, _scorers[key]
        finally:
            con.interrupt()


def _unload(key: tuple[int, int]) -> None:
    if os.getpid() == key[0]:
        with _databases[key[0]].cursor() as con:
            con.execute("".join(f"DROP TABLE {name};" for name in _scorers.pop(key).layout.tables))
