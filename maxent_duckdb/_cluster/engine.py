"""What runs a query on one piece of the rows, and how pieces are kept flowing through it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

import duckdb
import pyarrow as pa

from .._core.connection import resources
from .._core.errors import MaxentError, user_errors
from .._core.quoting import exact_path

Answer = Callable[[], pa.Table]
Item = TypeVar("Item")

# Past this size a piece is no faster, and only delays the progress and the output.
_LARGEST_PIECE = 64_000_000
# Below this size, planning a query takes longer than running it.
_SMALLEST_SHARE = 250_000


class QueryFailed(MaxentError):
    """DuckDB refused this piece. Others may still succeed."""


class PieceTooLarge(QueryFailed):
    """DuckDB ran out of memory on this piece."""


class Engine(Protocol):
    @property
    def memory(self) -> int:
        """The bytes that DuckDB may use for one piece."""

    def slots(self) -> int:
        """How many pieces to have under way at once."""

    def share(self, name: str, parquet_file: str) -> None:
        """Make the file a view for every later query."""

    def submit(self, query: str, tables: dict[str, pa.Table]) -> Answer:
        """Start the query. Calling the result waits for its rows."""


class LocalEngine:
    """One piece at a time, with all the threads of this process's DuckDB."""

    def __init__(self, con: duckdb.DuckDBPyConnection) -> None:
        self._con = con
        self.memory, _ = resources(con)

    def slots(self) -> int:
        return 1

    def share(self, name: str, parquet_file: str) -> None:
        rows = f"read_parquet({exact_path(parquet_file)}, hive_partitioning := false)"
        self._con.execute(f"CREATE OR REPLACE TEMP VIEW {name} AS FROM {rows}")

    def submit(self, query: str, tables: dict[str, pa.Table]) -> Answer:
        return lambda: run_query(self._con, query, tables)


def run_query(con: duckdb.DuckDBPyConnection, query: str, tables: dict[str, pa.Table]) -> pa.Table:
    try:
        with user_errors():
            for name, table in tables.items():
                con.register(name, table)
            return con.sql(query).to_arrow_table()
    except MaxentError as error:
        too_large = isinstance(error.__cause__, duckdb.OutOfMemoryException)
        raise (PieceTooLarge if too_large else QueryFailed)(str(error)) from None
    finally:
        for name in tables:
            con.unregister(name)


def piece_bytes(engine: Engine, total_bytes: int) -> int:
    """How much text to put in a piece: what fits in memory, and leaves no worker idle."""
    fair_share = max(total_bytes // engine.slots(), _SMALLEST_SHARE)
    return min(_LARGEST_PIECE, engine.memory // 16, fair_share if engine.slots() > 1 else 2**62)


def pipelined(engine: Engine, started: Iterable[Item]) -> Iterator[Item]:
    """The items in order, each drawn, and so started, as soon as the engine has room for it."""
    under_way: deque[Item] = deque()
    for item in started:
        under_way.append(item)
        # Nothing here may keep a finished piece in memory while the next is read.
        del item
        while len(under_way) >= engine.slots():
            yield under_way.popleft()
    while under_way:
        yield under_way.popleft()
