"""What the label columns hold, as one label or a list of labels in each row."""

import re
from collections.abc import Collection

from duckdb import DuckDBPyRelation

from .._core.errors import MaxentError
from .._core.likeness import known_spellings
from .._core.quoting import identifier, literal
from . import nested
from .columns import excerpt
from .nested import SPACES, first, type_of
from .request import Request

# Two flags or three numbers at least, since "(0.0, 0.5)" is a label that pandas gives to a bin.
_WRITTEN_NUMBERS = literal(
    r"(?i)^[\[(]\s*((([01](\.0*)?|true|false)([,\s]+|[\])]$)){2}|([\d.e-]+[,\s]+){2}[\d.e-])"
)
_NUMBER = (
    "coalesce(try_cast(_maxent_item::VARCHAR AS DOUBLE), "
    "try_cast(trim(_maxent_item::VARCHAR) AS BOOLEAN)::DOUBLE)"
)
_IS_FILLED = "lower(trim(_maxent_item::VARCHAR)) NOT IN ('', 'nan')"
_EXAMPLES = 3
# A column of identifiers, taken for the label, must not fill memory.
MOST_LABELS = 100_000

is_numeral = re.compile(r"[-+]?\d+(\.\d+)?").fullmatch


def tidied(rows: DuckDBPyRelation, value: str, request: Request) -> str:
    """Spaces around a typed label, and how its accents are stored, cannot be seen in an editor.

    Nor can the apostrophe that our own CSV files have before a label such as +1.
    """
    if type_of(rows, value) not in ("VARCHAR", "VARCHAR[]"):
        return value
    # nfc_normalize would cut a label short at a NUL.
    composed = "if(contains(_maxent_item, chr(0)), _maxent_item, nfc_normalize(_maxent_item))"
    tidy = rf"trim(regexp_replace({composed}, '^''([-+=@\t\r])', '\1'), {SPACES})"
    changed = _items(rows, value).filter(f"_maxent_item != {tidy}").distinct().order("1").fetchall()
    exact = {label for (label,) in changed}.intersection(request.model_labels)
    if examples := [excerpt(label) for (label,) in changed if label not in exact][:_EXAMPLES]:
        request.notes.append(
            f"Trimmed labels, or composed their accents, as in {', '.join(examples)}."
        )
    is_exact = f"list_contains({literal(exact)}::VARCHAR[], _maxent_item)"
    return _mapped(rows, value, f"if({is_exact}, _maxent_item, nullif({tidy}, ''))")


def distinct(rows: DuckDBPyRelation, value: str) -> list[str]:
    """The labels as text."""
    items = _items(rows, value).filter("_maxent_item IS NOT NULL").select("_maxent_item::VARCHAR")
    return [label for (label,) in items.distinct().order("1").limit(MOST_LABELS).fetchall()]


def as_known(rows: DuckDBPyRelation, value: str, known: Collection[str], notes: list[str]) -> str:
    """SQL for the labels, each in the spelling of the `known` one that is nearly alike."""
    found = distinct(rows, value) if known else []
    # Where 1.1 and 1.10 are both in use, they are two codes.
    in_use = set(filter(is_numeral, found))
    spellings = {
        old: new for old, new in known_spellings(found, known).items() if new not in in_use
    }
    if not spellings:
        return value
    pairs = [f"{excerpt(old)} as {excerpt(new)}" for old, new in spellings.items()]
    notes.append(
        f"Read the label {', '.join(pairs[:_EXAMPLES])}{', …' * (len(pairs) > _EXAMPLES)}."
    )
    place = f"list_position({literal(list(spellings))}, _maxent_item::VARCHAR)"
    label = f"coalesce({literal(list(spellings.values()))}[{place}], _maxent_item::VARCHAR)"
    return _mapped(rows, value, label)


