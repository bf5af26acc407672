"""Feature and vector columns of text, in the types that a format with types would give them."""

from collections import defaultdict

from duckdb import DuckDBPyRelation

from .._core.errors import MaxentError
from .._core.quoting import identifier, literal
from .columns import excerpt
from .nested import SPACES, first, written_list
from .request import Request
from .scratch import Origin

_UNKNOWN = r"(?i)[#<]?n[/.]?an?[.>]?|null|none|nil|unknown|missing|\\N|[-–—?.]+"
# Each cell is of the first sort that fits it. `point` and `comma` are its two readings.
_SORTS = {
    "unknown": f"regexp_full_match(cell, {literal(_UNKNOWN)})",
    "code": r"regexp_full_match(cell, '0\d+')",
    "whole": r"regexp_full_match(cell, '[+-]?\d{1,18}')",
    "other": "point IS NULL AND comma IS NULL",
    "same either way": "point = comma",
    "point": "comma IS NULL",
    "comma": "point IS NULL",
    "ambiguous": "try_cast(cell AS DOUBLE) IS NULL",
    "like 1.200": "suffix(cell, '0')",
    "like 1.234": "true",
}
# So few values, such as 1, 2, 3 and "4 or more", lose nothing as categories.
_FEW_VALUES = 10


class _Tally:
    """How many of a column's cells are of each sort, with an example."""

    def __init__(self, rows: DuckDBPyRelation, column: str) -> None:
        self.column = excerpt(column)
        self.cell = f"nullif(trim({identifier(column)}, {SPACES}), '')"
        cells = rows.aggregate(f"{self.cell} AS cell, count(*) AS n").filter("cell IS NOT NULL")
        readings = (
            "_maxent_number_with(cell, '.') AS point, _maxent_number_with(cell, ',') AS comma"
        )
        sort = " ".join(f"WHEN {test} THEN '{name}'" for name, test in _SORTS.items())
        groups = cells.select(f"*, {readings}").aggregate(
            f"CASE {sort} END, sum(n), count(*), min(cell)"
        )
        self.counts: dict[str, int] = defaultdict(int)
        self.examples: dict[str, str] = {}
        self.values = 0
        for name, count, values, example in groups.fetchall():
            self.counts[name], self.examples[name] = count, excerpt(example)
            self.values += values
        self.numbers = self.examples.keys() - {"unknown", "other"}


def for_training(
    rows: DuckDBPyRelation, column: str, origin: Origin | None, request: Request
) -> str:
    """SQL for the column's values. Without an `origin`, its format says that it is text."""
    tally = _Tally(rows, column)
    counts = tally.counts
    if sum(counts[sort] for sort in tally.numbers) <= counts["other"]:
        may_be_typed = origin and origin != Origin.QUOTED and counts["other"]
        return (may_be_typed and _not_numbers(rows, tally, request)) or identifier(column)
    are_digits = tally.numbers <= {"whole", "code"}
    if are_digits and counts["code"]:
        cause = f"it holds {tally.examples['code']}"
    elif (origin == Origin.QUOTED and are_digits) or not (origin or _holds_amounts(rows, column)):
        cause = "the source stores it as text"
    elif are_digits and counts["other"] and tally.values <= _FEW_VALUES:
        cause = f"it holds {tally.examples['other']}"
    else:
        value = _numbers(tally, origin, request, ", or name the column in --category-columns")
        request.notes.append(f"Read the column {tally.column} as numbers.")
        return f"try_cast({tally.cell} AS BIGINT)" if are_digits else value
    request.notes.append(
        f"Read the column {tally.column} as categories, since {cause}; "
        "if it is meant as numbers, store it as plain numbers."
    )
    return identifier(column)


def _holds_amounts(rows: DuckDBPyRelation, column: str) -> bool:
    """Whether training in SQL would read this column of text as numbers."""
    query = f"FROM _maxent_amount_columns('_maxent_text_cells', {literal([column])}::VARCHAR)"
    found = rows.select(identifier(column)).query("_maxent_text_cells", query)
    return found is not None and found.fetchall() != [([],)]


