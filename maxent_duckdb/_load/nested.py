"""Values inside structs, maps, lists and JSON text. All are read as JSON, so one rule serves."""

import json
import re
from collections.abc import Iterator
from typing import Any

from duckdb import DuckDBPyRelation

from .._core.errors import MaxentError
from .._core.quoting import identifier, literal
from .columns import Step, excerpt

_PATHS_SHOWN = 8
# Text that starts as an object does, or as a list of objects or lists.
NESTED_TEXT = literal(r"""^\s*(\{\s*(["']|\}\s*$)|\[\s*(\{\s*["']|\[\s*[\d"'\]]))""")
# A list in one cell, as pandas, DuckDB and `load` write it to CSV: ['a', 'b'], [a, b], ["a"] or [].
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_LISTED = rf"""\s*(?:(?:{_QUOTED})\s*|[^\s\[\],'"][^\[\],'"]*)?"""
WRITTEN_LIST = rf"""(?s)\[(['"].*['"]|[\d\s]*|{_LISTED}(?:,{_LISTED})+)\]"""
_ITEM = r"""'[^']*'|"[^"]*"|\d+"""
SPACES = literal("".join(filter(str.isspace, map(chr, range(ord("\u3000") + 1)))))


def written_list(rows: DuckDBPyRelation, cell: str) -> str:
    """SQL for the list that a cell spells, or NULL.

    [bug] is DuckDB's list of one, or a label with brackets. The other cells say which.
    """
    cell = f"trim({cell}, {SPACES})"
    is_list = f"regexp_full_match({cell}, {literal(WRITTEN_LIST)})"
    may_be_list = rf"regexp_full_match({cell}, '\[[^\[\],]*\]')"
    [(has_lists, has_others, has_bracketed_labels)] = rows.aggregate(f"""
        bool_or({is_list}), bool_or({cell} != '' AND NOT {may_be_list}),
        bool_or(contains({cell}, '[') AND NOT {is_list} AND NOT {may_be_list})
    """).fetchall()
    if (has_lists or not has_others) and not has_bracketed_labels:
        is_list += f" OR {may_be_list}"
    # NumPy leaves out the commas: ['a' 'b'].
    spaced = literal(rf"\[\s*({_ITEM})(\s+({_ITEM}))+\]")
    return f"""try_cast(CASE
        WHEN regexp_full_match({cell}, {spaced})
            THEN '[' || array_to_string(regexp_extract_all({cell}, {literal(_ITEM)}), ', ') || ']'
        WHEN {is_list} THEN {cell}
    END AS VARCHAR[])"""


def type_of(rows: DuckDBPyRelation, value: str) -> str:
    return str(rows.select(value).types[0])


def first(rows: DuckDBPyRelation, value: str, condition: str) -> Any:
    """`value` in the first row that meets the condition, or None."""
    found = rows.filter(condition).select(value).limit(1).fetchall()
    return found[0][0] if found else None


def is_nested(kind: str) -> bool:
    return bool(re.search(r"^(STRUCT|MAP)\(|\]\[\d*\]$", kind))


def as_json(rows: DuckDBPyRelation, column: str) -> str:
    cell = identifier(column)
    if type_of(rows, cell) != "VARCHAR":
        return f"to_json({cell})"
    # pandas writes an object to CSV in single quotes, and DuckDB refuses half an emoji's escape.
    mended = (
        f"""CASE WHEN contains({cell}, '"') THEN replace({cell}, '\\ud', '\\\\ud') """
        f"""ELSE replace({cell}, '''', '"') END"""
    )
    broken = literal(f"{column!r} holds a nested value that is not valid JSON; correct it: ")
    return f"""CASE
        WHEN NOT regexp_matches({cell}, '^\\s*[\\[{{]') THEN to_json({cell})
        WHEN json_valid({cell}) THEN {cell}::JSON
        WHEN json_valid({mended}) THEN ({mended})::JSON
        WHEN regexp_matches({cell}, {NESTED_TEXT}) THEN error({broken} || to_json(left({cell}, 40)))
        ELSE to_json({cell}) END"""


def at_path(value: str, steps: list[Step]) -> str:
    def spelt(step: Step) -> str:
        if isinstance(step, str):
            return "." + json.dumps(step, ensure_ascii=False)
        return "[*]" if step is None else f"[{'#' * (step < 0)}{step}]"

    reached = f"json_extract({value}, {literal('$' + ''.join(map(spelt, steps)))})"
    return f"to_json({reached})" if None in steps else reached


def typed(rows: DuckDBPyRelation, value: str, may_mix: bool = True) -> str | None:
    """A JSON value as a plain value or a list of them, or as it is if it is nested deeper.

    None if no row has it. With `may_mix`, a single value among lists is a list of one.
    """
    is_list = f"json_type({value}) = 'ARRAY'"
    items = f"CASE WHEN {is_list} THEN json_extract({value}, '$[*]') ELSE [{value}] END"
    kind = r"""CASE
        WHEN item IS NULL OR item::VARCHAR IN ('null', 'NaN') THEN NULL
        WHEN NOT regexp_matches(json_type(item), 'BIGINT|DOUBLE') THEN json_type(item)
        WHEN NOT regexp_full_match(item::VARCHAR, '-?\d+(\.0)?') THEN 'DOUBLE'
        WHEN try_cast(item::VARCHAR AS BIGINT) IS NULL THEN 'VARCHAR' ELSE 'BIGINT' END"""
    each = rows.select(f"{is_list} AS is_list, unnest(list_append({items}, NULL)) AS item")
    seen = each.select(f"is_list, {kind}").distinct().fetchall()
    kinds = {kind for _, kind in seen if kind}
    shapes = {is_list for is_list, kind in seen if is_list or kind}
    if not shapes:
        return None
    if kinds & {"OBJECT", "ARRAY"} or (len(shapes) > 1 and not may_mix):
        return value
    if len(kinds) != 1:
        kinds = {"DOUBLE" if kinds == {"BIGINT", "DOUBLE"} else "VARCHAR"}
    text = f"json_extract_string(nullif({value}::VARCHAR, 'NaN'), '$')"
    if True not in shapes:
        return f"{text}::{kinds.pop()}"
    return f"""CASE WHEN {is_list} THEN json_extract_string({value}, '$[*]')
        WHEN {text} IS NOT NULL THEN [{text}] END::{kinds.pop()}[]"""


def some_paths(rows: DuckDBPyRelation, column: str) -> str:
    """Paths to values in the first row that has any, for a message."""
    value = as_json(rows, column)
    has_parts = f"regexp_matches({value}::VARCHAR, '^\\s*[\\[{{]\\s*[^\\s\\]}}]')"
    leaves = _leaves(column, json.loads(first(rows, value, has_parts) or "{}"))
    texts_first = sorted(leaves, key=lambda leaf: not isinstance(leaf[1], str | list))
    return ", ".join(repr(path) for path, _ in texts_first[:_PATHS_SHOWN])


def refusal(rows: DuckDBPyRelation, column: str, option: str) -> MaxentError:
    return MaxentError(
        f"{excerpt(column)} holds nested values, not text or labels; give {option} the path to "
        f"the part that you need, such as {some_paths(rows, column) or 'a.b[0]'}. "
        "[*] stands for every position of a list."
    )


def _leaves(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(path + (f'["{key}"]' if "." in key else f".{key}"), item)
    elif isinstance(value, list) and value and isinstance(value[0], dict | list):
        yield from _leaves(f"{path}[0]", value[0])
    else:
        yield path, value
