"""The model files that commands read and write, and documents read with a model's columns."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .._core.errors import MaxentError
from .options import option
from .output import say
from .source import Source

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from .._load.documents import Documents, LabelUse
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
    con: "DuckDBPyConnection",
    path: Path,
    source: Source,
    labelled: bool = False,
    unknown_labels: str = "count as wrong",
    label: "LabelUse | None" = None,
) -> Iterator[tuple["Model", "Documents"]]:
    """The model and the source, whose columns default to those that it was trained on.

    `unknown_labels` says what becomes of labels that the model lacks.
    """
    from .._score.model import open_model

    model = open_model(con, path)
    with documents_for(model, source, labelled, label) as docs:
        if labelled and docs.label_column is not None:
            fate = f"the model never saw {unknown_labels}"
            warn_of_unknown_labels(con, docs.table, docs.label_column, model.labels, fate)
        yield model, docs


def documents_for(
    model: "Model",
    source: Source,
    labelled: bool,
    label: "LabelUse | None" = None,
    weight_column: str | None = None,
) -> AbstractContextManager["Documents"]:
    return source.open(
        model.con,
        labelled=labelled,
        label=label,
        text_columns=model.text_columns,
        label_column=model.stored.get("label_column"),
        labels=model.labels,
        has_tags=model.multi_label,
        weight_column=weight_column,
        feature_columns=model.options["feature_columns"],
        vector_column=model.options["vector_column"],
        column_kinds=model.column_kinds,
    )


def warn_of_unknown_labels(
    con: "DuckDBPyConnection", table: str, column: str, known: Sequence[str], fate: str
) -> None:
    from .._core.quoting import identifier, literal

    keys = f"_maxent_plain_keys(_maxent_label_keys({identifier(column)}))"
    [(unknown, example)] = con.sql(f"""
        SELECT count(DISTINCT label_key), min(label_key)
        FROM (SELECT unnest({keys}) AS label_key FROM {table})
        WHERE label_key NOT IN (SELECT unnest(_maxent_plain_keys({literal(known)}::VARCHAR[])))
    """).fetchall()
    if unknown:
        say(
            f"Warning: labels that {fate}: {unknown:,}, "
            f"such as {example[:60]!r}."
            + " If the numbers stand for names, give --label-names."
            * example.isdigit()
        )


def warn_of_training_rows(model: "Model", docs: "Documents", accuracy: float) -> None:
    """Say so if the rows that were judged are, or look like, those of training."""
    from .._score.seen import doubt_about, seen_rows

    seen = seen_rows(model, judged_rows(model, docs), docs.text_columns, accuracy)
    if doubt := doubt_about(model, seen):
        say(f"Warning: the model {doubt}; judge it on others.")


def judged_rows(model: "Model", docs: "Documents") -> str:
    """The name of a view of the rows that have a label."""
    from .._core.quoting import identifier

    labelled = f"FROM {docs.table} WHERE {identifier(str(docs.label_column))} IS NOT null"
    model.con.execute(f"CREATE OR REPLACE TEMP VIEW _maxent_judged_docs AS {labelled}")
    return "_maxent_judged_docs"


def refuse_to_lose_counts_of(
    con: "DuckDBPyConnection", output: Path, new_rows: str | None = None
) -> None:
    """A model that can be updated is never replaced by one that cannot. None has no counts."""
    from .._score.model import rows_of
    from .._train.compacting import has_counts, refuse_to_lose_counts

    if output.is_file() and output.stat().st_size and not (new_rows and has_counts(con, new_rows)):
        refuse_to_lose_counts(con, rows_of(output), str(output))
