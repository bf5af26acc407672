"""maxent-duckdb compact"""

from .._core.connection import connect
from .._core.errors import MaxentError
from .model_file import (
    MODEL_VIEW,
    ModelArgument,
    ModelOutput,
    new_model_file,
    open_model,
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
    """Write a smaller model that only scores.

    Probabilities move by at most 0.01. Keep MODEL if you will add rows to it later.

    Example: maxent-duckdb compact model.parquet -o small.parquet
    """
    with connect(memory_limit, threads) as con:
        open_model(con, model)
        if output.exists() and output.samefile(model):
            raise MaxentError(f"The counts of {model} would be lost; give -o another name.")
        with new_model_file(con, output) as scratch, working("Compacting"):
            write_model(con, f"FROM maxent_compact('{MODEL_VIEW}')", scratch)
    say(f"Wrote {output}: {output.stat().st_size:,} bytes, from {model.stat().st_size:,}.")
