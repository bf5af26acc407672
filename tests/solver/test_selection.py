"""Cut-off, ISFS, and a budget of weights."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array
from scipy.special import log_softmax
from scipy.stats import chi2_contingency
from sklearn.metrics import mutual_info_score
from support import corpus, info, scalar, tagged_corpus

from maxent_duckdb._solver.association import chi_and_mi
from maxent_duckdb._solver.gain import gains, rough_gains, typical_values
from maxent_duckdb._solver.working_set import Problem

both_kinds = pytest.mark.parametrize(
    "rows", [corpus(150), tagged_corpus(150)], ids=["softmax", "multi-label"]
)


def used_pairs(model):
    return {tuple(pair) for pair in np.argwhere(model.weights).tolist()}


def best_pair_by_brute_force(model, scores, width, multi_label, taken=()):
    def loss(weight, feature, label):
        moved = scores.copy()
        moved[:, label] += weight * model.values[:, feature]
        if multi_label:
            return (np.logaddexp(0, moved) - moved * model.targets).sum() + width * abs(weight)
        return width * abs(weight) - (log_softmax(moved, axis=1) * model.targets).sum()

    return min(
        (pair for pair in np.ndindex(model.weights.shape) if pair not in taken),
        key=lambda pair: minimize_scalar(loss, bounds=(-99, 99), args=pair).fun,
    )


@pytest.mark.matrix
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("make", [corpus, tagged_corpus])
@pytest.mark.parametrize("values", ["tfidf", "relative"])
def test_the_first_picks_of_isfs_match_a_brute_force_search(paper, values, make, seed):
    rows, multi_label = make(100, seed=seed), make is tagged_corpus
    options = {"selection": "isfs", "companions": 0, "width": 0.1, "l2": 0}
    one = paper(rows, values, max_features=1, **options)
    shares = one.targets.mean(axis=0)
    priors = np.tile(np.log(shares / (1 - shares * multi_label)), (len(rows), 1))
    first = best_pair_by_brute_force(one, priors, 0.1, multi_label)
    assert used_pairs(one) == {first}

    scores = one.values @ one.weights + one.constants
    second = best_pair_by_brute_force(one, scores, 0.1, multi_label, [first])
    assert used_pairs(paper(rows, values, max_features=2, **options)) == {first, second}


def test_gains_allow_for_values_below_zero():
    chance = np.random.default_rng(0)
    targets = (chance.random((1, 80)) < 0.5).astype(float)
    row = chance.normal(size=80) + targets[0] - 0.5
    values, halves = csr_array(np.array([row, -row])), np.full((1, 80), 0.5)
    problem = Problem(values, targets, np.zeros((2, 1)), np.zeros((2, 1)))
    least = minimize_scalar(lambda w: (np.logaddexp(0, w * row) - w * row * targets).sum()).fun
    exact = gains(problem, halves, np.arange(2), np.zeros(2, int))
    np.testing.assert_allclose(exact, 80 * np.log(2) - least, rtol=1e-4)
    rough = rough_gains(problem, halves, typical_values(values, 1)).ravel()
    assert rough[0] == pytest.approx(rough[1])
    assert exact[0] / 3 < rough[0] < exact[0]


@pytest.mark.parametrize("table", [[[9, 3], [4, 30]], [[0, 7], [12, 5]], [[5, 5], [10, 10]]])
def test_chi_and_mi_match_scipy_and_scikit_learn(table):
    table = np.array(table)
    chi, mi = chi_and_mi(table[0, :1], table.sum(axis=1)[:1], table[:, 0].sum(), table.sum())
    assert chi[0] == pytest.approx(chi2_contingency(table, correction=False).statistic)
    assert mi[0] == pytest.approx(mutual_info_score(None, None, contingency=table), abs=1e-12)


@pytest.mark.matrix
@both_kinds
@pytest.mark.parametrize("selection", ["isfs", "cutoff", None])
def test_max_features_bounds_the_weights(con, fit, rows, selection):
    fit(rows, selection=selection, max_features=22)
    assert 15 <= info(con)["weights"] <= 22
    assert scalar(con, "SELECT count(feature) FROM maxent_weights('model') WHERE weight != 0") <= 22
    assert (info(con)["selection"], info(con)["max_features"]) == (selection, 22)


@pytest.mark.slow
def test_isfs_stops_when_nothing_more_gains(con, paper):
    rows, options = corpus(90), {"width": 1, "l2": 0.1}
    selected = paper(rows, selection="isfs", max_features=10_000, **options)
    assert info(con)["weights"] < 60
    np.testing.assert_allclose(selected.weights, paper(rows, **options).weights, atol=0.02)


@both_kinds
def test_cut_off_keeps_the_pairs_that_occur_together_often_enough(paper, rows):
    model = paper(rows, method="gaussian", l2=1, selection="cutoff", min_count=8)
    together = (model.values > 0).T @ model.targets
    assert (together < 8).any()
    np.testing.assert_array_equal(model.weights != 0, together >= 8)


def test_cut_off_with_a_budget_keeps_the_commonest_pairs(paper):
    model = paper(corpus(150), method="gaussian", l2=1, selection="cutoff", max_features=20)
    together, used = (model.values > 0).T @ model.targets, model.weights != 0
    assert used.sum() == 20
    assert together[used].min() >= together[~used].max()
