"""maxent-duckdb train"""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .._connection import connect
from .._errors import MaxentError
from .options import Cooccurrence, MinCount, Ngrams, StopWords, option, split_stop_words
from .output import Format, FormatOption, emit, say
from .session import MemoryLimit, Threads, working
from .source import Source, takes_source

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@takes_source
def train(
    source: Source,
    output: Annotated[Path, option("MODEL", "The Parquet file to write.", "--output", "-o")],
    method: Annotated[
        str,
        option(
            "NAME",
            "auto, analytic or multinomial (closed form, fastest); inequality (most accurate), "
            "gaussian or standard.",
        ),
    ] = "auto",
    group_column: Annotated[
        str | None, option("NAME", "Rows that share it are held out together.")
    ] = None,
    ngrams: Ngrams = None,
    cooccurrence: Cooccurrence = None,
    stop_words: StopWords = None,
    min_count: MinCount = None,
    calibrate: Annotated[bool, typer.Option(help="Fit the probabilities on held-out rows.")] = True,
    delta: Annotated[float | None, option("X", "analytic: the upper clamp, in (0, 1).")] = None,
    epsilon: Annotated[float | None, option("X", "analytic: the lower clamp, in (0, 1).")] = None,
    alpha: Annotated[float | None, option("X", "multinomial: the smoothing.")] = None,
    form: Annotated[str | None, option("NAME", "multinomial: own, ratio or complement.")] = None,
    width: Annotated[float | None, option("W", "inequality: larger is sparser.")] = None,
    widths: Annotated[str | None, option("NAME", "inequality: single or bayes.")] = None,
    l2: Annotated[float | None, option("X", "Iterative: the 2-norm term.")] = None,
    values: Annotated[str | None, option("NAME", "Iterative: tfidf, relative or binary.")] = None,
    guided: Annotated[
        bool | None, typer.Option(help="Iterative: let the closed form guide the solver.")
    ] = None,
    selection: Annotated[str | None, option("NAME", "Iterative: cutoff or isfs.")] = None,
    max_features: Annotated[int | None, option("N", "Iterative: the most to select.")] = None,
    companions: Annotated[int | None, option("R", "isfs: companions of each pick.")] = None,
    chi_weight: Annotated[float | None, option("X", "isfs: the weight of CHI.")] = None,
    mi_weight: Annotated[float | None, option("X", "isfs: the weight of MI.")] = None,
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
    from .._files import replacing

    if output.suffix.lower() != ".parquet":
        raise MaxentError(f"A model is a Parquet file; end {output} in .parquet.")
    words = split_stop_words(stop_words)
    options = {
        **{"ngrams": ngrams, "cooccurrence": cooccurrence, "stop_words": words},
        **{"min_count": min_count, "group_column": group_column, "calibrate": calibrate},
        **{"delta": delta, "epsilon": epsilon, "alpha": alpha, "form": form, "dask": dask},
        **{"width": width, "widths": widths, "l2": l2, "values": values, "guided": guided},
        **{"selection": selection, "max_features": max_features, "companions": companions},
        **{"chi_weight": chi_weight, "mi_weight": mi_weight},
    }
    with connect(memory_limit, threads) as con:
        _refuse_to_replace_data(con, output)
        with replacing(output) as scratch, warnings.catch_warnings(record=True) as doubts:
            _train_to_file(con, source, method, options, scratch)
        for doubt in doubts:
            say(f"Warning: {doubt.message}")
        say(f"Wrote {output}.")
        _describe(con, output, format)


def _refuse_to_replace_data(con: "DuckDBPyConnection", output: Path) -> None:
    from .._quoting import exact_path
    from .._training import refuse_to_replace_data

    if output.is_file() and output.stat().st_size:
        rows = f"read_parquet({exact_path(output)}, hive_partitioning = false)"
        refuse_to_replace_data(con, rows, str(output))


def _train_to_file(
    con: "DuckDBPyConnection", source: Source, method: str, options: dict[str, Any], path: Path
) -> None:
    from .._quoting import literal
    from .._training import model_query

    with source.open(con, labelled=True) as docs, working("Training") as progress:
        columns = {"text_column": docs.text_column, "label_column": docs.label_column}
        with model_query(con, docs.table, method, options | columns, progress) as query:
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
