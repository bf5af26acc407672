"""What train and cross-validate read: one or more sources, and perhaps a file of keywords."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from .._core.errors import MaxentError
from .options import option
from .output import say, saying_warnings
from .source import Source, refuse_to_write_over_input

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from .._load.documents import Documents

MoreSources = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[SOURCE]...", help="More rows, such as a filled-in sheet from suggest."
    ),
]
GroupColumn = Annotated[str | None, option("NAME", "Rows that share it are held out together.")]
WeightColumn = Annotated[str | None, option("NAME", "How many times each row counts.")]
TimeColumn = Annotated[
    str | None, option("NAME", "Judge each stretch of time by the earlier rows.")
]
Keywords = Annotated[
    Path | None,
    option("FILE", "Start from these: a file with the columns label and keyword, or label alone."),
]
_KEYWORDS, _ALL_ROWS = "_maxent_keyword_file", "_maxent_all_sources"


@contextmanager
def training_input(
    con: "DuckDBPyConnection",
    source: Source,
    more: list[str] | None,
    options: dict[str, Any],
    output: Path | None,
) -> Iterator[tuple["Documents", dict[str, Any]]]:
    """All the rows, and the options with their columns. Warnings are printed afterwards."""
    from .._core.errors import known_as
    from .._core.tables import Scratch
    from .._load.labels import distinct
    from .._load.several import with_like_labels
    from .._load.side_tables import read_keywords
    from .._load.summary import summarise

    keywords = options.get("keywords")
    if keywords and not keywords.is_file():
        raise MaxentError(
            f"There is no file {keywords}; write one with the columns label, keyword."
        )
    reading = {
        "feature_columns": tuple(options.get("feature_columns") or ()),
        "vector_column": options.get("vector_column"),
        "weight_column": options.get("weight_column"),
        "is_one_of_several": bool(more),
    }
    label: Literal["optional", "needed"] = "optional" if keywords or more else "needed"
    with Scratch(con) as stack:
        parts = []
        for one in [source, *(replace(source, source=name) for name in more or ())]:
            refuse_to_write_over_input(output, one, keywords)
            parts.append(stack.enter_context(one.open_quietly(con, label, **reading)))
        notes, keyword_labels = [], []
        if keywords:
            notes = read_keywords(con, keywords, _KEYWORDS)
            keyword_labels = distinct(con.table(_KEYWORDS), "label")
        if more or keywords:
            # Here and not only in training, so that the summaries count the labels as learnt.
            parts = with_like_labels(stack, parts, keyword_labels)
        for part in parts:
            say(str(summarise(con, part)))
        docs = next((part for part in parts if part.label_column), parts[0])
        if len(parts) > 1:
            united = " UNION ALL BY NAME ".join(f"FROM {part.table}" for part in parts)
            con.execute(f"CREATE TEMP VIEW {_ALL_ROWS} AS {united}")
            docs = replace(docs, table=_ALL_ROWS)
        given = options | {"text_column": docs.text_columns, "label_column": docs.label_column}
        if keywords:
            for note in notes:
                say(note)
            given["keywords"] = _KEYWORDS
            stack.enter_context(known_as(_KEYWORDS, str(keywords)))
        with saying_warnings():
            yield docs, given