def as_in_model(rows: DuckDBPyRelation, value: str, request: Request) -> str:
    """A spreadsheet makes 10 of the label 010, and 1 of 1.0."""
    return as_known(rows, value, list(filter(is_numeral, request.model_labels)), request.notes)


def as_tags(rows: DuckDBPyRelation, value: str, tags: Collection[str]) -> str:
    """SQL for each cell as a list, where a model or another source has lists of these `tags`."""
    cell = f"{value}::VARCHAR"
    is_tag = f"list_contains({literal(list(tags))}::VARCHAR[], {cell})"
    written = nested.written_list(rows.filter(f"NOT {is_tag}"), cell)
    others = rows.filter(f"NOT {is_tag} AND {written} IS NULL")
    used = [mark for mark in ",;|" if first(others, "true", f"contains({cell}, '{mark}')")]
    for mark in used:
        if tag := next((tag for tag in tags if mark in tag), None):
            raise MaxentError(
                f"The tag {excerpt(tag)} holds {mark!r}, so a cell that lists tags can be read in "
                "two ways; part the tags by another mark, and name it with --label-separator."
            )
    parts = f"coalesce({written}, {_split(cell, used or [','])})"
    _refuse_to_cut_brackets(others, cell, parts)
    return f"CASE WHEN {is_tag} THEN [{cell}] ELSE {_once_each(parts)} END"


def from_columns(
    rows: DuckDBPyRelation, columns: list[str], names: list[str], request: Request
) -> str:
    """SQL for the `names` of the columns that hold 1."""
    if request.label_separator is not None or request.wants_stored_names:
        raise MaxentError(
            "Several label columns hold 0 and 1, and their names are the labels; "
            "leave out --label-separator and --label-names stored."
        )
    if request.label_names and len(request.label_names) != len(columns):
        raise MaxentError(f"Give --label-names a name for each of the {len(columns)} columns.")
    cells = f"[{', '.join(f'{identifier(column)}::VARCHAR' for column in columns)}]"
    advice = "leave out the row with --where; for a column of labels, give --label-column once"
    return _flagged(rows, literal(request.label_names or names), cells, request, advice)


def from_column(rows: DuckDBPyRelation, column: str, stored: list[str], request: Request) -> str:
    """SQL for the labels in one column. `stored` is what the file calls its numbered labels."""
    value = identifier(column)
    kind = type_of(rows, value)
    if kind == "JSON" or nested.is_nested(kind) or _has_text(rows, value, nested.NESTED_TEXT):
        value = nested.as_json(rows, column)
        keys = _keys(rows, value)
        if _are_flags(rows, value, keys, column, request):
            advice = f"give --label-column one path, such as {nested.some_paths(rows, column)}"
            cells = f"json_extract_string({value}, '$.*')"
            return _flagged(rows, f"json_keys({value})", cells, request, advice)
        value = _unwrapped(rows, value, keys, column)

    separator = request.label_separator
    if request.is_one_of_several and type_of(rows, value).endswith("]"):
        separator = None  # It is for another source's cells.
    items = _listed(rows, value, column, separator)
    vector = items and f"{items}::VARCHAR[]"
    if _has_text(rows, value, _WRITTEN_NUMBERS):
        vector = rf"regexp_extract_all({value}, '[^\[\](),\s]+')"
    if vector and not stored and _is_vector(rows, vector, request):
        return _from_vector(rows, vector, column, request)
    if request.label_threshold is not None:
        raise MaxentError(
            f"{column!r} holds labels, not a number for each label; leave out --label-threshold."
        )
    is_blank = f"trim({value}::VARCHAR, {SPACES}) = ''"
    if items and separator is not None:
        _refuse_to_cut_brackets(rows, f"{value}::VARCHAR", items)
        value = _once_each(items)
    elif type_of(rows, value).startswith(("FLOAT", "DOUBLE")):
        value = _mapped(rows, value, "CASE WHEN NOT isnan(_maxent_item) THEN _maxent_item END")
    elif re.match(r"VARCHAR$|ENUM.*\)$", type_of(rows, value)) and first(rows, "true", is_blank):
        value = f"CASE WHEN NOT {is_blank} THEN {value} END"
    return _from_numbers(rows, value, column, stored, request)


