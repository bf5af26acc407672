"""The iterative methods: SQL makes the features, the solver fits them, a model table results."""

import warnings
from dataclasses import replace
from functools import partial
from typing import Any

from .._core.connection import resources
from .._core.errors import MaxentError
from .._core.progress import Progress
from .._core.quoting import call
from .._core.tables import Scratch
from .calibration import calibrate
from .limits import MemoryBudget
from .model_table import model_query
from .options import Options, checked_options
from .reading import TrainingRows, read_rows
from .training import train
from .workers import Workers


def fitted(scratch: Scratch, docs: str, given: dict[str, Any], progress: Progress) -> str:
    """Train on `docs`, and return a query for the model."""
    options = checked_options(given)
    memory, threads = resources(scratch.con)
    workers, budget = Workers(threads, progress), MemoryBudget(memory)
    workers.announce("Reading the documents")
    if options.subwords is not None:
        given = given | {"subwords": options.subwords}
    settings = scratch.table(
        f"FROM {call('_maxent_training_settings', docs, given, is_iterative=True)}"
    )
    row_table = scratch.table(f"FROM {call('_maxent_training_rows', docs, given, settings)}")
    labels = scratch.table(f"FROM {call('_maxent_label_dictionary', row_table)}")
    rows = read_rows(scratch, settings, row_table, labels, options.values, budget)
    options = replace(options, min_count=rows.min_count)
    workers = budget.workers_for(rows.corpus, options, workers)
    calibrated = partial(calibrate, scratch, rows, settings)
    model = train(rows.corpus, _with_room(options, rows), workers, calibrated)
    if not model.converged:
        warnings.warn(
            f"The fit had not converged after {model.steps} iterations; the model is usable, "
            "and a larger width or l2 would converge sooner.",
            RuntimeWarning,
            stacklevel=1,
        )
    workers.announce("Writing the model")
    return model_query(scratch, rows, model, settings, given["method"], options)


def _with_room(options: Options, rows: TrainingRows) -> Options:
    """Centring a vector gives each label one more weight, which counts towards max_features."""
    if options.max_features is None or rows.centring is None:
        return options
    if (labels := len(rows.label_ids)) >= options.max_features:
        raise MaxentError(
            f"With a vector_column, max_features must be above the number of labels ({labels:,})."
        )
    return replace(options, max_features=options.max_features - labels)
