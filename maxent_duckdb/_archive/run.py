"""One run, from the arguments to the manifest."""

from collections.abc import Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from .._cluster.engine import Engine, LocalEngine, piece_bytes
from .._cluster.workers import cluster
from .._core.connection import connect
from .._core.errors import MaxentError, user_errors
from .._core.progress import Progress
from .._core.storage import locate
from .._load.request import Request
from .folder import ScoredFolder
from .locking import locked
from .model import PieceScorer
from .pieces import Pipeline
from .planning import plan
from .reading import Archive
from .records import manifest_frame
from .survey import list_archive, survey
from .writing import Writer

Names = str | Sequence[str] | None


def score_archive(
    model: Any,
    archive: str | PathLike[str],
    output: str | PathLike[str],
    *,
    text_column: Names = None,
    keep: Names = None,
    min_probability: float | None = None,
    prune: bool = False,
    memory_limit: str | None = None,
    threads: int | None = None,
    dask: Any = None,
    filesystem: Any = None,
    output_filesystem: Any = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Score what is new, changed or failed in `archive`, and return the manifest.

    `model` is a Parquet file, a folder of published models, a DataFrame, an Arrow table or a
    relation. `archive` is a folder, glob or file, and `output` the folder that mirrors it. They are
    paths or URLs, or paths on a pyarrow or fsspec `filesystem`; `output_filesystem` defaults to
    that one.

    `text_column` defaults to what the model was trained on, and `keep` to every input column.
    The model's feature and vector columns are read whatever `keep` is. `prune` allows removing
    the scores of a folder that is gone or empty, or of most of the archive.
    `dask` is a scheduler's address, a distributed.Client or "local". `progress` is called with a
    line of text and the share done, if known.

    A file that cannot be scored raises nothing: its `status` is "failed", and `error` says why.
    """
    if not isinstance(prune, bool):
        raise MaxentError(f"prune must be True or False, not {prune!r}.")
    progress = progress or (lambda stage, done: None)
    with user_errors(), ExitStack() as stack:
        # Whatever the user can get wrong is found before the output changes.
        target = locate(output, filesystem if output_filesystem is None else output_filesystem)
        progress("Listing files", None)
        root, listing = list_archive(locate(archive, filesystem), target)
        progress("Reading the model", None)
        con = stack.enter_context(connect(memory_limit, threads))
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="maxent-")))
        scorer = PieceScorer(con, model, min_probability, scratch)
        settings = scorer.model.options
        request = Request(
            text_columns=tuple(_listed(text_column, "text_column") or ()),
            model_text_columns=None if (own := scorer.model.text_columns) is None else tuple(own),
            feature_columns=tuple(settings["feature_columns"]),
            vector_column=settings["vector_column"],
        )
        kept = _listed(keep, "keep")
        source = Archive(root, request, settings["own_tokens"], kept, scorer.schema.names)
        # A file that was scored with other options is scored again.
        options: dict[str, Any] = {
            "text_columns": list(request.text_choices[0]),
            "keep": kept,
            "min_probability": None if min_probability is None else float(min_probability),
        }
        if scorer.model.multi_label and min_probability is not None:
            options["min_labels"] = 0
        progress("Looking for changes", None)
        inputs = survey(source, listing, scorer, target)

        target.make_folder()
        folder = ScoredFolder(target, stack.enter_context(locked(target)))
        work = plan(root, inputs, folder, scorer.model.fingerprint, options, prune)
        engine: Engine = LocalEngine(con)
        if work.to_score and dask is not None:
            engine = stack.enter_context(cluster(dask, con))
            scorer.share_with(engine)

        folder.clear_partial_files()
        for name in work.to_remove:
            folder.remove(name)
        writer = Writer(source, folder, work, scorer, options, progress)
        writer.write_manifest()
        stack.callback(writer.close)
        progress("Scoring", None)
        size = piece_bytes(engine, sum(file.bytes for file in work.to_score))
        names = [file.name for file in work.to_score]
        Pipeline(source, scorer, engine, size).run(names, writer.write, writer.report)

    manifest = manifest_frame(work.entries.values())
    # For the command's summary.
    manifest.attrs = {"attempted": names, "removed": len(work.to_remove)}
    return manifest


def _listed(names: Names, option: str) -> list[str] | None:
    if names is None or isinstance(names, str):
        return None if names is None else [names]
    if not isinstance(names, Sequence) or not all(isinstance(name, str) for name in names):
        raise MaxentError(f"{option} must be a column's name or a list of them, not {names!r}.")
    return list(names)
