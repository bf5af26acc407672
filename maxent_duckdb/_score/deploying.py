"""Storing a model's generated SQL in a database, for clients that have no Python."""

import re
import warnings
from hashlib import md5
from typing import Any

import duckdb

from .._core.errors import MaxentError, user_errors
from .._core.macros import ensure_installed, is_read_only, script, transaction
from .._core.quoting import identifier, literal
from .model import open_model
from .scorer import ROUTING, Scorer

_LONGEST_SLUG = 30


def deploy(con: duckdb.DuckDBPyConnection, model: Any, name: str) -> None:
    """Check the model once, and store the macros `name(text)` and `name_predict(docs)` made for it.

    `model` is whatever `predict` takes. Deploying again replaces them, all or nothing. What is
    stored needs neither the model nor the other macros.
    """
    if not isinstance(name, str) or not name.strip() or "\0" in name:
        raise MaxentError(f"{name!r} cannot name a macro; give a name such as 'team'.")
    # Names that differ only in case are one name to DuckDB.
    folded = name.encode().lower()
    slug = re.sub(rb"\W", b"_", folded)[:_LONGEST_SLUG].decode()
    prefix = f"_{slug}_{md5(folded).hexdigest()[:8]}_"
    with user_errors():
        if is_read_only(con):
            raise MaxentError("The database is read-only; open it for writing to deploy.")
        ensure_installed(con)
        with transaction(con):
            opened, earlier = open_model(con, model), _objects(con, prefix)
            if not earlier:
                _refuse_to_replace(con, name)
            elif not opened.has_thresholds:
                _warn_of_lost_thresholds(con, name, prefix)
            for kind, one in earlier:
                con.execute(f"DROP {kind} {identifier(one)}")
            for statement in _statements(Scorer(opened, prefix, temporary=False), name):
                con.execute(statement)


def _statements(scorer: Scorer, name: str) -> list[str]:
    """The generated macros, after copies of ours that they call, safe from later releases."""
    table, model = scorer.generator.table, scorer.model
    columns = ROUTING if model.has_thresholds else scorer.usual_columns
    bodies = {signature: f"TABLE\n{body}" for signature, body in scorer.generator.scalar().items()}
    bodies[f"{identifier(name)}(text)"] = f"(FROM {table('label')}(text))"
    query = scorer.query("_maxent_docs", columns, in_order=False)
    bodies[f"{table('rows')}(_maxent_docs)"] = f"TABLE\n{query}"
    bodies[f"{identifier(name + '_predict')}(docs)"] = f"TABLE FROM {table('rows')}(docs)"

    ours = dict(re.findall(r"(?ms)^CREATE OR REPLACE MACRO (_maxent_\w+)(\(.*?);$", script()))
    # A user's name or column is never taken for a call: quoted text that we wrote is passed over.
    users = [re.escape(literal(column)) for column in model.text_columns or ()]
    calls = re.compile("|".join([*users, r"\b(_maxent_\w+)(?=\()"]))
    needed: set[str] = set()
    waiting = list(bodies.values())
    while waiting:
        found = set(calls.findall(waiting.pop())) & ours.keys() - needed
        needed |= found
        waiting += [ours[one] for one in found]

    def renamed(text: str) -> str:
        return calls.sub(lambda call: table(call[1][1:]) if call[1] in ours else call[0], text)

    copies = [renamed(one + rest) for one, rest in ours.items() if one in needed]
    copies += [f"{signature} AS {renamed(body)}" for signature, body in bodies.items()]
    comment = literal(f"Deployed by maxent-duckdb from the model {model.fingerprint}.")
    return [
        *(f"CREATE OR REPLACE MACRO {macro}" for macro in copies),
        f"COMMENT ON MACRO {identifier(name)} IS {comment}",
        f"COMMENT ON MACRO TABLE {identifier(name + '_predict')} IS {comment}",
    ]


def _objects(con: duckdb.DuckDBPyConnection, prefix: str) -> list[tuple[str, str]]:
    """The kind and name of everything that an earlier deployment stored here."""
    query = """
        SELECT DISTINCT kind, name FROM (
            SELECT 'TABLE' AS kind, table_name AS name, database_name, schema_name
            FROM duckdb_tables()
            UNION ALL
            SELECT CASE function_type WHEN 'macro' THEN 'MACRO' ELSE 'MACRO TABLE' END,
                function_name, database_name, schema_name
            FROM duckdb_functions()
        )
        WHERE database_name = current_database() AND schema_name = current_schema()
            AND starts_with(name, ?)
    """
    return con.execute(query, [prefix]).fetchall()


def _warn_of_lost_thresholds(con: duckdb.DuckDBPyConnection, name: str, prefix: str) -> None:
    routed = f"FROM {prefix}settings WHERE stored['thresholds'] IS NOT null"
    if con.execute(routed).fetchall():
        warnings.warn(
            f"This model carries no thresholds, unlike the one that it replaces, so {name}_predict "
            "no longer gives routed_label and reason; train it with min_precision to keep them.",
            stacklevel=3,
        )


def _refuse_to_replace(con: duckdb.DuckDBPyConnection, name: str) -> None:
    query = """SELECT function_name FROM duckdb_functions()
        WHERE lower(function_name) IN (lower(?), lower(?))"""
    for (taken,) in con.execute(query, [name, name + "_predict"]).fetchall()[:1]:
        raise MaxentError(f"There is a function {taken} already; deploy under another name.")
