"""maxent-duckdb train"""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from .._core.connection import connect
from .._train.options import Options, as_given
from .model_file import ModelOutput, new_model_file, rows_of, write_model
from .options import option, spreading
from .output import Format, FormatOption, emit, say
from .session import MemoryLimit, Threads, working
from .source import Source, takes_source

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@takes_source
@spreading("options", Options)
def train(
    source: Source,
    output: ModelOutput,
    options: Options,
    group_column: Annotated[
        str | None, option("NAME", "Rows that share it are held out together.")
    ] = None,
    dask: Annotated[
        str | None, option("ADDRESS|local", "Count on a Dask cluster (closed form only).")
    ] = None,
    memory_limit: MemoryLimit = None,
    threads: Threads = None,
    format: FormatOption = None,
) -> None:
    """Train a model, and print what it chose.

    A setting that you leave out is tuned on held-out training rows.

    Example: maxent-duckdb train tickets.csv --text-column body --label-column team -o model.parquet
    """
    given = as_given(options) | {"group_column": group_column, "dask": dask}
    with connect(memory_limit, threads) as con:
        with new_model_file(con, output) as scratch, warnings.catch_warnings(record=True) as doubts:
            warnings.simplefilter("always", UserWarning)
            _train_to_file(con, source, given, scratch)
        for doubt in doubts:
            say(f"Warning: {doubt.message}")
        say(f"Wrote {output}.")
        _describe(con, output, format)


def _train_to_file(
    con: "DuckDBPyConnection", source: Source, options: dict[str, Any], path: Path
) -> None:
    from .._train.training import model_query, warn_of_columns

    fields = {
        name: options[name] for name in ("feature_columns", "vector_column") if name in options
    }
    with source.open(con, labelled=True, **fields) as docs, working("Training") as progress:
        columns = {"text_column": docs.text_columns, "label_column": docs.label_column}
        with model_query(con, docs.table, options | columns, progress) as query:
            write_model(con, query, path)
    warn_of_columns(con, rows_of(path))


def _describe(con: "DuckDBPyConnection", model: Path, format: Format | None) -> None:
    con.execute(f"""
        CREATE TEMP TABLE _maxent_info AS
        WITH
            _maxent_written AS NOT MATERIALIZED (FROM {rows_of(model)}),
            _maxent_checked AS MATERIALIZED (
                FROM _maxent_model_settings('_maxent_written', 'the model')
            )
        FROM _maxent_model_info('_maxent_written', '_maxent_checked', false)
    """)
    emit(con.sql(_AS_LINES if format in (None, Format.table) else "FROM _maxent_info"), format)


# A line for each setting that has a value, then for each kind of evidence.
_AS_LINES = """
    FROM (
        UNPIVOT (
            SELECT nullif(COLUMNS(*)::VARCHAR, '[]') AS '\\0'
            FROM (
                SELECT * EXCLUDE (contributions, warnings)
                    REPLACE (round(held_out_accuracy, 4) AS held_out_accuracy)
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
