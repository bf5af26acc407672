"""What a model reads of a file's rows, in one layout for every file, so that pieces mix files."""

from collections.abc import Callable
from typing import Any

import duckdb
import pyarrow as pa

from .._cluster.engine import run_query
from .._core.errors import MaxentError, user_errors
from .._core.tables import normalise_types
from .._load import cells
from .._load.columns import joined_text
from .._load.request import Request
from .._score.model import Model
from .reading import InputFile

TEXT = "_maxent_whole_text"
_VECTOR = pa.list_(pa.float32())


class Inputs:
    """The joined text, then each field under the model's name for it, as the macros see them."""

    def __init__(self, con: duckdb.DuckDBPyConnection, model: Model) -> None:
        settings = model.options
        self._con, self._own_tokens = con, settings["own_tokens"]
        self._kinds = dict(zip(settings["feature_columns"], model.column_kinds, strict=True))
        types = {TEXT: pa.list_(pa.string()) if self._own_tokens else pa.string()}
        if settings["vector_column"] is not None:
            types[settings["vector_column"]] = _VECTOR
        self.schema = pa.schema(types | dict.fromkeys(self._kinds, pa.string()))

    def reader(self, file: InputFile) -> Callable[[pa.Table], pa.Table]:
        """What gives the inputs in a chunk of this file."""
        texts = [f"_maxent_text_{place}" for place in range(len(file.text_columns) or 1)]
        fields = {name: f"_maxent_{place}" for place, name in enumerate(self.schema.names[1:])}
        # This also decodes the strings that some Parquet writers do not mark as text.
        as_text = "_maxent_as_text({})"
        if self._own_tokens:
            as_text = "list_transform({}, lambda token: _maxent_as_text(token))::VARCHAR[]"
        decoded = ", ".join(f"{as_text.format(name)} AS {name}" for name in texts)
        values = [self._value(file, name, column) for name, column in fields.items()]
        query = f"""
            SELECT {", ".join([joined_text(texts, self._own_tokens), *values])}
            FROM (SELECT * REPLACE ({decoded}) FROM chunk)
        """
        needs_reading = any(
            self._kinds.get(name) != "category" for name in filter(file.has_text_in, fields)
        )

        def read(chunk: pa.Table) -> pa.Table:
            columns = [_checked(chunk[name], name) for name in file.text_columns]
            columns = columns or [pa.nulls(len(chunk), self.schema.types[0])]
            columns += [_checked(file.field(chunk, name), name) for name in fields]
            if needs_reading or [column.type for column in columns] != self.schema.types:
                given = normalise_types(pa.table(columns, names=[*texts, *fields.values()]))
                columns = run_query(self._con, query, {"chunk": given}).columns
            return pa.table(columns, schema=self.schema)

        return read

    def _value(self, file: InputFile, name: str, column: str) -> str:
        """SQL for a field. Text cells are read as the loader reads them, a file at a time."""
        kind, is_text = self._kinds.get(name), file.has_text_in(name)
        if kind is None:
            return f"_maxent_as_vector({cells.vector(column) if is_text else column})"
        value = self._cell(file, name, column, kind)
        # Every field goes on as text, in which 1.234 could be taken for thousands.
        return (
            rf"regexp_replace({value}, '\.\d{{3}}$', '\00')" if kind.startswith("number") else value
        )

    def _cell(self, file: InputFile, name: str, column: str, kind: str) -> str:
        if file.has_text_in(name) and kind.startswith(("number", "tags")):
            spellings = pa.table({column: _checked(file.distinct(name), name)})
            try:
                with user_errors():
                    rows = self._con.from_arrow(spellings)
                    return f"({cells.for_scoring(rows, column, kind, None, Request())})::VARCHAR"
            except MaxentError as error:
                cause = str(error).replace(column, name, 1).rpartition(";")[0]
                raise MaxentError(f"{cause}; store the column as numbers.") from None
        return f"_maxent_as_text({column})"


def _checked(column: Any, name: str) -> Any:
    """DuckDB trusts Arrow's strings to be UTF-8."""
    try:
        column.validate(full=True)
    except pa.ArrowInvalid:
        raise MaxentError(f"The column {name!r} is not UTF-8; write the file again.") from None
    return column
