"""Improved sequential forward selection (section 3.2 of the paper).

Each round adds the pair with the highest gain and its r companions, then refits.
"""

import numpy as np

from .arrays import Array, Sparse, holders, largest, whole
from .association import chi_and_mi
from .gain import gains, rough_gains, typical_values
from .likelihood import block_loss, prior_scores
from .options import Options, Setting
from .sample import Sample, solve_among
from .workers import Report
from .working_set import Problem, Solution

# Exact gains are worked out for the pairs with the best rough ones.
_SHORTLIST = 32
# A round changes one label much and its rivals little, so their shortlist lasts several rounds.
_LONGEST_REUSE = 8
_REFIT_TOLERANCE = 1e-3
_REFIT_STEPS = 10
_LEAST_GAIN = 1e-6


def forward_selection(sample: Sample, options: Options, setting: Setting, report: Report) -> Array:
    """(F, K) the selected pairs: `max_features` of them, or fewer if no other would gain."""
    assert options.max_features is not None
    problem_of, typical = (
        sample.problems(setting),
        typical_values(sample.values, sample.row_weights),
    )
    by_document = sample.values.T.tocsr()
    copies = whole(sample.row_weights)
    with_features = holders(sample.values, copies)
    searches = []
    for block in sample.blocks:
        report(0)
        searches.append(_Search(problem_of(block), typical))
    room = options.max_features
    while room:
        search = max(searches, key=lambda search: search.best_gain)
        if search.best_gain <= _LEAST_GAIN:
            break
        feature, label = search.best_pair
        search.allowed[feature, label] = True
        count = min(options.companions, room - 1)
        others = _companions(search, by_document, copies, with_features, options, count)
        search.allowed[others, label] = True
        room -= 1 + len(others)
        report(1 - room / options.max_features)
        search.refit(lambda _: report(0))
    return np.hstack([search.allowed for search in searches])


class _Search:
    """One block's model so far, and its best next pair."""

    def __init__(self, problem: Problem, typical: Array) -> None:
        self.problem, self.typical = problem, typical
        shape = problem.values.shape[0], len(problem.targets)
        self.allowed = np.zeros(shape, bool)
        self.solution = Solution(
            np.zeros(shape, typical.dtype), prior_scores(problem.targets, problem.row_weights)
        )
        self.reuse = min(shape[1], _LONGEST_REUSE)
        self.rounds = 0
        self.best_gain: float = 0.0
        self.refit(lambda _: None, 1e-12)

    def refit(self, report: Report, tolerance: float = _REFIT_TOLERANCE) -> None:
        problem = self.problem
        self.solution = solve_among(
            self.allowed, problem, tolerance, _REFIT_STEPS, self.solution, report
        )
        self.probabilities = probabilities = block_loss(
            self.solution.scores(problem.values), problem.targets
        )[1]
        is_stale = self.rounds % self.reuse == 0
        if not is_stale:
            self._find_best(probabilities)
        if is_stale or self.best_gain <= _LEAST_GAIN:
            rough = (rough_gains(problem, probabilities, self.typical) * ~self.allowed).ravel()
            hopeful = np.flatnonzero(rough > 0)
            self.shortlist = hopeful[largest(rough[hopeful], _SHORTLIST * self.reuse)]
            self._find_best(probabilities)
        self.rounds += 1

    def _find_best(self, probabilities: Array) -> None:
        pairs = self.shortlist[~self.allowed.ravel()[self.shortlist]]
        self.best_gain, self.best_pair = 0.0, (0, 0)
        if len(pairs):
            features, labels = np.divmod(pairs, self.allowed.shape[1])
            exact = gains(self.problem, probabilities, features, labels)
            best = exact.argmax()
            self.best_gain, self.best_pair = exact[best], (features[best], labels[best])


def _companions(
    search: _Search,
    by_document: Sparse,
    copies: Array,
    with_features: Array,
    options: Options,
    count: int,
) -> Array:
    """The unselected features that occur most with the best pair's feature."""
    values, (feature, label) = search.problem.values, search.best_pair
    documents = values.indices[values.indptr[feature] : values.indptr[feature + 1]]
    held = by_document[documents]
    candidates, places = np.unique(held.indices, return_inverse=True)
    both = np.bincount(places, np.repeat(copies[documents], np.diff(held.indptr)))
    with_feature, in_set, in_all = with_features[candidates], with_features[feature], copies.sum()
    is_open = ~search.allowed[candidates, label]
    is_open &= both * in_all > with_feature.astype(np.int64) * in_set
    if not is_open.any():
        return np.arange(0)
    chi, mi = chi_and_mi(both[is_open], with_feature[is_open], int(in_set), int(in_all))
    merits = options.chi_weight * chi / chi.max() + options.mi_weight * mi / max(mi.max(), 1e-300)
    return candidates[is_open][largest(merits, count)]
