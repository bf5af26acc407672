"""Rows of cells, from a CSV file or a worksheet, as a table: its header and its data."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from .._core.errors import MaxentError
from .columns import (
    MOST_COLUMNS,
    check_width,
    distinct_names,
    excerpt,
    find_inputs,
    find_labels,
    find_text,
    require_text,
)
from .request import Request
from .scratch import Origin, Rows

# The number of a line or row, and its cells.
Row = tuple[int, list[str]]

# The header is looked for in this many rows that are not blank.
TOP_ROWS = 50

_is_import_id = re.compile(r"""\{\s*["']ImportId["']\s*:.*\}""").fullmatch


def is_filled(row: Row) -> bool:
    return any(map(str.strip, row[1]))


def find_header(top: Sequence[Row], request: Request) -> int | None:
    """The place of the first row that names the text and the label.

    Failing that, of one that names the text and is wider than all above it. A data row may well
    have a cell that says "text", but is then no wider than its own header.
    """
    named = [len(find_inputs(cells, request)) for _, cells in top]
    with_text = [place for place, count in enumerate(named) if count == max(named) > 0]
    for place in with_text:
        if find_labels(top[place][1], request):
            return place
    widths = [_width(cells) for _, cells in top]
    return next((at for at in with_text if widths[at] > max(widths[:at], default=0)), None)


def table_of(
    rows: Iterable[Row], request: Request, source: object, origin: Origin, advice: str = ""
) -> Rows:
    """Every cell as text, and an empty one as NULL. `advice` is for a row of the wrong width."""
    rows = request.without_blanks(rows, is_filled, "rows", source)
    top = list(islice(rows, TOP_ROWS))
    if request.header:
        place = find_header(top, request) or 0
        if place:
            request.notes.append(f"Took row {top[place][0]} of {source} as its header.")
        header, top = top[place][1], top[place + 1 :]
        if further := _further_headers(header, [cells for _, cells in top[:2]]):
            request.notes.append(f"Header rows of Qualtrics left out of {source}: {len(further)}.")
            top = top[len(further) :]
    else:
        further = []
        header = [""] * len(top[0][1])
    if len(header) > MOST_COLUMNS and request.header:
        # Padding to the right may reach a spreadsheet's last column.
        header = header[: _width(header)]
    check_width(len(header), source)
    names = distinct_names(_names(header), request, source)
    if request.header:
        _check_header(names, header, [cells for _, cells in top], request, source)
    require_text(names, request, source)
    unnamed = [name for name, cell in zip(names, header, strict=True) if not cell.strip()]
    data = _data(chain(top, rows), [header, *further], request, source, advice)
    return Rows(names, data, {}, unnamed if request.header else (), dict.fromkeys(names, origin))


def _further_headers(header: list[str], below: list[list[str]]) -> list[list[str]]:
    """Under its header, Qualtrics puts a row of questions, and in CSV a row of their ids."""
    for count, cells in enumerate(below, 1):
        if any(map(_is_import_id, cells)):
            return below[:count]
    pairs = set(zip(header, below[0], strict=False)) if below else set()
    return below[:1] if ("ResponseId", "Response ID") in pairs else []


def _width(cells: Sequence[str]) -> int:
    return max((number for number, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _check_header(
    names: list[str], header: list[str], top: list[list[str]], request: Request, source: object
) -> None:
    texts = find_text(names, request)
    if not texts:
        # The refusal lists the likely header, not a title above it.
        wide = (_names(row) for row in [header, *top] if sum(map(bool, map(str.strip, row))) > 1)
        likely = next((row for row in wide if not find_text(row, request)), _names(header))
        require_text(likely, request, source, ", or give --no-header if these are not names")
    # Without --no-header, `--text-column 1` would find a first row whose label is 1.
    elif texts[0].isdigit():
        column = names.index(texts[0])
        if all(cell.strip().isdigit() for row in top for cell in row[column : column + 1]):
            raise MaxentError(
                f"The column headed {texts[0]!r} in {source} holds numbers, not text; "
                "to choose columns by their place, give --no-header."
            )


def _names(header: Sequence[str]) -> list[str]:
    """A column without a name goes by its number."""
    return [cell.strip() or str(number) for number, cell in enumerate(header, 1)]


def _data(
    rows: Iterable[Row], headers: list[list[str]], request: Request, source: object, advice: str
) -> Iterator[list[str | None]]:
    """Rows may differ in width only by empty cells past the last named column."""
    width = len(headers[0])
    needed = _width(headers[0]) or width
    repeats = 0
    for line, cells in rows:
        # Exports that were joined end to end repeat the header. In one column, it may be a text.
        if cells in headers and width > 1:
            repeats += 1
            continue
        if len(cells) != width:
            if len(cells) < needed or any(map(str.strip, cells[width:])):
                raise MaxentError(
                    f"Line {line} of {source}, which starts {excerpt(cells[0])}, "
                    f"should have {width} field{'s' * (width > 1)} but has {len(cells)}{advice}."
                )
            cells = (cells + [""] * width)[:width]
        yield [cell or None for cell in cells]
    if repeats:
        request.notes.append(f"Repeats of the header left out of {source}: {repeats:,}.")
