"""A fitted model as the rows of docs/model-format.md."""

from dataclasses import asdict

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from .._core.quoting import call, literal
from .._core.tables import Scratch
from .arrays import holders, presence, weighed, whole
from .contributions import shares
from .evidence import Kind, evidence_of, key
from .options import ISFS_OPTIONS, UNUSED, Options
from .reading import TrainingRows
from .training import Model
from .vectors import Centring


def model_query(
    scratch: Scratch, rows: TrainingRows, model: Model, settings: str, method: str, options: Options
) -> str:
    has_subwords = model.setting.subwords > 0 and Kind.SUBWORDS in rows.corpus.kinds
    own = _results(model, method, options) | {
        "subwords": has_subwords or None,
        "blend": _blend(rows, model),
    }
    results = scratch.view(
        f"SELECT unnest({literal(own)}), cuts, vector_size, warnings FROM {rows.found_table}"
    )
    kept = [Kind.TEXT, Kind.COLUMNS, *[Kind.SUBWORDS] * has_subwords]
    tables = [_weight_rows(rows, model, rows.corpus.rows(kind)) for kind in kept]
    if rows.centring:
        tables.append(_vector_rows(rows, model, rows.centring).cast(tables[0].schema))
    terms, weights = map(scratch.arrow, (_label_rows(rows, model), pa.concat_tables(tables)))
    body = scratch.table(f"FROM {call('_maxent_body_rows', weights)}")
    documents = scratch.table(f"FROM {call('_maxent_document_rows', rows.row_table)}")
    head = settings, rows.label_table, results, terms
    return f"FROM {call('_maxent_with_head', *head, body, documents)}"


def _results(model: Model, method: str, options: Options) -> dict[str, object]:
    """The settings that the solver adds to those that SQL checked."""
    results = asdict(options) | {
        "method": method,
        "width": model.setting.width,
        "l2": model.setting.l2,
        "guided": model.guided,
        "guidance": model.setting.guidance,
        "held_out_accuracy": model.calibration.held_out_accuracy,
        "cut": model.calibration.cut,
        "converged": model.converged,
        "iterations": model.steps,
    }
    left_out = ["calibrate", "min_count", *UNUSED[method]]
    left_out += ISFS_OPTIONS if options.selection != "isfs" else ()
    return {name: value for name, value in results.items() if name not in left_out}


def _blend(rows: TrainingRows, model: Model) -> list[dict[str, object]]:
    """Each evidence in use, with its emphasis as the slope."""
    evidence = evidence_of(rows.features)
    places = evidence.indices.to_numpy()
    kinds = rows.corpus.kinds[np.unique(places, return_index=True)[1]]
    parts = zip(evidence.dictionary.to_pylist(), kinds, shares(model.leads, places), strict=True)
    return [
        {"evidence": name, "form": "fitted", "slope": slope, "share": share}
        for name, kind, share in parts
        if (slope := model.setting.emphasis(kind))
    ]


def _label_rows(rows: TrainingRows, model: Model) -> pa.Table:
    label_count = len(model.constants)
    return pa.table(
        {
            "label_id": rows.label_ids,
            "constant": model.constants.astype(np.float64),
            "unseen": model.unseen,
            "slope": np.full(label_count, model.calibration.slope),
            "bias": model.calibration.biases,
            "mass": pa.array(model.calibration.examples, pa.int64()),
            "scale": pa.nulls(label_count, pa.float64()),
        }
    )


def _weight_rows(rows: TrainingRows, model: Model, part: slice) -> pa.Table:
    """Each feature's row, followed by its pairs'."""
    counts, pairs = rows.corpus.counts[part], model.pairs[part]
    starts, sizes = pairs.indptr[:-1], np.diff(pairs.indptr)
    copies = whole(rows.corpus.row_weights)
    together = presence(counts) @ weighed(csr_array(rows.corpus.targets, dtype=float), copies).T
    # The 1 keeps a cell for a pair that has a weight and no document.
    together = (together.multiply(presence(pairs)) + presence(pairs)).sorted_indices().data - 1
    features = np.repeat(np.arange(part.start, part.stop), sizes + 1)
    return pa.table(
        {
            "feature": rows.features.take(features),
            "label_id": np.insert(rows.label_ids[pairs.indices], starts, 0),
            "documents": np.insert(together.astype(np.int64), starts, holders(counts, copies)),
            "weight": np.insert(pairs.data.astype(np.float64), starts, model.shared[part]),
            "scale": model.scales[features],
        }
    )


def _vector_rows(rows: TrainingRows, model: Model, centring: Centring) -> pa.Table:
    """Every dimension under label 0 and every label, as the scorer takes them as whole lists."""
    part = rows.corpus.rows(Kind.VECTOR)
    weights = np.insert(centring.undone(model.pairs[part].toarray()), 0, 0, axis=1)
    having = rows.corpus.counts[[part.start]].indices
    copies = whole(rows.corpus.row_weights[having])
    documents = np.insert(rows.corpus.targets[:, having] @ copies, 0, copies.sum())
    dimensions, labels = np.indices(weights.shape).reshape(2, -1)
    keys = pa.array([key("vector", dimension) for dimension in range(len(weights))])
    return pa.table(
        {
            "feature": keys.take(dimensions),
            "label_id": np.insert(rows.label_ids, 0, 0)[labels],
            "documents": documents[labels],
            "weight": weights.ravel(),
            "scale": np.ones(weights.size),
        }
    )
