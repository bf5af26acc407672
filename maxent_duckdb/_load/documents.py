"""A source as a temporary view whose text, field and label columns are known."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike, fspath
from typing import Any, Literal

import duckdb

from .._core.errors import MaxentError, user_errors
from .._core.quoting import identifier
from .._core.tables import Scratch
from . import cells, labels, nested, sources
from .class_names import stored_names
from .columns import (
    find,
    find_labels,
    joined_text,
    no_such_column,
    require_fields,
    require_text,
    split_path,
    unused_name,
)
from .request import Request
from .scratch import Origin
from .union import Scan

LabelUse = Literal["needed", "optional", "carried"]


@dataclass(frozen=True)
class Documents:
    table: str
    """A temporary view of the input's columns under their own names, and of those made here."""
    text_columns: list[str]
    text: str
    """SQL for those columns as one text."""
    label_column: str | None
    """One made of several columns is named by their JSON list, which a model then remembers."""
    notes: list[str]
    helpers: list[str]
    """Fields that were added for the macros to find, and are not for output."""
    origins: Mapping[str, Origin]
    decimal_marks: tuple[str | None, ...] = ()
    """For each feature column, the mark that its typed numbers had."""
    is_text: bool = False
    """Whether the source's cells are typed text, as in a CSV file."""

    @property
    def without_helpers(self) -> str:
        """An EXCLUDE clause for those fields, if there are any."""
        return f"EXCLUDE ({', '.join(map(identifier, self.helpers))})" if self.helpers else ""


class _View:
    """A query that grows a step at a time."""

    def __init__(self, con: duckdb.DuckDBPyConnection, rows: str) -> None:
        self._con = con
        self._become(f"SELECT * FROM {rows}")

    def put(self, name: str, value: str) -> None:
        """Add or replace a column."""
        if value != identifier(name):
            column = f"{value} AS {identifier(name)}"
            columns = f"* REPLACE ({column})" if name in self.types else f"*, {column}"
            self._become(f"SELECT {columns} FROM ({self.query})")

    def keep(self, where: str) -> None:
        try:
            with user_errors():
                self.rows.filter(where)
        except MaxentError as error:
            raise MaxentError(
                f"--where must be an SQL condition on the source's columns, such as "
                f'"split = \'train\'" or "year::INTEGER > 2020": {error}'
            ) from error
        self._become(f"SELECT * FROM ({self.query}) WHERE ({where}\n)")

    def _become(self, query: str) -> None:
        self.query, self.rows = query, self._con.sql(query)
        self.types = dict(zip(self.rows.columns, map(str, self.rows.types), strict=True))


@contextmanager
def open_documents(
    con: duckdb.DuckDBPyConnection,
    source: Any,
    request: Request,
    label: LabelUse,
) -> Iterator[Documents]:
    """A label option makes the label needed. One that is carried stays as the source has it."""
    name = fspath(source) if isinstance(source, str | PathLike) else "the source"
    with Scratch(con) as cleanup:
        with user_errors():
            scan = sources.scan(con, source, replace(request, by_path=True), cleanup)
            view = _View(con, scan.rows)
            own_columns = list(view.types)
            _follow_paths(view, request, name)
            texts = require_text(list(view.types), request, name)
            fields = require_fields(list(view.types), request, name)
            inputs = dict.fromkeys(fields.values(), "a feature") | dict.fromkeys(texts, "the text")
            found = _labels(list(view.types), inputs, request, label == "needed", name)
            for column in [*texts, *found]:
                # Some Parquet writers do not mark strings as text, and a cast would escape them.
                if view.types[column] == "BLOB":
                    view.put(column, f"decode({identifier(column)})")
            if scan.is_text and len(found) == 1:
                view.put(found[0], labels.tidied(view.rows, identifier(found[0]), request))
            if request.where is not None:
                view.keep(request.where)

            text = _text(view, texts, own_columns)
            if not found or (label == "carried" and not request.has_label_rule):
                label_column = None
            else:
                _refuse_rejected_rows(view, [*inputs, *found], request, name)
                label_column = _label(view, found, own_columns, scan, request)
            _type_fields(view, fields, texts, scan, request)
            _copy_under_names(view, fields)
            helpers = [
                name for name in view.types if name in fields and name not in own_columns + texts
            ]
            table = cleanup.view(view.query)
        marks = tuple(request.found_marks.get(fields[name]) for name in request.feature_columns)
        yield Documents(
            table,
            texts,
            text,
            label_column,
            request.notes,
            helpers,
            scan.origins,
            marks,
            scan.is_text,
        )


