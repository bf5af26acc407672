"""maxent-duckdb suggest"""

from typing import Annotated

from .._core.errors import MaxentError
from .._core.quoting import identifier
from .options import option
from .output import emit, say
from .runner import Run, runs_model


@runs_model()
def suggest(
    run: Run,
    top: Annotated[int, option("N", "How many rows.", min=1, max=10_000)] = 20,
) -> None:
    """List the rows that are most worth labelling, as a sheet to fill in.

    Type the labels into its first column, and give it to train after the other rows.

    Example: maxent-duckdb suggest model.parquet inbox.csv --top 50 -o to-label.csv
    """
    if run.output and run.output.exists():
        raise MaxentError(
            f"{run.output} exists, and may hold someone's labels; choose another name."
        )
    rows = run.store_rows(f"FROM {run.call('maxent_suggest', top=top)}")
    name = run.model.stored.get("label_column", "label")
    label = identifier(name)
    is_there = name.lower() in map(str.lower, rows.columns)
    columns = f"{label}, * EXCLUDE ({label})" if is_there else f"null::VARCHAR AS {label}, *"
    emit(rows.order("rank").select(columns), run.format, run.output, for_spreadsheet=True)
    if run.output:
        say(
            f"Wrote {len(rows):,} rows to {run.output}. "
            f"Fill in its column {name}, and train on it too."
        )
