"""maxent-duckdb compact"""

from .._core.connection import connect
from .model_file import (
    ModelArgument,
    ModelOutput,
    new_model_file,
    refuse_to_lose_counts_of,
    write_model,
)
from .output import say
from .session import MemoryLimit, Threads, working


def compact(
    model: ModelArgument,
    output: ModelOutput,
    memory_limit: MemoryLimit = None,
    threads: Threads = None,
) -> None:
    """Write a model without its counts, which only scores.

    A closed form trained with --max-features shrinks most. Probabilities move by at most 0.01.
    Keep MODEL if you will add rows to it later.

    Example: maxent-duckdb compact model.parquet -o small.parquet
    """
    from .._core.quoting import call
    from .._score.model import open_model

    with connect(memory_limit, threads) as con:
        opened = open_model(con, model)
        with new_model_file(con, output) as scratch, working("Compacting"):
            refuse_to_lose_counts_of(con, output)
            write_model(con, f"FROM {call('maxent_compact', opened.rows)}", scratch)
    say(f"Wrote {output}: {output.stat().st_size:,} bytes.")
