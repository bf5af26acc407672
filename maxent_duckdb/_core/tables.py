"""Whatever the user passes as documents or a model, as a name that the macros can read."""

import glob
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike, fspath
from typing import Any
from uuid import uuid4

import duckdb

from .errors import MaxentError

# Nothing runs in a transaction that has failed, whose rollback tidies up. And an interruption may
# put the tidying off until the connection is closed.
_ALREADY_GONE = duckdb.TransactionException, duckdb.ConnectionException


def private_name() -> str:
    return f"_maxent_{uuid4().hex}"


class Scratch(ExitStack):
    """Temporary tables and views that go away together."""

    def __init__(self, con: duckdb.DuckDBPyConnection) -> None:
        super().__init__()
        self.con = con

    def table(self, query: str) -> str:
        return self._create("TABLE", query)

    def view(self, query: str) -> str:
        return self._create("VIEW", query)

    def arrow(self, table: Any) -> str:
        return self.enter_context(named(self.con, table))

    def _create(self, kind: str, query: str) -> str:
        name = private_name()
        self.con.execute(f"CREATE TEMPORARY {kind} {name} AS {query}")
        self.callback(self._drop, kind, name)
        return name

    def _drop(self, kind: str, name: str) -> None:
        with suppress(*_ALREADY_GONE):
            self.con.execute(f"DROP {kind} {name}")


def name_of(con: duckdb.DuckDBPyConnection, data: Any) -> str:
    """A name or path as it is; a DataFrame, Arrow table or relation as a temporary view."""
    if isinstance(data, str | PathLike):
        # A file that is there is no pattern, whatever its name holds.
        return glob.escape(fspath(data)) if os.path.isfile(data) else fspath(data)
    if hasattr(data, "read_all"):
        # An Arrow stream can be read only once, and a query may scan its input again.
        data = data.read_all()
    name = private_name()
    try:
        con.register(name, data)
    except (duckdb.InvalidInputException, TypeError) as error:
        if not isinstance(data, duckdb.DuckDBPyRelation):
            raise MaxentError(
                f"Cannot read this {type(data).__name__}: give the name of a table or Parquet "
                "file, a DataFrame, an Arrow table or a DuckDB relation."
            ) from error
        # A relation of another connection can only be copied.
        con.register(name, data.to_arrow_table())
    return name


@contextmanager
def named(con: duckdb.DuckDBPyConnection, data: Any) -> Iterator[str]:
    """`name_of`, with the temporary view dropped afterwards."""
    name = name_of(con, data)
    try:
        yield name
    finally:
        if not isinstance(data, str | PathLike):
            with suppress(*_ALREADY_GONE):
                con.unregister(name)
