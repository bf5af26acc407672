"""maxent-duckdb cross-validate"""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .._core.connection import connect
from .._core.errors import MaxentError
from .._train.options import Options, as_given
from .options import option, spreading
from .output import FormatOption, emit, say
from .route import ROW_FILES
from .session import MemoryLimit, Threads, working
from .source import Source, refuse_to_write_over_input, takes_source

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from .._load.documents import Documents

_HELD_OUT = "_maxent_held_out"


@takes_source
@spreading("options", Options)
def cross_validate(
    source: Source,
    options: Options,
    folds: Annotated[int, option("N", "Parts to hold out in turn.", min=2, max=1000)] = 5,
    group_column: Annotated[
        str | None, option("NAME", "Rows that share it are held out together.")
    ] = None,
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

    if min_precision is None and (per_label or thresholds):
        raise MaxentError("A threshold needs a goal; add one such as --min-precision 0.95.")
    _check_files(source, output, thresholds)
    given = as_given(options) | {"folds": folds, "group_column": group_column}
    with (
        connect(memory_limit, threads) as con,
        source.open(
            con,
            labelled=True,
            feature_columns=options.feature_columns,
            vector_column=options.vector_column,
        ) as docs,
    ):
        _hold_out(con, docs, given)
        label = {"label_column": docs.label_column}
        if min_precision is None:
            summary = call("maxent_label_metrics", _HELD_OUT, **label)
        else:
            goal = {"min_precision": min_precision, "per_label": per_label}
            summary = call("maxent_threshold", _HELD_OUT, **goal, **label)
        con.execute(f"CREATE TEMP TABLE _maxent_result AS FROM {summary}")
        result = con.sql("FROM _maxent_result")
        if min_precision is not None:
            _warn_if_out_of_reach(con, min_precision)
        if output:
            emit(con.sql(f"SELECT * {docs.without_helpers} FROM {_HELD_OUT}"), None, output)
        if thresholds:
            emit(result, None, thresholds)
        emit(result, format)


def _check_files(source: Source, output: Path | None, thresholds: Path | None) -> None:
    """Before the training, which may be long."""
    for path in filter(None, (output, thresholds)):
        if path.suffix.lower() not in ROW_FILES:
            raise MaxentError(f"End {path} in .parquet, .csv or .json.")
    if output and thresholds and output.resolve() == thresholds.resolve():
        raise MaxentError(f"-o and --thresholds both name {output}; give each its own file.")
    try:
        refuse_to_write_over_input(thresholds, source, None)
    except MaxentError:
        raise MaxentError(
            f"{thresholds} is part of this command's input; give --thresholds another path."
        ) from None


def _hold_out(con: "DuckDBPyConnection", docs: "Documents", given: dict[str, Any]) -> None:
    from .._train import cross_validation

    columns: dict[str, Any] = {"text_column": docs.text_columns, "label_column": docs.label_column}
    with working("Training") as progress, warnings.catch_warnings(record=True) as doubts:
        rows = cross_validation.cross_validate(
            con, docs.table, progress=progress, **given | columns
        )
    con.register(_HELD_OUT, rows)
    for doubt in doubts:
        say(f"Warning: {doubt.message}")


def _warn_if_out_of_reach(con: "DuckDBPyConnection", min_precision: float) -> None:
    query = "SELECT count(*) - count(threshold), count(threshold) FROM _maxent_result"
    [(missed, reached)] = con.sql(query).fetchall()
    if missed:
        which = f"{missed} of {missed + reached} labels" if reached else "any label"
        say(
            f"Warning: no threshold proves a precision of {min_precision:g} for {which}, so route "
            "will leave those rows to a person; label more rows, or lower --min-precision."
        )