def _flagged(rows: DuckDBPyRelation, names: str, cells: str, request: Request, advice: str) -> str:
    """The one rule for columns, objects and vectors of 0 and 1: the names of those that are 1."""
    cells = _each(cells, f"CASE WHEN {_IS_FILLED} THEN _maxent_item END")
    numbers = _each(cells, _NUMBER)
    each = rows.select(
        f"unnest({names}) AS name, unnest({cells}) AS cell, unnest({numbers}) AS number, "
        f"list_count({cells}) AS filled"
    )
    if fault := first(each, "[name, cell]", "cell IS NOT NULL AND number IS NULL"):
        raise MaxentError(
            f"{excerpt(fault[0])} holds {excerpt(fault[1])}, not 0, 1, true or false; "
            f"correct it, or {advice}."
        )
    threshold = request.label_threshold
    doubtful = "number NOT IN (0, 1) OR (cell IS NULL AND filled > 0)"
    if threshold is None and (fault := first(each, "[name, cell]", doubtful)):
        raise MaxentError(
            f"{excerpt(fault[0])} holds {excerpt(fault[1]) if fault[1] else 'a blank'} where 0 or "
            "1 should be; give --label-threshold, such as 0.5, to count a number from there up "
            f"as 1 and any other or a blank as 0, or {advice}."
        )
    is_on = f"coalesce(_maxent_item >= {literal(1 if threshold is None else threshold)}, false)"
    labels = f"list_where({names}, {_each(numbers, is_on)})"
    # A row that is all blank has not been labelled yet.
    is_labelled = f"list_count({cells}) > 0" if threshold is None else f"{cells} IS NOT NULL"
    return f"CASE WHEN {is_labelled} THEN {labels} END"


def _keys(rows: DuckDBPyRelation, value: str) -> dict[str, list[str]]:
    """The keys of the objects, with the JSON types of their values."""
    each = rows.select(
        f"unnest(json_keys({value})) AS key, unnest(json_type({value}, '$.*')) AS kind"
    )
    return dict(each.aggregate("key, list(DISTINCT kind)").fetchall())


def _are_flags(
    rows: DuckDBPyRelation, value: str, keys: dict[str, list[str]], column: str, request: Request
) -> bool:
    kinds = {kind for kinds in keys.values() for kind in kinds} - {"NULL"}
    if not kinds or kinds & {"OBJECT", "ARRAY"} or (len(keys) == 1 and "VARCHAR" in kinds):
        return False
    if other := first(rows, value, f"json_type({value}) NOT IN ('OBJECT', 'NULL')"):
        raise MaxentError(
            f"{column!r} holds objects in some rows and {excerpt(other)} in another; use one kind."
        )
    if len(keys) == 1 and request.label_threshold is None:
        raise MaxentError(
            f"{column!r} holds nested values with one number each; if that is the label, give "
            f"--label-column {nested.some_paths(rows, column)}, and if it says whether its key is "
            "a label, give --label-threshold 0.5."
        )
    if request.label_names or request.label_separator is not None:
        raise MaxentError(
            f"The keys in {column!r} are the labels; leave out --label-names and --label-separator."
        )
    return True


def _unwrapped(rows: DuckDBPyRelation, value: str, keys: dict[str, list[str]], column: str) -> str:
    """An object whose only key holds a list, as in {"choices": ["a"]}, stands for that list."""
    if len(keys) == 1 and "ARRAY" in next(iter(keys.values())):
        inner = nested.at_path(value, [*keys])
        value = f"CASE WHEN json_type({value}) = 'OBJECT' THEN {inner} ELSE {value} END"
    plain = nested.typed(rows, value)
    if plain == value:
        raise nested.refusal(rows, column, "--label-column")
    return plain or "NULL::VARCHAR"


