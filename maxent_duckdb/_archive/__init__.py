"""Batch scoring: a folder of Parquet files in, its mirror image with predictions out.

listing and planning decide what to do; reading, pieces and writing stream the rows through.
"""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from .._core.errors import user_errors
from .places import locate
from .records import manifest_table
from .run import run

if TYPE_CHECKING:
    import pandas as pd


def score_archive(
    model: Any,
    archive: str | PathLike[str],
    output: str | PathLike[str],
    *,
    text_column: str | Sequence[str] | None = None,
    keep: str | Sequence[str] | None = None,
    min_probability: float | None = None,
    memory_limit: str | None = None,
    threads: int | None = None,
    dask: Any = None,
    filesystem: Any = None,
    output_filesystem: Any = None,
    progress: Callable[[str, float | None], None] | None = None,
) -> "pd.DataFrame":
    """Score what is new, changed or failed in `archive`, and return the manifest.

    `model` is a Parquet file, a DataFrame, an Arrow table or a relation. `archive` is a folder,
    glob or file, and `output` the folder that mirrors it. They are paths or URLs, or paths on a
    pyarrow or fsspec `filesystem`; `output_filesystem` defaults to that one.

    `text_column` defaults to what the model was trained on, and `keep` to every input column.
    The model's feature and vector columns are read whatever `keep` is.
    `dask` is a scheduler's address, a distributed.Client or "local". `progress` is called with a
    line of text and the share done, if known.

    A file that cannot be scored raises nothing: its `status` is "failed", and `error` says why.
    """
    import pandas as pd
    import pyarrow as pa

    with user_errors():
        source = locate(archive, filesystem)
        target = locate(output, filesystem if output_filesystem is None else output_filesystem)
    outcome = run(
        model,
        source,
        target,
        text_column=text_column,
        keep=keep,
        min_probability=min_probability,
        memory_limit=memory_limit,
        threads=threads,
        dask=dask,
        progress=progress or (lambda stage, done: None),
    )
    return manifest_table(outcome.entries).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
