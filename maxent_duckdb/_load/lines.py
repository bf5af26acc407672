"""A document a line: plain, or with fastText's `__label__` words."""

import re
from collections.abc import Iterator
from pathlib import Path

import duckdb

from .request import Request
from .scratch import Rows
from .text_files import lines_of

# As in fastText, a label is a whole word, anywhere in the line, and only ASCII space ends one.
_LABEL = re.compile(r"__label__(?<!\S__label__)(\S+)\s*", re.ASCII)


def read_lines(path: Path, request: Request) -> Rows:
    return Rows(["text"], ([line] for line in _lines(path, request)))


def read_fasttext(path: Path, request: Request) -> Rows:
    rows = (
        [_LABEL.sub("", line).strip(), list(dict.fromkeys(_LABEL.findall(line))) or None]
        for line in _lines(path, request)
    )
    return Rows(["text", "label"], rows, {"label": [str]})


def with_fewest_labels(con: duckdb.DuckDBPyConnection, rows: str) -> str:
    """fastText's labels are lists only if some line has several."""
    [(most,)] = con.sql(f"SELECT max(len(label)) FROM {rows}").fetchall()
    if not most:
        return f"(SELECT * EXCLUDE (label) FROM {rows})"
    return f"(SELECT * REPLACE (label[1] AS label) FROM {rows})" if most == 1 else rows


def _lines(path: Path, request: Request) -> Iterator[str]:
    stripped = map(str.strip, lines_of(path, request.encoding))
    return request.without_blanks(stripped, bool, "lines", path)
