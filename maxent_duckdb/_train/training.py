"""Training from Python: the closed form in SQL, or an iterative method through SciPy."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb

from .._core.errors import MaxentError, printable, user_errors
from .._core.macros import ensure_installed
from .._core.progress import Progress
from .._core.quoting import qualified
from .._core.tables import Scratch, named
from .options import ITERATIVE, checked_names


def train(
    con: duckdb.DuckDBPyConnection,
    docs: Any,
    model: str,
    *,
    method: str = "auto",
    progress: Progress | None = None,
    **options: Any,
) -> duckdb.DuckDBPyRelation:
    """Train on `docs`, create or replace the table `model`, and return it as a relation.

    `docs` is the name of a table, view or Parquet file, a DataFrame, an Arrow table or a relation.
    The options are those of `maxent_train` and `dask`, or those of the iterative method.
    `progress` is called with the stage and the share done, if known. If training fails or is
    interrupted, an earlier model of that name stays. A feature column that looks like an id, or
    like the label, raises a warning.
    """
    ensure_installed(con)
    with user_errors():
        target = model_table(con, model)
        options["method"] = method
        with named(con, docs) as name, model_query(con, name, options, progress) as query:
            store(con, target, query)
        warn_of_columns(con, target)
        return con.sql(f"FROM {target}")


@contextmanager
def model_query(
    con: duckdb.DuckDBPyConnection,
    docs: str,
    options: dict[str, Any],
    progress: Progress | None = None,
) -> Iterator[str]:
    """A query that gives the trained model's rows, for the caller to store."""
    given = checked_names(options)
    report = progress or (lambda stage, done: None)
    with Scratch(con) as scratch:
        if given["method"] in ITERATIVE:
            from .._solver.fitting import fitted

            yield fitted(scratch, docs, given, report)
        else:
            from .closed_form import counted

            yield counted(scratch, docs, given, report)


def model_table(con: duckdb.DuckDBPyConnection, name: str) -> str:
    """The name as SQL, if a model may be stored under it."""
    target = qualified(name)
    refuse_to_replace_data(con, target, name)
    return target


def store(con: duckdb.DuckDBPyConnection, target: str, query: str) -> None:
    kind = "TEMP TABLE" if target.lower().startswith('"temp".') else "TABLE"
    con.execute(f"CREATE OR REPLACE {kind} {target} AS {query}")


def warn_of_columns(con: duckdb.DuckDBPyConnection, model_rows: str, depth: int = 1) -> None:
    """Raise a model's own warnings, for the line that called the function `depth` calls up."""
    # The filter passes over the blocks of weights, which maxent_info would add up.
    stored = f"SELECT value FROM {model_rows} WHERE kind = 'setting' AND setting = 'warnings'"
    for (warning,) in con.execute(f"SELECT unnest(value::VARCHAR[]) FROM ({stored})").fetchall():
        warnings.warn(printable(warning), stacklevel=depth + 2)


def refuse_to_replace_data(con: duckdb.DuckDBPyConnection, target: str, shown_as: str) -> None:
    """Swapped arguments must not cost the user a table of documents."""
    try:
        columns = con.sql(f"FROM {target}").columns
    except duckdb.CatalogException:
        return
    if not {"kind", "format_version"} <= set(columns):
        raise MaxentError(
            f"{shown_as} exists and is not a model; choose another name, or remove it."
        )
