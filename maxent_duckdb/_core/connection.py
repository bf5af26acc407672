"""A DuckDB of our own, for a command, a batch job or a cluster's worker."""

import ctypes
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from tempfile import mkdtemp
from typing import TYPE_CHECKING

from .macros import install

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_BYTE_UNITS = ("bytes", "KiB", "MiB", "GiB", "TiB", "PiB")
_open: list["DuckDBPyConnection"] = []


@contextmanager
def connect(
    memory_limit: str | None = None, threads: int | None = None
) -> Iterator["DuckDBPyConnection"]:
    """An in-memory database with the macros, which spills to a folder of its own."""
    import duckdb

    process, cleanup = os.getpid(), ExitStack()
    try:
        spill = mkdtemp(prefix="maxent-")
        cleanup.callback(shutil.rmtree, spill, ignore_errors=True)
        con = cleanup.enter_context(duckdb.connect())
        # DuckDB's own bar would print to standard output, among the data.
        con.execute("SET enable_progress_bar = false")
        con.execute("SET temp_directory = ?", [spill])
        if memory_limit:
            con.execute("SET memory_limit = ?", [memory_limit])
        if threads:
            con.execute("SET threads = ?", [threads])
        install(con)
        _open.append(con)
        # After Ctrl-C, DuckDB's other threads work on, and closing would wait for them.
        cleanup.callback(con.interrupt)
        cleanup.callback(_open.remove, con)
        yield con
    finally:
        # The database and the folder stay the parent's after a fork.
        if os.getpid() == process:
            cleanup.close()


def _disown() -> None:
    """A forked child must never free its parent's databases, whose threads it does not have."""
    while _open:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(_open.pop()))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown)


def interrupt_queries() -> None:
    """Stop what our own connections are running. Any thread may call it."""
    for con in list(_open):
        # It may have closed meanwhile.
        with suppress(Exception):
            con.interrupt()


def resources(con: "DuckDBPyConnection") -> tuple[int, int]:
    """The connection's memory limit in bytes, and its threads."""
    query = "SELECT current_setting('memory_limit'), current_setting('threads')"
    [(limit, threads)] = con.sql(query).fetchall()
    number, _, unit = limit.partition(" ")
    if unit not in _BYTE_UNITS:
        return 1024 ** len(_BYTE_UNITS), threads
    return int(float(number) * 1024 ** _BYTE_UNITS.index(unit)), threads
