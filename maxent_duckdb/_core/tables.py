"""Whatever the user passes as documents or a model, as a name that the macros can read."""

import glob
import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike, fspath
from typing import Any
from uuid import uuid4

import duckdb
import pyarrow as pa

from .errors import MaxentError

# Nothing runs in a transaction that has failed, whose rollback tidies up. And an interruption may
# put the tidying off until the connection is closed.
_ALREADY_GONE = duckdb.TransactionException, duckdb.ConnectionException
# What pandas calls the categories that DuckDB would read as numbers.
_NUMBERED = ("integer", "floating", "mixed-integer-float", "decimal")


def private_name() -> str:
    return f"_maxent_{uuid4().hex}"


class Scratch(ExitStack):
    """Temporary tables and views that go away together."""

    def __init__(self, con: duckdb.DuckDBPyConnection) -> None:
        super().__init__()
        self.con = con

    def table(self, query: str, name: str = "") -> str:
        return self._create("TABLE", query, name or private_name())

    def view(self, query: str, name: str = "") -> str:
        return self._create("VIEW", query, name or private_name())

    def arrow(self, table: Any) -> str:
        return self.enter_context(named(self.con, table))

    def _create(self, kind: str, query: str, name: str) -> str:
        self.con.execute(f"CREATE TEMPORARY {kind} {name} AS {query}")
        self.callback(self._drop, kind, name)
        return name

    def _drop(self, kind: str, name: str) -> None:
        with suppress(*_ALREADY_GONE):
            self.con.execute(f"DROP {kind} {name}")


def normalise_types(data: Any, labels: Collection[str] = ("label",)) -> Any:
    """A DataFrame or Arrow table in types that DuckDB reads as they are meant.

    Categories that are numbers become text, so that no model bins them, and float16 becomes
    float32. The columns in `labels` keep their type, which predictions are given in, if DuckDB has
    it.
    """
    kept = {name.lower() for name in labels}
    if isinstance(data, pa.Table | pa.RecordBatch):
        for place, field in enumerate(data.schema):
            if getattr(field.type, "extension_name", "") == "pandas.period":
                periods = _in_known_type(data.select([place]).to_pandas().iloc[:, 0])
                data = data.set_column(place, field.name, pa.array(periods, pa.string()))
            elif field.name.lower() not in kept and (kind := _normal(field.type)) != field.type:
                data = data.set_column(place, field.name, data[place].cast(kind))
    elif hasattr(data, "isetitem"):
        data = data.copy(deep=False)
        for place, (name, column) in enumerate(list(data.items())):
            normal = _in_known_type(column)
            if str(name).lower() not in kept:
                normal = _normal_series(normal)
            if normal is not column:
                data.isetitem(place, normal)
    return data


def _in_known_type(column: Any) -> Any:
    """DuckDB refuses a whole frame for one column of a type that it lacks, even an unused one."""
    import pandas as pd

    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    kind = column.cat.categories.dtype if is_categorical else column.dtype
    if isinstance(kind, pd.PeriodDtype | pd.IntervalDtype) or kind.kind == "c":
        if is_categorical:
            return column.cat.rename_categories(str)
        return column.astype(str).astype(object).where(column.notna(), None)
    return column.astype("float64") if str(kind) == "float128" else column


def _normal(kind: pa.DataType) -> pa.DataType:
    types = pa.types
    if types.is_dictionary(kind):
        is_number = (types.is_integer, types.is_floating, types.is_decimal)
        return pa.string() if any(test(kind.value_type) for test in is_number) else kind
    if isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        items = _normal(kind.value_type)
        return kind if items == kind.value_type else pa.large_list(items)
    return pa.float32() if types.is_float16(kind) else kind


def _normal_series(column: Any) -> Any:
    import pandas as pd

    if isinstance(column.dtype, pd.CategoricalDtype):
        is_numbered = column.cat.categories.inferred_type in _NUMBERED
        return column.cat.rename_categories(str) if is_numbered else column
    # A column of Python objects may hold what Arrow cannot, and DuckDB can.
    with suppress(pa.ArrowException, OverflowError, UnicodeError):
        given = pa.array(column.dropna().iloc[:1]).type
        if (kind := _normal(given)) != given:
            return pd.arrays.ArrowExtensionArray(pa.array(column).cast(kind))
    return column


def name_of(con: duckdb.DuckDBPyConnection, data: Any, labels: Collection[str] = ("label",)) -> str:
    """A name or path as it is; a DataFrame, Arrow table or relation as a temporary view."""
    if isinstance(data, str | PathLike):
        # A file that is there is no pattern, whatever its name holds.
        return glob.escape(fspath(data)) if os.path.isfile(data) else fspath(data)
    if hasattr(data, "read_all"):
        # An Arrow stream can be read only once, and a query may scan its input again.
        data = data.read_all()
    name = private_name()
    try:
        con.register(name, normalise_types(data, labels))
    except (duckdb.InvalidInputException, TypeError) as error:
        if not isinstance(data, duckdb.DuckDBPyRelation):
            raise MaxentError(
                f"Cannot read this {type(data).__name__}: give the name of a table or Parquet "
                "file, a DataFrame, an Arrow table or a DuckDB relation."
            ) from error
        # A relation of another connection can only be copied.
        con.register(name, data.to_arrow_table())
    return name


@contextmanager
def named(
    con: duckdb.DuckDBPyConnection, data: Any, labels: Collection[str] = ("label",)
) -> Iterator[str]:
    """`name_of`, with the temporary view dropped afterwards."""
    name = name_of(con, data, labels)
    try:
        yield name
    finally:
        if not isinstance(data, str | PathLike):
            with suppress(*_ALREADY_GONE):
                con.unregister(name)
