"""JSON and JSON Lines.

The file is read twice: once for the columns and their types, which any record may change, and
once for the rows. DuckDB's reader retypes labels such as "12:00:00", rounds long integers, and
refuses half an emoji.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from .._core.errors import MaxentError
from .columns import (
    check_width,
    distinct_names,
    find,
    find_fields,
    find_inputs,
    find_labels,
    folded,
    require_text,
    split_path,
)
from .request import Request
from .scratch import EXACT_FLOATS, Origin, Rows, storable
from .text_files import lines_of, start_of, whole_text

# Characters of one JSON value, which has to fit in memory. JSON Lines has no limit.
_LARGEST_VALUE = 1_000_000_000
_LARGEST_BIGINT = 2**63 - 1

Record = dict[str, Any]

# Python writes a missing value as NaN. Tabs and line breaks typed into a string are only text.
_decode = json.JSONDecoder(
    parse_constant=lambda name: None if name == "NaN" else float(name), strict=False
).decode


def read_json(path: Path, request: Request) -> Rows:
    """Either ending is used for both layouts, so the content decides."""
    if _is_json_lines(path, request):
        return _table(partial(_line_records, path, request), path, request)
    value = _parsed(whole_text(path, request.encoding, _LARGEST_VALUE, newline=None), path, 1)
    records = _records(value, path, request)
    return _table(lambda: records, path, request)


def _is_json_lines(path: Path, request: Request) -> bool:
    if start_of(path, request.encoding).startswith("["):
        return False
    with closing(lines_of(path, request.encoding)) as lines:
        top = list(islice(filter(str.strip, lines), 2))
    return len(top) == 2 and top[0].rstrip().rstrip(",").endswith("}")


def _line_records(path: Path, request: Request) -> Iterator[Record]:
    for number, line in enumerate(lines_of(path, request.encoding), 1):
        if line.isspace():
            continue
        record = _parsed(line.rstrip(), path, number)
        if not isinstance(record, dict):
            raise MaxentError(f"Line {number} of {path} is not a JSON object; correct the line.")
        yield record


def _parsed(text: str, path: Path, first_line: int) -> Any:
    try:
        return _decode(text)
    except json.JSONDecodeError as error:
        raise MaxentError(
            f"Line {first_line + error.lineno - 1} of {path} is not valid JSON at "
            f"{text[error.pos : error.pos + 20]!r}, column {error.colno} ({error.msg}); "
            "correct it, and leave out comments, code fences and trailing commas."
        ) from error
    except (RecursionError, ValueError) as error:
        raise MaxentError(f"{path} holds JSON that is too deep or too long: {error}.") from error


def _records(value: Any, path: Path, request: Request) -> list[Record]:
    if isinstance(value, dict):
        return _records_in_object(value, path, request)
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return [{"text": item} for item in value]
    if not _is_records(value):
        raise MaxentError(f'{path} must hold a list of objects, such as [{{"text": "…"}}].')
    return value


def _records_in_object(value: Record, path: Path, request: Request) -> list[Record]:
    """One record, pandas's {column: {row: value}}, or a wrapper such as {"data": [records]}."""
    if _starts_a_path(value, request):
        return [value]
    inputs = find_inputs(list(value), request)
    if inputs and all(isinstance(column, dict) for column in value.values()):
        rows = dict.fromkeys(row for column in value.values() for row in column)
        return [{name: column.get(row) for name, column in value.items()} for row in rows]
    if find_inputs(list(value), replace(request, by_path=False)):
        lengths = {len(column) if isinstance(column, list) else 0 for column in value.values()}
        if len(lengths) == 1 and max(lengths) > 1:
            raise MaxentError(
                f"{path} could be one record of lists, or a list for each column; "
                'save it as a list of objects, such as [{"text": "…"}].'
            )
        return [value]
    levels = list(_lists_by_depth(value))
    with_text = (
        {key: rows for key, rows in lists.items() if find_inputs(list(rows[0]), request)}
        for lists in levels
    )
    documents = next(filter(None, chain(with_text, levels)), {})
    if len(documents) > 1:
        raise MaxentError(
            f"{path} holds several lists of records ({', '.join(map(repr, documents))}); "
            "save each as a file of its own."
        )
    for key, records in documents.items():
        if [key] != list(value):
            request.notes.append(f"Read the list {key!r} of {path}.")
        return records
    return [value]


