"""One run, from the arguments to the manifest."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pyarrow.fs import FileType

from .._cluster.engine import Engine, LocalEngine, piece_bytes
from .._cluster.workers import cluster
from .._core.connection import connect
from .._core.errors import MaxentError, user_errors
from .._core.progress import Progress
from .._load.request import Request
from .folder import ScoredFolder
from .listing import list_archive
from .locking import locked
from .model import Scorer
from .pieces import Pipeline
from .places import Place
from .planning import plan, survey
from .reading import Wanted
from .records import Entry
from .writing import Writer

Names = str | Sequence[str] | None


@dataclass(frozen=True)
class Outcome:
    entries: list[Entry]
    scored: list[Entry]
    """What this run scored."""
    removed: int


def run(
    model: Any,
    archive: Place,
    output: Place,
    *,
    text_column: Names,
    keep: Names,
    min_probability: float | None,
    memory_limit: str | None,
    threads: int | None,
    dask: Any,
    progress: Progress,
) -> Outcome:
    with user_errors(), ExitStack() as stack:
        # Whatever the user can get wrong is found before the output changes.
        if output.apparent_kind == FileType.File:
            raise MaxentError(f"{output} is a file; name a folder for the scores.")
        progress("Listing files", None)
        root, names = list_archive(archive, output)
        progress("Reading the model", None)
        con = stack.enter_context(connect(memory_limit, threads))
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="maxent-")))
        scorer = Scorer(con, model, min_probability, scratch)
        wanted = _wanted(scorer, _listed(text_column, "text_column"), _listed(keep, "keep"))
        options: dict[str, Any] = {
            "text_columns": list(wanted.inputs.text_choices[0]),
            "keep": wanted.keep,
            "min_probability": None if min_probability is None else float(min_probability),
        }
        if scorer.settings["multi_label"] and min_probability:
            # Outputs stamped without it hold each row's best label, however unlikely.
            options["min_labels"] = 0
        progress("Looking for changes", None)
        inputs = survey(root, names, wanted)

        output.make_folder()
        folder = ScoredFolder(output, stack.enter_context(locked(output)))
        work = plan(root, inputs, folder, scorer.fingerprint, options)
        engine: Engine = LocalEngine(con)
        if work.to_score:
            scorer.arrange()
            if dask is not None:
                engine = stack.enter_context(cluster(dask, con))
            scorer.share_with(engine)

        folder.clear_partial_files()
        for name in work.to_remove:
            folder.remove(name)
        writer = Writer(root, wanted, folder, work, scorer, options, progress)
        writer.write_manifest()
        stack.callback(writer.close)
        progress("Scoring", None)
        size = piece_bytes(engine, sum(file.bytes for file in work.to_score))
        to_score = [file.name for file in work.to_score]
        Pipeline(root, wanted, scorer, engine, size).run(to_score, writer.write, writer.report)

    scored = [entry for name in to_score if (entry := work.entries[name]).status == "scored"]
    return Outcome(list(work.entries.values()), scored, len(work.to_remove))


def _wanted(scorer: Scorer, text_columns: list[str] | None, keep: list[str] | None) -> Wanted:
    settings = scorer.settings
    inputs = Request(
        text_columns=tuple(text_columns or ()),
        model_text_columns=None if (own := settings["text_columns"]) is None else tuple(own),
        feature_columns=tuple(settings["feature_columns"]),
        vector_column=settings["vector_column"],
    )
    return Wanted(inputs, settings["own_tokens"], keep, scorer.schema.names)


def _listed(names: Names, option: str) -> list[str] | None:
    if names is None or isinstance(names, str):
        return None if names is None else [names]
    if not isinstance(names, Sequence) or not all(isinstance(name, str) for name in names):
        raise MaxentError(f"{option} must be a column's name or a list of them, not {names!r}.")
    return list(names)
