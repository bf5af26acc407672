"""Judge settings on training rows that their fit never saw."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from .arrays import Array, Sparse
from .calibration import HeldOutScores
from .contributions import leads
from .corpus import FOLDS, Corpus
from .evidence import Kind
from .mixture import Mixture, mix
from .options import Options, Setting
from .sample import Sample
from .values import feature_values
from .workers import Report, Workers
from .working_set import Solution

_ENOUGH_ROWS = 4000
_MOST_WORK = 30_000_000
_FEWEST_ROWS = 10
_TOLERANCE = 5e-3
_MOST_STEPS = 60


@dataclass(frozen=True)
class Fold:
    sample: Sample  # the other folds' rows
    values: Sparse  # (F, rows held out)
    targets: Array


@dataclass(frozen=True)
class Trial:
    setting: Setting
    solutions: list[list[Solution]]  # by fold and block
    scores: Array  # (K, rows held out)
    mixture: Mixture


class HeldOut:
    """As many folds as it takes to judge well, and as can be afforded."""

    def __init__(self, corpus: Corpus, options: Options) -> None:
        self.multi_label = corpus.multi_label
        most_folds = 1 if options.selection == "isfs" else max(1, _MOST_WORK // corpus.work)
        self.folds: list[Fold] = []
        self.rows = 0
        for number in range(FOLDS):
            if len(self.folds) == most_folds or self.rows >= _ENOUGH_ROWS:
                break
            held = corpus.part(
                _repeated(np.flatnonzero(corpus.folds == number), corpus.row_weights)
            )
            kept = corpus.part(~corpus.left_out[number])
            if held.counts.nnz and kept.counts.nnz:
                sample = Sample(kept, options, np.float32)
                values = feature_values(held, options.values, sample.scales, np.float32)
                self.folds.append(Fold(sample, values, held.targets.astype(np.float32)))
                self.rows += len(held.folds)
        self.is_enough = False
        if self.folds:
            self._gather()

    def _gather(self) -> None:
        folds = self.folds
        self.targets = np.hstack([fold.targets for fold in folds])
        self.is_known = np.concatenate([abs(fold.values).sum(axis=0) > 0 for fold in folds])
        # A row whose label the other folds lack is wrong under any setting.
        is_learnable = np.concatenate(
            [fold.targets[fold.sample.targets.any(axis=1)].any(axis=0) for fold in folds]
        )
        self.is_evidence = self.is_known & (is_learnable | self.multi_label)
        evidence = self.targets[:, self.is_evidence]
        self.is_enough = evidence.shape[1] >= _FEWEST_ROWS and (
            self.multi_label or evidence.any(axis=1).sum() > 1
        )
        self.forms = folds[0].sample.forms
        self.closed_scores = [
            np.hstack([_closed_scores(fold, *form) for fold in folds]) for form in self.forms
        ]

    def trials(
        self, settings: list[Setting], start: Trial | None, stage: str, workers: Workers
    ) -> list[Trial]:
        """Fit each setting on each fold, from `start`'s weights, and mix it."""
        tasks = [
            task
            for setting in settings
            for place, fold in enumerate(self.folds)
            for task in fold.sample.fits(
                setting, _TOLERANCE, _MOST_STEPS, start.solutions[place] if start else None
            )
        ]
        solved = iter(workers.run(stage, tasks))

        def judge(setting: Setting, solutions: list[list[Solution]], report: Report) -> Trial:
            scores = np.block(
                [
                    [
                        solved.scores(fold.values)
                        for solved, fold in zip(block, self.folds, strict=True)
                    ]
                    for block in zip(*solutions, strict=True)
                ]
            )
            return Trial(setting, solutions, scores, self.mixture(scores, setting))

        judgements = [
            partial(judge, setting, [[next(solved) for _ in f.sample.blocks] for f in self.folds])
            for setting in settings
        ]
        return Workers(workers.threads).run(stage, judgements)

    def mixture(self, scores: Array, mixed_as: Setting | None = None) -> Mixture:
        """Of the scores alone, or mixed with the closed forms of the kinds that a setting has."""
        parts = np.stack([scores, *self.closed_scores] if mixed_as else [scores])
        if mixed_as:
            parts[1:][[not mixed_as.emphasis(kind) for kind, _, _ in self.forms]] = 0
        parts, targets = (array.compress(self.is_evidence, -1) for array in (parts, self.targets))
        return mix(parts, targets, self.multi_label)

    def mixed_scores(self, trial: Trial, mixture: Mixture) -> HeldOutScores:
        scores = trial.scores.copy()
        for share, closed in zip(mixture.shares, self.closed_scores, strict=False):
            scores += share / mixture.slope * closed
        is_learnt = [
            np.broadcast_to(fold.sample.targets.any(axis=1, keepdims=True), fold.targets.shape)
            for fold in self.folds
        ]
        return HeldOutScores(scores, self.targets > 0, self.is_known, np.hstack(is_learnt))

    def leads(self, trial: Trial, mixture: Mixture) -> Array:
        """(F,) summed over the folds."""
        summed = np.zeros(len(self.folds[0].sample.scales))
        for fold, solutions in zip(self.folds, trial.solutions, strict=True):
            terms = fold.sample.terms(solutions, mixture.shares / mixture.slope)
            summed += leads(terms.table(fold.sample.text), fold.values, fold.targets)
        return summed


def _repeated(places: Array, row_weights: Array) -> Array:
    """Each place as often as its row counts, or in proportion if that would be more than enough."""
    ends = np.cumsum(np.append(0, row_weights[places]))
    if ends[-1] > (most := max(len(places), _ENOUGH_ROWS)):
        ends *= most / ends[-1]
    return np.repeat(places, np.diff(np.round(ends)).astype(np.int64))


def _closed_scores(fold: Fold, kind: Kind, form: str, smoothing: float) -> Array:
    sample, rows = fold.sample, fold.sample.rows[kind]
    weights = sample.closed_forms[kind].terms(form, smoothing).table().astype(np.float32)
    return (fold.values[rows].T @ (weights * sample.copies[rows, None])).T
