"""The model files that commands read and write, and documents read with a model's columns."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from .._core.errors import MaxentError
from .options import option
from .output import say
from .source import Source

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from .._load.documents import Documents
    from .._score.model import Model

ModelArgument = Annotated[
    Path,
    typer.Argument(
        metavar="MODEL", help="A file written by train, or a folder of published models."
    ),
]
ModelOutput = Annotated[Path, option("MODEL", "The Parquet file to write.", "--output", "-o")]


@contextmanager
def new_model_file(con: "DuckDBPyConnection", output: Path) -> Iterator[Path]:
    """A scratch path that becomes `output` once it is whole. Only a model may be replaced."""
    from .._core.files import replacing
    from .._score.model import rows_of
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


@contextmanager
def model_and_documents(
    con: "DuckDBPyConnection", path: Path, source: Source, labelled: bool = False
) -> Iterator[tuple["Model", "Documents"]]:
    """The model and the source, whose columns default to those that it was trained on."""
    from .._score.model import open_model

    model = open_model(con, path)
    with source.open(
        con,
        labelled=labelled,
        text_columns=model.text_columns,
        label_column=model.stored.get("label_column"),
        labels=model.labels,
        feature_columns=model.options["feature_columns"],
        vector_column=model.options["vector_column"],
        column_kinds=model.column_kinds,
    ) as docs:
        if labelled and docs.label_column is not None:
            _warn_of_unknown_labels(model, docs.table, docs.label_column)
        yield model, docs


def _warn_of_unknown_labels(model: "Model", table: str, column: str) -> None:
    from .._core.quoting import identifier, literal

    keys = f"_maxent_plain_keys(_maxent_label_keys({identifier(column)}))"
    [(unknown, example)] = model.con.sql(f"""
        SELECT count(DISTINCT label_key), min(label_key)
        FROM (SELECT unnest({keys}) AS label_key FROM {table})
        WHERE label_key NOT IN (SELECT unnest(_maxent_plain_keys({literal(model.labels)})))
    """).fetchall()
    if unknown:
        say(
            f"Warning: labels that the model never saw count as wrong: {unknown:,}, "
            f"such as {example[:60]!r}."
            + " If the numbers stand for names, give --label-names."
            * example.isdigit()
        )


class Seen(NamedTuple):
    """How many rows a model was trained on. One that lists a sample of them gives an estimate."""

    rows: int
    is_exact: bool

    def __str__(self) -> str:
        return f"{'about ' * (not self.is_exact)}{self.rows:,} of these rows"


def seen_rows(model: "Model", docs: "Documents") -> Seen:
    from .._core.quoting import call

    [seen] = model.con.execute(f"""
        WITH
            _maxent_settings AS MATERIALIZED (
                FROM {call("_maxent_settings_for", model.rows, docs.table, docs.text_columns)}
            ),
            _maxent_input AS (FROM {call("_maxent_keyed", docs.table, "_maxent_settings")})
        FROM {call("_maxent_seen_count", model.rows, "_maxent_input", "_maxent_settings")}
    """).fetchall()
    return Seen(*seen)


def warn_of_training_rows(model: "Model", docs: "Documents", accuracy: float, judged: int) -> None:
    """Say so if the rows that were judged are, or look like, those of training."""
    from .._core.quoting import call
    from .._score.model import SEEN_SHARE_TO_WARN

    seen = seen_rows(model, docs)
    if seen.rows >= SEEN_SHARE_TO_WARN * judged:
        say(f"Warning: the model was trained on {seen}; judge it on others.")
    # A model that lists its rows needs no guess. Held-out rows may just have been the hard ones.
    elif not seen.is_exact and (held_out := float(model.stored.get("held_out_accuracy", 0))):
        is_too_good = call("_maxent_is_too_good", accuracy * judged, judged, held_out)
        if model.con.execute(f"SELECT {is_too_good}").fetchall()[0][0]:
            say(
                f"Warning: {accuracy:.1%} is far above the {held_out:.1%} of rows held out in "
                "training. If the model was trained on these rows, judge it on others."
            )
