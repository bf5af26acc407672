"""maxent-duckdb load"""

from .._core.connection import connect
from .output import FormatOption, OutputOption, emit, say, with_every_digit
from .session import MemoryLimit, Threads, working
from .source import Source, takes_source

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
    from .._core.files import replacing
    from .._load.corpus import corpus_query
    from .._load.summary import summarise

    with connect(memory_limit, threads) as con, source.open_quietly(con) as docs:
        rows = con.sql(corpus_query(con, docs))
        summary = summarise(con, docs)
        if output is not None and output.suffix.lower() == ".parquet":
            # Several threads queue up their row groups to keep the order, and that fills memory.
            con.execute(f"SET threads = {threads or 1}")
            rows = with_every_digit(rows)
            with working("Writing"), replacing(output) as scratch:
                rows.write_parquet(str(scratch), compression="zstd", row_group_size=_GROUP_ROWS)
        else:
            emit(rows, format, output)
    say(str(summary))
