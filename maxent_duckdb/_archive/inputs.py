"""What a model reads of a file's rows, in one layout for every file, so that pieces mix files."""

from typing import Any

import duckdb
import pyarrow as pa

from .._cluster.engine import run_query
from .._core.errors import MaxentError
from .._load.columns import joined_text
from .reading import InputFile

TEXT = "_maxent_whole_text"
_VECTOR = pa.list_(pa.float32())
# Some Parquet writers do not mark strings as text.
_DECODED = {"BLOB": "decode({})", "BLOB[]": "list_transform({}, lambda token: decode(token))"}


class Inputs:
    """The joined text, then each field under the model's name for it, as the macros see them."""

    def __init__(self, con: duckdb.DuckDBPyConnection, settings: dict[str, Any]) -> None:
        self._con, self._own_tokens = con, settings["own_tokens"]
        types = {TEXT: pa.list_(pa.string()) if self._own_tokens else pa.string()}
        if settings["vector_column"] is not None:
            types[settings["vector_column"]] = _VECTOR
        self.schema = pa.schema(types | dict.fromkeys(settings["feature_columns"], pa.string()))

    def of(self, chunk: pa.Table, file: InputFile) -> pa.Table:
        columns = [self._text(chunk, file.text_columns)]
        for field in list(self.schema)[1:]:
            if field.name in file.folder_fields:
                value = pa.scalar(file.folder_fields[field.name], pa.string())
                cells = pa.table({field.name: pa.repeat(value, len(chunk))})
            else:
                cells = chunk.select([file.field_columns[field.name]])
            _check_encoding(cells, f"The column {field.name!r}")
            macro = "_maxent_as_vector" if field.type == _VECTOR else "_maxent_as_text"
            columns.append(self._converted(cells, f'{macro}("0")', field.type))
        return pa.table(columns, schema=self.schema)

    def _text(self, chunk: pa.Table, columns: list[str]) -> pa.ChunkedArray:
        kind = self.schema.field(TEXT).type
        if not columns:
            return pa.chunked_array([pa.nulls(len(chunk), kind)])
        rows = chunk.select(columns)
        _check_encoding(rows, "The text")
        if rows.schema.types == [kind]:
            return rows[0]
        stored = self._con.from_arrow(rows.slice(0, 0)).types
        converted = ", ".join(
            _DECODED.get(str(found), "{}").format(f'"{place}"')
            + f'::VARCHAR{"[]" * self._own_tokens} AS "{place}"'
            for place, found in enumerate(stored)
        )
        joined = joined_text(_places(rows), self._own_tokens)
        return self._converted(rows, joined, kind, f"(SELECT {converted} FROM chunk)")

    def _converted(
        self, rows: pa.Table, value: str, kind: pa.DataType, source: str = "chunk"
    ) -> pa.ChunkedArray:
        """`value` calls the columns by their places."""
        if rows.schema.types == [kind]:
            return rows[0]
        tables = {"chunk": rows.rename_columns(_places(rows))}
        return run_query(self._con, f"SELECT {value} FROM {source}", tables)[0].cast(kind)


def _places(rows: pa.Table) -> list[str]:
    return list(map(str, range(rows.num_columns)))


def _check_encoding(rows: pa.Table, shown_as: str) -> None:
    """DuckDB trusts Arrow's strings to be UTF-8."""
    try:
        rows.validate(full=True)
    except pa.ArrowInvalid:
        raise MaxentError(f"{shown_as} is not UTF-8; write the file again.") from None
