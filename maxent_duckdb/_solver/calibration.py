"""The solver's held-out scores, calibrated by the macros that calibrate a closed form."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from .._core.quoting import call
from .._core.tables import Scratch
from .arrays import Array
from .reading import TrainingRows


@dataclass(frozen=True)
class HeldOutScores:
    scores: Array  # (K, n)
    targets: Array  # (K, n) of bool
    is_known: Array  # (n,) whether the fold's model knows anything in the row
    is_learnt: Array  # (K, n) whether the fold's model has the label


@dataclass(frozen=True)
class Calibration:
    slope: float
    biases: Array  # (K,)
    examples: list[int | None]  # of the labels that have few
    cut: float | None
    held_out_accuracy: float | None


def calibrate(
    scratch: Scratch, rows: TrainingRows, settings: str, held: HeldOutScores
) -> Calibration:
    labels, ids = np.nonzero(held.is_learnt)
    shares = np.average(rows.corpus.targets, 1, rows.corpus.row_weights).clip(1e-9, 1 - 1e-9)
    cells = {
        "id": ids + 1,
        "label_id": rows.label_ids[labels],
        "score": held.scores[labels, ids].astype(np.float64),
        "prior": np.log(shares / (1 - shares))[labels],
        "is_true": held.targets[labels, ids],
        "has_evidence": held.is_known[ids],
        "truths": held.targets.sum(axis=0)[ids],
    }
    tables = scratch.arrow(pa.table(cells)), rows.row_table, rows.label_table, settings
    calibrated = scratch.con.sql(f"FROM {call('_maxent_solver_calibration', *tables)}")
    [(fitted, cut, accuracy)] = calibrated.select("calibration, cut, held_out_accuracy").fetchall()
    by_id = {one["label_id"]: one for one in fitted}
    own = [by_id[label_id] for label_id in rows.label_ids]
    biases = np.array([one["bias"] for one in own])
    return Calibration(own[0]["slope"], biases, [one["examples"] for one in own], cut, accuracy)


def harmless_biases(biases: Array, scores: Array, targets: Array, multi_label: bool) -> Array:
    """If the (K, n) scores get every training row right, each keeps a tenth of its margin."""
    if multi_label:
        signs = np.where(targets, 1, -1)
        margins, lifts = signs * scores, signs * biases[:, None]
    else:
        truths = targets.argmax(axis=0)
        margins = (scores[truths, np.arange(len(truths))] - scores)[~targets]
        lifts = (biases[truths] - biases[:, None])[~targets]
    if margins.min() <= 0:
        return biases
    return biases * np.min(0.9 * margins[lifts < 0] / -lifts[lifts < 0], initial=1)
