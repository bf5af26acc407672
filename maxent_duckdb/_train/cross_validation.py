"""Held-out predictions for every method, and the thresholds that they prove."""

from collections.abc import Iterator
from typing import Any

import duckdb

from .._core.errors import MaxentError, user_errors
from .._core.macros import ensure_installed
from .._core.progress import Progress
from .._core.quoting import call, identifier
from .._core.tables import Scratch, private_name
from .._core.training_options import ITERATIVE, checked_names
from .fitting import model_query, with_tables


def cross_validate(
    con: duckdb.DuckDBPyConnection,
    docs: Any,
    folds: int = 5,
    *,
    method: str = "auto",
    time_column: str | None = None,
    date_format: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> duckdb.DuckDBPyRelation:
    """The rows of `maxent_cross_validate`, in the order of `docs`, for any method.

    Rows with lists of labels get those of `maxent_cross_validate_labels`. `docs`, `progress` and
    the options are those of `train`, but for `dask`. An iterative method is tuned and fitted once
    for each fold. The rows stay in a temporary table of `con`.
    """
    ensure_installed(con)
    if options.get("dask") is not None:
        raise MaxentError("Cross-validation runs on one machine; leave out dask.")
    with user_errors(), Scratch(con) as scratch:
        name, given = with_tables(scratch, docs, checked_names(options | {"method": method}))
        query = held_out_query(scratch, name, folds, given, time_column, progress, date_format)
        result = private_name()
        con.execute(f"CREATE TEMPORARY TABLE {result} AS {query}")
        return con.sql(f"SELECT * EXCLUDE (_maxent_place) FROM {result} ORDER BY _maxent_place ASC")


def held_out_query(
    scratch: Scratch,
    docs: str,
    folds: int,
    given: dict[str, Any],
    time_column: str | None,
    progress: Progress | None,
    date_format: str | None = None,
) -> str:
    """A query for the held-out rows, each with its `_maxent_place` in `docs`."""
    report = progress or (lambda stage, done: None)
    timed = given | {"time_column": time_column, "date_format": date_format}
    is_iterative = given["method"] in ITERATIVE
    settings = scratch.table(
        f"FROM {call('_maxent_validating_settings', docs, folds, timed, is_iterative)}"
    )
    [(suffix,)] = scratch.con.sql(
        f"SELECT if(multi_label, '_labels', '') FROM {settings}"
    ).fetchall()
    if is_iterative:
        dealt = scratch.table(f"FROM {call('_maxent_with_folds', docs, folds, timed, settings)}")
        parts = _predicted_folds(scratch, dealt, "maxent_predict" + suffix, given, report)
        return " UNION ALL ".join(f"FROM {part}" for part in parts)
    report("Counting and tuning", None)
    numbered = f"SELECT *, row_number() OVER () AS _maxent_place FROM {call('_maxent_table', docs)}"
    macro = "maxent_cross_validate" + suffix
    return f"FROM {call(macro, scratch.table(numbered), folds=folds, **timed)}"


def counted_rows(held_out: str, given: dict[str, Any]) -> str:
    """A query for the held-out rows to judge by: those of weight 0 are only predicted."""
    if (column := given.get("weight_column")) is None:
        return f"FROM {held_out}"
    return f"FROM {held_out} WHERE {identifier(column)}::DOUBLE > 0"


def _predicted_folds(
    scratch: Scratch, dealt: str, macro: str, given: dict[str, Any], report: Progress
) -> Iterator[str]:
    """For each fold, a table of its rows as the model of the rows that it may see predicts them."""
    con = scratch.con
    query = f"SELECT DISTINCT _maxent_fold FROM {dealt} WHERE _maxent_fold > 0 ORDER BY 1 ASC"
    folds = con.sql(query).fetchall()
    for done, (fold,) in enumerate(folds):
        report(f"Fold {fold} of {len(folds)}", done / len(folds))
        with Scratch(con) as own:
            training = own.view(
                f"FROM {dealt} WHERE NOT list_contains(_maxent_left_out_of, {fold})"
            )
            held_out = own.view(
                f"SELECT * EXCLUDE (_maxent_left_out_of) FROM {dealt} WHERE _maxent_fold = {fold}"
            )
            try:
                with user_errors():
                    model = own.table(model_query(own, training, given))
            except MaxentError as error:
                raise MaxentError(f"Training without fold {fold} failed: {error}") from error
            yield scratch.table(f"""
                SELECT COLUMNS(lambda name: lower(name) NOT IN ('fold', '_maxent_fold')),
                    _maxent_fold AS fold
                FROM {call(macro, model, held_out)}
            """)
