"""CSV and TSV.

Python's own reader is used. DuckDB's refuses mixed line ends and a line of spaces, and its
sniffer skips the rows above a row that is too wide.
"""

import csv
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from .._core.errors import MaxentError
from .columns import check_width, find_labels
from .grid import TOP_ROWS, Row, find_header, is_filled, table_of
from .request import Request
from .scratch import Origin, Rows
from .text_files import LONGEST_RECORD, lines_of

_DELIMITERS = ",\t;|"
# More empty fields than a spreadsheet can pad a row with.
_PADDING = 20_000
# How many rows show what a column's values are, and how many doubtful ones are held against them.
_ROWS_KEPT = 1_000
_LONGEST_VALUE = 100
_QUOTE_FIX = "if quotation marks are ordinary text in this file, give --quote ''"


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    quote: str
    spaced: bool = False  # whether a space follows each delimiter


class _Lines:
    """A file's lines, and the latest of them."""

    def __init__(self, path: Path, request: Request, delimiters: str) -> None:
        self._path, self._encoding, self._delimiters = path, request.encoding, delimiters
        self.latest = ""

    def __iter__(self) -> Generator[str, None, None]:
        for line in lines_of(self._path, self._encoding):
            if len(line) > _PADDING and any(each * _PADDING in line for each in self._delimiters):
                check_width(_PADDING, self._path)
            self.latest = line
            yield line


def read_delimited(path: Path, request: Request, usual: str) -> Rows:
    # The limit belongs to the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
    dialect = _dialect(path, request, usual)
    lines = _Lines(path, request, dialect.delimiter)
    rows = _rows(lines, dialect, path)
    if request.quote is None:
        rows = _minding_swallowed_rows(rows, lines, dialect.delimiter, path)
    advice = f" when split at {dialect.delimiter!r}; correct it, or check --delimiter and --quote"
    origin = Origin.SEMICOLONS if dialect.delimiter == ";" else Origin.CSV
    return table_of(rows, request, path, origin, advice)


def _dialect(path: Path, request: Request, usual_delimiter: str) -> _Dialect:
    """Unless it is given, the delimiter is the one that finds the text column in a header."""
    quote = '"' if request.quote is None else request.quote
    given = {"\\t": "\t", "tab": "\t"}.get(request.delimiter or "", request.delimiter)
    if given is not None and (len(given) != 1 or given in "\r\n"):
        raise MaxentError(f"--delimiter must be one character, or 'tab', not {given!r}.")
    delimiters = given or (usual_delimiter + _DELIMITERS).replace(quote or "\n", "")
    if len(quote) > 1 or quote in ("\r", "\n", " ", given):
        raise MaxentError(f"--quote must be one quotation mark, or '' for none, not {quote!r}.")
    if not request.header:
        return _Dialect(delimiters[0], quote)

    with closing(iter(_Lines(path, request, delimiters))) as lines:
        top_lines = list(islice(lines, 2 * TOP_ROWS))
    tops = {each: _top(top_lines, _Dialect(each, quote, True), path) for each in delimiters}

    def merit(delimiter: str) -> tuple[bool, bool, bool, int]:
        top = tops[delimiter]
        place = find_header(top, request)
        # Without a header, the choice only decides which columns the refusal lists.
        header = top[-1 if place is None else place][1] if top else []
        even = len(header) > 1 and all(
            len(cells) == len(header) for _, cells in top[len(top) // 2 :]
        )
        return place is not None, bool(find_labels(header, request)), even, len(header)

    delimiter = max(delimiters, key=merit)
    top = _top(top_lines, _Dialect(delimiter, quote), path)
    header = top[find_header(top, request) or 0][1] if top else []
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    return _Dialect(delimiter, quote, spaced)


def _top(lines: list[str], dialect: _Dialect, path: Path) -> list[Row]:
    """The rows before the first fault, which the full reading will report."""
    top = []
    with suppress(MaxentError):
        for row in _rows(lines, dialect, path):
            if is_filled(row):
                top.append(row)
    return top[:TOP_ROWS]


def _rows(lines: Iterable[str], dialect: _Dialect, path: Path) -> Iterator[Row]:
    reader = csv.reader(
        lines,
        delimiter=dialect.delimiter,
        quotechar=dialect.quote or None,
        quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
        skipinitialspace=dialect.spaced,
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise MaxentError(
            f"Line {line} of {path} opens a quotation that does not close at the end of a field; "
            f"{_QUOTE_FIX}, or the mark that it quotes with, or else correct the line or check "
            "--delimiter."
        ) from error


def _minding_swallowed_rows(
    rows: Iterator[Row], lines: _Lines, delimiter: str, path: Path
) -> Iterator[Row]:
    """Two stray quotes can pair up into one valid field that holds all the rows between them.

    The sign is that each of its lines ends as rows do, and has a whole row's delimiters. Excel ends
    rows with CR LF, and the lines of a cell with LF. Any other field that holds a delimiter or a
    line end shows that the file does use quotes. The sign may then be chance, and counts only if
    each line also has a value, such as a label, that other rows have in the same column.
    """
    ending, uses_quotes = "\n", False
    doubts: list[tuple[int, list[list[str]]]] = []
    values: set[tuple[int, str]] = set()
    for number, (line, cells) in enumerate(rows):
        yield line, cells
        ending = lines.latest[len(lines.latest.rstrip("\r\n")) :] or ending
        record = delimiter.join(cells)
        if ending in record or record.count(delimiter) >= max(len(cells), 1):
            parts = [part.split(delimiter) for part in record.split(ending) if part.strip("\r")]
            if len(parts) < 2 or any(len(part) != len(cells) for part in parts):
                uses_quotes = True
            elif len(doubts) < _ROWS_KEPT:
                doubts.append((line, [[cell[:_LONGEST_VALUE] for cell in part] for part in parts]))
        if number < _ROWS_KEPT:
            values.update((at, cell[:_LONGEST_VALUE]) for at, cell in enumerate(cells) if cell)
    for line, parts in doubts:
        columns = enumerate(zip(*parts, strict=True))
        if not uses_quotes or (
            len(parts[0]) > 1
            and any(all((at, cell) in values for cell in column) for at, column in columns)
        ):
            raise MaxentError(
                f"A quotation from line {line} of {path} spans {len(parts)} lines that each "
                f"look like a row; {_QUOTE_FIX}, or else correct the line, or give --quote '\"' "
                "if it is one field."
            )
