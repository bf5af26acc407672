"""Rows of cells, from a CSV file or a worksheet, as a table: its header and its data."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from .._errors import MaxentError
from .columns import (
    MOST_COLUMNS,
    check_width,
    distinct_names,
    excerpt,
    find_labels,
    find_text,
    require_text,
)
from .request import Request
from .scratch import Rows, text_schema

# The number of a line or row, and its cells.
Row = tuple[int, list[str]]

# The header is looked for in this many rows that are not blank.
TOP_ROWS = 50


def is_filled(row: Row) -> bool:
    return any(map(str.strip, row[1]))


def find_header(top: Sequence[Row], request: Request) -> int | None:
    """The place of the first row that names the text and the label.

    Failing that, of one that names the text and is wider than all above it. A data row may well
    have a cell that says "text", but is then no wider than its own header.
    """
    with_text = [place for place, (_, cells) in enumerate(top) if find_text(cells, request)]
    for place in with_text:
        if find_labels(top[place][1], request):
            return place
    widths = [_width(cells) for _, cells in top]
    return next((at for at in with_text if widths[at] > max(widths[:at], default=0)), None)


def table_of(rows: Iterator[Row], request: Request, source: object, advice: str = "") -> Rows:
    """Every cell as text, and an empty one as NULL. `advice` is for a row of the wrong width."""
    filled = _without_blank_rows(rows, request, source)
    top = list(islice(filled, TOP_ROWS))
    if not top:
        raise MaxentError(f"{source} is empty.")
    if request.header:
        place = find_header(top, request) or 0
        if place:
            request.notes.append(f"Took row {top[place][0]} of {source} as its header.")
        header, top = top[place][1], top[place + 1 :]
    else:
        header = [""] * len(top[0][1])
    if len(header) > MOST_COLUMNS and request.header:
        # Padding to the right may reach a spreadsheet's last column.
        header = header[: _width(header)]
    check_width(len(header), source)
    names = distinct_names(_names(header), request, source)
    if request.header and not find_text(names, request):
        _refuse_without_text([header, *(cells for _, cells in top)], request, source)
    texts = require_text(names, request, source)
    if request.header:
        _refuse_data_as_header(texts[0], names.index(texts[0]), top, source)
    data = _without_repeated_header(chain(top, filled), header, request, source)
    unnamed = [name for name, cell in zip(names, header, strict=True) if not cell.strip()]
    return Rows(
        text_schema(names), _fitted(data, header, source, advice), unnamed if request.header else ()
    )


def _width(cells: Sequence[str]) -> int:
    return max((number for number, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _refuse_data_as_header(text: str, column: int, top: Sequence[Row], source: object) -> None:
    """Without --no-header, `--text-column 1` would find a first row whose label is 1."""
    cells = [cells[column].strip() for _, cells in top if column < len(cells)]
    if text.isdigit() and all(map(str.isdigit, cells)):
        raise MaxentError(
            f"The column headed {text!r} in {source} holds numbers, not text; "
            "to choose columns by their place, give --no-header."
        )


def _refuse_without_text(top: list[list[str]], request: Request, source: object) -> None:
    """Lists the likely header, not a title above it."""
    wide = (_names(cells) for cells in top if sum(bool(cell.strip()) for cell in cells) > 1)
    names = next((names for names in wide if not find_text(names, request)), _names(top[0]))
    advice = ", or give --no-header if these are not names"
    require_text(names, request, source, advice)


def _names(header: Sequence[str]) -> list[str]:
    """A column without a name goes by its number."""
    return [cell.strip() or str(number) for number, cell in enumerate(header, 1)]


def _without_blank_rows(rows: Iterable[Row], request: Request, source: object) -> Iterator[Row]:
    blank = 0
    for row in rows:
        if is_filled(row):
            yield row
        else:
            blank += 1
    if blank:
        request.notes.append(f"Blank rows left out of {source}: {blank:,}.")


def _without_repeated_header(
    rows: Iterable[Row], header: list[str], request: Request, source: object
) -> Iterator[Row]:
    """Exports that were joined end to end repeat it. In one column, it may be a document."""
    repeats = 0
    for row in rows:
        if row[1] == header and len(header) > 1:
            repeats += 1
        else:
            yield row
    if repeats:
        request.notes.append(f"Repeats of the header left out of {source}: {repeats:,}.")


def _fitted(
    rows: Iterable[Row], header: Sequence[str], source: object, advice: str
) -> Iterator[list[str | None]]:
    """Rows may differ in width only by empty cells past the last named column."""
    width = len(header)
    needed = _width(header) or width
    for line, cells in rows:
        if len(cells) != width:
            if len(cells) < needed or any(map(str.strip, cells[width:])):
                raise MaxentError(
                    f"Line {line} of {source}, which starts {excerpt(cells[0])}, "
                    f"should have {width} field{'s' * (width > 1)} but has {len(cells)}{advice}."
                )
            cells = (cells + [""] * width)[:width]
        yield [cell or None for cell in cells]
