"""Types that Arrow cannot carry from one Parquet file to another, such as INTERVAL and TIMETZ.

DuckDB writes a file that has one, by setting the predictions beside a copy of the input.
"""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from .._core.errors import user_errors
from .._core.quoting import exact_path, identifier, literal
from .._core.storage import StoragePath, locate
from .reading import InputFile

# DuckDB holds a row group in memory whole.
_GROUP_BYTES, _GROUP_ROWS = 2**23, 16_384


def types_after_arrow(con: duckdb.DuckDBPyConnection, schema: pa.Schema) -> list[str] | None:
    """What DuckDB finds in a file that Arrow wrote with this schema; None if that fails."""
    sink = pa.BufferOutputStream()
    with suppress(pa.ArrowNotImplementedError):
        pq.ParquetWriter(sink, schema).close()
        return _types(con, sink.getvalue().to_pybytes())
    return None


def survives_arrow(con: duckdb.DuckDBPyConnection, file: InputFile) -> bool:
    """Whether DuckDB would find the same types in the carried columns as in the input."""
    before = _types(con, file.footer()) if file.kept_places else None
    if before is None:
        return True
    stored = pa.schema(map(file.kept_schema.field, file.kept_places))
    return [before[place] for place in file.kept_places.values()] == types_after_arrow(con, stored)


def rewrite(
    con: duckdb.DuckDBPyConnection,
    file: InputFile,
    predictions: StoragePath,
    labels: str,
    metadata: dict[str, str],
) -> None:
    """Put the carried columns into the file of `predictions`, whose `labels` are cast back."""
    with TemporaryDirectory(prefix="maxent-") as folder, user_errors():
        given, scores, joined = (Path(folder, name) for name in ("given", "scores", "joined"))
        file.path.copy_to(locate(given))
        predictions.copy_to(locate(scores))
        names = con.sql(f"FROM {_scan(given)}").columns
        columns = [
            f"_maxent_given.{identifier(names[file.kept_places[name]])}"
            if name in file.kept_places
            else f"_maxent_index.range AS {identifier(name)}"
            for name in file.kept_columns
        ]
        index = next(iter(file.index.values()), range(0))
        columns.append(f"_maxent_scores.* REPLACE ({labels})")
        pairs = ", ".join(f"{key}: encode({literal(value)})" for key, value in metadata.items())
        group_rows = min(max(_GROUP_BYTES * file.rows // max(file.bytes, 1), 1), _GROUP_ROWS)
        con.execute(f"""
            COPY (
                SELECT {", ".join(columns)}
                FROM {_scan(given)} AS _maxent_given
                POSITIONAL JOIN {_scan(scores)} AS _maxent_scores
                POSITIONAL JOIN range({index.start}, {index.stop}, {index.step}) AS _maxent_index
            ) TO {literal(joined)} (
                FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1,
                ROW_GROUP_SIZE {group_rows}, KV_METADATA {{{pairs}}}
            )
        """)
        locate(joined).copy_to(predictions)


def _types(con: duckdb.DuckDBPyConnection, parquet: bytes) -> list[str] | None:
    with TemporaryDirectory(prefix="maxent-") as folder, suppress(duckdb.Error):
        Path(folder, "footer").write_bytes(parquet)
        # Several threads read footers.
        with con.cursor() as own:
            return list(map(str, own.sql(f"FROM {_scan(Path(folder, 'footer'))}").types))
    return None


def _scan(file: Path) -> str:
    return f"read_parquet({exact_path(file)}, hive_partitioning := false)"
