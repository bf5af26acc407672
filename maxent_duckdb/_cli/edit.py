"""maxent-duckdb edit"""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from .._core.connection import connect
from .._core.errors import MaxentError, known_as
from .model_file import (
    ModelArgument,
    ModelOutput,
    documents_for,
    new_model_file,
    refuse_to_lose_counts_of,
    write_model,
)
from .options import option, spreading
from .output import say, saying_warnings
from .session import MemoryLimit, Threads, working
from .source import Source, refuse_to_write_over_input
from .training_input import WeightColumn

if TYPE_CHECKING:
    from .._score.model import Model


@dataclass(frozen=True, kw_only=True)
class _Rows(Source):
    """The options that read rows hold for --forget too."""

    source: Annotated[str | None, option("SOURCE", "Labelled rows to add.", "--update")] = None  # type: ignore[assignment]


@spreading("rows", _Rows)
def edit(
    model: ModelArgument,
    output: ModelOutput,
    rows: _Rows,
    relabel: Annotated[
        Path | None, option("FILE", "Rename or merge labels: the columns label and new_label.")
    ] = None,
    forget: Annotated[str | None, option("SOURCE", "Training rows to take out.")] = None,
    rules: Annotated[
        Path | None,
        option("FILE", "Replace its rules: the columns keyword, label and action."),
    ] = None,
    weight_column: WeightColumn = None,
    memory_limit: MemoryLimit = None,
    threads: Threads = None,
) -> None:
    """Correct a model without training it again.

    It relabels, forgets, updates and sets the rules, in that order. A rule's action is always or
    never.

    Example: maxent-duckdb edit model.parquet --rules rules.csv -o ruled.parquet
    """
    from .._score.changes import lost_rules
    from .._score.model import open_model

    inputs = [os.fspath(one) for one in (relabel, forget, rows.source, rules) if one is not None]
    if not inputs:
        raise MaxentError("There is nothing to do; give --rules, --relabel, --update or --forget.")
    for name in inputs:
        refuse_to_write_over_input(output, replace(rows, source=name), model)
    with connect(memory_limit, threads) as con, saying_warnings():
        edited = open_model(con, model)
        with new_model_file(con, output) as scratch:
            refuse_to_lose_counts_of(con, output, edited.rows)
            if relabel:
                edited = _with_file(edited, "maxent_relabel", relabel, ["label", "new_label"])
            for macro, source in (("maxent_forget", forget), ("maxent_update", rows.source)):
                if source is not None:
                    edited = _with_rows(edited, macro, replace(rows, source=source), weight_column)
            if rules:
                columns = ["keyword", "label", "action"]
                before, edited = edited, _with_file(edited, "maxent_with_rules", rules, columns)
                for loss in lost_rules(edited, before):
                    say(f"Warning: {loss}")
            write_model(con, f"FROM {edited.rows}", scratch)
        [(documents, listed)] = edited.info(False).select("documents, len(rules)").fetchall()
    say(f"Wrote {output}. Labels: {len(edited.labels):,}. Rows: {documents:,}. Rules: {listed:,}.")


def _with_file(model: "Model", macro: str, path: Path, columns: list[str]) -> "Model":
    from .._core.quoting import call
    from .._load.side_tables import read_side_table

    if not path.is_file():
        raise MaxentError(
            f"There is no file {path}; give one with the columns {', '.join(columns)}."
        )
    table = f"_{macro}_file"
    for note in read_side_table(model.con, path, table, columns, labels=model.labels):
        say(note)
    typed = _typed(model, table, "new_label")
    with known_as(typed, str(path)):
        return _changed(model, call(macro, model.rows, typed))


def _with_rows(model: "Model", macro: str, source: Source, weight_column: str | None) -> "Model":
    from .._core.quoting import call

    with documents_for(model, source, labelled=True, weight_column=weight_column) as docs:
        table = _typed(model, docs.table, str(docs.label_column))
        columns = {"text_column": docs.text_columns, "label_column": docs.label_column}
        change = call(macro, model.rows, table, **columns, weight_column=weight_column)
        changed = _changed(model, change)
    if added := sorted(set(changed.labels) - set(model.labels)):
        say(f"Warning: these rows add the labels {added[:10]}; correct any that are slips.")
    return changed


def _typed(model: "Model", table: str, column: str) -> str:
    """The table with these labels in the model's own type, if that changes none of them."""
    from .._core.quoting import identifier
    from .._core.tables import private_name

    if column not in model.con.table(table).columns:
        return table
    name, view = identifier(column), private_name()
    is_list = model.multi_label and column != "new_label"
    cast = f"try_cast({name} AS {model.label_type}{'[]' * is_list})"
    keys = "_maxent_plain_keys(_maxent_label_keys({}))"
    changed = f"FROM {table} WHERE {keys.format(cast)} IS DISTINCT FROM {keys.format(name)} LIMIT 1"
    if model.con.sql(changed).fetchall():
        return table
    model.con.execute(
        f"CREATE TEMP VIEW {view} AS SELECT * REPLACE ({cast} AS {name}) FROM {table}"
    )
    return view


def _changed(model: "Model", change: str) -> "Model":
    from .._core.tables import private_name
    from .._score.model import open_model
    from .._train.training import warn_as_model_does

    table = private_name()
    with working("Editing"), known_as(model.rows, model.shown_as):
        model.con.execute(f"CREATE TEMP TABLE {table} AS FROM {change}")
    # The next change would replace this one's warnings.
    warn_as_model_does(model.con, table)
    return open_model(model.con, table, model.shown_as)
