"""Rows that Python reads reach DuckDB through a Parquet file, a batch at a time."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

# A batch is also a row group, which is DuckDB's unit of parallel work.
_BATCH_BYTES = 16_000_000
_BYTES_PER_CELL = 60
# Up to here, a float holds every whole number.
EXACT_FLOATS = 2**53
# In the metadata of the copies, and of the files that `load` writes.
ORIGINS_KEY = "maxent_text_columns"


class Origin(IntEnum):
    """How a column came to be text, which decides how its numbers are read. The highest counts."""

    QUOTED = 1  # JSON strings
    CSV = 2  # or a Hive folder
    SEMICOLONS = 3  # CSV as it is saved where the comma is the decimal mark
    MIXED = 4  # stored numbers beside typed cells, in a workbook or in JSON


def stored_origins(origins: Mapping[str, Origin]) -> str:
    return json.dumps({name.lower(): origin.name for name, origin in origins.items()})


class Rows(NamedTuple):
    names: list[str]
    values: Iterable[Sequence[Any]]
    # Of the columns that are not text: a type such as int, or [int] for lists.
    types: Mapping[str, type | list[type]] = {}
    # The columns that had no name in the header.
    unnamed: Sequence[str] = ()
    origins: Mapping[str, Origin] = {}


def write_parquet(rows: Rows, path: Path) -> None:
    plain = {str: pa.string(), bool: pa.bool_(), int: pa.int64(), float: pa.float64()}
    kinds = (rows.types.get(name, str) for name in rows.names)
    types = [pa.list_(plain[kind[0]]) if isinstance(kind, list) else plain[kind] for kind in kinds]
    schema = pa.schema(
        zip(rows.names, types, strict=True), {ORIGINS_KEY: stored_origins(rows.origins)}
    )
    with pq.ParquetWriter(path, schema, use_dictionary=False, write_statistics=False) as writer:
        for batch in _batches(rows.values):
            columns = list(zip(*batch, strict=True))
            try:
                writer.write_table(pa.table(columns, schema=schema))
            except UnicodeEncodeError:
                writer.write_table(pa.table(storable(columns), schema=schema))


def storable(value: Any) -> Any:
    """Half an emoji, as in a JSON text that was cut short, is no character: keep its escape."""
    if isinstance(value, list | tuple):
        return list(map(storable, value))
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value


def _batches(rows: Iterable[Sequence[Any]]) -> Iterator[list[Sequence[Any]]]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        for cell in row:
            size += _BYTES_PER_CELL
            if isinstance(cell, str):
                size += len(cell)
            elif isinstance(cell, list):
                size += _BYTES_PER_CELL * len(cell)
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
