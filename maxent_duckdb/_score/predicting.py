"""Predictions from Python."""

from collections.abc import Sequence
from typing import Any

import duckdb

from .._core.errors import user_errors
from .._core.macros import ensure_installed
from .._core.quoting import call, literal
from .._core.tables import name_of


def predict(
    con: duckdb.DuckDBPyConnection,
    model: Any,
    docs: Any,
    *,
    text_column: str | Sequence[str] | None = None,
    min_probability: float | None = None,
) -> duckdb.DuckDBPyRelation:
    """The rows of `maxent_predict`, in the order of `docs`, as a relation that runs when read.

    `model` and `docs` are each the name of a table, view or Parquet file, a DataFrame, an Arrow
    table or a relation. A wrong model, column or option is refused here, not at that time.
    """
    ensure_installed(con)
    with user_errors():
        model_name, docs_name = name_of(con, model), name_of(con, docs)
        check_scorable(con, model_name, docs_name, text_column)
        con.execute(f"SELECT _maxent_is_sure_enough(1, 1, {literal(min_probability)})").fetchall()
        options = {"text_column": text_column, "min_probability": min_probability}
        return con.sql(in_order("maxent_predict", model_name, docs_name, "", **options))


def prediction_macro(multi_label: bool, min_probability: Any) -> tuple[str, dict[str, Any]]:
    """Its name and options. A floor that the user sets holds for the best label too."""
    options = {"min_probability": min_probability}
    if not multi_label:
        return "maxent_predict", options
    return "maxent_predict_labels", options | {"min_labels": 0 if min_probability else None}


def checked_call(
    macro: str, model: str, settings: str, docs: str, text_column: object, **options: object
) -> str:
    """A scoring macro's rows, for a model whose `_maxent_model_settings` are at hand as a table."""
    reading = call("_maxent_reading", settings, docs, text_column)
    scored = call(f"_{macro}", model, "_maxent_settings", docs, **options)
    return f"(WITH _maxent_settings AS MATERIALIZED (FROM {reading}) FROM {scored})"


def in_order(macro: str, model: str, docs: str, within_row: str, **options: object) -> str:
    """A query for a scoring macro's rows, in the order of the documents and then `within_row`."""
    return f"""
        WITH _maxent_placed AS (
            SELECT *, row_number() OVER () AS _maxent_place FROM {call("_maxent_table", docs)}
        )
        SELECT * EXCLUDE (_maxent_place) FROM {call(macro, model, "_maxent_placed", **options)}
        ORDER BY _maxent_place ASC{within_row}
    """


def check_scorable(
    con: duckdb.DuckDBPyConnection, model: str, docs: str, text_column: str | Sequence[str] | None
) -> None:
    """Fail unless `model` is a model that can read these rows, without scoring anything."""
    con.execute(f"FROM {call('_maxent_settings_for', model, docs, text_column)}").fetchall()


def model_settings(
    con: duckdb.DuckDBPyConnection, model: str, shown_as: str = ""
) -> dict[str, Any]:
    """A few settings of a whole model, far quicker than `maxent_info`."""
    return settings_in(con, call("_maxent_model_settings", model, shown_as or model))


def settings_in(con: duckdb.DuckDBPyConnection, checked: str) -> dict[str, Any]:
    result = con.execute(f"""
        SELECT
            multi_label, own_tokens, features.feature_columns, features.vector_column,
            stored['text_columns']::VARCHAR[] AS text_columns,
            stored['label_column'] AS label_column
        FROM {checked}
    """)
    names = [column[0] for column in result.description]
    [row] = result.fetchall()
    return dict(zip(names, row, strict=True))
