"""Parquet, which DuckDB reads where it lies."""

import glob
from collections.abc import Sequence
from pathlib import Path

from duckdb import DuckDBPyConnection, InvalidInputException

from .._core.errors import MaxentError
from .._core.quoting import call


def scan(files: Sequence[Path], **options: object) -> str:
    """Columns are matched by name."""
    return call(
        "read_parquet", _exact(files), union_by_name=True, hive_partitioning=False, **options
    )


def metadata(con: DuckDBPyConnection, files: Sequence[Path]) -> list[bytes]:
    """What Hugging Face says of the files' columns."""
    entries = con.sql(f"FROM {call('parquet_kv_metadata', _exact(files))}")
    return [row[0] for row in entries.filter("key = 'huggingface'").select("value").fetchall()]


def columns_by_file(con: DuckDBPyConnection, files: Sequence[Path]) -> list[tuple[str, list[str]]]:
    query = f"SELECT file_name, list(name)[2:] FROM {call('parquet_schema', _exact(files))}"
    try:
        return con.sql(f"{query} GROUP BY ALL ORDER BY ALL").fetchall()
    except InvalidInputException as error:
        cause = str(error).splitlines()[0].removeprefix("Invalid Input Error: ")
        raise MaxentError(
            f"A file is not whole Parquet ({cause}); copy or unpack it again, "
            "or name its real format with --source-format."
        ) from error


def _exact(files: Sequence[Path]) -> list[str]:
    return [glob.escape(str(path.absolute())) for path in files]
