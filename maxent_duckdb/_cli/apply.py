"""maxent-duckdb predict, explain and evaluate: a saved model applied to a source."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .._core.connection import connect
from .model_file import ModelArgument, model_and_documents, warn_of_training_rows
from .output import Format, FormatOption, OutputOption, emit, say
from .session import MemoryLimit, Threads, working
from .source import Source, takes_source

if TYPE_CHECKING:
    from .._load.documents import Documents
    from .._score.model import Model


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

    Rows keep their order. A model of several labels gives lists of labels and probabilities, and
    one that carries thresholds gives routed_label and reason too.

    Example: maxent-duckdb predict model.parquet inbox.csv -o routed.csv
    """
    from .._core.quoting import literal
    from .._score.scorer import Scorer

    with (
        connect(memory_limit, threads) as con,
        model_and_documents(con, model, source) as (opened, docs),
    ):
        scorer = Scorer(opened)
        query = scorer.query(
            literal(docs.table), scorer.usual_columns, docs.text_columns, min_probability
        )
        note_replaced(opened, docs, scorer.usual_columns)
        emit_scored(opened, docs, query, format, output)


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
    from .._core.quoting import NULL, call

    with (
        connect(memory_limit, threads) as con,
        model_and_documents(con, model, source) as (opened, docs),
    ):
        options = {"top": top or NULL, "text_column": docs.text_columns}
        query = f"""
            WITH _maxent_placed AS (
                SELECT *, row_number() OVER () AS _maxent_place FROM {docs.table}
            )
            SELECT * EXCLUDE (_maxent_place)
            FROM {call("maxent_explain", opened.rows, "_maxent_placed", **options)}
            ORDER BY _maxent_place ASC, predicted_label ASC, abs(contribution) DESC, feature ASC
        """
        emit_scored(opened, docs, query, format, output)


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
        model_and_documents(con, model, source, labelled=True) as (opened, docs),
    ):
        columns = {"text_column": docs.text_columns, "label_column": docs.label_column}
        with working("Scoring"):
            metrics = call("maxent_evaluate", opened.rows, docs.table, **columns)
            con.execute(f"CREATE TEMP TABLE _maxent_result AS FROM {metrics}")
        [(accuracy,)] = con.sql("SELECT accuracy FROM _maxent_result").fetchall()
        warn_of_training_rows(opened, docs, accuracy)
        emit(con.sql("FROM _maxent_result"), format, output)


def emit_scored(
    model: "Model", docs: "Documents", query: str, format: Format | None, output: Path | None
) -> None:
    """Store the query's rows as `_maxent_result`, and emit them."""
    with working("Scoring"):
        kept = f"SELECT * {docs.without_helpers} FROM ({query})"
        model.con.execute(f"CREATE TEMP TABLE _maxent_result AS {kept}")
    emit(model.con.sql("FROM _maxent_result"), format, output)


def note_replaced(model: "Model", docs: "Documents", added: Collection[str]) -> None:
    if replaced := [name for name in model.con.table(docs.table).columns if name.lower() in added]:
        say(f"Note: the answers replace the source's columns {', '.join(replaced)} in the output.")
