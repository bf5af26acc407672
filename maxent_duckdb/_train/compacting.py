"""A model for scoring alone, from Python."""

from contextlib import suppress
from typing import Any

import duckdb

from .._core.errors import MaxentError, user_errors
from .._core.macros import ensure_installed
from .._core.quoting import call
from .._score.model import open_model
from .training import model_table, store


def compact(con: duckdb.DuckDBPyConnection, model: Any, name: str) -> duckdb.DuckDBPyRelation:
    """Create or replace the table `name` with `maxent_compact(model)`, and return it as a relation.

    `model` is the name of a table, view or Parquet file, a DataFrame, an Arrow table or a relation.
    The result cannot be updated, so it never replaces a model that can.
    """
    ensure_installed(con)
    with user_errors():
        full = open_model(con, model).rows
        target = model_table(con, name)
        refuse_to_lose_counts(con, target, name)
        store(con, target, f"FROM {call('maxent_compact', full)}")
        return con.sql(f"FROM {target}")


def has_counts(con: duckdb.DuckDBPyConnection, rows: str) -> bool:
    """Whether a model still has all that an update needs. A published one has lost some."""
    query = f"""
        SELECT bool_or(kind != 'label' AND mass IS NOT null) AND NOT coalesce(
            try_cast(max(value) FILTER (setting = 'count_rows') AS BIGINT)
            > count(*) FILTER (kind NOT IN ('header', 'setting', 'label', 'document'))
            OR bool_or(setting = 'document_checksum') AND NOT bool_or(kind = 'document'),
            false
        ) FROM {rows}
    """
    return bool(con.sql(query).fetchall()[0][0])


def refuse_to_lose_counts(con: duckdb.DuckDBPyConnection, target: str, shown_as: str) -> None:
    with suppress(duckdb.CatalogException):
        if has_counts(con, target):
            raise MaxentError(
                f"The counts of {shown_as} would be lost; choose another name, or remove it."
            )
