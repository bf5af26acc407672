"""Predictions from Python."""

from collections.abc import Sequence
from typing import Any

import duckdb

from .._core.errors import user_errors
from .._core.macros import ensure_installed
from .._core.quoting import literal
from .._core.tables import name_of
from .model import open_model
from .scorer import PREDICTION, Scorer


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
    table or a relation, and `model` may be a folder of published models. If it carries thresholds,
    the rows have `routed_label` and `reason` too. A wrong model, column or option is refused here.
    """
    ensure_installed(con)
    with user_errors():
        scorer = Scorer(open_model(con, model))
        name = literal(name_of(con, docs, [scorer.model.stored.get("label_column", "label")]))
        con.execute(scorer.reading(name, text_column)).fetchall()
        columns = [*PREDICTION, *["routed_label", "reason"] * scorer.model.has_thresholds]
        return con.sql(scorer.query(name, columns, text_column, min_probability))
