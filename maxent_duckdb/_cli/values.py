"""SQL that spells a row of any DuckDB types as a line of CSV or JSON, and loses no digit.

Unlike COPY, lines go to a file and to standard output in the same way, a batch at a time.
"""

import json
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from .._core.quoting import literal

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

_NESTED = ("list", "array", "map", "struct")
_FLOATS = ("float", "double")
_ITEM = "_maxent_item"


def csv_lines(rows: "DuckDBPyRelation") -> "DuckDBPyRelation":
    # A step of its own, because quoting mentions a cell three times.
    texts = _each_column(_numbered(rows), _csv_text)
    quoted = (
        rf"""CASE WHEN regexp_matches({text}, '[,"\r\n]')
        THEN '"' || replace({text}, '"', '""') || '"' ELSE coalesce({text}, '') END"""
        for text in texts.columns
    )
    # Readers skip an empty line, which a single column could give.
    return texts.select(f"""coalesce(nullif(concat_ws(',', {", ".join(quoted)}), ''), '""')""")


def json_lines(rows: "DuckDBPyRelation", finite: bool = True) -> "DuckDBPyRelation":
    """With `finite`, NaN and infinity are null, as strict JSON requires."""
    values = _each_column(_numbered(rows), partial(_json, finite=finite))
    return values.select(_json_object(rows.columns, values.columns))


def _numbered(rows: "DuckDBPyRelation") -> "DuckDBPyRelation":
    """Users' names may repeat, and DuckDB 1.4 fails on a position such as #1 inside a macro."""
    places = range(1, len(rows.columns) + 1)
    return rows.select(", ".join(f"#{place} AS _maxent_{place}" for place in places))


def _each_column(rows: "DuckDBPyRelation", spell: Callable[[str, Any], str]) -> "DuckDBPyRelation":
    columns = zip(rows.columns, rows.types, strict=True)
    return rows.select(", ".join(f"{spell(name, kind)} AS {name}" for name, kind in columns))


def _csv_text(value: str, kind: Any) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula; -1 is only a number."""
    if kind.id in _NESTED:
        return f"nullif({_json(value, kind, finite=False)}, 'null')"
    if kind.id == "boolean":
        return f"CASE {value} WHEN true THEN 'True' WHEN false THEN 'False' END"
    text = _text(value, kind)
    # The date -infinity is nobody's text.
    if _is_number(kind) or kind.id.startswith(("date", "time", "interval")):
        return text
    return rf"""CASE
        WHEN regexp_matches({text}, '^[-+=@\t\r]') AND NOT regexp_full_match({text}, '[-+][\d.]*')
        THEN '''' || {text} ELSE {text} END"""


def _json(value: str, kind: Any, finite: bool) -> str:
    """Never NULL. What a reader would round or refuse, such as the year 12000, is a string."""
    if kind.id in ("list", "array"):
        spelt = _json_list(value, _json(_ITEM, kind.children[0][1], finite))
    elif kind.id == "map":
        key = _json(f"{_ITEM}['key']", kind.children[0][1], finite=False)
        held = _json(f"{_ITEM}['value']", kind.children[1][1], finite)
        spelt = _json_list(f"map_entries({value})", f"concat('[', {key}, ', ', {held}, ']')")
    elif kind.id == "struct":
        fields = [
            _json(f"struct_extract_at({value}, {place})", child, finite)
            for place, (_, child) in enumerate(kind.children, 1)
        ]
        spelt = _json_object([name for name, _ in kind.children], fields)
    elif kind.id in _FLOATS:
        other = "'null'" if finite else f"to_json({value})::VARCHAR"
        spelt = f"CASE WHEN isfinite({value}) THEN {_text(value, kind)} ELSE {other} END"
    elif kind.id == "boolean" or _is_number(kind):
        spelt = _text(value, kind)
    else:
        spelt = f"to_json({_text(value, kind)})::VARCHAR"
    return f"CASE WHEN {value} IS NULL THEN 'null' ELSE {spelt} END"


def _json_list(items: str, each: str) -> str:
    spelt = f"list_transform({items}, lambda {_ITEM}: {each})"
    return f"concat('[', array_to_string({spelt}, ', '), ']')"


def _json_object(names: list[str], values: list[str]) -> str:
    pairs = (
        f"{literal(json.dumps(name, ensure_ascii=False) + ': ')} || {value}"
        for name, value in zip(names, values, strict=True)
    )
    return f"concat('{{', concat_ws(', ', {', '.join(pairs)}), '}}')"


def _is_number(kind: Any) -> bool:
    """Of up to 64 bits."""
    return kind.id.endswith(("int", "integer", *_FLOATS)) and not kind.id.endswith("hugeint")


def _text(value: str, kind: Any) -> str:
    text = f"{value}::VARCHAR"
    if kind.id in _FLOATS:
        return f"replace({text}, '-nan', 'nan')"
    if kind.id == "decimal":
        # DuckDB spells a DECIMAL(2, 2) as .50.
        return rf"regexp_replace({text}, '^(-?)\.', '\10.')"
    if kind.id.startswith("time"):
        # As Python spells them: fractions of six digits or more, and offsets with minutes.
        padding = (r"\.\d+", r"\000000"), (r"(\.\d{6}(\d*[1-9])?)0*", r"\1")
        for pattern, replacement in (*padding, (r":[\d.]+[+-]\d\d$", r"\0:00")):
            text = f"regexp_replace({text}, '{pattern}', '{replacement}')"
    return text
