"""maxent-duckdb threshold"""

from typing import Annotated

from .._core.connection import connect
from .model_file import (
    ModelArgument,
    ModelOutput,
    model_and_documents,
    new_model_file,
    seen_rows,
    write_model,
)
from .options import option
from .output import FormatOption, emit, say
from .session import MemoryLimit, Threads, working
from .source import Source, takes_source


@takes_source
def threshold(
    model: ModelArgument,
    source: Source,
    output: ModelOutput,
    min_precision: Annotated[
        float, option("P", "How often a routed row must be right.", min=0, max=1)
    ] = 0.95,
    format: FormatOption = None,
    memory_limit: MemoryLimit = None,
    threads: Threads = None,
) -> None:
    """Write the model with the threshold that a labelled random sample proves for it.

    Example: maxent-duckdb threshold model.parquet sample.csv --min-precision 0.9 -o router.parquet
    """
    from .._core.errors import MaxentError
    from .._core.quoting import call
    from .._score.model import SEEN_SHARE_TO_WARN

    with (
        connect(memory_limit, threads) as con,
        model_and_documents(con, model, source, labelled=True) as (opened, docs),
        new_model_file(con, output) as scratch,
    ):
        macro = "maxent_predict_labels" if opened.multi_label else "maxent_predict"
        scored = call(macro, opened.rows, docs.table, text_column=docs.text_columns)
        with working("Scoring"):
            con.execute(f"CREATE TEMP TABLE _maxent_scored_sample AS FROM {scored}")
        rows = len(con.table("_maxent_scored_sample"))
        if (seen := seen_rows(opened, docs)).rows > SEEN_SHARE_TO_WARN * rows:
            raise MaxentError(
                f"{model} was trained on {seen}, so they prove nothing; "
                "give labelled rows that it has not seen."
            )
        goal = {"min_precision": min_precision, "label_column": docs.label_column}
        proved = call("maxent_threshold", "_maxent_scored_sample", **goal)
        con.execute(f"CREATE TEMP TABLE _maxent_result AS FROM {proved}")
        if not con.sql("FROM _maxent_result WHERE threshold IS NOT null").fetchall():
            raise MaxentError(
                f"These rows prove no threshold for a precision of {min_precision:g}; "
                "label more rows, or lower --min-precision."
            )
        carrying = call("maxent_with_thresholds", opened.rows, "_maxent_result")
        write_model(con, f"FROM {carrying}", scratch)
        emit(con.sql("SELECT * EXCLUDE (label) FROM _maxent_result"), format)
    say(f"Wrote {output}.")
