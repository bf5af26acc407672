"""One input file: what identifies it, which of its columns are needed, and its rows in chunks."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from .._core.errors import MaxentError
from .._core.listing import partition_values
from .._core.pandas_index import unstored_index
from .._core.storage import StoragePath
from .._load.columns import find, no_such_column, require_fields, require_text
from .._load.request import Request

# What reading or writing one file may raise, without the other files being at fault.
FILE_ERRORS = (OSError, ValueError, pa.ArrowException, MaxentError)

_TAIL_BYTES = 65_536
# A Parquet file ends in its footer's length and "PAR1", four bytes each.
_TRAILER_BYTES = 8
_BUFFER_BYTES = 2**22
# Sizes in a footer are averages, and count a repeated text once, so batches stay short.
_BATCH_ROWS = 256
# So that rows of nothing but NULL fill a chunk too.
_ROW_BYTES = 8
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
_STRINGS = [pa.string(), pa.large_string(), pa.string_view()]


class WrongColumns(MaxentError):
    """A sound file that the options do not fit."""


class Unreachable(MaxentError):
    """A file or folder that may be as it was, so that its scores stay."""


@contextmanager
def reaching() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unreachable(f"It cannot be reached ({error}); any earlier scores stay.") from None


@dataclass(frozen=True)
class Archive:
    """A folder of files, and the columns to read from each."""

    root: StoragePath
    request: Request
    own_tokens: bool
    keep: list[str] | None
    replaced: list[str]
    """The predictions' columns, which take the place of inputs of the same name."""

    @contextmanager
    def open(self, name: str) -> Iterator["InputFile"]:
        with reaching():
            stream = (self.root / name).open()
        with stream:
            yield InputFile(self, name, stream)


