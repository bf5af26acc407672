"""maxent-duckdb load"""

from typing import TYPE_CHECKING

from .._connection import connect
from .output import FormatOption, OutputOption, emit, say
from .session import MemoryLimit, Threads, working
from .source import Source, takes_source

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

# A row group is held in memory whole, and DuckDB's 122,880 rows of articles take gigabytes.
_GROUP_ROWS = 8_192


@takes_source
def load(
    source: Source,
    output: OutputOption = None,
    format: FormatOption = None,
    memory_limit: MemoryLimit = None,
    threads: Threads = None,
) -> None:
    """Convert a corpus to text, label and its other columns, and say what it holds.

    Example: maxent-duckdb load tickets.csv --text-column body --label-column team -o docs.parquet
    """
    from .._files import replacing
    from .._loading.corpus import corpus_query
    from .._loading.summary import summarise

    with connect(memory_limit, threads) as con, source.open_quietly(con) as docs:
        rows = con.sql(corpus_query(con, docs))
        summary = summarise(con, docs)
        if output is not None and output.suffix.lower() == ".parquet":
            # Several threads queue up their row groups to keep the order, and that fills memory.
            con.execute(f"SET threads = {threads or 1}")
            rows = _with_every_digit(rows)
            with working("Writing"), replacing(output) as scratch:
                rows.write_parquet(str(scratch), compression="zstd", row_group_size=_GROUP_ROWS)
        else:
            emit(rows, format, output)
    say(str(summary))


def _with_every_digit(rows: "DuckDBPyRelation") -> "DuckDBPyRelation":
    """Parquet has no 128-bit integer, and DuckDB would round one to a double."""
    from .._quoting import identifier

    for name, kind in zip(map(identifier, rows.columns), rows.types, strict=True):
        if str(kind) in ("HUGEINT", "UHUGEINT"):
            too_long = rows.filter(f"len(ltrim({name}::VARCHAR, '-')) > 38").limit(1).fetchall()
            exact = "VARCHAR" if too_long else "DECIMAL(38, 0)"
            rows = rows.select(f"* REPLACE ({name}::{exact} AS {name})")
    return rows
