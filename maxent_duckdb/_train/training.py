"""Training from Python: the closed form in SQL, or an iterative method through SciPy."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb

from .._core.errors import MaxentError, printable, user_errors
from .._core.macros import ensure_installed
from .._core.progress import Progress
from .._core.quoting import call, qualified
from .._core.tables import Scratch
from .._core.training_options import checked_names
from .cross_validation import counted_rows, held_out_query
from .fitting import model_query, with_tables
from .proving import Proof

_FOLDS = 5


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
    interrupted, an earlier model of that name stays. The model's `warnings` are raised as warnings.

    With `min_precision`, the model carries the thresholds that cross-validation proves for it, by
    `time_column` if that is given. `keywords` may be whatever `docs` may, or a dict of lists.
    """
    ensure_installed(con)
    with user_errors():
        target = model_table(con, model)
        with trained(con, docs, options | {"method": method}, progress) as query:
            store(con, target, query)
        warn_as_model_does(con, target)
        return con.sql(f"FROM {target}")


@contextmanager
def trained(
    con: duckdb.DuckDBPyConnection,
    docs: Any,
    options: dict[str, Any],
    progress: Progress | None = None,
) -> Iterator[str]:
    """A query that gives the trained model's rows, for the caller to store."""
    options = dict(options)
    min_precision, time_column = (
        options.pop("min_precision", None),
        options.pop("time_column", None),
    )
    date_format = options.pop("date_format", None)
    if date_format is not None and time_column is None:
        raise MaxentError(
            "date_format says how a time_column is written; name one, or leave it out."
        )
    if time_column is not None and min_precision is None:
        raise MaxentError(
            "time_column is for proving thresholds; add min_precision, or leave it out."
        )
    with Scratch(con) as scratch:
        name, given = with_tables(scratch, docs, checked_names(options))
        if min_precision is None:
            yield model_query(scratch, name, given, progress)
            return
        con.execute(f"SELECT {call('_maxent_is_probability', min_precision, 'min_precision')}")
        local = {option: value for option, value in given.items() if option != "dask"}
        held_out = scratch.table(
            held_out_query(scratch, name, _FOLDS, local, time_column, progress, date_format)
        )
        columns = given["label_column"], given["text_column"], given.get("feature_columns")
        proof = Proof(scratch.view(counted_rows(held_out, given)), min_precision, *columns)
        thresholds = scratch.table(proof.query())
        if not con.sql(f"SELECT 1 FROM {thresholds} WHERE threshold IS NOT null").fetchall():
            warnings.warn(
                f"No threshold proves a precision of {min_precision}, so every row will be left to "
                f"a person. {proof.advice(con)}",
                stacklevel=4,
            )
        model = scratch.table(model_query(scratch, name, given, progress))
        yield f"FROM {call('maxent_with_thresholds', model, thresholds)}"


def model_table(con: duckdb.DuckDBPyConnection, name: str) -> str:
    """The name as SQL, if a model may be stored under it."""
    target = qualified(name)
    refuse_to_replace_data(con, target, name)
    return target


def store(con: duckdb.DuckDBPyConnection, target: str, query: str) -> None:
    kind = "TEMP TABLE" if target.lower().startswith('"temp".') else "TABLE"
    con.execute(f"CREATE OR REPLACE {kind} {target} AS {query}")


def warn_as_model_does(con: duckdb.DuckDBPyConnection, model_rows: str, depth: int = 1) -> None:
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
