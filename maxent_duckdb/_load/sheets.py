"""The rows of a workbook's sheet. `workbook` runs this as a program."""

import pickle
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import iterparse
from zipfile import BadZipFile, ZipFile

import python_calamine
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from .._core.errors import MaxentError
from .columns import folded
from .grid import TOP_ROWS, Row, find_header, is_filled
from .request import Request
from .scratch import EXACT_FLOATS

# The first and last cell of a range, each as its row and column from 0.
Range = tuple[tuple[int, int], tuple[int, int]]
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_BASE_MEMORY, _MEMORY_PER_BYTE = 600_000_000, 200


def _answer(path: Path, request: Request) -> None:
    _limit_memory(_BASE_MEMORY + _MEMORY_PER_BYTE * path.stat().st_size)
    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            sheet = _sheet(book, path, request)
    except CalamineError as error:
        if "Cell limit" in str(error):
            raise MaxentError(
                f"A sheet of {path} spans over 100 million cells; "
                "delete any stray cell far from the table, or save the sheet as CSV."
            ) from error
        raise MaxentError(
            f"{path} cannot be read as a workbook ({error}); save it again as .xlsx without a "
            "password, or name its real format with --source-format."
        ) from error
    rows = list(_rows(sheet, path))
    # A cell merged down a column gives its value to each row that has something.
    for (top, left), (bottom, _) in _merged(sheet, path):
        for cells in rows[top + 1 : bottom + 1]:
            if left < len(cells):
                cells[left] = rows[top][left] if rows[top] else ""
    pickle.dump((sheet.name, request.notes, rows), sys.stdout.buffer)


def _limit_memory(more: int) -> None:
    """Only Linux says what the process has already, and holds it to a limit."""
    if sys.platform == "linux":
        import resource

        with suppress(OSError, ValueError):
            pages = int(Path("/proc/self/statm").read_text().split()[0])
            most = pages * resource.getpagesize() + more
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_AS, (most, most))


def _sheet(book: CalamineWorkbook, path: Path, request: Request) -> CalamineSheet:
    """The sheet that is named, or else the only visible one that holds documents."""
    if request.sheet is not None:
        for name in book.sheet_names:
            if folded(name) == folded(request.sheet):
                return book.get_sheet_by_name(name)
        raise MaxentError(
            f"{path} has no sheet {request.sheet!r}; give --sheet one of "
            f"{', '.join(map(repr, book.sheet_names))}."
        )
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    filled = [sheet for sheet in map(book.get_sheet_by_name, visible) if _top(sheet, path)]
    if not filled:
        raise MaxentError(f"{path} is empty.")
    headed = [
        s for s in filled if request.header and find_header(_top(s, path), request) is not None
    ]
    choices = headed or filled
    if len(choices) > 1:
        found = "" if headed or not request.header else ", none with the text column"
        raise MaxentError(
            f"{path} has several sheets{found}; choose among "
            f"{', '.join(repr(sheet.name) for sheet in choices)} with --sheet."
        )
    if len(filled) > 1:
        request.notes.append(f"Read only sheet {choices[0].name!r} of {path}.")
    return choices[0]


def _top(sheet: CalamineSheet, path: Path) -> list[Row]:
    return list(islice(filter(is_filled, enumerate(_rows(sheet, path), 1)), TOP_ROWS))


def _rows(sheet: CalamineSheet, path: Path) -> Iterator[list[str]]:
    """Columns count from A, and a blank row has no cells."""
    done = 0
    try:
        for values in sheet.iter_rows() if sheet.start else ():
            margin = [""] * (sheet.total_width + 1 - len(values))
            yield [] if values.count("") == len(values) else [*margin, *map(_as_text, values)]
            done += 1
    except BaseException as error:
        # A panic of the library is no Exception, and its class cannot be imported.
        if type(error).__name__ not in ("PanicException", "OverflowError"):
            raise
        raise MaxentError(
            f"Row {done + 1} of sheet {sheet.name!r} of {path} has a date or time far out of "
            "range; correct the cell, or format it as a number."
        ) from error


def _merged(sheet: CalamineSheet, path: Path) -> Iterable[Range]:
    """The library knows Excel's only. For ODS, version 0.11 gives None and later ones raise."""
    unsupported: Any = getattr(python_calamine, "MergedCellsNotSupported", ())
    with suppress(unsupported):
        if (ranges := sheet.merged_cell_ranges) is not None:
            return ranges
    return _merged_in_ods(path, sheet.name)


def _merged_in_ods(path: Path, sheet: str) -> Iterator[Range]:
    with suppress(BadZipFile, KeyError), ZipFile(path) as book, book.open("content.xml") as xml:
        name, row, column = None, 0, 0
        for event, element in iterparse(xml, ("start", "end")):
            tag = element.tag.removeprefix(_ODS)
            if event == "start":
                if tag == "table":
                    name, row = element.get(f"{_ODS}name"), 0
            elif tag == "table-row":
                row, column = row + int(element.get(f"{_ODS}number-rows-repeated", 1)), 0
                element.clear()
            elif tag in ("table-cell", "covered-table-cell"):
                height = int(element.get(f"{_ODS}number-rows-spanned", 1))
                if height > 1 and name == sheet:
                    yield (row, column), (row + height - 1, column)
                column += int(element.get(f"{_ODS}number-columns-repeated", 1))


def _as_text(value: Any) -> str:
    """A cell as a CSV export would hold it: 7, not 7.0."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return (
            str(int(value)) if value.is_integer() and abs(value) < EXACT_FLOATS else f"{value:.15g}"
        )
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)


if __name__ == "__main__":
    try:
        _answer(*pickle.load(sys.stdin.buffer))
    except (MaxentError, OSError) as refusal:
        sys.exit(str(refusal))
