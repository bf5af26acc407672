"""maxent-duckdb predict, explain and evaluate: a saved model applied to a source."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .._core.connection import connect
from .model_file import MODEL_VIEW, ModelArgument, model_and_documents, warn_if_too_good
from .output import Format, FormatOption, OutputOption, emit
from .session import MemoryLimit, Threads, working
from .source import Source, takes_source

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from .._load.documents import Documents


@takes_source
def predict(
    model: ModelArgument,
    source: Source,
    min_probability: Annotated[
        float | None, typer.Option(metavar="P", help="Give no label below this probability.")
    ] = None,
    output: OutputOption = None,
    format: FormatOption = None,
    memory_limit: MemoryLimit = None,
    threads: Threads = None,
) -> None:
    """Label each row, with a probability.

    Rows keep their order. A multi-label model gives lists of labels and probabilities.

    Example: maxent-duckdb predict model.parquet inbox.csv -o routed.csv
    """
    from .._score.predicting import prediction_macro

    with (
        connect(memory_limit, threads) as con,
        model_and_documents(con, model, source) as (settings, docs),
    ):
        macro, options = prediction_macro(settings["multi_label"], min_probability)
        _emit_in_order(con, macro, docs, format, output, **options)


@takes_source
def explain(
    model: ModelArgument,
    source: Source,
    top: Annotated[
        int, typer.Option(min=0, metavar="N", help="Reasons a row; 0 for all, with the baseline.")
    ] = 10,
    output: OutputOption = None,
    format: FormatOption = None,
    memory_limit: MemoryLimit = None,
    threads: Threads = None,
) -> None:
    """List the features that decided each row.

    A contribution is a feature's part in the log-odds of the predicted label over the runner-up.

    Example: maxent-duckdb explain model.parquet inbox.csv --top 3
    """
    from .._core.quoting import NULL

    with (
        connect(memory_limit, threads) as con,
        model_and_documents(con, model, source) as (_, docs),
    ):
        within_row = ", predicted_label, abs(contribution) DESC, feature"
        _emit_in_order(con, "maxent_explain", docs, format, output, within_row, top=top or NULL)


@takes_source
def evaluate(
    model: ModelArgument,
    source: Source,
    output: OutputOption = None,
    format: FormatOption = None,
    memory_limit: MemoryLimit = None,
    threads: Threads = None,
) -> None:
    """Measure accuracy, F1 and calibration on labelled rows.

    Example: maxent-duckdb evaluate model.parquet tickets.parquet --where "split = 'test'"
    """
    from .._core.quoting import call

    with (
        connect(memory_limit, threads) as con,
        model_and_documents(con, model, source, labelled=True) as (_, docs),
    ):
        columns = {"text_column": docs.text_columns, "label_column": docs.label_column}
        with working("Scoring"):
            metrics = call("maxent_evaluate", MODEL_VIEW, docs.table, **columns)
            con.execute(f"CREATE TEMP TABLE _maxent_result AS FROM {metrics}")
        warn_if_too_good(con, "_maxent_result")
        emit(con.sql("FROM _maxent_result"), format, output)


def _emit_in_order(
    con: "DuckDBPyConnection",
    macro: str,
    docs: "Documents",
    format: Format | None,
    output: Path | None,
    within_row: str = "",
    **options: object,
) -> None:
    """Run a scoring macro, and emit its rows in the source's order."""
    from .._score.predicting import in_order

    text = docs.text_columns
    scored = in_order(macro, MODEL_VIEW, docs.table, within_row, text_column=text, **options)
    result = f"SELECT * {docs.without_helpers} FROM ({scored})"
    with working("Scoring"):
        con.execute(f"CREATE TEMP TABLE _maxent_result AS {result}")
    emit(con.sql("FROM _maxent_result"), format, output)
