"""maxent-duckdb suggest"""

from typing import Annotated

from .._core.connection import connect
from .model_file import ModelArgument, model_and_documents
from .options import option
from .output import FormatOption, OutputOption, emit, say
from .session import MemoryLimit, Threads, working
from .source import Source, takes_source


@takes_source
def suggest(
    model: ModelArgument,
    source: Source,
    top: Annotated[int, option("N", "How many rows.", min=1, max=10_000)] = 20,
    output: OutputOption = None,
    format: FormatOption = None,
    memory_limit: MemoryLimit = None,
    threads: Threads = None,
) -> None:
    """List the rows that are most worth labelling, as a sheet to fill in.

    Type the labels into its first column, and give it to train after the other rows.

    Example: maxent-duckdb suggest model.parquet inbox.csv --top 50 -o to-label.csv
    """
    from .._core.errors import MaxentError
    from .._core.quoting import call, identifier

    if output and output.exists():
        raise MaxentError(f"{output} exists, and may hold someone's labels; choose another name.")
    with (
        connect(memory_limit, threads) as con,
        model_and_documents(con, model, source) as (opened, docs),
    ):
        chosen = call(
            "maxent_suggest", opened.rows, docs.table, top=top, text_column=docs.text_columns
        )
        with working("Scoring"):
            con.execute(
                f"CREATE TEMP TABLE _maxent_result AS SELECT * {docs.without_helpers} FROM {chosen}"
            )
        rows, name = con.table("_maxent_result"), opened.stored.get("label_column", "label")
        label = identifier(name)
        is_there = name.lower() in map(str.lower, rows.columns)
        columns = f"{label}, * EXCLUDE ({label})" if is_there else f"null::VARCHAR AS {label}, *"
        emit(rows.order("rank").select(columns), format, output, for_spreadsheet=True)
        if output:
            say(
                f"Wrote {len(rows):,} rows to {output}. "
                f"Fill in its column {name}, and train on it too."
            )
