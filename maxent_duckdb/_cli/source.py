"""The SOURCE argument and its options, declared once for every command that reads documents."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .._core.errors import MaxentError
from .options import option, spreading
from .output import say
from .session import working

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from .._load.documents import Documents, LabelUse


@dataclass(frozen=True, kw_only=True)
class Source:
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            help="A file, quoted glob or folder: Parquet, CSV, TSV, JSON, JSON Lines, xlsx, "
            "fastText, Reuters SGML, a DuckDB database, or a folder per label; "
            "- for standard input.",
        ),
    ]
    text_column: Annotated[
        list[str] | None,
        option(
            "NAME",
            "The text; repeat it to join columns; '' for none [default: the model's, or text].",
        ),
    ] = None
    label_column: Annotated[
        list[str] | None,
        option(
            "NAME",
            "The label, or a path such as a[0].b; repeat it for columns of 0 and 1 "
            "[default: the model's, or label].",
        ),
    ] = None
    label_separator: Annotated[
        str | None, option("TEXT", "What separates several labels in one cell, such as '|'.")
    ] = None
    label_names: Annotated[
        list[str] | None,
        option(
            "NAMES",
            "For labels numbered from 0, or the positions of a 0/1 vector: a,b,c; "
            "'stored' for those in the file.",
        ),
    ] = None
    label_threshold: Annotated[
        float | None,
        option("X", "Among 0/1 labels, a number from X up is 1; any other, or a blank, is 0."),
    ] = None
    category_columns: Annotated[
        list[str] | None,
        option(
            "NAMES", "Feature columns whose numbers are codes, separated by commas; may repeat."
        ),
    ] = None
    decimal_mark: Annotated[
        str | None,
        option(".|,", "For a feature's numbers such as 1,200 [default: as in its other cells]."),
    ] = None
    where: Annotated[
        str | None, option("SQL", "Read only these rows, such as \"split = 'train'\".")
    ] = None
    source_format: Annotated[
        str | None,
        option(
            "NAME",
            "parquet, csv, tsv, json, jsonl, xlsx, fasttext, lines, reuters, duckdb or folders "
            "[default: by the file's ending].",
        ),
    ] = None
    encoding: Annotated[
        str | None, option("NAME", "Of a text file, such as cp1252 or gbk [default: utf-8].")
    ] = None
    delimiter: Annotated[
        str | None, option("CHAR", "Between CSV fields, or 'tab' [default: as in the header].")
    ] = None
    quote: Annotated[
        str | None, option("CHAR", "Around CSV fields; '' for none [default: \"].")
    ] = None
    no_header: Annotated[
        bool, typer.Option("--no-header", help="The first row is data; columns are 1, 2, …")
    ] = False
    sheet: Annotated[str | None, option("NAME", "The worksheet of a workbook.")] = None
    source_table: Annotated[
        str | None, option("NAME", "The table or view of a DuckDB database.", "--table")
    ] = None

    @contextmanager
    def open(
        self,
        con: "DuckDBPyConnection",
        labelled: bool = False,
        text_columns: Sequence[str] | None = None,
        label_column: str | None = None,
        labels: Sequence[str] = (),
        feature_columns: Collection[str] | None = None,
        vector_column: str | None = None,
        column_kinds: Sequence[str] | None = None,
        label: "LabelUse | None" = None,
        has_tags: bool = False,
        weight_column: str | None = None,
    ) -> Iterator["Documents"]:
        """The source as a temporary view. The arguments after `labelled` are a model's, and a model
        to be trained has only `feature_columns` and `vector_column`.

        With `labelled`, a summary goes to standard error, and the label column must be there
        unless `label` is "optional".
        """
        from .._load.summary import shortened, summarise

        with self.open_quietly(
            con,
            label or ("needed" if labelled else "carried"),
            model_text_columns=None if text_columns is None else tuple(text_columns),
            model_label_column=label_column,
            model_labels=tuple(labels),
            model_has_tags=has_tags,
            weight_column=weight_column,
            feature_columns=tuple(feature_columns or ()),
            vector_column=vector_column,
            column_kinds=tuple(column_kinds or ()),
        ) as docs:
            for message in [summarise(con, docs)] if labelled else shortened(docs.notes):
                say(str(message))
            yield docs

    @contextmanager
    def open_quietly(
        self, con: "DuckDBPyConnection", label: "LabelUse" = "optional", **of_model: Any
    ) -> Iterator["Documents"]:
        from .._load.documents import open_documents
        from .._load.request import Request

        options = dict(vars(self))
        source = options.pop("source")
        categories = ",".join(options.pop("category_columns") or ()).split(",")
        request = Request(
            category_columns=tuple(filter(None, map(str.strip, categories))),
            text_columns=tuple(options.pop("text_column") or ()),
            label_columns=tuple(options.pop("label_column") or ()),
            label_names=tuple(options.pop("label_names") or ()),
            header=not options.pop("no_header"),
            **of_model,
            **options,
        )
        with ExitStack() as stack:
            with working("Reading"):
                docs = stack.enter_context(open_documents(con, source, request, label))
            yield docs


def refuse_to_write_over_input(output: Path | None, source: Source, model: Path | None) -> None:
    from .._load.formats import files_in

    if output is None or not output.is_file():
        return
    name = os.path.expanduser(source.source)
    inputs = [Path(name)] if os.path.exists(name) else files_in(name)[1]
    if model is not None and model.exists():
        inputs.append(model)
    if any(output.samefile(path) or path.resolve() in output.resolve().parents for path in inputs):
        raise MaxentError(f"{output} is part of this command's input; give -o another path.")


def takes_source(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(source: Source, **arguments: Any) -> None:
        refuse_to_write_over_input(arguments.get("output"), source, arguments.get("model"))
        command(source=source, **arguments)

    return spreading("source", Source)(run)
