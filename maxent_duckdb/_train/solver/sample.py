"""Rows made ready to fit: their values, their guide, and the problem that a setting poses."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from .arrays import Array, squared
from .closed_form import ClosedForm
from .corpus import Corpus
from .options import Options, Setting
from .values import feature_scales, feature_values
from .widths import unit_widths
from .workers import Report
from .working_set import Problem, Solution, solve

# Guidance never silences a feature altogether.
_LEAST_STRENGTH = 0.05


class Sample:
    def __init__(self, corpus: Corpus, options: Options, precision: type) -> None:
        self.blocks = corpus.blocks
        self.scales = feature_scales(corpus, options.values)
        self.values = feature_values(corpus, options.values, self.scales, precision)
        self.targets: Array = np.ascontiguousarray(corpus.targets, precision)
        self.copies: Array = corpus.copies.astype(precision)
        self.energies = squared(self.values).sum(axis=1) * corpus.copies
        self.widths = unit_widths(options.widths, self.values, self.targets)
        self.strengths = np.ones(len(self.scales))
        if options.guided is not False:
            self.closed_form = ClosedForm(self.values, self.targets, corpus.copies)
            self.strengths = self.closed_form.strengths() + _LEAST_STRENGTH
        self.allowed: Array | None = None  # (F, K), once pairs have been selected

    @property
    def document_length(self) -> float:
        """The root mean square of the documents' Euclidean lengths."""
        return float(np.sqrt(self.energies.sum() / self.values.shape[1]))

    @property
    def strongest_pull(self) -> float:
        """The width beyond which every weight is 0."""
        surprises = self.targets - self.targets.mean(axis=1, keepdims=True)
        return float((np.abs(self.values @ surprises.T) / self.widths).max())

    def problems(self, setting: Setting) -> Callable[[slice], Problem]:
        """Each block's problem. Scaling a feature by s is the same as dividing its width by s and
        its 2-norm term by s², so guidance leaves the values alone. It keeps their total energy.
        """
        guide = self.strengths**setting.guidance
        guide /= np.sqrt((guide**2 * self.energies).sum() / self.energies.sum())
        guide = guide.astype(self.values.dtype)[:, None]
        width, l2 = setting.width / guide, setting.l2 / (guide**2 * self.copies[:, None])

        def problem(block: slice) -> Problem:
            widths = self.widths if self.widths.shape[1] == 1 else self.widths[:, block]
            return Problem(self.values, self.targets[block], width * widths, l2)

        return problem

    def fits(
        self,
        setting: Setting,
        tolerance: float,
        most_steps: int,
        starts: Sequence[Solution] | None = None,
    ) -> list[Callable[[Report], Solution]]:
        """A task for each block."""
        problem_of = self.problems(setting)

        def fit(place: int, report: Report) -> Solution:
            block, start = self.blocks[place], starts[place] if starts else None
            if self.allowed is None:
                return solve(problem_of(block), tolerance, most_steps, start, report)
            allowed = self.allowed[:, block]
            return solve_among(allowed, problem_of(block), tolerance, most_steps, start, report)

        return [partial(fit, place) for place in range(len(self.blocks))]


def solve_among(
    allowed: Array,
    problem: Problem,
    tolerance: float,
    most_steps: int,
    start: Solution | None,
    report: Report,
) -> Solution:
    """`solve`, where only the `allowed` (F, K) pairs have a constraint, and so a weight."""
    rows = np.flatnonzero(allowed.any(axis=1))
    width = np.where(allowed[rows], problem.width[rows], np.inf)
    narrowed = Problem(problem.values[rows], problem.targets, width, problem.l2[rows])
    if start:
        start = replace(start, weights=start.weights[rows] * allowed[rows])
    solution = solve(narrowed, tolerance, most_steps, start, report)
    weights = np.zeros(allowed.shape, solution.weights.dtype)
    weights[rows] = solution.weights
    return replace(solution, weights=weights)
