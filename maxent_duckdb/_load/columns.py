"""Find the text, the fields and the label among a source's columns."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from .._core.errors import MaxentError
from .._core.quoting import identifier
from .request import Request

_COLUMNS_SHOWN = 30
# The characters that a message shows of a long text.
_HEAD, _TAIL = 24, 15
MOST_COLUMNS = 2_000

# A step of a path into nested values: a key, a position in a list, or None for every position.
Step = str | int | None
_STEP = re.compile(r"""\[(-?\d+|\*)\]|\[["'](.*?)["']\]|\.([^.]+?)(?=\.|\[[-\d*"']|$)""")


def joined_text(columns: Sequence[str], tokens: bool = False) -> str:
    """SQL for the text of several columns, a line each; NULL if they all are.

    With `tokens`, the columns are lists of the user's own tokens, and make one list.
    """
    names = [identifier(name) for name in columns]
    if len(names) == 1:
        return names[0]
    listed = ", ".join(names)
    joined = f"flatten([{listed}])" if tokens else f"concat_ws(chr(10), {listed})"
    return f"CASE WHEN {' OR '.join(f'{name} IS NOT NULL' for name in names)} THEN {joined} END"


def find(name: str, columns: Sequence[str], by_path: bool = False) -> str | None:
    """The column of that name, or with `by_path` the one in which that path starts."""
    if name in columns:
        return name
    wanted = folded(name)
    found = next((column for column in columns if folded(column) == wanted), None)
    path = split_path(name, columns) if by_path and found is None else None
    return path[0] if path else found


def split_path(name: str, columns: Sequence[str]) -> tuple[str, list[Step]] | None:
    """`a.b[0]` as its column and the steps from there. The longest name of a column wins."""
    for end in reversed(range(1, len(name))):
        if name[end] in ".[" and not _STEP.sub("", name[end:]):
            steps = [
                None if place == "*" else int(place) if place else quoted or key
                for place, quoted, key in _STEP.findall(name[end:])
            ]
            if column := find(name[:end], columns):
                return column, steps
    return None


def find_text(columns: Sequence[str], request: Request) -> list[str]:
    return _find_all(request.text_choices, columns, request)


def find_fields(columns: Sequence[str], request: Request) -> dict[str, str]:
    """The column for each of the request's fields that is there."""
    found = {name: find(name, columns, request.by_path) for name in request.fields}
    return {name: column for name, column in found.items() if column is not None}


def find_inputs(columns: Sequence[str], request: Request) -> list[str]:
    """What a header or a record is known by: the text, or if there is to be none, the fields."""
    if request.has_text:
        return find_text(columns, request)
    return list(find_fields(columns, request).values())


def find_labels(columns: Sequence[str], request: Request) -> list[str]:
    return _find_all(request.label_choices, columns, request)


def _find_all(
    choices: list[tuple[str, ...]], columns: Sequence[str], request: Request
) -> list[str]:
    for names in choices:
        found = [find(name, columns, request.by_path) for name in names]
        if None not in found:
            return [column for column in found if column is not None]
        if any(found):
            break  # Some of a model's own columns are here, so no other may stand in.
    return []


def require_text(
    columns: Sequence[str], request: Request, source: object, advice: str = ""
) -> list[str]:
    if (found := find_text(columns, request)) or not request.has_text:
        return found
    if request.fields and not request.is_for_model:
        advice = f" ('' for no text){advice}"
    names = request.text_choices[0]
    missing = next(name for name in names if find(name, columns, request.by_path) is None)
    raise no_such_column(missing, f"--text-column{advice}", columns, request, source)


def require_fields(columns: Sequence[str], request: Request, source: object) -> dict[str, str]:
    found = find_fields(columns, request)
    for name in request.fields:
        if name not in found:
            own = {
                request.vector_column: "--vector-column",
                request.weight_column: "--weight-column",
            }
            option = own.get(name, "--feature-columns")
            raise no_such_column(
                name, None if request.is_for_model else option, columns, request, source
            )
    return found


def no_such_column(
    name: str, option: str | None, columns: Sequence[str], request: Request, source: object
) -> MaxentError:
    """Without an `option`, the name is a model's, and no other will do."""
    shown = ", ".join(excerpt(column) for column in columns[:_COLUMNS_SHOWN])
    more = ", …" if len(columns) > _COLUMNS_SHOWN else ""
    fix = f"name the right one with {option}"
    if name.isdigit() and request.header:
        fix = "columns go by number only with --no-header"
    elif option is None:
        fix = "the model reads it, so add it, empty where it is unknown"
    elif list(columns) == ["1"]:
        fix += ", or give --delimiter if the rows have several fields"
    return MaxentError(f"There is no column {name!r} in {source}, which has {shown}{more}; {fix}.")


def check_width(columns: int, source: object) -> None:
    if columns > MOST_COLUMNS:
        raise MaxentError(
            f"{source} is over the limit of {MOST_COLUMNS:,} columns; keep only those you need."
        )


def excerpt(text: str) -> str:
    """A user's text for a message: short, quoted, and without control characters."""
    return repr(text if len(text) <= _HEAD + 1 + _TAIL else f"{text[:_HEAD]}…{text[-_TAIL:]}")


def unused_name(name: str, taken: Iterable[str]) -> str:
    """`name`, or `name_2` and so on. DuckDB ignores case in names."""
    lowered = {other.lower() for other in taken}
    candidate, number = name, 1
    while candidate.lower() in lowered:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def distinct_names(names: Iterable[str], request: Request, source: object) -> list[str]:
    given = list(names)
    wanted = [*find_text(given, request), *find_labels(given, request)]
    wanted += find_fields(given, request).values()
    # The columns asked for are named first, or `Text` would take the place of `text`.
    chosen: dict[int, str] = {}
    for place in sorted(range(len(given)), key=lambda place: given[place] not in wanted):
        chosen[place] = unused_name(given[place], chosen.values())
    distinct = [chosen[place] for place in range(len(given))]
    if renamed := [excerpt(new) for old, new in zip(given, distinct, strict=True) if new != old]:
        request.notes.append(
            f"Columns of {source} that repeat a name are now {', '.join(renamed[:_COLUMNS_SHOWN])}."
        )
    return distinct


def folded(name: str) -> str:
    """A name without what people vary when they type it: case, spaces, width and composition."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