def _listed(rows: DuckDBPyRelation, value: str, column: str, separator: str | None) -> str | None:
    """SQL for the items of a list, or for the parts of a cell. None for a single label."""
    is_list = type_of(rows, value).endswith("]")
    if separator is None:
        return value if is_list else None
    if is_list:
        raise MaxentError(f"{column!r} already holds lists; leave out --label-separator.")
    cell = f"{value}::VARCHAR"
    if not separator:
        raise MaxentError("--label-separator cannot be empty; give one such as ',' or '|'.")
    parts = _split(cell, [separator])
    if separator.strip() == ",":
        written = _each(nested.written_list(rows, cell), f"trim(_maxent_item, {SPACES})")
        return f"coalesce({written}, {parts})"
    return parts


def _split(cell: str, separators: list[str]) -> str:
    """A separator after a backslash, or between double quotes, belongs to the label."""
    mark = "|".join("".join(rf"\x{{{ord(one):x}}}" for one in each) for each in separators)
    quoted = '"(?:[^"]|"")*"'
    part = literal(rf"(?s)(\s*{quoted}\s*|(?:\\(?:{mark})|.)*?)(?:{mark})")
    parts = f"regexp_extract_all({cell} || {literal(separators[0])}, {part}, 1)"
    escaped = literal(rf"\\({mark})")
    label = rf"""CASE
        WHEN regexp_full_match(_maxent_item, {literal(quoted)})
            THEN replace(_maxent_item[2:-2], '""', '"')
        ELSE regexp_replace(_maxent_item, {escaped}, '\1', 'g') END"""
    return _each(_each(parts, f"trim(_maxent_item, {SPACES})"), label)


def _refuse_to_cut_brackets(rows: DuckDBPyRelation, cell: str, parts: str) -> None:
    """A list such as {a,b}, or the label "fees (card, cash)", would be cut inside its brackets."""
    cut = literal(r"[\[({][^\])}\x01]+\x01[^\[({]*[\])}]")
    is_cut = f"regexp_matches(array_to_string({parts}, chr(1)), {cut})"
    if example := first(rows, cell, f"{is_cut} AND {cell} NOT LIKE '[\"%\"]'"):
        raise MaxentError(
            f"Splitting {excerpt(example)} would cut it inside its brackets; write such a cell as "
            'a list, as in ["a", "b"], or part the labels by another mark.'
        )


def _once_each(items: str) -> str:
    is_first = "_maxent_label != '' AND list_position(_maxent_all, _maxent_label) = _maxent_place"
    once = f"list_filter(_maxent_all, lambda _maxent_label, _maxent_place: {is_first})"
    return f"list_transform([{items}], lambda _maxent_all: {once})[1]"


def _is_vector(rows: DuckDBPyRelation, cells: str, request: Request) -> bool:
    """Whether lists hold a number for each label. [0], [1] and [0, 1] are labels themselves."""
    is_word = "regexp_matches(_maxent_item, '(?i)^(yes|no|[a-z])$')"
    numbers = _each(cells, f"CASE WHEN NOT {is_word} THEN nullif({_NUMBER}, 'nan') END")
    filled = _where(cells, _IS_FILLED)
    lists = rows.select(f"{numbers} AS numbers, len({filled}) AS filled").filter("filled > 0")
    flags = _where("numbers", "_maxent_item IN (-1, 0, 1)")
    [(all_numbers, shortest, longest, in_unit, unlike_labels, repeats)] = lists.aggregate(f"""
        bool_and(list_count(numbers) = filled), min(len(numbers)), max(len(numbers)),
        bool_and(len({_where("numbers", "_maxent_item NOT BETWEEN 0 AND 1")}) = 0),
        bool_or(numbers != [0, 1]), bool_or(len({flags}) > list_unique({flags}))
    """).fetchall()
    if not all_numbers:
        return False
    even = shortest == longest > 1
    is_named = longest == len(request.label_names)
    if in_unit:
        return longest > 2 or (even and (unlike_labels or is_named))
    return even and (repeats or request.label_threshold is not None)


