"""maxent-duckdb load"""

from .._core.connection import connect
from .output import FormatOption, OutputOption, emit, say, with_every_digit
from .session import MemoryLimit, Threads, working
from .source import Source, takes_source

# A row group is held in memory whole, and DuckDB's 122,880 rows of articles take gigabytes.
_PARQUET = "FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 8192"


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
    from .._core.quoting import literal
    from .._load.corpus import corpus_query
    from .._load.scratch import ORIGINS_KEY, stored_origins
    from .._load.summary import summarise

    with connect(memory_limit, threads) as con, source.open_quietly(con) as docs:
        rows = con.sql(corpus_query(con, docs))
        summary = summarise(con, docs)
        if output is not None and output.suffix.lower() == ".parquet":
            # Several threads queue up their row groups to keep the order, and that fills memory.
            con.execute(f"SET threads = {threads or 1}")
            with_every_digit(rows).create_view("_maxent_loaded")
            # So that train gives the text cells the types that it would in the source.
            origins = literal({ORIGINS_KEY: stored_origins(docs.origins)})
            options = f"{_PARQUET}, KV_METADATA {origins}"
            with working("Writing"), replacing(output) as scratch:
                con.execute(f"COPY _maxent_loaded TO {literal(scratch)} ({options})")
        else:
            emit(rows, format, output)
    say(str(summary))
