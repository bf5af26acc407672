"""How a new model differs from the live one, in ways that its readers will notice."""

from collections.abc import Iterator
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from .._core.quoting import call

_NAMES_SHOWN = 5


@dataclass(frozen=True)
class _Outline:
    format: int
    labels: set[str]
    columns: set[str]


def changes(con: DuckDBPyConnection, new_model: str, live_model: str) -> Iterator[str]:
    """A warning for each. The arguments name views of whole models."""
    new, live = _outline(con, new_model), _outline(con, live_model)
    if new.format > live.format:
        yield (
            f"this model has format {new.format}, and the live one has {live.format}. Macros of an "
            "older release will refuse it; run maxent-duckdb install on each database that reads "
            "this folder, or roll back."
        )
    if new.labels != live.labels:
        sides = {"adds": new.labels - live.labels, "drops": live.labels - new.labels}
        what = " and ".join(f"{verb} {_listed(names)}" for verb, names in sides.items() if names)
        yield (
            f"the labels change: this model {what}. "
            "Renew any thresholds, shares and queries that name labels."
        )
    if added := new.columns - live.columns:
        yield (
            f"this model reads columns that the live one does not: {_listed(added)}. "
            "Queries must give it rows that have them."
        )


def _outline(con: DuckDBPyConnection, model: str) -> _Outline:
    [(number, labels, columns)] = con.execute(f"""
        SELECT
            format_version,
            (SELECT list(_maxent_key(label)) FROM {model} WHERE kind = 'label'),
            _maxent_lowered(list_concat(
                stored['text_columns']::VARCHAR[],
                features.feature_columns, [features.vector_column]
            ))
        FROM {call("_maxent_model_settings", model, model)}
    """).fetchall()
    return _Outline(number, set(labels), set(columns) - {None})


def _listed(names: set[str]) -> str:
    shown = ", ".join(repr(name[:60]) for name in sorted(names)[:_NAMES_SHOWN])
    return shown + f" and {len(names) - _NAMES_SHOWN:,} more" * (len(names) > _NAMES_SHOWN)
