"""A command's MODEL argument, and the documents read with that model's column names."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .._core.errors import MaxentError
from .output import say
from .source import Source

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

ModelArgument = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A Parquet file written by train.")
]

MODEL_VIEW = "_maxent_model_file"


def open_model(con: "DuckDBPyConnection", path: Path) -> dict[str, Any]:
    """Show the file as the view MODEL_VIEW, check that it is a model, and return its settings."""
    import duckdb

    from .._core.quoting import exact_path
    from .._score.predicting import model_settings

    if not path.is_file():
        raise MaxentError(f"There is no model file {path}; make one with maxent-duckdb train.")
    no_model = MaxentError(f"{path} is not a model; name a file written by train first.")
    try:
        rows = f"read_parquet({exact_path(path)}, hive_partitioning = false)"
        con.execute(f"CREATE TEMP VIEW {MODEL_VIEW} AS FROM {rows}")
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
