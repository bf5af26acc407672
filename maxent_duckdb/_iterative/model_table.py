"""A fitted model as the rows of docs/model-format.md."""

from dataclasses import asdict

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from .._quoting import identifier, literal
from .._solver.arrays import presence
from .._solver.options import Options
from .._solver.training import Model
from .options import ISFS_OPTIONS, UNUSED
from .reading import TrainingRows
from .scratch import Scratch


def model_view(
    scratch: Scratch, rows: TrainingRows, model: Model, settings: str, method: str, options: Options
) -> str:
    results = ", ".join(
        f"{literal(value)} AS {identifier(name)}"
        for name, value in _results(model, method, options).items()
    )
    setting_rows = scratch.table(f"""
        UNPIVOT (
            SELECT COLUMNS(*)::VARCHAR FROM (
                SELECT {settings}.*, documents, skipped AS skipped_documents, {results}
                FROM {settings}, {rows.label_table} WHERE label_id = 0
            )
        ) ON COLUMNS(*) INTO NAME setting VALUE value
    """)
    return scratch.view(f"""
        SELECT
            kind, format_version, setting, value, label, label_id, feature, documents,
            null::BIGINT AS mass, weight, scale, unseen, slope, bias
        FROM (
            SELECT 'header' AS kind, 1 AS format_version
            UNION ALL BY NAME
            SELECT 'setting' AS kind, * FROM {setting_rows}
            UNION ALL BY NAME (
                SELECT 'label' AS kind, * FROM {rows.label_table}
                INNER JOIN {scratch.arrow(_label_rows(rows, model))} USING (label_id)
                ORDER BY label_id ASC
            )
            UNION ALL BY NAME
            SELECT if(label_id = 0, 'feature', 'pair') AS kind, *
            FROM {scratch.arrow(_weight_rows(rows, model))}
        )
    """)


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
        "count_rows": len(model.shared) + model.pairs.nnz,
    }
    left_out = ["calibrate", "min_count", *UNUSED[method]]
    left_out += ISFS_OPTIONS if options.selection != "isfs" else ()
    return {name: value for name, value in results.items() if name not in left_out}


def _label_rows(rows: TrainingRows, model: Model) -> pa.Table:
    label_count = len(model.constants)
    return pa.table(
        {
            "label_id": rows.label_ids,
            "weight": model.constants.astype(np.float64),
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
