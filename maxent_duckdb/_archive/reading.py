"""One input file: what identifies it, which of its columns are needed, and its rows in chunks."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path, PurePosixPath
from shutil import copyfileobj
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from .._core.errors import MaxentError
from .._load.columns import find, no_such_column, require_fields, require_text
from .._load.hive import folder_values
from .._load.request import Request
from .listing import partition_names, reaching
from .places import Place

# What reading or writing one file may raise, without the other files being at fault.
FILE_ERRORS = (OSError, ValueError, pa.ArrowException, MaxentError)

_TAIL_BYTES = 65_536
_BUFFER_BYTES = 2**22
# Sizes in a footer are averages, and count a repeated text once, so batches stay short.
_BATCH_ROWS = 256


class WrongColumns(MaxentError):
    """A sound file that the options do not fit."""


@dataclass(frozen=True)
class Wanted:
    """The columns to read from each file."""

    inputs: Request
    own_tokens: bool
    keep: list[str] | None
    replaced: list[str]
    """The predictions' columns, which take the place of inputs of the same name."""

    def among(
        self, schema: pa.Schema, folders: list[str], name: str
    ) -> tuple[list[str], dict[str, str], list[str]]:
        """This file's text columns, each field's column or folder, and the columns to carry."""
        try:
            texts = require_text(schema.names, self.inputs, name)
            # A file's own column comes before a folder of that name.
            folders = [key for key in folders if find(key, schema.names) is None]
            fields = require_fields(schema.names + folders, self.inputs, name)
            kept = schema.names if self.keep is None else self._kept(schema.names, name)
        except MaxentError as error:
            raise WrongColumns(str(error)) from None
        read = [*texts, *fields.values(), *kept]
        if twice := [column for column in read if schema.names.count(column) > 1]:
            raise WrongColumns(f"{name} has two columns called {twice[0]!r}; rename one.")
        for column in texts:
            kind = schema.field(column).type
            if not pa.types.is_null(kind) and _is_list(kind) != self.own_tokens:
                needed = "lists of tokens" if self.own_tokens else "text"
                raise WrongColumns(
                    f"{column!r} in {name} is {kind}, but the model was trained on {needed}; "
                    "name the right column with --text-column."
                )
        return texts, fields, [column for column in kept if column.lower() not in self.replaced]

    def _kept(self, columns: list[str], name: str) -> list[str]:
        kept: list[str] = []
        for listed in self.keep or ():
            for wanted in [listed] if listed in columns else filter(None, listed.split(",")):
                if (found := find(wanted, columns)) is not None:
                    kept.append(found)
                # A Hive column is carried by the output's folders.
                elif find(wanted, partition_names(name)) is None:
                    raise no_such_column(wanted, "--keep", columns, self.inputs, name)
        return list(dict.fromkeys(kept))


class InputFile:
    def __init__(self, root: Place, name: str, stream: Any, wanted: Wanted) -> None:
        self._place, self._name, self._stream = root / name, name, stream
        self._state = self._identity()
        self._parquet = pq.ParquetFile(
            stream,
            buffer_size=_BUFFER_BYTES,
            pre_buffer=False,
            # Spark's timestamps are microseconds; as nanoseconds, the year 9999 would wrap round.
            coerce_int96_timestamp_unit="us",
            page_checksum_verification=True,
        )
        footer = self._parquet.metadata
        self.rows: int = footer.num_rows
        self.bytes = sum(footer.row_group(n).total_byte_size for n in range(footer.num_row_groups))
        schema = self._parquet.schema_arrow
        folders = folder_values(PurePosixPath(self._place.path).parent)
        self.text_columns, fields, self.kept_columns = wanted.among(schema, list(folders), name)
        self.field_columns = {field: own for field, own in fields.items() if own in schema.names}
        self.folder_fields = {
            field: folders[own] for field, own in fields.items() if own not in schema.names
        }
        # A folder above the archive's root is not in the file's name, yet decides its scores.
        self.identity = self._state | (
            {"folders": self.folder_fields} if self.folder_fields else {}
        )
        self.kept_places = list(map(schema.names.index, self.kept_columns))
        self.kept_schema = pa.schema(map(schema.field, self.kept_places))
        # The first line of a printed schema is its address. GeoParquet has its types elsewhere.
        self.layout = str(footer.schema).partition("\n")[2], b"geo" in (footer.metadata or {})

    def footer(self) -> bytes:
        end = self._stream.size()
        length = min(int.from_bytes(self._stream.read_at(4, end - 8), "little") + 8, end)
        return self._stream.read_at(length, end - length)

    def save(self, copy: Path) -> None:
        self._stream.seek(0)
        with copy.open("wb") as target:
            copyfileobj(self._stream, target, _BUFFER_BYTES)
        self.confirm(self._identity())

    def confirm(self, identity: dict[str, Any]) -> None:
        if not self._state.items() <= identity.items():
            raise MaxentError("The file changed while it was read; run again.")

    def chunks(self, chunk_bytes: int) -> Iterator[pa.Table]:
        """All the rows in order, however large the row groups are."""
        read = [*self.text_columns, *self.field_columns.values(), *self.kept_columns]
        # If folders give all that the model reads, a column must still tell the rows.
        columns = list(dict.fromkeys(read)) or self._parquet.schema_arrow.names[:1]
        batch_rows = min(max(chunk_bytes * self.rows // max(self.bytes, 1), 1), _BATCH_ROWS)
        gathered, size, rows = [], 0, 0
        for batch in self._parquet.iter_batches(batch_rows, columns=columns, use_threads=False):
            gathered.append(batch)
            size += batch.nbytes + 8 * len(batch)
            rows += len(batch)
            if size >= chunk_bytes:
                yield pa.Table.from_batches(gathered).combine_chunks()
                gathered, size = [], 0
        if gathered:
            yield pa.Table.from_batches(gathered).combine_chunks()
        self.confirm(self._identity())
        if rows != self.rows:
            raise MaxentError(f"The file is damaged: it has {rows:,} of its {self.rows:,} rows.")

    def _identity(self) -> dict[str, Any]:
        """The tail holds the footer, which tells apart files that a copy gave the same time."""
        with reaching():
            size = self._stream.size()
            self._stream.seek(max(size - _TAIL_BYTES, 0))
            return {
                "file": self._name,
                "bytes": size,
                "modified": self._place.modified(),
                "tail_sha256": sha256(self._stream.read(min(size, _TAIL_BYTES))).hexdigest(),
            }


@contextmanager
def opened(root: Place, name: str, wanted: Wanted) -> Iterator[InputFile]:
    with reaching():
        stream = (root / name).open()
    with stream:
        yield InputFile(root, name, stream, wanted)


def one_line(error: Exception) -> str:
    """Readers quote a damaged file's bytes, which a terminal must not act on."""
    printable = "".join(letter if letter.isprintable() else " " for letter in str(error))
    return " ".join(printable.split()) or type(error).__name__


def _is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