def for_scoring(
    rows: DuckDBPyRelation, column: str, kind: str, origin: Origin | None, request: Request
) -> str:
    """SQL for a column that a model learnt as this kind. What SQL can read stays as it is spelt."""
    cell = identifier(column)
    if kind == "tags":
        tags = written_list(cell)
        is_misread = f"{tags} != try_cast({cell} AS VARCHAR[])"
        return f"CASE WHEN {is_misread} THEN {tags}::VARCHAR ELSE {cell} END"
    if kind != "number":
        return cell
    value = _numbers(_Tally(rows, column), origin, request)
    is_plain = f"try_cast({cell} AS DOUBLE) = {value}"
    return value if first(rows, "true", f"{cell} != '' AND ({is_plain}) IS NOT true") else cell


def vector(cell: str) -> str:
    """SQL for a vector in a text cell, even as NumPy prints it, spelt so that DuckDB reads it."""
    listed = rf"regexp_extract({cell}, '(?s)^\s*(?:array\(|tensor\()?\[(.*?)\](,.*\)|\))?\s*$', 1)"
    bare = rf"regexp_replace({listed}, 'np\.float\d+\((.*?)\)', '\1', 'g')"
    spaced = rf"array_to_string(regexp_extract_all({bare}, '\S+'), ', ')"
    respelt = f"'[' || CASE WHEN contains({bare}, ',') THEN {bare} ELSE {spaced} END || ']'"
    cut = "A vector was saved as NumPy prints a long one, with '...' for most of its numbers; "
    cut += "save it again with .tolist(), or as Parquet: "
    unreadable = "A vector must be written as [0.1, 0.2] or [0.1 0.2], not as "
    shown = f"to_json(left({cell}, 40))"
    return f"""CASE
        WHEN coalesce(trim({cell}, {SPACES}), '') = '' THEN NULL
        WHEN {_is_vector(cell)} THEN {cell}
        WHEN contains({cell}, '...') THEN error({literal(cut)} || {shown})
        WHEN {listed} != '' AND {_is_vector(respelt)} THEN {respelt}
        ELSE error({literal(unreadable)} || {shown}) END"""


def _is_vector(text: str) -> str:
    return f"len(try_cast({text} AS FLOAT[])) = list_count(try_cast({text} AS FLOAT[]))"


def _not_numbers(rows: DuckDBPyRelation, tally: _Tally, request: Request) -> str | None:
    boolean = f"CASE lower({tally.cell}) WHEN 'true' THEN true WHEN 'false' THEN false END"
    for value, held in [(boolean, "true or false"), (written_list(tally.cell), "lists of tags")]:
        if not first(rows, "true", f"{tally.cell} IS NOT NULL AND {value} IS NULL"):
            request.notes.append(f"Read the column {tally.column} as {held}.")
            return value
    return None


def _numbers(tally: _Tally, origin: Origin | None, request: Request, other_fix: str = "") -> str:
    if stray := tally.examples.get("other"):
        raise MaxentError(
            f"The column {tally.column} holds numbers, and also {stray}; "
            f"correct or empty such cells{other_fix}."
        )
    if unknown := tally.examples.get("unknown"):
        count = tally.counts["unknown"]
        request.notes.append(
            f"Cells of {tally.column} read as empty, such as {unknown}: {count:,}."
        )
    mark = request.decimal_mark or _decimal_mark(tally, origin)
    marks = ".," if mark == "." else ",."
    return f"coalesce({', '.join(f'_maxent_number_with({tally.cell}, {m!r})' for m in marks)})"


def _decimal_mark(tally: _Tally, origin: Origin | None) -> str:
    """That of the cells that can be read both ways, if the others settle it."""
    sorts = tally.numbers
    doubtful = [sort for sort in ("ambiguous", "like 1.234", "like 1.200") if sort in sorts]
    if not doubtful or ("point" in sorts and "comma" not in sorts):
        return "."
    if "comma" in sorts:
        # Beside typed cells, 1.234 may be a number that the file stores as one.
        if "point" not in sorts and not (origin == Origin.MIXED and "like 1.234" in sorts):
            return ","
    # A program that pads 1.2 to 1.200 would have padded 950 too.
    elif not (
        "ambiguous" in sorts or origin == Origin.SEMICOLONS or {"like 1.200", "whole"} <= sorts
    ):
        return "."
    raise MaxentError(
        f"The column {tally.column} holds {tally.examples[doubtful[0]]}, whose mark may part "
        "thousands or decimals; give --decimal-mark . or --decimal-mark , to say which mark "
        "starts the decimals."
    )
