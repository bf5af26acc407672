"""Rows made ready to fit: their values, their guide, and the problem that a setting poses."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from .arrays import Array, squared, weighed
from .closed_form import FORMS, ClosedForm, Terms
from .corpus import Corpus
from .evidence import Kind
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
        self.rows = {Kind(kind): corpus.rows(kind) for kind in np.unique(corpus.kinds)}
        self.text = corpus.rows(Kind.TEXT)
        self.scales = feature_scales(corpus, options.values)
        self.values = feature_values(corpus, options.values, self.scales, precision)
        self.targets: Array = np.ascontiguousarray(corpus.targets, precision)
        self.copies: Array = corpus.copies.astype(precision)
        self.row_weights = row_weights = corpus.row_weights
        self.energies = weighed(squared(self.values), row_weights).sum(axis=1) * corpus.copies
        self.widths = unit_widths(options.widths, self.values, self.targets, row_weights)
        self.strengths = np.ones(len(self.scales))
        # A column may tell little alone and much beside the text, so only the text is guided.
        self.closed_forms = {
            kind: ClosedForm(self.values[rows], self.targets, corpus.copies[rows], row_weights)
            for kind, rows in self.rows.items()
            if options.guided is not False and kind <= Kind.SUBWORDS
        }
        for kind, closed_form in self.closed_forms.items():
            self.strengths[self.rows[kind]] = closed_form.strengths() + _LEAST_STRENGTH
        # Closed-form weights would give a weight to every pair, selected or not.
        self.forms = [one for one in FORMS if one[0] in self.closed_forms and not options.selects]
        self.allowed: Array | None = None  # (F, K), once pairs have been selected

    def length(self, kind: Kind) -> float:
        """The root mean square length of one kind's values, in the documents that have any."""
        rows = self.rows[kind]
        holders = float(self.row_weights[abs(self.values[rows]).sum(axis=0) > 0].sum())
        return float(np.sqrt(self.energies[rows].sum() / (holders or 1))) or 1.0

    def strongest_pull(self, kind: Kind) -> float:
        """The width beyond which every weight of one kind is 0."""
        means = weighed(self.targets, self.row_weights).mean(axis=1, keepdims=True)
        shares = means / float(self.row_weights.mean())
        surprises = weighed(self.targets - shares, self.row_weights)
        rows = self.rows[kind]
        pulls, widths = np.abs(self.values[rows] @ surprises.T), self.widths[rows]
        return float((pulls / np.where(widths > 0, widths, 1)).max())

    def problems(self, setting: Setting) -> Callable[[slice], Problem]:
        """Each block's problem. Scaling a feature by s is the same as dividing its width by s and
        its 2-norm term by s², so guidance and emphasis leave the values alone. Guidance keeps each
        kind's total energy.
        """
        guide = self.strengths**setting.guidance
        for kind, rows in self.rows.items():
            if (energies := self.energies[rows]).any():
                guide[rows] /= np.sqrt((guide[rows] ** 2 * energies).sum() / energies.sum())
            guide[rows] *= setting.emphasis(kind) or 1
        guide = guide.astype(self.values.dtype)[:, None]
        width, l2 = setting.width / guide, setting.l2 / (guide**2 * self.copies[:, None])

        def problem(block: slice) -> Problem:
            widths = self.widths if self.widths.shape[1] == 1 else self.widths[:, block]
            return Problem(self.values, self.targets[block], width * widths, l2, self.row_weights)

        return problem

    def fits(
        self,
        setting: Setting,
        tolerance: float,
        most_steps: int,
        starts: Sequence[Solution] | None = None,
    ) -> list[Callable[[Report], Solution]]:
        """A task for each block."""
        problem_of, allowed = self.problems(setting), self.allowed
        if not setting.subwords:
            shape = len(self.scales), len(self.targets)
            allowed = np.ones(shape, bool) if allowed is None else allowed.copy()
            allowed[self.rows[Kind.SUBWORDS]] = False

        def fit(place: int, report: Report) -> Solution:
            block, start = self.blocks[place], starts[place] if starts else None
            if allowed is None:
                return solve(problem_of(block), tolerance, most_steps, start, report)
            among = allowed[:, block]
            return solve_among(among, problem_of(block), tolerance, most_steps, start, report)

        return [partial(fit, place) for place in range(len(self.blocks))]

    def terms(self, solutions: Sequence[Solution], shares: Array) -> Terms:
        """The weights of each copy of a feature, with these shares of the closed `forms`."""
        weights = np.hstack([solution.weights for solution in solutions]) / self.copies[:, None]
        terms = Terms(np.zeros(weights.shape[1]), np.zeros(len(weights)), weights)
        for (kind, form, smoothing), share in zip(self.forms, shares.tolist(), strict=False):
            if share > 0:
                terms.add(share, self.closed_forms[kind].terms(form, smoothing), self.rows[kind])
        return terms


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
    narrowed = replace(problem, values=problem.values[rows], width=width, l2=problem.l2[rows])
    if start:
        start = replace(start, weights=start.weights[rows] * allowed[rows])
    solution = solve(narrowed, tolerance, most_steps, start, report)
    weights = np.zeros(allowed.shape, solution.weights.dtype)
    weights[rows] = solution.weights
    return replace(solution, weights=weights)
