"""Put the macros of sql/ into a connection."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from .errors import MaxentError, user_errors
from .packaged import SQL_FOLDER

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@cache
def script(temporary: bool = False) -> str:
    """Every macro as one SQL script, in reading order."""
    text = "\n".join(path.read_text("utf-8") for path in sorted(SQL_FOLDER.rglob("*.sql")))
    if temporary:
        return re.sub("(?m)^CREATE OR REPLACE MACRO", "CREATE OR REPLACE TEMPORARY MACRO", text)
    return text


@cache
def definitions() -> dict[str, str]:
    """Each macro's parameters and body by its name, in reading order."""
    return dict(re.findall(r"(?ms)^CREATE OR REPLACE MACRO (\w+)(\(.*?);(?: --[^\n]*)?$", script()))


def release() -> str:
    """The package's version, which is that of its macros."""
    return definitions()["maxent_version"].split("'")[1]


def install(con: "DuckDBPyConnection", temporary: bool = False) -> None:
    """Create or upgrade the macros, all or none. Tables, views and models are left alone.

    With `temporary`, they last as long as this connection, which may be read-only.
    """
    with user_errors():
        end_open_result(con)
        if not temporary and is_read_only(con):
            raise MaxentError("The database is read-only; use install(con, temporary=True).")
        with transaction(con):
            con.execute(script(temporary))


def ensure_installed(con: "DuckDBPyConnection") -> None:
    """Give a connection temporary macros, if it has none or those of another release."""
    with user_errors():
        end_open_result(con)
        query = "SELECT 1 FROM duckdb_functions() WHERE function_name = 'maxent_version'"
        is_installed = con.sql(query).fetchall()
        if is_installed:
            [(found,)] = con.sql("SELECT maxent_version()").fetchall()
    if not is_installed or found != release():
        install(con, temporary=True)


def end_open_result(con: "DuckDBPyConnection") -> None:
    """After `fetchone()`, DuckDB 2.0 runs no relation until the next `execute`."""
    con.execute("SELECT 1").fetchall()


def is_read_only(con: "DuckDBPyConnection") -> bool:
    query = "FROM duckdb_databases() WHERE database_name = current_database() AND readonly"
    return bool(con.sql(query).fetchall())


@contextmanager
def transaction(con: "DuckDBPyConnection") -> Iterator[None]:
    """A transaction of our own, unless the caller has one open: then theirs decides."""
    first, second = (con.sql("SELECT txid_current()").fetchall() for _ in range(2))
    if first == second:
        yield
        return
    con.begin()
    try:
        yield
    except BaseException:
        con.rollback()
        raise
    con.commit()
