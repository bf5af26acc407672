"""A source as a table of `text`, `label` and its other columns."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from duckdb import DuckDBPyConnection, TransactionException

from .._core.errors import user_errors
from .._core.macros import ensure_installed
from .._core.quoting import identifier, literal, qualified
from .columns import unused_name
from .documents import Documents, open_documents
from .request import Request
from .summary import Summary, summarise

_USUAL_SETTINGS = {
    "default_collation": "",
    "default_null_order": "NULLS_LAST",
    "default_order": "ASCENDING",
    "integer_division": False,
    "preserve_insertion_order": True,
}


def load_corpus(
    con: DuckDBPyConnection,
    source: Any,
    table: str,
    *,
    text_column: str | int | Sequence[str | int] | None = None,
    label_column: str | int | Sequence[str | int] | None = None,
    label_separator: str | None = None,
    label_names: str | Sequence[str] | None = None,
    label_threshold: float | None = None,
    feature_columns: str | Sequence[str] | None = None,
    category_columns: str | Sequence[str] | None = None,
    decimal_mark: str | None = None,
    where: str | None = None,
    source_format: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    quote: str | None = None,
    header: bool = True,
    sheet: str | None = None,
    source_table: str | None = None,
) -> Summary:
    """Create or replace `table` with `text`, `label` and the source's other columns.

    `source` is a file, glob or folder, the name of a table, a DataFrame, an Arrow table or a
    DuckDB relation. Several text columns are joined, a line each, and several label columns of 0
    and 1 become a list of their names. Text cells in `feature_columns` get their types, as for the
    train command. If anything fails, an existing `table` stays as it was.
    Returns a summary of what was read, which is worth printing.
    """
    target = qualified(table)
    request = Request(
        text_columns=_names(text_column),
        label_columns=_names(label_column),
        label_separator=label_separator,
        label_names=_names(label_names),
        label_threshold=label_threshold,
        feature_columns=_names(feature_columns),
        category_columns=_names(category_columns),
        decimal_mark=decimal_mark,
        where=where,
        source_format=source_format,
        encoding=encoding,
        delimiter=delimiter,
        quote=quote,
        header=header,
        sheet=sheet,
        source_table=source_table,
    )
    if request.feature_columns:
        ensure_installed(con)
    with (
        user_errors(),
        _usual_settings(con),
        open_documents(con, source, request, "optional") as docs,
    ):
        con.execute(f"CREATE OR REPLACE TABLE {target} AS {corpus_query(con, docs)}")
        # The table is summed up, not the source: a query may give other rows each time.
        label = None if docs.label_column is None else "label"
        return summarise(con, replace(docs, table=target, text='"text"', label_column=label))


@contextmanager
def _usual_settings(con: DuckDBPyConnection) -> Iterator[None]:
    """For this session and this while only, so that the result depends on the data alone."""

    def current(name: str) -> object:
        # Unlike a relation, `execute` ends a result that the caller has left open.
        return con.execute(f"SELECT current_setting('{name}')").fetchall()[0][0]

    own = {name: now for name, usual in _USUAL_SETTINGS.items() if (now := current(name)) != usual}
    for name in own:
        con.execute(f"SET SESSION {name} = {literal(_USUAL_SETTINGS[name])}")
    try:
        yield
    finally:
        # In a transaction that has failed, nothing runs.
        with suppress(TransactionException):
            for name, value in own.items():
                con.execute(f"RESET SESSION {name}")
                if current(name) != value:
                    con.execute(f"SET SESSION {name} = {literal(value)}")


def _names(columns: object) -> tuple[str, ...]:
    if isinstance(columns, Iterable) and not isinstance(columns, str):
        return tuple(map(str, columns))
    return () if columns is None else (str(columns),)


def corpus_query(con: DuckDBPyConnection, docs: Documents) -> str:
    """Another column that is called text or label is kept, as original_text or original_label."""
    names: dict[str, str] = {}
    if docs.label_column is not None:
        names[docs.label_column] = "label"
    columns = con.table(docs.table).columns
    for column in columns:
        if column in names or [column] == docs.text_columns:
            continue
        names[column] = column
        if column.lower() in ("text", "label"):
            names[column] = unused_name(f"original_{column.lower()}", columns)
            docs.notes.append(f"The source's own column {column!r} is now {names[column]!r}.")
    others = "".join(f", {identifier(old)} AS {identifier(new)}" for old, new in names.items())
    return f"SELECT {docs.text} AS text{others} FROM {docs.table}"
