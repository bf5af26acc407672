"""What a worker runs. It needs no file or credential: everything arrives with the task."""

from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from .._core.connection import connect
from .._core.errors import MaxentError
from .._core.macros import script
from .engine import LocalEngine


def answer(
    query: str, tables: dict[str, bytes], files: dict[str, bytes], memory: int, expected_sql: str
) -> bytes:
    """Run one query in a DuckDB of its own. Dask gave the task one thread, so it uses one."""
    if sql_digest() != expected_sql:
        raise MaxentError(
            "A Dask worker has another version of maxent-duckdb; install the same one everywhere."
        )
    with TemporaryDirectory(prefix="maxent-") as folder, connect(f"{memory}B", 1) as con:
        engine = LocalEngine(con)
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
            engine.share(name, str(Path(folder, name)))
        return packed(engine.submit(query, {n: unpacked(rows) for n, rows in tables.items()})())


def sql_digest() -> str:
    return sha256(script().encode()).hexdigest()


def packed(table: pa.Table) -> bytes:
    """Arrow's stream format, which unlike a pickle is the same in every version."""
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def unpacked(content: bytes) -> pa.Table:
    return pa.ipc.open_stream(content).read_all()
