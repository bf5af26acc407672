"""maxent-duckdb train"""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from .._core.connection import connect
from .._core.errors import MaxentError
from .._train.options import Options, as_given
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
    output: Annotated[Path, option("MODEL", "The Parquet file to write.", "--output", "-o")],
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
    from .._core.files import replacing

    if output.suffix.lower() != ".parquet":
        raise MaxentError(f"A model is a Parquet file; end {output} in .parquet.")
    given = as_given(options) | {"group_column": group_column, "dask": dask}
    with connect(memory_limit, threads) as con:
        _refuse_to_replace_data(con, output)
        with replacing(output) as scratch, warnings.catch_warnings(record=True) as doubts:
            _train_to_file(con, source, given, scratch)
        for doubt in doubts:
            say(f"Warning: {doubt.message}")
        say(f"Wrote {output}.")
        _describe(con, output, format)


def _refuse_to_replace_data(con: "DuckDBPyConnection", output: Path) -> None:
    from .._core.quoting import exact_path
    from .._train.training import refuse_to_replace_data

    if output.is_file() and output.stat().st_size:
        rows = f"read_parquet({exact_path(output)}, hive_partitioning = false)"
        refuse_to_replace_data(con, rows, str(output))


def _train_to_file(
    con: "DuckDBPyConnection", source: Source, options: dict[str, Any], path: Path
) -> None:
    from .._core.quoting import literal
    from .._train.training import model_query

    with source.open(con, labelled=True) as docs, working("Training") as progress:
        columns = {"text_column": docs.text_column, "label_column": docs.label_column}
        with model_query(con, docs.table, options | columns, progress) as query:
            # The model remembers the user's own columns, not the one that joins them.
            remembered = f"{literal(list(docs.text_columns))}::VARCHAR"
            con.execute(f"""
                COPY (
                    SELECT * REPLACE (if(setting = 'text_columns', {remembered}, value) AS value)
                    FROM ({query})
                ) TO {literal(path)} (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1)
            """)


def _describe(con: "DuckDBPyConnection", model: Path, format: Format | None) -> None:
    from .model_file import MODEL_VIEW, open_model

    open_model(con, model)
    info = f"maxent_info('{MODEL_VIEW}')"
    if format in (None, Format.table):
        info = f"""(
            UNPIVOT (
                SELECT COLUMNS(*)::VARCHAR
                FROM (
                    SELECT * REPLACE (round(held_out_accuracy, 4) AS held_out_accuracy) FROM {info}
                )
            ) ON COLUMNS(*) INTO NAME setting VALUE value
        )"""
    emit(con.sql(f"FROM {info}"), format)
