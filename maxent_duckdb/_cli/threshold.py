"""maxent-duckdb threshold"""

from typing import Annotated

from .._core.connection import connect
from .model_file import (
    ModelArgument,
    ModelOutput,
    judged_rows,
    model_and_documents,
    new_model_file,
    refuse_to_lose_counts_of,
    write_model,
)
from .options import option
from .output import FormatOption, emit, say
from .session import MemoryLimit, Threads, working
from .source import Source, takes_source

_SCORED = "_maxent_scored_sample"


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
    from .._score.seen import doubt_about, seen_rows
    from .._train.proving import Proof

    with (
        connect(memory_limit, threads) as con,
        model_and_documents(con, model, source, labelled=True) as (opened, docs),
        new_model_file(con, output) as scratch,
    ):
        refuse_to_lose_counts_of(con, output, opened.rows)
        sample, label = judged_rows(opened, docs), docs.label_column
        macro = "maxent_predict_labels" if opened.multi_label else "maxent_predict"
        scored = call(macro, opened.rows, docs.table, text_column=docs.text_columns)
        with working("Scoring"):
            con.execute(f"CREATE TEMP TABLE {_SCORED} AS FROM {scored}")
        [(accuracy,)] = con.sql(f"FROM {call('_maxent_accuracy', _SCORED, label)}").fetchall()
        if doubt := doubt_about(opened, seen_rows(opened, sample, docs.text_columns, accuracy)):
            raise MaxentError(
                f"{model} {doubt}, so they prove nothing; give labelled rows that it has not seen."
            )
        proof = Proof(
            _SCORED, min_precision, label, docs.text_columns, opened.options["feature_columns"]
        )
        con.execute(f"CREATE TEMP TABLE _maxent_result AS {proof.query()}")
        if not con.sql("FROM _maxent_result WHERE threshold IS NOT null").fetchall():
            raise MaxentError(
                f"These rows prove no threshold for a precision of {min_precision:g}. "
                + proof.advice(con)
            )
        carrying = call("maxent_with_thresholds", opened.rows, "_maxent_result")
        write_model(con, f"FROM {carrying}", scratch)
        emit(con.sql("SELECT * EXCLUDE (label) FROM _maxent_result"), format)
    say(f"Wrote {output}.")
