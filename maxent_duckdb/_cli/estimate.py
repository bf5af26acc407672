"""maxent-duckdb estimate"""

from typing import Annotated

from .options import DateFormat, option
from .periods import Every, SegmentColumn, segmented
from .runner import Run, runs_model


@runs_model(labelled=True, label="optional", unknown_labels="get shares of their own")
def estimate(
    run: Run,
    confidence: Annotated[float, option("P", "How often an interval holds the true share.")] = 0.95,
    segment_column: SegmentColumn = None,
    every: Every = None,
    date_format: DateFormat = None,
) -> None:
    """Give each label's share of the rows, with an interval.

    A random sample of the rows must have a true label, and the model must not have learnt those.

    Example: maxent-duckdb estimate model.parquet inbox.csv --segment-column region
    """
    table, column = segmented(run.con, run.docs.table, segment_column, every, date_format)
    label = run.docs.label_column
    shares = run.call("maxent_estimate", column, confidence, table=table, label_column=label)
    run.emit(run.store(f"FROM {shares}"))
