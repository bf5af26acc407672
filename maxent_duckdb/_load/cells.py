"""Feature and vector columns of text, in the types that a format with types would give them."""

from collections import defaultdict

from duckdb import DuckDBPyRelation

from .._core.errors import MaxentError
from .._core.quoting import identifier, literal
from .columns import excerpt
from .nested import SPACES, first, written_list
from .request import Request
from .scratch import Origin

_MARKS = {".": "point", ",": "comma"}
# So few values, such as 1, 2, 3 and "4 or more", lose nothing as categories.
_FEW_VALUES = 10


class _Tally:
    """How many of a column's cells are of each sort, with an example, as SQL finds them."""

    def __init__(
        self, rows: DuckDBPyRelation, column: str, origin: Origin | None, usual: str | None = None
    ) -> None:
        self.column = excerpt(column)
        self.cell = f"nullif(trim({identifier(column)}, {SPACES}), '')"
        known = f"{literal(usual)}, {literal(origin and origin.name.lower())}"
        query = f"""
            SELECT counts, examples, different, are_amounts, fault,
                _maxent_decimal_mark(examples, {known}), _maxent_doubtful_number(examples),
                CASE WHEN has_typed THEN _maxent_shown_mark(examples) END
            FROM _maxent_number_columns('_maxent_tallied')
        """
        cells = rows.select(f"'' AS name, {self.cell} AS cell")
        tallied = cells.query("_maxent_tallied", query)
        found = [] if tallied is None else tallied.fetchall()
        counts, examples, *rest = found[0] if found else ({}, {}, 0, False, None, "point", "", None)
        self.values, self.are_amounts, self.fault, self.mark, self.doubtful, self.shown = rest
        self.counts: dict[str, int] = defaultdict(int, counts)
        self.examples = {sort: excerpt(example) for sort, example in examples.items()}
        self.numbers = self.examples.keys() - {"unknown", "other"}


def for_training(
    rows: DuckDBPyRelation, column: str, origin: Origin | None, request: Request
) -> str:
    """SQL for the column's values. Without an `origin`, its format says that it is text."""
    tally = _Tally(rows, column, origin)
    counts = tally.counts
    if sum(counts[sort] for sort in tally.numbers) <= counts["other"]:
        may_be_typed = origin and origin != Origin.QUOTED and counts["other"]
        return (may_be_typed and _not_numbers(rows, tally, request)) or identifier(column)
    are_digits = tally.numbers <= {"whole", "code"}
    if are_digits and counts["code"]:
        cause = f"it holds {tally.examples['code']}"
    elif (origin == Origin.QUOTED and are_digits) or not (origin or tally.are_amounts):
        cause = "the source stores it as text"
    elif are_digits and counts["other"] and tally.values <= _FEW_VALUES:
        cause = f"it holds {tally.examples['other']}"
    elif tally.fault:
        raise MaxentError(f"The column {tally.column} {tally.fault}")
    else:
        value = _numbers(tally, request, ", or name the column in --category-columns")
        if mark := _MARKS.get(request.decimal_mark or "", tally.shown):
            request.found_marks[column] = mark
        request.notes.append(f"Read the column {tally.column} as numbers.")
        return f"try_cast({tally.cell} AS BIGINT)" if are_digits else value
    request.notes.append(
        f"Read the column {tally.column} as categories, since {cause}; "
        "if it is meant as numbers, store it as plain numbers."
    )
    return identifier(column)


def as_categories(rows: DuckDBPyRelation, column: str) -> str:
    """SQL for a column of text, in a type that training cannot take for amounts."""
    cell = identifier(column)
    if not _Tally(rows, column, None).are_amounts:
        return cell
    values = rows.select(cell).filter(f"{cell} IS NOT NULL").distinct().order("1").fetchall()
    return f"{cell}::ENUM({', '.join(literal(value) for (value,) in values)})"


def for_scoring(
    rows: DuckDBPyRelation, column: str, kind: str, origin: Origin | None, request: Request
) -> str:
    """SQL for a column that a model learnt as this kind. What SQL can read stays as it is spelt.

    A number's kind may end in the decimal mark that the model remembers.
    """
    cell = identifier(column)
    kind, _, usual = kind.partition(" ")
    if kind == "tags":
        tags = written_list(rows, cell)
        is_misread = f"{tags} != try_cast({cell} AS VARCHAR[])"
        return f"CASE WHEN {is_misread} THEN {tags}::VARCHAR ELSE {cell} END"
    if kind != "number":
        return cell
    tally = _Tally(rows, column, origin, usual or None)
    value = _numbers(tally, request)
    if tally.doubtful and (usual == "comma" or tally.mark != "point"):
        # As text, a plain 1.200 would be doubted again, or taken for thousands.
        return value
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
    tags = written_list(rows, tally.cell)
    for value, held in [(boolean, "true or false"), (tags, "lists of tags")]:
        if not first(rows, "true", f"{tally.cell} IS NOT NULL AND {value} IS NULL"):
            request.notes.append(f"Read the column {tally.column} as {held}.")
            return value
    return None


def _numbers(tally: _Tally, request: Request, other_fix: str = "") -> str:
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
    if not (mark := _MARKS.get(request.decimal_mark or "", tally.mark)):
        raise MaxentError(
            f"The column {tally.column} holds {excerpt(tally.doubtful)}, whose mark may part "
            "thousands or decimals; give --decimal-mark . or --decimal-mark , to say which mark "
            "starts the decimals."
        )
    return f"_maxent_number_with({tally.cell}, {literal(mark)})"
