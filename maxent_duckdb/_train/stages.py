"""The stages of training (sql/40_train/80_train.sql), run as tables."""

from typing import Any

from .._core.quoting import call, literal
from .._core.tables import Scratch


def start(scratch: Scratch, docs: str, options: dict[str, Any]) -> str:
    """Make `_maxent_settings` and `_maxent_source`, and return the plan."""
    [(plan,)] = scratch.con.sql(f"SELECT {call('_maxent_plan_for', options)}").fetchall()
    scratch.table(f"FROM {call('_maxent_training_settings', docs, options)}", "_maxent_settings")
    source = call("_maxent_source_query", docs, options, "_maxent_settings", plan)
    scratch.view(f"FROM query({source})", "_maxent_source")
    return plan


def run(scratch: Scratch, stages: str, plan: str) -> None:
    """Store those of the macro's stages that the plan asks for, each under its own name."""
    [(planned,)] = scratch.con.sql(
        f"SELECT _maxent_planned({stages}(), {literal(plan)})"
    ).fetchall()
    for stage in planned:
        store = scratch.view if stage["kind"] == "view" else scratch.table
        store(stage["query"], stage["name"])


def as_query(stages: str, plan: str) -> str:
    return f"FROM query(_maxent_staged({stages}(), {literal(plan)}))"
