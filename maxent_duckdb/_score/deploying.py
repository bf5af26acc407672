"""Storing a model's generated SQL in a database, for clients that have no Python.

The user's schema gets two macros, and their parts go in a schema of ours. DuckDB looks up the
names in a macro from where it is called, which may be another database. So each part's name has
the model's digest in it, and a call finds that model or none.
"""

import re
import warnings
from dataclasses import dataclass
from hashlib import md5
from typing import Any

import duckdb

from .._core.errors import MaxentError, user_errors
from .._core.macros import definitions, ensure_installed, is_read_only, transaction
from .._core.quoting import identifier
from .changes import deployed_changes
from .deployed_macros import statements
from .model import Model, open_model
from .scorer import Scorer

_SCHEMA = "_maxent"
_LONGEST_SLUG = 30
_DIGEST_LENGTH = 16


@dataclass(frozen=True)
class _Part:
    kind: str
    schema: str
    name: str

    def __str__(self) -> str:
        return f"{identifier(self.schema)}.{identifier(self.name)}"


def deploy(con: duckdb.DuckDBPyConnection, model: Any, name: str) -> None:
    """Check the model once, and store the macros `name(text)` and `name_predict(docs)` made for it.

    `model` is whatever `predict` takes. Deploying again replaces them, all or nothing, and warns of
    each change that their queries will notice. What is stored needs neither the model nor the
    other macros.
    """
    if not isinstance(name, str) or not name.strip() or "\0" in name:
        raise MaxentError(f"{name!r} cannot name a macro; give a name such as 'team'.")
    with user_errors():
        if is_read_only(con):
            raise MaxentError("The database is read-only; open it for writing to deploy.")
        ensure_installed(con)
        with transaction(con):
            [(database, schema)] = con.sql("SELECT current_database(), current_schema()").fetchall()
            # Release 0.3 kept the parts beside the two macros, under the second prefix.
            prefixes = _prefix(name, schema + "\0"), _prefix(name, "")
            opened, earlier = open_model(con, model), _parts(con, *prefixes)
            _refuse_to_replace(con, name, prefixes)
            live = _deployed_model(con, earlier, name)
            con.execute(f"CREATE SCHEMA IF NOT EXISTS {identifier(database)}.{_SCHEMA}")
            for part in earlier:
                con.execute(f"DROP {part.kind} {identifier(database)}.{part}")
            prefix = f"{_SCHEMA}.{prefixes[0]}{opened.identity[:_DIGEST_LENGTH]}_"
            for statement in statements(Scorer(opened, prefix, temporary=False), name):
                con.execute(statement)
            for change in deployed_changes(opened, live, name) if live else ():
                warnings.warn(change[0].upper() + change[1:], stacklevel=2)


def _prefix(name: str, place: str) -> str:
    """A plain identifier. Names that differ only in case are one name to DuckDB."""
    folded = name.encode().lower()
    slug = re.sub(rb"\W", b"_", folded)[:_LONGEST_SLUG].decode()
    return f"_{slug}_{md5(place.encode().lower() + folded).hexdigest()[:8]}_"


def _parts(con: duckdb.DuckDBPyConnection, ours: str, beside: str) -> list[_Part]:
    """Everything that an earlier deployment stored: in our schema, or beside its two macros."""
    query = """
        SELECT DISTINCT kind, schema_name, name FROM (
            SELECT 'TABLE' AS kind, table_name AS name, database_name, schema_name
            FROM duckdb_tables()
            UNION ALL
            SELECT CASE function_type WHEN 'macro' THEN 'MACRO' ELSE 'MACRO TABLE' END,
                function_name, database_name, schema_name
            FROM duckdb_functions()
        )
        WHERE database_name = current_database() AND (
            schema_name = ? AND starts_with(name, ?)
            OR schema_name = current_schema() AND starts_with(name, ?)
        )
    """
    return [_Part(*row) for row in con.execute(query, [_SCHEMA, ours, beside]).fetchall()]


def _deployed_model(con: duckdb.DuckDBPyConnection, parts: list[_Part], name: str) -> Model | None:
    """The settings and labels of the model that these parts serve. Its rows were not kept."""
    tables = {part.name.rpartition("_")[2]: part for part in parts if part.kind == "TABLE"}
    if not {"settings", "labels"} <= tables.keys():
        return None
    found = con.execute(f"""
        SELECT format_version, stored, features, stored['text_columns']::VARCHAR[], labels.*
        FROM {tables["settings"]}
        CROSS JOIN (
            SELECT list(_maxent_key(label)), typeof(any_value(label)) FROM {tables["labels"]}
        ) AS labels
    """).fetchall()
    return Model(con, "", name, *found[0]) if found else None


def _refuse_to_replace(
    con: duckdb.DuckDBPyConnection, name: str, prefixes: tuple[str, str]
) -> None:
    """Only an earlier deployment makes way. Another schema or database may have the name too."""
    query = """
        SELECT function_name, coalesce(macro_definition, '') FROM duckdb_functions()
        WHERE lower(function_name) IN (lower(?), lower(?)) AND (
            database_name IN ('system', 'temp') OR list_contains(?, function_name)
            OR database_name = current_database() AND schema_name = current_schema()
        )
    """
    found = con.execute(query, [name, name + "_predict", list(definitions())]).fetchall()
    for taken, body in found:
        if not any(prefix in body for prefix in prefixes):
            raise MaxentError(f"There is a function {taken} already; deploy under another name.")
