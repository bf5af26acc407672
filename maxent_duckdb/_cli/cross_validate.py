"""maxent-duckdb cross-validate"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .._core.connection import connect
from .._core.errors import MaxentError
from .._core.training_options import Options, as_given
from .options import DateFormat, option, spreading
from .output import FormatOption, emit, say
from .session import MemoryLimit, Threads, working
from .source import Source, refuse_to_write_over_input, takes_source
from .training_input import (
    GroupColumn,
    Keywords,
    MoreSources,
    TimeColumn,
    WeightColumn,
    training_input,
)

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from .._train.proving import Proof

_HELD_OUT, _JUDGED = "_maxent_held_out", "_maxent_judged_rows"


@takes_source
@spreading("options", Options)
def cross_validate(
    source: Source,
    options: Options,
    more: MoreSources = None,
    folds: Annotated[int, option("N", "Parts to hold out in turn.", min=2, max=1000)] = 5,
    group_column: GroupColumn = None,
    weight_column: WeightColumn = None,
    time_column: TimeColumn = None,
    date_format: DateFormat = None,
    keywords: Keywords = None,
    min_precision: Annotated[
        float | None,
        option("P", "Print the threshold that reaches this precision.", min=0, max=1),
    ] = None,
    per_label: Annotated[
        bool, typer.Option("--per-label", help="A threshold for each label.")
    ] = False,
    thresholds: Annotated[
        Path | None, option("FILE", "Also write the thresholds, for route.")
    ] = None,
    output: Annotated[
        Path | None, option("FILE", "Write each row with its prediction.", "--output", "-o")
    ] = None,
    format: FormatOption = None,
    memory_limit: MemoryLimit = None,
    threads: Threads = None,
) -> None:
    """Predict each row by a model that never saw it, and choose thresholds.

    It takes the options of train, and prints each label's precision and recall, or the thresholds.

    Example: maxent-duckdb cross-validate tickets.csv --min-precision 0.95 --thresholds cuts.parquet
    """
    from .._core.quoting import call
    from .._train import cross_validation
    from .._train.proving import Proof

    if min_precision is None and (per_label or thresholds):
        raise MaxentError("A threshold needs a goal; add one such as --min-precision 0.95.")
    _check_files(source, output, thresholds)
    chosen = as_given(options) | {
        "group_column": group_column,
        "weight_column": weight_column,
        "keywords": keywords,
    }
    with (
        connect(memory_limit, threads) as con,
        training_input(con, source, more, chosen, output) as (docs, given),
    ):
        with working("Training") as progress:
            held_out = cross_validation.cross_validate(
                con,
                docs.table,
                folds,
                time_column=time_column,
                date_format=date_format,
                progress=progress,
                **given,
            )
        con.register(_HELD_OUT, held_out)
        con.execute(
            f"CREATE TEMP VIEW {_JUDGED} AS {cross_validation.counted_rows(_HELD_OUT, given)}"
        )
        if min_precision is None:
            metrics = call("maxent_label_metrics", _JUDGED, label_column=docs.label_column)
            con.execute(f"CREATE TEMP TABLE _maxent_result AS FROM {metrics}")
        else:
            columns = docs.label_column, docs.text_columns, given.get("feature_columns")
            proof = Proof(_JUDGED, min_precision, *columns)
            con.execute(f"CREATE TEMP TABLE _maxent_result AS {proof.query(per_label)}")
            _warn_if_out_of_reach(con, proof, per_label)
        result = con.sql("FROM _maxent_result")
        if output:
            emit(con.sql(f"SELECT * {docs.without_helpers} FROM {_HELD_OUT}"), None, output)
        if thresholds:
            emit(result, None, thresholds)
        emit(result, format)
        overall = call("_maxent_accuracy", _JUDGED, docs.label_column)
        [(accuracy,)] = con.sql(f"FROM {overall}").fetchall()
    if accuracy is not None:
        say(f"The predictions are exactly right on {accuracy:.1%} of the held-out rows.")


def _check_files(source: Source, output: Path | None, thresholds: Path | None) -> None:
    """Before the training, which may be long."""
    for path in filter(None, (output, thresholds)):
        if path.suffix.lower() not in (".parquet", ".csv", ".json"):
            raise MaxentError(f"End {path} in .parquet, .csv or .json.")
    if output and thresholds and output.resolve() == thresholds.resolve():
        raise MaxentError(f"-o and --thresholds both name {output}; give each its own file.")
    try:
        refuse_to_write_over_input(thresholds, source, None)
    except MaxentError:
        raise MaxentError(
            f"{thresholds} is part of this command's input; give --thresholds another path."
        ) from None


def _warn_if_out_of_reach(con: "DuckDBPyConnection", proof: "Proof", per_label: bool) -> None:
    query = "SELECT count(*) - count(threshold), count(threshold) FROM _maxent_result"
    [(missed, reached)] = con.sql(query).fetchall()
    if missed:
        which = f"{missed} of {missed + reached} labels" if reached else "any label"
        advice = (
            "One threshold for all labels needs fewer rows." if per_label else proof.advice(con)
        )
        say(
            f"Warning: no threshold proves a precision of {proof.min_precision:g} for {which}, so "
            f"route will leave those rows to a person. {advice}"
        )
