"""The type that a feature column of text cells would have in a format with types."""

from duckdb import DuckDBPyRelation

from .._core.quoting import identifier, literal
from .columns import excerpt
from .labels import WRITTEN_LIST
from .nested import first

# A leading zero marks a code, such as 007.
_NUMBER = r"(?i)[+-]?(((0|[1-9]\d*)(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf(inity)?|nan)"
# The first pattern that every filled cell matches decides.
_TYPES = {
    "BIGINT": (r"[+-]?(0|[1-9]\d{0,17})", "numbers"),
    "DOUBLE": (_NUMBER, "numbers"),
    "BOOLEAN": ("(?i)true|false", "true or false"),
    "VARCHAR[]": (WRITTEN_LIST, "lists of tags"),
}


def typed(rows: DuckDBPyRelation, column: str, notes: list[str]) -> str:
    """SQL for the column's values."""
    cell = f"nullif(trim({identifier(column)}), '')"
    fits = {
        kind: f"regexp_full_match({cell}, {literal(pattern)}) "
        f"AND try_cast({cell} AS {kind}) IS NOT NULL"
        for kind, (pattern, _) in _TYPES.items()
    }
    counted = ", ".join(f"count(*) FILTER ({fit})" for fit in fits.values())
    [(filled, *counts)] = rows.aggregate(f"count({cell}), {counted}").fetchall()
    fitting = dict(zip(_TYPES, counts, strict=True))
    for kind, (_, held) in _TYPES.items():
        if fitting[kind] == filled > 0:
            notes.append(f"Read the column {excerpt(column)} as {held}.")
            return f"{cell}::{kind}"
    if 2 * fitting["DOUBLE"] > filled:
        odd = first(rows, cell, f"NOT ({fits['DOUBLE']}) AND {cell} IS NOT NULL")
        notes.append(
            f"Read the column {excerpt(column)} as categories, since it holds {excerpt(odd)}; "
            "if it is meant as numbers, correct or empty such cells."
        )
    return identifier(column)
