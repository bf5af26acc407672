"""SQL that spells a row of any DuckDB types as a line of CSV or JSON, and loses no digit.

Unlike COPY, lines go to a file and to standard output in the same way, a batch at a time.
"""

import json
from functools import partial
from typing import TYPE_CHECKING, Any

from .._core.quoting import literal

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

_NESTED = ("list", "array", "map", "struct")
_FLOATS = ("float", "double")
_ITEM = "_maxent_item"


def csv_lines(rows: "DuckDBPyRelation") -> "DuckDBPyRelation":
    """An apostrophe keeps a spreadsheet from running text as a formula; -1 is only a number."""
    # The date -infinity is nobody's text.
    is_text = [
        not (_is_number(kind) or kind.id.startswith(("date", "time", "interval")))
        for kind in rows.types
    ]
    defused = rf"""CASE
        WHEN regexp_matches({_ITEM}, '^[-+=@\t\r]') AND {literal(is_text)}[_maxent_place]
            AND NOT regexp_full_match({_ITEM}, '[-+][\d.]*')
        THEN '''' || {_ITEM} ELSE {_ITEM} END"""
    quoted = rf"""CASE WHEN regexp_matches({_ITEM}, '[,"\r\n]')
        THEN '"' || replace({_ITEM}, '"', '""') || '"' ELSE coalesce({_ITEM}, '') END"""
    # One list of cells, because these rules for each of a thousand columns take long to plan.
    numbered = _numbered(rows)
    cells = f"[{', '.join(map(_csv_text, numbered.columns, numbered.types))}]"
    cells = f"list_transform({cells}, lambda {_ITEM}, _maxent_place: {defused})"
    line = f"array_to_string(list_transform({cells}, lambda {_ITEM}: {quoted}), ',')"
    # Readers skip an empty line, which a single column could give.
    lines = numbered.select(f"{line} AS line")
    return lines.select("""coalesce(nullif(line, ''), '""')""")


def json_lines(rows: "DuckDBPyRelation", finite: bool = True) -> "DuckDBPyRelation":
    """With `finite`, NaN and infinity are null, as strict JSON requires."""
    numbered = _numbered(rows)
    values = map(partial(_json, finite=finite), numbered.columns, numbered.types)
    return numbered.select(_json_object(rows.columns, list(values)))


def _numbered(rows: "DuckDBPyRelation") -> "DuckDBPyRelation":
    """Users' names may repeat, and DuckDB 1.4 fails on a position such as #1 inside a macro."""
    places = range(1, len(rows.columns) + 1)
    return rows.select(", ".join(f"#{place} AS _maxent_{place}" for place in places))


def _csv_text(value: str, kind: Any) -> str:
    if kind.id in _NESTED:
        return f"nullif({_json(value, kind, finite=False)}, 'null')"
    if kind.id == "boolean":
        return f"CASE {value} WHEN true THEN 'True' WHEN false THEN 'False' END"
    return _text(value, kind)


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