def _type_fields(
    view: _View, fields: dict[str, str], texts: list[str], scan: Scan, request: Request
) -> None:
    kinds = dict(zip(request.feature_columns, request.column_kinds, strict=False))
    if request.weight_column and request.weight_column not in request.feature_columns:
        kinds[request.weight_column] = "number"
    for column, name in {own: name for name, own in fields.items() if own not in texts}.items():
        origin = scan.origins.get(find(column, list(scan.origins), by_path=True) or "")
        if name in request.category_columns and not view.types[column].endswith("]"):
            view.put(column, f"{identifier(column)}::VARCHAR")
            if not request.is_for_model:
                view.put(column, cells.as_categories(view.rows, column))
        elif view.types[column] != "VARCHAR":
            continue
        elif name == request.vector_column:
            view.put(column, cells.vector(identifier(column)))
        elif name in kinds:
            view.put(column, cells.for_scoring(view.rows, column, kinds[name], origin, request))
        elif not request.is_for_model:
            view.put(column, cells.for_training(view.rows, column, origin, request))


def _copy_under_names(view: _View, fields: dict[str, str]) -> None:
    """DuckDB overlooks the case of ASCII letters in a name, and no other difference."""
    for name, own in fields.items():
        if name.encode().lower() != own.encode().lower():
            view.put(name, identifier(own))


def _follow_paths(view: _View, request: Request, source: str) -> None:
    """Each path that is asked for, and that reaches a value, becomes a column of that name."""
    columns = list(view.types)
    texts = request.text_names
    for name in (*texts, *request.fields, *request.label_column_names):
        if find(name, list(view.types)) is None and (path := split_path(name, columns)):
            column, steps = path
            value = nested.at_path(nested.as_json(view.rows, column), steps)
            if plain := nested.typed(view.rows, value, may_mix=name not in texts):
                view.put(name, plain)
            elif name in (*request.text_columns, *request.label_columns, *request.fields) and (
                paths := nested.some_paths(view.rows, column)
            ):
                raise MaxentError(
                    f"There is no column {name!r} in {source}, and no row has a value at that "
                    f"path; name one such as {paths}."
                )


def _labels(
    columns: list[str], inputs: dict[str, str], request: Request, needed: bool, source: str
) -> list[str]:
    """`inputs` says what each column is that the label cannot be."""
    found = find_labels([column for column in columns if column not in inputs], request)
    if found or not (needed or request.label_columns or request.has_label_rule):
        return list(dict.fromkeys(found))
    missing = [name for name in request.label_choices[0] if find(name, columns) is None]
    if both := find_labels(columns, request):
        shared = next(column for column in both if column in inputs)
        raise MaxentError(
            f"{shared!r} cannot be both {inputs[shared]} and the label; name another column."
        )
    raise no_such_column(
        missing[0], "--label-column, or add one that has the true labels", columns, request, source
    )


def _refuse_rejected_rows(view: _View, used: list[str], request: Request, source: str) -> None:
    """Prodigy exports every label that it proposed, with the annotator's answer beside it."""
    column = find("answer", [name for name in view.types if name not in used])
    if column is None or "answer" in (request.where or "").lower():
        return
    cells = view.rows.select(f"nullif({identifier(column)}::VARCHAR, '')").distinct().limit(5)
    answers = {answer for (answer,) in cells.fetchall()} - {None, "accept"}
    if answers and answers <= {"reject", "ignore"}:
        first = (
            " If other sources lack that column, do it with load first." * request.is_one_of_several
        )
        raise MaxentError(
            f"Some rows of {source} have the answer {max(answers)!r}, by which Prodigy marks a "
            """label that is not true; give --where "answer = 'accept'", or, to read every row, """
            f'--where "true OR answer IS NULL".{first}'
        )


def _text(view: _View, texts: list[str], own_columns: list[str]) -> str:
    for name in texts:
        kind = view.types[name]
        if nested.is_nested(kind) or (kind == "JSON" and name not in own_columns):
            raise nested.refusal(view.rows, name, "--text-column")
    lists = [name for name in texts if view.types[name].endswith("]")]
    if lists and len(lists) < len(texts):
        raise MaxentError(
            f"{lists[0]!r} holds lists of tokens, and cannot be joined with plain text; "
            "name text columns of one kind."
        )
    return joined_text(texts, bool(lists)) if texts else "NULL::VARCHAR"


def _label(
    view: _View, found: list[str], own_columns: list[str], scan: Scan, request: Request
) -> str:
    if len(found) > 1:
        # The labels are spelt as they were asked for, whatever the case of this file's header.
        names = list({find(name, found): name for name in request.label_choices[0]}.values())
        name = unused_name(json.dumps(names, ensure_ascii=False), view.types)
        view.put(name, labels.from_columns(view.rows, found, names, request))
        return name
    [name] = found
    column, steps = (name not in own_columns and split_path(name, own_columns)) or (name, [])
    stored = stored_names(scan.metadata, [column, *(key for key in steps if isinstance(key, str))])
    value = labels.from_column(view.rows, name, stored, request)
    if request.model_has_tags and nested.type_of(view.rows, value) == "VARCHAR":
        value = labels.as_tags(view.rows, value, request.model_labels)
    view.put(name, value)
    if scan.is_text and value != identifier(name) and not request.label_names:
        view.put(name, labels.tidied(view.rows, identifier(name), request))
    if scan.is_text and view.types[name].startswith("VARCHAR"):
        view.put(name, labels.as_in_model(view.rows, identifier(name), request))
    return name
