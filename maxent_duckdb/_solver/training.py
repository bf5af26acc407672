"""From counts to a finished model: select, tune on held-out rows, fit all rows, calibrate."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from .arrays import Array, Sparse
from .calibration import Calibration, harmless_biases
from .contributions import leads
from .corpus import Corpus, merge_copies
from .held_out import HeldOut
from .options import Options, Setting
from .sample import Sample
from .selection import select
from .tuning import FIRST_STAGE, Ladders, first_trial, is_clearly_better, tune
from .workers import Workers
from .working_set import Solution

# A small problem is solved in double precision, far beyond what changes a prediction.
_SMALL_WORK = 2_000_000
_SMALL_TOLERANCE = 1e-10
_GIVEN_TOLERANCE = 1e-4
_TUNED_TOLERANCE = 1e-3
_MOST_STEPS = 2000
# Closed-form weights make the model as large as the closed form's own, so they must earn it.
_MIXING_MARGIN = 0.01


@dataclass(frozen=True)
class Model:
    """z = biases + slope · (constants + Σ value · (unseen + shared + pair weight))

    Only words and phrases take `unseen`.
    """

    unseen: Array  # (K,)
    shared: Array  # (F,)
    pairs: Sparse  # (F, K)
    constants: Array  # (K,)
    scales: Array  # (F,)
    leads: Array  # (F,) how much each feature tells true labels from the others
    slope: float
    biases: Array  # (K,)
    setting: Setting
    guided: bool
    held_out_accuracy: float | None
    steps: int
    converged: bool


@dataclass(frozen=True)
class _Choice:
    setting: Setting
    calibration: Calibration
    starts: list[Solution] | None = None
    accuracy: float | None = None
    leads: Array | None = None


def train(corpus: Corpus, options: Options, workers: Workers) -> Model:
    rows = np.arange(corpus.counts.shape[0])
    if not options.selects:
        corpus, rows = merge_copies(corpus)
    is_small = corpus.work <= _SMALL_WORK
    sample = Sample(corpus, options, np.float64 if is_small else np.float32)
    ladders = Ladders(options, sample)
    choice = _choose(corpus, sample, ladders, options, workers)

    tolerance = _TUNED_TOLERANCE if ladders.have_choices else _GIVEN_TOLERANCE
    tasks = sample.fits(
        choice.setting, _SMALL_TOLERANCE if is_small else tolerance, _MOST_STEPS, choice.starts
    )
    solutions = workers.run("Fitting to all rows", tasks)

    calibration = choice.calibration
    terms = sample.terms(solutions, calibration.shares / calibration.slope)
    constants = np.concatenate([solution.constants for solution in solutions])
    weights = terms.table(sample.text).astype(sample.values.dtype)
    scores = (
        calibration.slope * (sample.values.T @ (weights * sample.copies[:, None]) + constants).T
    )
    told = leads(weights, sample.values, sample.targets) if choice.leads is None else choice.leads
    return Model(
        unseen=terms.unseen,
        shared=terms.shared[rows],
        pairs=csr_array(terms.pairs)[rows],
        constants=constants,
        scales=sample.scales[rows],
        leads=told[rows],
        slope=calibration.slope,
        biases=harmless_biases(calibration.biases, scores, corpus.targets, corpus.multi_label),
        setting=choice.setting,
        guided=choice.setting.guidance > 0 or bool(calibration.shares.any()),
        held_out_accuracy=choice.accuracy,
        steps=max(solution.steps for solution in solutions),
        converged=all(solution.converged for solution in solutions),
    )


def _choose(
    corpus: Corpus, sample: Sample, ladders: Ladders, options: Options, workers: Workers
) -> _Choice:
    """Select pairs, in `sample` and apart in each fold, then settle what was left out."""
    as_fitted = Calibration(1.0, np.zeros(0), np.zeros(len(corpus.targets)))
    held_out = HeldOut(corpus, options) if options.calibrate or ladders.have_choices else None
    if held_out is None or not held_out.is_enough:
        select([sample], options, ladders.usual, workers)
        return _Choice(ladders.usual, as_fitted)

    # Subwords are judged before selection, so that none is selected and then left out.
    setting = ladders.usual
    if not options.selects or ladders.doubts_subwords:
        best = first_trial(held_out, ladders, workers)
        setting = best.setting
    if options.selects:
        select([sample, *(fold.sample for fold in held_out.folds)], options, setting, workers)
        (best,) = held_out.trials([setting], None, FIRST_STAGE, workers)
    best = tune(held_out, ladders, best, workers)
    calibration = held_out.calibration(best.scores)
    if is_clearly_better(best.calibration, calibration, _MIXING_MARGIN):
        calibration = best.calibration
    if not options.calibrate:
        calibration = replace(as_fitted, shares=calibration.shares / calibration.slope)
    accuracy = held_out.accuracy(best.scores, calibration)
    told = held_out.leads(best, calibration)
    return _Choice(best.setting, calibration, best.solutions[0], accuracy, told)
