"""maxent-duckdb train"""

from typing import Annotated

import typer

from .._core.connection import connect
from .._core.training_options import Options, as_given
from .model_file import ModelOutput, new_model_file, write_model
from .options import DateFormat, option, spreading
from .output import Format, emit, say
from .session import MemoryLimit, Threads, working
from .source import Source, takes_source
from .training_input import (
    GroupColumn,
    Keywords,
    MoreSources,
    TimeColumn,
    WeightColumn,
    training_input,
)


@takes_source
@spreading("options", Options)
def train(
    source: Source,
    output: ModelOutput,
    options: Options,
    more: MoreSources = None,
    group_column: GroupColumn = None,
    weight_column: WeightColumn = None,
    keywords: Keywords = None,
    min_precision: Annotated[
        float | None,
        option(
            "P", "Store thresholds that reach this precision in cross-validation.", min=0, max=1
        ),
    ] = None,
    time_column: TimeColumn = None,
    date_format: DateFormat = None,
    dask: Annotated[
        str | None, option("ADDRESS|local", "Count on a Dask cluster (closed form only).")
    ] = None,
    memory_limit: MemoryLimit = None,
    threads: Threads = None,
    format: Annotated[
        Format | None, typer.Option("--format", help="Print the model's settings instead.")
    ] = None,
) -> None:
    """Train a model, and say how good it is.

    A setting that you leave out is tuned on held-out training rows.

    Example: maxent-duckdb train tickets.csv --text-column body --label-column team -o model.parquet
    """
    from .._score.model import open_model, rows_of
    from .._train.training import trained, warn_as_model_does
    from .verdict import commonest_answer, verdict

    chosen = as_given(options) | {
        "group_column": group_column,
        "weight_column": weight_column,
        "keywords": keywords,
        "dask": dask,
    }
    chosen |= {
        "min_precision": min_precision,
        "time_column": time_column,
        "date_format": date_format,
    }
    with connect(memory_limit, threads) as con:
        with (
            new_model_file(con, output) as scratch,
            training_input(con, source, more, chosen, output) as (docs, given),
            working("Training") as progress,
            trained(con, docs.table, given, progress) as query,
        ):
            write_model(con, _with_marks(query, docs.decimal_marks), scratch)
            warn_as_model_does(con, rows_of(scratch))
            baseline = None if format else commonest_answer(con, docs.table, given)
        say(f"Wrote {output}.")
        model = open_model(con, output)
        if format is None:
            print(verdict(model, baseline, min_precision))
        else:
            model.info(with_digest=False).create("_maxent_info")
            emit(con.sql(_AS_LINES if format is Format.table else "FROM _maxent_info"), format)


def _with_marks(model: str, marks: tuple[str | None, ...]) -> str:
    """The loader gives training plain numbers, so only it knows how they were typed."""
    from .._core.quoting import literal

    if not any(marks):
        return model
    return f"""
        FROM ({model}) WHERE setting IS DISTINCT FROM 'decimal_marks'
        UNION ALL BY NAME
        SELECT 'setting' AS kind, 'decimal_marks' AS setting, {literal(marks)}::VARCHAR AS value
    """


# A line for each setting that has a value, then for each kind of evidence.
_AS_LINES = """
    FROM (
        UNPIVOT (
            SELECT nullif(COLUMNS(*)::VARCHAR, '[]') AS '\\0'
            FROM (
                SELECT * EXCLUDE (contributions, warnings, compact) REPLACE (
                    round(held_out_accuracy, 4) AS held_out_accuracy,
                    round(list_min(map_values(thresholds)), 4) AS thresholds,
                    nullif(adopted_documents, 0) AS adopted_documents,
                    CASE WHEN adopted_documents > 0 THEN labelled_documents END
                        AS labelled_documents
                )
                FROM _maxent_info
            )
        ) ON COLUMNS(*) INTO NAME setting VALUE value
    )
    UNION ALL
    SELECT
        'contribution of ' || unnest(map_keys(contributions)),
        printf('%.0f%%', 100 * unnest(map_values(contributions)))
    FROM _maxent_info
"""
