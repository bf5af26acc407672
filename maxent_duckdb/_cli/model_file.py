"""The model files that commands read and write, and documents read with a model's columns."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .._core.errors import MaxentError
from .options import option
from .output import say
from .source import Source

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

ModelArgument = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A Parquet file written by train.")
]
ModelOutput = Annotated[Path, option("MODEL", "The Parquet file to write.", "--output", "-o")]

MODEL_VIEW = "_maxent_model_file"


def rows_of(file: Path) -> str:
    from .._core.quoting import exact_path

    return f"read_parquet({exact_path(file)}, hive_partitioning = false)"


@contextmanager
def new_model_file(con: "DuckDBPyConnection", output: Path) -> Iterator[Path]:
    """A scratch path that becomes `output` once it is whole. Only a model may be replaced."""
    from .._core.files import replacing
    from .._train.training import refuse_to_replace_data

    if output.suffix.lower() != ".parquet":
        raise MaxentError(f"A model is a Parquet file; end {output} in .parquet.")
    if output.is_file() and output.stat().st_size:
        refuse_to_replace_data(con, rows_of(output), str(output))
    with replacing(output) as scratch:
        yield scratch


def write_model(con: "DuckDBPyConnection", query: str, path: Path) -> None:
    from .._core.files import MODEL_PARQUET
    from .._core.quoting import literal

    # Keeping the rows in order would leave the writing to one thread.
    con.execute(f"COPY ({query}) TO {literal(path)} ({MODEL_PARQUET}, PRESERVE_ORDER false)")


def open_model(con: "DuckDBPyConnection", path: Path) -> dict[str, Any]:
    """Show the file as the view MODEL_VIEW, check that it is a model, and return its settings."""
    import duckdb

    from .._score.predicting import model_settings

    if not path.is_file():
        raise MaxentError(f"There is no model file {path}; make one with maxent-duckdb train.")
    no_model = MaxentError(
        f"{path} is not a model, or is cut short; name a file written by train first."
    )
    try:
        con.execute(f"CREATE TEMP VIEW {MODEL_VIEW} AS FROM {rows_of(path)}")
    except duckdb.Error as error:
        raise no_model from error
    if "format_version" not in con.sql(f"FROM {MODEL_VIEW}").columns:
        raise no_model
    return model_settings(con, MODEL_VIEW, shown_as=str(path))


@contextmanager
def model_and_documents(
    con: "DuckDBPyConnection", path: Path, source: Source, labelled: bool = False
) -> Iterator[tuple[dict[str, Any], Any]]:
    """The model's settings and the source, whose columns default to those it was trained on."""
    settings = open_model(con, path)
    labels = con.sql(f"SELECT label::VARCHAR FROM {MODEL_VIEW} WHERE kind = 'label'").fetchall()
    with source.open(
        con,
        labelled=labelled,
        text_columns=settings["text_columns"],
        label_column=settings["label_column"],
        labels=[label for (label,) in labels],
        feature_columns=settings["feature_columns"],
        vector_column=settings["vector_column"],
    ) as docs:
        if labelled and docs.label_column is not None:
            _warn_of_unknown_labels(con, docs.table, docs.label_column)
        yield settings, docs


def _warn_of_unknown_labels(con: "DuckDBPyConnection", table: str, column: str) -> None:
    from .._core.quoting import identifier

    [(unknown, example)] = con.sql(f"""
        SELECT count(DISTINCT label_key), min(label_key)
        FROM (SELECT unnest(_maxent_label_keys({identifier(column)})) AS label_key FROM {table})
        WHERE label_key NOT IN (SELECT label::VARCHAR FROM {MODEL_VIEW} WHERE kind = 'label')
    """).fetchall()
    if unknown:
        say(
            f"Warning: labels that the model never saw count as wrong: {unknown:,}, "
            f"such as {example[:60]!r}."
            + " If the numbers stand for names, give --label-names."
            * example.isdigit()
        )


def warn_if_too_good(con: "DuckDBPyConnection", metrics: str) -> None:
    """Training rows show as surely less than half the mistakes that held-out rows had."""
    query = f"""
        SELECT accuracy, held_out
        FROM {metrics}
        CROSS JOIN (
            SELECT _maxent_setting_of('{MODEL_VIEW}', 'held_out_accuracy')::DOUBLE AS held_out
        )
        WHERE 1 - _maxent_wilson(accuracy * documents, documents, -1.96e0) < (1 - held_out) / 2
    """
    for accuracy, held_out in con.sql(query).fetchall():
        say(
            f"Warning: {accuracy:.1%} is far above the {held_out:.1%} of rows held out in "
            "training. If the model was trained on these rows, judge it on others."
        )
