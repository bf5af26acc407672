"""Bytes to text, for every format that is a text file."""

import codecs
import gzip
import re
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TextIO

from .._core.errors import MaxentError

# Characters in a line or a cell. A document may have 20 MB, and escapes make it longer.
LONGEST_RECORD = 128_000_000
_START_CHARACTERS = 65_536
_BY_CHANCE = 10

# A small gzip file can hold endless lines of nothing but spaces and punctuation. Each is charged
# for its characters, and each line that has something earns more.
_MOST_PADDING, _LEAST_CHARGE, _EARNED = 100_000_000, 50, 1_000
_has_something = re.compile(r"[^\s\x00-/:-@\[-`{-\x7f]").search


class EncodingError(MaxentError):
    """A file is not in the encoding that was named."""

    def __init__(self, fault: str, fix: str) -> None:
        super().__init__(f"{fault}; {fix}.")
        self.fault = fault


@contextmanager
def open_text(path: Path, encoding: str | None, newline: str | None = "") -> Iterator[TextIO]:
    """The file's text, unzipped if its name ends in .gz. Line ends are left as they are."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=_codec(encoding), newline=newline) as stream:
            yield stream
    except UnicodeError as error:
        raise EncodingError(
            f"{path} is not {encoding or 'UTF-8'} text",
            "name its encoding with --encoding, such as cp1252, utf-16, cp932 or gbk",
        ) from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise MaxentError(f"{path} is not a whole gzip file ({error}); copy it again.") from error


def refuse_to_garble(path: Path, encoding: str | None) -> None:
    """An encoding such as cp1252 reads almost any bytes, and makes Ã© of the é in UTF-8."""
    if encoding is None or _codec(encoding) == "utf-8-sig":
        return
    beyond_ascii = 0
    try:
        with open_text(path, "utf-8") as stream:
            for block in iter(partial(stream.read, _START_CHARACTERS), ""):
                beyond_ascii += len(block) - len(block.encode("ascii", "ignore"))
            # Decoding drops the mark, which counts too.
            stream.buffer.seek(0)
            is_marked = stream.buffer.read(3) == codecs.BOM_UTF8
    except EncodingError:
        return
    # In an encoding of several bytes a letter, such as GBK, a few may be valid UTF-8 by chance.
    is_one_byte = len("éé".encode().decode(encoding, "replace")) == 4
    if is_marked or beyond_ascii > (0 if is_one_byte else _BY_CHANCE):
        raise EncodingError(
            f"{path} is UTF-8, which {encoding} would garble", "give --encoding utf-8"
        )


def start_of(path: Path, encoding: str | None) -> str:
    """Enough of a file to tell its layout."""
    with open_text(path, encoding, newline=None) as stream:
        if start := stream.read(_START_CHARACTERS).strip():
            return start
    raise MaxentError(f"{path} is empty.")


def whole_text(
    path: Path, encoding: str | None, longest: int = LONGEST_RECORD, newline: str | None = ""
) -> str:
    with open_text(path, encoding, newline) as stream:
        text = stream.read(longest)
    if len(text) == longest:
        raise MaxentError(
            f"{path} is over the limit of {longest:,} characters; split it. CSV and JSON Lines "
            "have no limit."
        )
    return text


def lines_of(path: Path, encoding: str | None) -> Generator[str, None, None]:
    padding = 0
    with open_text(path, encoding) as stream:
        for line in iter(partial(stream.readline, LONGEST_RECORD), ""):
            if len(line) == LONGEST_RECORD:
                raise MaxentError(
                    f"{path} has a line over the limit of {LONGEST_RECORD:,} characters; "
                    "give each document a line of its own."
                )
            padding += -_EARNED if _has_something(line) else max(_LEAST_CHARGE, len(line))
            if padding > _MOST_PADDING:
                raise MaxentError(
                    f"{path} is over the limit of 2 million blank lines, or 100 million "
                    "characters in them; delete the rows that hold nothing."
                )
            # Files that were joined end to end have a byte-order mark at each seam.
            yield line.removeprefix("\ufeff")


def _codec(encoding: str | None) -> str:
    name = encoding or "utf-8"
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise MaxentError(
            f"{name!r} is not an encoding; give --encoding a name such as cp1252, cp932 or gbk."
        ) from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name
