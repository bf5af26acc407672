"""What a model reads of a file's rows, in one layout for every file, so that pieces mix files."""

from typing import Any

import duckdb
import pyarrow as pa

from .._cluster.engine import run_query
from .._core.errors import MaxentError
from .._core.tables import normalise_types
from .._load.cells import vector
from .._load.columns import joined_text
from .reading import InputFile

TEXT = "_maxent_whole_text"
_VECTOR = pa.list_(pa.float32())


class Inputs:
    """The joined text, then each field under the model's name for it, as the macros see them."""

    def __init__(self, con: duckdb.DuckDBPyConnection, settings: dict[str, Any]) -> None:
        self._con, self._own_tokens = con, settings["own_tokens"]
        types = {TEXT: pa.list_(pa.string()) if self._own_tokens else pa.string()}
        if settings["vector_column"] is not None:
            types[settings["vector_column"]] = _VECTOR
        self.schema = pa.schema(types | dict.fromkeys(settings["feature_columns"], pa.string()))

    def of(self, chunk: pa.Table, file: InputFile) -> pa.Table:
        fields = list(self.schema)[1:]
        texts = [_checked(chunk[name], name) for name in file.text_columns]
        texts = texts or [pa.nulls(len(chunk), self.schema.types[0])]
        columns = texts + [_checked(file.field(chunk, field.name), field.name) for field in fields]
        if [column.type for column in columns] == self.schema.types:
            return pa.table(columns, schema=self.schema)

        names = [f"_maxent_{place}" for place in range(len(columns))]
        cells = normalise_types(pa.table(columns, names=names))
        kinds = [self.schema.types[0]] * len(texts) + [field.type for field in fields]
        stored = self._con.from_arrow(cells.slice(0, 0)).types
        read = map(_converted, names, map(str, stored), kinds)
        joined = [joined_text(names[: len(texts)], self._own_tokens), *names[len(texts) :]]
        query = f"SELECT {', '.join(joined)} FROM (SELECT {', '.join(read)} FROM cells)"
        return pa.table(run_query(self._con, query, {"cells": cells}).columns, schema=self.schema)


def _converted(name: str, stored: str, kind: pa.DataType) -> str:
    if kind == _VECTOR:
        return f"_maxent_as_vector({vector(name) if stored == 'VARCHAR' else name}) AS {name}"
    # This also decodes the strings that some Parquet writers do not mark as text.
    if kind == pa.string():
        return f"_maxent_as_text({name}) AS {name}"
    return f"list_transform({name}, lambda token: _maxent_as_text(token))::VARCHAR[] AS {name}"


def _checked(column: Any, name: str) -> Any:
    """DuckDB trusts Arrow's strings to be UTF-8."""
    try:
        column.validate(full=True)
    except pa.ArrowInvalid:
        raise MaxentError(f"The column {name!r} is not UTF-8; write the file again.") from None
    return column
