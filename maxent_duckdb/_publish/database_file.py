"""Database files that other programs, often with an older DuckDB, will open."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from .._core.errors import MaxentError
from .._core.macros import definitions
from .._core.quoting import identifier, literal
from .versions import VIEW_MARK

OLDEST_READER = (1, 4, 0)


@contextmanager
def changing(path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection inside one transaction. A new file gets a format that DuckDB 1.4 reads."""
    if path.is_dir():
        raise MaxentError(f"{path} is a folder; name a database file, such as support.duckdb.")
    if not path.parent.is_dir():
        raise MaxentError(f"The folder {path.parent} does not exist; create it first.")
    is_new = not path.exists()
    # Asked of an existing file, the option would raise an older format and shut out its readers.
    storage = ", STORAGE_VERSION 'v1.4.0'" if is_new else ""
    with duckdb.connect() as con:
        try:
            # TYPE keeps DuckDB from taking a .csv or SQLite file for a database of another kind.
            con.execute(f"ATTACH {literal(path.absolute())} AS _maxent_file (TYPE duckdb{storage})")
        except duckdb.IOException as error:
            raise MaxentError(_why_not_opened(path, str(error))) from error
        con.execute("USE _maxent_file")
        con.begin()
        yield con
        con.commit()
        # A write-ahead log is no format to hand to another version.
        con.execute("CHECKPOINT")


def _why_not_opened(path: Path, message: str) -> str:
    if re.search("set lock|another process|already open", message):
        return f"{path} is open in another program; close that (even a read-only one) and retry."
    if "not a valid DuckDB" in message:
        return f"{path} is not a DuckDB database; name one, or a new file such as support.duckdb."
    return f"Cannot open {path}: {message.removeprefix('IO Error: ').splitlines()[0]}"


def oldest_reader(con: duckdb.DuckDBPyConnection) -> tuple[int, ...]:
    """The first DuckDB version that opens the current database's storage format."""
    [(tag,)] = con.execute("""
        SELECT tags['storage_version'] FROM duckdb_databases()
        WHERE database_name = current_database()
    """).fetchall()
    return tuple(map(int, re.findall(r"\d+", tag)[:3]))


def drop_retired_macros(con: duckdb.DuckDBPyConnection) -> None:
    """Drop the private macros that an earlier release had and this one has not."""
    # Release 0.3 kept a deployment's parts here, with the digest of its name in theirs.
    query = """
        SELECT DISTINCT function_name, function_type FROM duckdb_functions()
        WHERE database_name = current_database() AND schema_name = current_schema()
            AND starts_with(function_name, '_maxent_') AND NOT list_contains(?, function_name)
            AND NOT regexp_matches(function_name, '_[0-9a-f]{8}_')
    """
    for name, kind in con.execute(query, [list(definitions())]).fetchall():
        con.execute(f"DROP MACRO {'TABLE' if kind == 'table_macro' else ''} {identifier(name)}")


def refuse_to_replace_users_own(con: duckdb.DuckDBPyConnection, view: str) -> None:
    """Only an earlier view of a published model may make way for a new one."""
    query = """
        SELECT 1 FROM (
            SELECT database_name, schema_name, table_name AS name FROM duckdb_tables()
            UNION ALL
            SELECT database_name, schema_name, view_name FROM duckdb_views()
            WHERE NOT contains(sql, ?)
        )
        WHERE database_name = current_database() AND schema_name = current_schema()
            AND lower(name) = lower(?)
    """
    if con.execute(query, [VIEW_MARK, view]).fetchall():
        raise MaxentError(f"The database has a table or view {view}; choose a name with --view.")