def _lists_by_depth(value: Record) -> Iterator[dict[str, list[Record]]]:
    """The lists of records in an object, by their paths; then those in its objects, and so on."""
    while value:
        yield {key: item for key, item in value.items() if item and _is_records(item)}
        objects = ((key, item) for key, item in value.items() if isinstance(item, dict))
        value = {f"{key}.{name}": inner for key, item in objects for name, inner in item.items()}


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _starts_a_path(value: Record, request: Request) -> bool:
    """Whether the first step of an input's path can be taken, so that this is a record."""
    for name in (*request.text_names, *request.fields):
        if find(name, list(value)) is None and (path := split_path(name, list(value))):
            inner, step = value[path[0]], path[1][0]
            if isinstance(inner, dict) and step in inner:
                return True
            if isinstance(inner, list) and not isinstance(step, str):
                return True
    return False


def _kind(value: Any) -> type:
    kind = type(value)
    if kind is float and value.is_integer() and abs(value) < EXACT_FLOATS:
        return int
    return str if kind is int and abs(value) > _LARGEST_BIGINT else kind


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _converter(seen: set[type], has_lists: bool) -> tuple[type | list[type], Callable[[Any], Any]]:
    """A column's type, and what turns a value that is not null into it. A mixture is text."""
    kind = float if seen == {int, float} else next(iter(seen)) if len(seen) == 1 else str
    if kind not in (bool, int, float):
        kind = str
    convert = _as_text if kind is str else kind
    if not has_lists or seen & {dict, list}:
        return kind, convert

    def as_list(value: Any) -> list[Any]:
        items = value if isinstance(value, list) else [value]
        return [None if item is None else convert(item) for item in items]

    return [kind], as_list


def _table(records: Callable[[], Iterable[Record]], path: Path, request: Request) -> Rows:
    kinds: dict[str, set[type]] = defaultdict(set)
    counts: Counter[str] = Counter()
    total, lists, singles = 0, set(), set()
    for record in records():
        total += 1
        for key, value in record.items():
            counts[key] += 1
            if isinstance(value, list):
                lists.add(key)
                kinds[key].update(_kind(item) for item in value if item is not None)
            elif value is not None:
                singles.add(key)
                kinds[key].add(_kind(value))
        check_width(len(counts), path)
    keys = list(counts)
    if not keys:
        raise MaxentError(f"{path} holds no records.")
    texts = require_text(keys, request, path)
    for key in [*texts, *find_labels(keys, request), *find_fields(keys, request).values()]:
        twins = [other for other in keys if other != key and folded(other) == folded(key)]
        if twins and counts[key] < total:
            raise MaxentError(
                f"Some records of {path} have {key!r} and others {twins[0]!r}; use one spelling."
            )
        if key in texts and key in lists & singles:
            raise MaxentError(
                f"{key!r} in {path} is text in some records and a list in others; use one kind."
            )

    names = distinct_names((storable(key) or "unnamed" for key in keys), request, path)
    types, converters, origins = {}, {}, {}
    for name, key in zip(names, keys, strict=True):
        types[name], converters[key] = _converter(kinds[key], key in lists)
        origins[name] = Origin.MIXED if kinds[key] - {str, dict} else Origin.QUOTED

    def row(record: Record) -> list[Any]:
        get = record.get
        return [None if (cell := get(key)) is None else to(cell) for key, to in converters.items()]

    return Rows(names, map(row, records()), types, origins=origins)
