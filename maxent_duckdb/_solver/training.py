"""From counts to a finished model: select, tune on held-out rows, fit all rows, calibrate."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from .arrays import Array, Sparse
from .calibration import Calibration, HeldOutScores, harmless_biases
from .contributions import leads
from .corpus import Corpus, merge_copies
from .held_out import HeldOut
from .mixture import Mixture
from .options import Options, Setting
from .sample import Sample
from .selection import select
from .tuning import FIRST_STAGE, Grid, first_trial, is_clearly_better, tune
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
    calibration: Calibration
    setting: Setting
    guided: bool
    steps: int
    converged: bool


@dataclass(frozen=True)
class _Choice:
    setting: Setting
    mixture: Mixture
    held_out: HeldOutScores
    starts: list[Solution] | None = None
    leads: Array | None = None


def train(
    corpus: Corpus,
    options: Options,
    workers: Workers,
    calibrate: Callable[[HeldOutScores], Calibration],
) -> Model:
    rows = np.arange(corpus.counts.shape[0])
    if not options.selects:
        corpus, rows = merge_copies(corpus)
    is_small = corpus.work <= _SMALL_WORK
    sample = Sample(corpus, options, np.float64 if is_small else np.float32)
    grid = Grid(options, sample)
    choice = _choose(corpus, sample, grid, options, workers)

    tolerance = _TUNED_TOLERANCE if grid.have_choices else _GIVEN_TOLERANCE
    tasks = sample.fits(
        choice.setting, _SMALL_TOLERANCE if is_small else tolerance, _MOST_STEPS, choice.starts
    )
    solutions = workers.run("Fitting to all rows", tasks)

    mixture, calibration = choice.mixture, calibrate(choice.held_out)
    terms = sample.terms(solutions, mixture.shares / mixture.slope)
    constants = np.concatenate([solution.constants for solution in solutions])
    weights = terms.table(sample.text).astype(sample.values.dtype)
    scores = (
        calibration.slope * (sample.values.T @ (weights * sample.copies[:, None]) + constants).T
    )
    biases = harmless_biases(calibration.biases, scores, corpus.targets, corpus.multi_label)
    gains = choice.leads
    if gains is None:
        gains = leads(weights, sample.values, sample.targets, sample.row_weights)
    return Model(
        unseen=terms.unseen,
        shared=terms.shared[rows],
        pairs=csr_array(terms.pairs)[rows],
        constants=constants,
        scales=sample.scales[rows],
        leads=gains[rows],
        calibration=replace(calibration, biases=biases),
        setting=choice.setting,
        guided=choice.setting.guidance > 0 or bool(mixture.shares.any()),
        steps=max(solution.steps for solution in solutions),
        converged=all(solution.converged for solution in solutions),
    )


def _choose(
    corpus: Corpus, sample: Sample, grid: Grid, options: Options, workers: Workers
) -> _Choice:
    """Select pairs, in `sample` and apart in each fold, then settle what was left out."""
    held_out = HeldOut(corpus, options) if options.calibrate or grid.have_choices else None
    if held_out is None or not held_out.is_enough:
        select([sample], options, grid.usual, workers)
        none = corpus.targets[:, :0]
        unmixed = Mixture(1.0, np.zeros(0))
        return _Choice(grid.usual, unmixed, HeldOutScores(none, none, np.zeros(0, bool), none))

    # Subwords are judged before selection, so that none is selected and then left out.
    setting = grid.usual
    if not options.selects or grid.doubts_subwords:
        best = first_trial(held_out, grid, workers)
        setting = best.setting
    if options.selects:
        select([sample, *(fold.sample for fold in held_out.folds)], options, setting, workers)
        (best,) = held_out.trials([setting], None, FIRST_STAGE, workers)
    best = tune(held_out, grid, best, workers)
    mixture = held_out.mixture(best.scores)
    if is_clearly_better(best.mixture, mixture, _MIXING_MARGIN):
        mixture = best.mixture
    scores = held_out.mixed_scores(best, mixture)
    return _Choice(best.setting, mixture, scores, best.solutions[0], held_out.leads(best, mixture))
