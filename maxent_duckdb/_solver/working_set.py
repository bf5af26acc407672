"""Equation 4, maximised on a working set of weights.

Times -n, and with λ = α - β, it is

    loss(constants + λᵀx) + Σ width · (α + β) + ½ Σ l2 · λ²,    α, β ≥ 0.

At most one of α and β is above zero at the optimum. So each round takes the weights in use and the
worst violators of |observed - expected| ≤ width, gives each only the variable on its side, and
descends.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import log

import numpy as np

from .arrays import Array, Sparse, largest, squared, total, weighed
from .descent import minimise
from .likelihood import block_loss, prior_scores
from .workers import Report, unwatched

_STEPS_A_ROUND = 20
_LEAST_CURVATURE = 1e-9


@dataclass(frozen=True)
class Problem:
    """One block of labels. The arithmetic has the precision of `values`."""

    values: Sparse  # (F, n)
    targets: Array  # (K, n)
    width: Array  # (F, K) or (F, 1); infinite where a pair may have no weight
    l2: Array  # (F, 1)
    row_weights: Array | float = 1  # (n,)


@dataclass(frozen=True)
class Solution:
    weights: Array  # (F, K)
    constants: Array  # (K,)
    steps: int = 0
    converged: bool = False

    def scores(self, values: Sparse) -> Array:
        """(K, n)"""
        used = np.flatnonzero(self.weights.any(axis=1))
        return _scores(values[used].T, self.weights[used], self.constants)


def solve(
    problem: Problem,
    tolerance: float,
    most_steps: int,
    start: Solution | None = None,
    report: Report = unwatched,
) -> Solution:
    """Converged means that Σ slope² / curvature, over all variables that are free to move, is under
    `tolerance` times the objective. That sum is twice what their own Newton steps would gain.
    """
    values, targets = problem.values, problem.targets
    if start is None:
        start = Solution(
            np.zeros((values.shape[0], len(targets))), prior_scores(targets, problem.row_weights)
        )
    weights, constants = start.weights.astype(values.dtype), start.constants.astype(values.dtype)
    scores = Solution(weights, constants).scores(values)
    steps, stalled = 0, False
    while True:
        working = _WorkingSet(problem, weights, scores)
        enough = tolerance * max(working.objective, 1.0)
        converged = working.unsettled <= enough
        if converged or stalled or steps >= most_steps:
            return Solution(weights, constants, steps, converged)
        share = log(working.unsettled / max(working.objective, 1.0)) / log(tolerance)
        working.drop_mild_violators()
        constants, scores, taken = working.descend(
            weights,
            constants,
            min(_STEPS_A_ROUND, most_steps - steps),
            max(enough / 2, working.unsettled / 1000),
            partial(report, share),
        )
        steps, stalled = steps + taken, taken == 0


class _WorkingSet:
    """The pairs that have a weight or break their constraint, as places in the flat weights."""

    def __init__(self, problem: Problem, weights: Array, scores: Array) -> None:
        self.problem = problem
        loss, probabilities = block_loss(scores, problem.targets, problem.row_weights)
        residuals = probabilities - problem.targets
        # Where a label is confidently missed, as one that the warm start never saw is, the loss has
        # almost no curvature, and a Newton step would be so long that no backtracking could save
        # it.
        variances = np.maximum(probabilities * (1 - probabilities), np.abs(residuals) / 8)
        residuals = weighed(residuals, problem.row_weights)
        variances = weighed(variances, problem.row_weights)
        excess = problem.values @ residuals.T  # expected - observed
        self.pairs = np.flatnonzero((weights != 0) | (np.abs(excess) > problem.width))
        self._lay_out()

        weight, excess = weights.ravel()[self.pairs], excess.ravel()[self.pairs]
        self.sizes = np.abs(weight)
        self.signs = np.sign(np.where(weight != 0, weight, -excess))
        self.objective = loss + total(self.sizes * (self.width + self.l2 * self.sizes / 2))
        self.curvatures = (squared(self.values) @ variances.T).ravel()[self.cells]
        self.curvatures += self.l2 + _LEAST_CURVATURE
        self.constant_curvatures = variances.sum(axis=1) + _LEAST_CURVATURE
        slopes = self.signs * excess + self.width + self.l2 * self.sizes
        self.gains = slopes**2 / self.curvatures
        constant_gains = residuals.sum(axis=1) ** 2 / self.constant_curvatures
        self.unsettled = total(self.gains) + total(constant_gains)

    def _lay_out(self) -> None:
        """Keep the features that the pairs use, and find each pair's cell in their weights."""
        problem, label_count = self.problem, len(self.problem.targets)
        features, labels = np.divmod(self.pairs, label_count)
        is_first = np.diff(features, prepend=-1) != 0
        self.values = problem.values[features[is_first]]
        self.cells = (np.cumsum(is_first) - 1) * label_count + labels
        self.width = problem.width[features, labels % problem.width.shape[1]]
        self.l2 = problem.l2[features, labels % problem.l2.shape[1]]

    def drop_mild_violators(self) -> None:
        """Most constraints that are broken far from the optimum hold at it, so grow by degrees."""
        label_count, document_count = self.problem.targets.shape
        room = 3 * np.count_nonzero(self.sizes) + (100 if label_count == 1 else 50 * document_count)
        if len(self.pairs) > room:
            kept = largest(np.where(self.sizes > 0, np.inf, self.gains), int(room))
            self.pairs, self.sizes = self.pairs[kept], self.sizes[kept]
            self.signs, self.curvatures = self.signs[kept], self.curvatures[kept]
            self._lay_out()

    def descend(
        self, weights: Array, constants: Array, steps: int, flat: float, check: Callable[[], None]
    ) -> tuple[Array, Array, int]:
        """Improve `weights` in place. Returns the new constants and scores, and the steps taken.

        The variables are the constants, then each pair's α or β, in units that give every one a
        curvature of 1.
        """
        targets, by_feature, by_document = self.problem.targets, self.values, self.values.T
        label_count = len(targets)
        units, constant_units = self.curvatures**-0.5, self.constant_curvatures**-0.5
        signed_units, width, l2 = self.signs * units, self.width * units, self.l2 * units**2
        table = np.zeros((by_feature.shape[0], label_count), weights.dtype)

        def scores_at(point: Array) -> Array:
            table.ravel()[self.cells] = point[label_count:] * signed_units
            return _scores(by_document, table, point[:label_count] * constant_units)

        def objective(point: Array) -> tuple[float, Array]:
            check()
            loss, residuals = block_loss(scores_at(point), targets, self.problem.row_weights)
            residuals -= targets
            residuals = weighed(residuals, self.problem.row_weights)
            sizes = point[label_count:]
            pull = l2 * sizes
            slopes = (by_feature @ residuals.T).ravel()[self.cells] * signed_units + width + pull
            gradient = np.concatenate([residuals.sum(axis=1) * constant_units, slopes])
            return loss + total(sizes * (width + pull / 2)), gradient

        point = np.concatenate([constants / constant_units, self.sizes / units])
        lower = np.zeros_like(point)
        lower[:label_count] = -np.inf
        point, taken = minimise(objective, point, lower, steps, flat)
        np.put(weights, self.pairs, point[label_count:] * signed_units)
        return point[:label_count] * constant_units, scores_at(point), taken


def _scores(by_document: Sparse, weights: Array, constants: Array) -> Array:
    return np.add((by_document @ weights).T, constants[:, None], order="C")
