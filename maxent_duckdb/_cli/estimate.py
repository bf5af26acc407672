"""maxent-duckdb estimate"""

from typing import Annotated

from .._core.connection import connect
from .model_file import ModelArgument, model_and_documents
from .options import DateFormat, option
from .output import FormatOption, OutputOption, emit
from .periods import Every, SegmentColumn, segmented
from .session import MemoryLimit, Threads, working
from .source import Source, takes_source


@takes_source
def estimate(
    model: ModelArgument,
    source: Source,
    confidence: Annotated[float, option("P", "How often an interval holds the true share.")] = 0.95,
    segment_column: SegmentColumn = None,
    every: Every = None,
    date_format: DateFormat = None,
    output: OutputOption = None,
    format: FormatOption = None,
    memory_limit: MemoryLimit = None,
    threads: Threads = None,
) -> None:
    """Give each label's share of the rows, with an interval.

    A random sample of the rows must have a true label, and the model must not have learnt those.

    Example: maxent-duckdb estimate model.parquet inbox.csv --segment-column region
    """
    from .._core.quoting import call

    with (
        connect(memory_limit, threads) as con,
        model_and_documents(
            con,
            model,
            source,
            labelled=True,
            label="optional",
            unknown_labels="get shares of their own",
        ) as (opened, docs),
    ):
        table, column = segmented(con, docs.table, segment_column, every, date_format)
        columns = {"text_column": docs.text_columns, "label_column": docs.label_column}
        shares = call("maxent_estimate", opened.rows, table, column, confidence, **columns)
        with working("Scoring"):
            con.execute(f"CREATE TEMP TABLE _maxent_result AS FROM {shares}")
        emit(con.sql("FROM _maxent_result"), format, output)