def _from_vector(rows: DuckDBPyRelation, cells: str, column: str, request: Request) -> str:
    names = request.label_names
    if not names or request.wants_stored_names:
        example = excerpt(f"[{', '.join(map(str, first(rows, cells, f'len({cells}) > 1')))}]")
        raise MaxentError(
            f"{column!r} holds vectors such as {example}, which do not say what the labels are; "
            "name each position with --label-names, such as billing,tech,sales."
        )
    if length := first(rows, f"len({cells})", f"len({cells}) NOT IN (0, {len(names)})"):
        raise MaxentError(
            f"{column!r} holds a vector of length {length}, and --label-names has "
            f"{len(names)} names; give one for each position."
        )
    filled = f"CASE WHEN len({cells}) > 0 THEN {cells} END"
    return _flagged(rows, literal(names), filled, request, "correct the vector")


def _from_numbers(
    rows: DuckDBPyRelation, value: str, column: str, stored: list[str], request: Request
) -> str:
    """Where labels are numbers with names, from 0, -1 is no label."""
    names = list(request.label_names)
    if request.wants_stored_names and not stored:
        raise MaxentError(
            f"The source stores no names for {column!r}; list them, as in --label-names neg,pos."
        )
    model_has_them = {name for name in stored if not name.isdigit()} & set(request.model_labels)
    if request.wants_stored_names or (model_has_them and not names):
        names = stored
    if names:
        items = _items(rows, value).filter(_IS_FILLED)
        is_unnamed = f"list_contains(range(-1, {len(names)}), {_NUMBER}) IS NOT true"
        if fault := first(items, "_maxent_item::VARCHAR", is_unnamed):
            raise MaxentError(
                f"{column!r} holds {excerpt(fault)}, and --label-names names the numbers 0 to "
                f"{len(names) - 1}; give a name for each number, or leave the option out."
            )
        label = f"{literal(names)}[{_NUMBER}::BIGINT + 1]"
    elif stored:
        examples = ", ".join(
            f"{number} {excerpt(name)}" for number, name in enumerate(stored[:_EXAMPLES])
        )
        request.notes.append(
            f"The source has names for its labels ({examples}{', …' * (len(stored) > _EXAMPLES)}); "
            "--label-names stored gives them. -1 is no label."
        )
        label = "_maxent_item"
    else:
        return value
    labels = _mapped(rows, value, f"CASE WHEN {_NUMBER} IS DISTINCT FROM -1 THEN {label} END")
    if type_of(rows, value).endswith("]"):
        return f"CASE WHEN len({labels}) > 0 OR len({value}) = 0 THEN {labels} END"
    return labels


def _has_text(rows: DuckDBPyRelation, value: str, pattern: str) -> bool:
    is_text = type_of(rows, value) == "VARCHAR"
    return is_text and bool(first(rows, "true", f"regexp_matches({value}, {pattern})"))


def _items(rows: DuckDBPyRelation, value: str) -> DuckDBPyRelation:
    """Each label as a row, whether there is one or a list."""
    item = f"unnest({value})" if type_of(rows, value).endswith("]") else value
    return rows.select(f"{item} AS _maxent_item")


def _mapped(rows: DuckDBPyRelation, value: str, label: str) -> str:
    """SQL for `label` in place of each label. A list loses those that become NULL."""
    if type_of(rows, value).endswith("]"):
        return _where(_each(value, label), "_maxent_item IS NOT NULL")
    return _each(f"[{value}]", label) + "[1]"


def _each(items: str, value: str) -> str:
    return f"list_transform({items}, lambda _maxent_item: {value})"


def _where(items: str, condition: str) -> str:
    return f"list_filter({items}, lambda _maxent_item: {condition})"