class InputFile:
    def __init__(self, archive: Archive, name: str, stream: Any) -> None:
        self.path, self._name, self._stream = archive.root / name, name, stream
        self._state = self._current_state()
        self._parquet = self._reader(None)
        footer, schema = self._parquet.metadata, self._parquet.schema_arrow
        self.rows: int = footer.num_rows
        self.bytes = sum(footer.row_group(n).total_byte_size for n in range(footer.num_row_groups))
        # The first line of a printed schema is its address. GeoParquet has its types elsewhere.
        self.layout = str(footer.schema).partition("\n")[2], b"geo" in (footer.metadata or {})
        self._schema = pa.schema(map(_of_any_length, schema))
        if self._schema != schema:
            # Arrow takes the fixed size from a note in the footer, so the note's key is changed.
            unnoted = self.footer().replace(b"ARROW:schema", b"other:schema")
            self._parquet = self._reader(pq.read_metadata(pa.BufferReader(unnoted)))
        self._index = unstored_index(footer, schema.names)
        indices = [pa.field(index, pa.int64()) for index in self._index]
        self._schema = pa.schema([*map(_with_wide_codes, self._schema), *indices])
        try:
            self._choose_columns(archive)
        except MaxentError as error:
            raise WrongColumns(str(error)) from None
        self.kept_schema = pa.schema(map(self._schema.field, self.kept_columns))
        self.index = {key: values for key, values in self._index.items() if key in self._read}
        """The index that pandas noted in the footer, if it is read."""
        self.kept_places = {
            key: schema.names.index(key) for key in self.kept_columns if key not in self.index
        }
        """Of the carried columns that the file stores."""
        # A folder above the archive's root is not in the file's name, yet decides its scores.
        self.identity = self._state | ({"folders": self._folders} if self._folders else {})
        self.identity |= {"index": list(self.index)} if self.index else {}

    def footer(self) -> bytes:
        """As a file without rows."""
        end = self._stream.size()
        length = int.from_bytes(self._stream.read_at(4, end - _TRAILER_BYTES), "little")
        length = min(length + _TRAILER_BYTES, end)
        return b"PAR1" + self._stream.read_at(length, end - length)

    def field(self, chunk: pa.Table, name: str) -> Any:
        """The values of a model's feature or vector column."""
        if name in self._folders:
            return pa.repeat(pa.scalar(self._folders[name], pa.string()), len(chunk))
        return chunk[self._fields[name]]

    def has_text_in(self, field: str) -> bool:
        kind = self._schema.field(self._fields[field]).type if field in self._fields else None
        return (kind.value_type if isinstance(kind, pa.DictionaryType) else kind) in _STRINGS

    def distinct(self, field: str) -> pa.Array:
        batches = self._parquet.iter_batches(columns=[self._fields[field]], use_threads=False)
        return pa.chunked_array(
            (b[0].cast(pa.string()).unique() for b in batches), pa.string()
        ).unique()

    def confirm(self, identity: dict[str, Any]) -> None:
        if not self._current_state().items() <= identity.items():
            raise MaxentError("The file changed while it was read; run again.")

    def chunks(self, chunk_bytes: int) -> Iterator[pa.Table]:
        """All the rows in order, however large the row groups are."""
        # If folders give all that the model reads, a column must still tell the rows.
        columns = [name for name in self._read if name not in self.index] or self._schema.names[:1]
        schema = pa.schema(map(self._schema.field, [*columns, *self.index]))
        batch_rows = min(max(chunk_bytes * self.rows // max(self.bytes, 1), 1), _BATCH_ROWS)
        gathered, size, rows = [], 0, 0
        for batch in self._parquet.iter_batches(batch_rows, columns=columns, use_threads=False):
            for name, values in self.index.items():
                own = pa.array(values[rows : rows + len(batch)], pa.int64())
                batch = batch.append_column(name, own)
            gathered.append(batch)
            size += batch.nbytes + _ROW_BYTES * len(batch)
            rows += len(batch)
            if size >= chunk_bytes:
                yield _table(gathered, schema)
                gathered, size = [], 0
        if gathered:
            yield _table(gathered, schema)
        self.confirm(self._state)
        if rows != self.rows:
            raise MaxentError(f"The file is damaged: it has {rows:,} of its {self.rows:,} rows.")

    def _reader(self, footer: pq.FileMetaData | None) -> pq.ParquetFile:
        return pq.ParquetFile(
            self._stream,
            metadata=footer,
            buffer_size=_BUFFER_BYTES,
            pre_buffer=False,
            # Spark's timestamps are microseconds; as nanoseconds, the year 9999 would wrap round.
            coerce_int96_timestamp_unit="us",
            page_checksum_verification=True,
        )

    def _choose_columns(self, archive: Archive) -> None:
        own, name = self._schema.names, self._name
        self.text_columns = require_text(own, archive.request, name)
        folders = partition_values(self.path.parent.path)
        # A file's own column comes before a folder of that name.
        keys = [key for key in folders if find(key, own) is None]
        fields = require_fields(own + keys, archive.request, name)
        self._fields = {field: column for field, column in fields.items() if column in own}
        self._folders = {field: folders[key] for field, key in fields.items() if key in keys}
        kept = own if archive.keep is None else _kept(archive, own, name)
        self.kept_columns = [column for column in kept if column.lower() not in archive.replaced]
        self._read = [
            *dict.fromkeys([*self.text_columns, *self._fields.values(), *self.kept_columns])
        ]
        if twice := [column for column in self._read if own.count(column) > 1]:
            raise MaxentError(f"{name} has two columns called {twice[0]!r}; rename one.")
        for column in self.text_columns:
            kind = self._schema.field(column).type
            if not pa.types.is_null(kind) and isinstance(kind, _LISTS) != archive.own_tokens:
                needed = "lists of tokens" if archive.own_tokens else "text"
                raise MaxentError(
                    f"{column!r} in {name} is {kind}, but the model was trained on {needed}; "
                    "name the right column with --text-column."
                )

    def _current_state(self) -> dict[str, Any]:
        """The tail holds the footer, which tells apart files that a copy gave the same time."""
        with reaching():
            size = self._stream.size()
            self._stream.seek(max(size - _TAIL_BYTES, 0))
            return {
                "file": self._name,
                "bytes": size,
                "modified": self.path.modified(),
                "tail_sha256": sha256(self._stream.read(min(size, _TAIL_BYTES))).hexdigest(),
            }


def _kept(archive: Archive, columns: list[str], file: str) -> list[str]:
    kept: list[str] = []
    for listed in archive.keep or ():
        for name in [listed] if listed in columns else filter(None, listed.split(",")):
            if (found := find(name, columns)) is not None:
                kept.append(found)
            # A Hive column is carried by the output's folders.
            elif find(name, list(partition_values(file.rpartition("/")[0]))) is None:
                raise no_such_column(name, "--keep", columns, archive.request, file)
    return list(dict.fromkeys(kept))


def _of_any_length(field: pa.Field) -> pa.Field:
    """Among lists of a fixed size, pyarrow 21 can neither read nor write a NULL."""
    is_fixed = isinstance(field.type, pa.FixedSizeListType)
    return field.with_type(pa.list_(field.type.value_field)) if is_fixed else field


def _with_wide_codes(field: pa.Field) -> pa.Field:
    """Each row group has a dictionary of its own, and together they may outgrow its codes."""
    kind = field.type
    if isinstance(kind, pa.DictionaryType):
        kind = pa.dictionary(pa.int32(), kind.value_type, kind.ordered)
    elif isinstance(kind, pa.StructType):
        kind = pa.struct(map(_with_wide_codes, kind))
    elif type(kind) is pa.ListType:
        kind = pa.list_(_with_wide_codes(kind.value_field))
    return field.with_type(kind)


def _table(batches: list[pa.RecordBatch], schema: pa.Schema) -> pa.Table:
    table = pa.Table.from_batches(batches).select(schema.names)
    return (table if table.schema == schema else table.cast(schema)).combine_chunks()


def one_line(error: Exception) -> str:
    """Readers quote a damaged file's bytes, which a terminal must not act on."""
    printable = "".join(letter if letter.isprintable() else " " for letter in str(error))
    return " ".join(printable.split()) or type(error).__name__
