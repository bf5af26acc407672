"""A document a line: plain, or with fastText's `__label__` words."""

import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from .._errors import MaxentError
from .request import Request
from .scratch import Rows, text_schema
from .text_files import lines_of

# As in fastText, a label is a whole word, anywhere in the line, and only ASCII space ends one.
_LABEL = re.compile(r"__label__(?<!\S__label__)(\S+)\s*", re.ASCII)


def read_lines(path: Path, request: Request) -> Rows:
    return Rows(text_schema(["text"]), ([line] for line in _lines(path, request)))


def read_fasttext(path: Path, request: Request) -> Rows:
    schema = pa.schema({"text": pa.string(), "label": pa.list_(pa.string())})
    rows = (
        [_LABEL.sub("", line).strip(), list(dict.fromkeys(_LABEL.findall(line))) or None]
        for line in _lines(path, request)
    )
    return Rows(schema, rows)


def _lines(path: Path, request: Request) -> Iterator[str]:
    blank = filled = 0
    for line in lines_of(path, request.encoding):
        if text := line.strip():
            filled += 1
            yield text
        else:
            blank += 1
    if not filled:
        raise MaxentError(f"{path} is empty.")
    if blank:
        request.notes.append(f"Blank lines left out of {path}: {blank:,}.")
