"""A fitted model as the rows of docs/model-format.md."""

from dataclasses import asdict

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from ..._core.quoting import call, literal
from ..._core.tables import Scratch
from .arrays import presence
from .options import ISFS_OPTIONS, UNUSED, Options
from .reading import TrainingRows
from .training import Model


def model_query(
    scratch: Scratch, rows: TrainingRows, model: Model, settings: str, method: str, options: Options
) -> str:
    results = scratch.view(f"SELECT unnest({literal(_results(model, method, options))})")
    terms, weights = map(scratch.arrow, (_label_rows(rows, model), _weight_rows(rows, model)))
    return (
        f"FROM {call('_maxent_model_table', settings, rows.label_table, results, terms, weights)}"
    )


def _results(model: Model, method: str, options: Options) -> dict[str, object]:
    """The settings that the solver adds to those that SQL checked."""
    results = asdict(options) | {
        "method": method,
        "width": model.setting.width,
        "l2": model.setting.l2,
        "guided": model.guided,
        "guidance": model.setting.guidance,
        "held_out_accuracy": model.held_out_accuracy,
        "converged": model.converged,
        "iterations": model.steps,
    }
    left_out = ["calibrate", "min_count", *UNUSED[method]]
    left_out += ISFS_OPTIONS if options.selection != "isfs" else ()
    return {name: value for name, value in results.items() if name not in left_out}


def _label_rows(rows: TrainingRows, model: Model) -> pa.Table:
    label_count = len(model.constants)
    return pa.table(
        {
            "label_id": rows.label_ids,
            "constant": model.constants.astype(np.float64),
            "unseen": model.unseen,
            "slope": np.full(label_count, model.slope),
            "bias": model.biases,
        }
    )


def _weight_rows(rows: TrainingRows, model: Model) -> pa.Table:
    """Each feature's row, followed by its pairs'."""
    counts, pairs = rows.corpus.counts, model.pairs
    starts, sizes = pairs.indptr[:-1], np.diff(pairs.indptr)
    together = presence(counts) @ csr_array(rows.corpus.targets.T.astype(np.float32))
    # The 1 keeps a cell for a pair that has a weight and no document.
    together = (together.multiply(presence(pairs)) + presence(pairs)).sorted_indices().data - 1
    features = np.repeat(np.arange(len(sizes)), sizes + 1)
    return pa.table(
        {
            "feature": rows.features.take(features),
            "label_id": np.insert(rows.label_ids[pairs.indices], starts, 0),
            "documents": np.insert(together.astype(np.int64), starts, np.diff(counts.indptr)),
            "weight": np.insert(pairs.data.astype(np.float64), starts, model.shared),
            "scale": model.scales[features],
        }
    )
