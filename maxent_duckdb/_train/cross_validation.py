"""Held-out predictions for every method."""

from collections.abc import Iterator
from typing import Any

import duckdb

from .._core.errors import MaxentError, user_errors
from .._core.macros import ensure_installed
from .._core.progress import Progress
from .._core.quoting import call, literal
from .._core.tables import Scratch, named, private_name
from .counting import first_stage
from .options import ITERATIVE, checked_names
from .training import model_query


def cross_validate(
    con: duckdb.DuckDBPyConnection,
    docs: Any,
    folds: int = 5,
    *,
    method: str = "auto",
    progress: Progress | None = None,
    **options: Any,
) -> duckdb.DuckDBPyRelation:
    """The rows of `maxent_cross_validate`, in the order of `docs`, for any method.

    `docs`, `progress` and the options are those of `train`, but for `dask`. An iterative method is
    tuned and fitted once for each fold. The rows stay in a temporary table of `con`.
    """
    ensure_installed(con)
    report = progress or (lambda stage, done: None)
    given = checked_names(options | {"method": method})
    if "dask" in given:
        raise MaxentError("Cross-validation runs on one machine; leave out dask.")
    with user_errors(), named(con, docs) as name, Scratch(con) as scratch:
        _check_folds(con, folds)
        is_iterative = given["method"] in ITERATIVE
        # Now, so that an error lists the user's columns and not ours.
        checked = call("_maxent_training_settings", name, given, is_iterative=is_iterative)
        con.execute(f"FROM {checked}").fetchall()
        rows = scratch.table(
            f"SELECT *, row_number() OVER () AS _maxent_place FROM {call('_maxent_table', name)}"
        )
        if is_iterative:
            settings, _, _ = first_stage(scratch, name, given)
            dealt = scratch.table(
                f"FROM {call('_maxent_with_folds', rows, folds, given, settings)}"
            )
            parts = _predicted_folds(scratch, dealt, given, report)
            query = " UNION ALL ".join(f"FROM {part}" for part in parts)
        else:
            report("Counting and tuning", None)
            query = f"FROM {call('maxent_cross_validate', rows, folds=folds, **given)}"
        result = private_name()
        con.execute(f"CREATE TEMPORARY TABLE {result} AS {query}")
        return con.sql(f"SELECT * EXCLUDE (_maxent_place) FROM {result} ORDER BY _maxent_place ASC")


def _check_folds(con: duckdb.DuckDBPyConnection, folds: Any) -> None:
    if con.execute(f"SELECT _maxent_is_whole({literal(folds)}, 2, 1000)").fetchall() != [(True,)]:
        raise MaxentError(f"folds must be a whole number from 2 to 1,000, not {folds}.")


def _predicted_folds(
    scratch: Scratch, dealt: str, given: dict[str, Any], report: Progress
) -> Iterator[str]:
    """For each fold, a table of its rows as the other folds' model predicts them."""
    con = scratch.con
    folds = con.sql(f"SELECT DISTINCT _maxent_fold FROM {dealt} ORDER BY 1 ASC").fetchall()
    for done, (fold,) in enumerate(folds):
        report(f"Fold {fold} of {len(folds)}", done / len(folds))
        with Scratch(con) as own:
            training = own.view(f"FROM {dealt} WHERE _maxent_fold != {fold}")
            held_out = own.view(f"FROM {dealt} WHERE _maxent_fold = {fold}")
            try:
                with user_errors(), model_query(con, training, given) as query:
                    model = own.table(query)
            except MaxentError as error:
                raise MaxentError(f"Training without fold {fold} failed: {error}") from error
            predicted = call("maxent_predict", model, held_out, text_column=given["text_column"])
            yield scratch.table(f"""
                SELECT COLUMNS(lambda name: lower(name) NOT IN ('fold', '_maxent_fold')),
                    _maxent_fold AS fold
                FROM {predicted}
            """)
