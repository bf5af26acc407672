"""A table or view in a DuckDB file."""

import re
from pathlib import Path

import duckdb

from .._core.errors import MaxentError
from .._core.quoting import identifier
from .request import Request
from .union import parquet_rows

# Parquet would round or refuse these, so they cross as text.
_NOT_IN_PARQUET = re.compile("HUGEINT|INTERVAL|TIME WITH|TIME_NS")
# A row group is held in memory whole.
_GROUP_ROWS = 20_480
_CHECKSUM_BYTES, _MAGIC = 8, b"DUCK"


def scan(con: duckdb.DuckDBPyConnection, path: Path, request: Request, scratch: Path) -> str:
    """In place if `con` has the file open, or else through a copy in the folder `scratch`."""
    if database := _name_if_open(con, path):
        return _table(con, database, path, request)
    with path.open("rb") as stream:
        # For another kind of database, DuckDB would try to download an extension.
        if not stream.read(_CHECKSUM_BYTES + len(_MAGIC)).endswith(_MAGIC):
            raise MaxentError(f"{path} is not a DuckDB database; export it as Parquet or CSV.")
    # Under ATTACH, the file's views would look for their tables and macros in `con`.
    with duckdb.connect(path.absolute(), read_only=True) as other:
        other.execute("SET enable_progress_bar = false")
        [(database,)] = other.sql("SELECT current_database()").fetchall()
        copy = scratch / "table.parquet"
        rows = other.sql(f"FROM {_table(other, database, path, request)}")
        types = dict(zip(map(identifier, rows.columns), map(str, rows.types), strict=True))
        stored = [
            f"{name}{'::VARCHAR' * bool(_NOT_IN_PARQUET.search(kind))} AS {name}"
            for name, kind in types.items()
        ]
        rows.select(", ".join(stored)).write_parquet(str(copy), row_group_size=_GROUP_ROWS)
    restored = ", ".join(f"{name}::{kind} AS {name}" for name, kind in types.items())
    return f"(SELECT {restored} FROM {parquet_rows([copy], hive_partitioning=False)})"


def _name_if_open(con: duckdb.DuckDBPyConnection, path: Path) -> str | None:
    for name, file in con.sql("SELECT database_name, path FROM duckdb_databases()").fetchall():
        if file and Path(file).exists() and path.samefile(file):
            return name
    return None


def _table(con: duckdb.DuckDBPyConnection, database: str, path: Path, request: Request) -> str:
    tables = con.execute(
        "SELECT table_schema, table_name FROM information_schema.tables "
        "WHERE table_catalog = ? ORDER BY ALL",
        [database],
    ).fetchall()
    if not tables:
        raise MaxentError(f"{path} holds no table.")
    names = [table if schema == "main" else f"{schema}.{table}" for schema, table in tables]
    wanted = request.source_table
    chosen = [
        (schema, table)
        for (schema, table), name in zip(tables, names, strict=True)
        if wanted is None or wanted.lower() in (name.lower(), f"{schema}.{table}".lower())
    ]
    if len(chosen) != 1:
        problem = "several tables" if wanted is None else f"no table {wanted!r}"
        raise MaxentError(
            f"{path} has {problem}; choose among {', '.join(map(repr, names))} with --table."
        )
    return ".".join(map(identifier, [database, *chosen[0]]))
