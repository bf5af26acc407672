"""The fitted model is the maximum of equation 4."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime, minimize
from scipy.sparse import csr_array
from scipy.special import expit, softmax
from scipy.stats import beta
from sklearn.linear_model import LogisticRegression
from support import corpus, info, probabilities, tagged_corpus

from maxent_duckdb._solver import training, working_set
from maxent_duckdb._solver.working_set import Problem, solve

ROWS, TAGGED = corpus(150), tagged_corpus(150)
both_kinds = pytest.mark.parametrize("rows", [ROWS, TAGGED], ids=["softmax", "multi-label"])


def chances(model, rows):
    scores = model.values @ model.weights + model.constants
    return expit(scores) if isinstance(rows[0][1], list) else softmax(scores, axis=1)


def random_problem(seed, labels, l2):
    random = np.random.default_rng(seed)
    values = random.random((8, 30)) * (random.random((8, 30)) < 0.5)
    classes = np.arange(30) % max(labels, 2)
    targets = (classes == np.arange(labels)[:, None]).astype(float)
    widths = random.uniform(0.05, 0.6, (8, labels))
    return Problem(csr_array(values), targets, widths, np.full((8, 1), l2))


def equation_4(problem, alpha, beta, constants):
    """Times -n. One label alone is a softmax against a score of 0."""
    scores, targets = (alpha - beta).T @ problem.values + constants[:, None], problem.targets
    if len(targets) == 1:
        scores, targets = np.vstack([scores, 0 * scores]), np.vstack([targets, 1 - targets])
    penalty = problem.width * (alpha + beta) + problem.l2 * (alpha - beta) ** 2 / 2
    return penalty.sum() - ((scores - np.logaddexp.reduce(scores)) * targets).sum()


@pytest.mark.parametrize("labels", [1, 2, 4])
def test_gradients_match_numerical_ones(monkeypatch, labels):
    minimise, checked = working_set.minimise, []

    def checking(objective, point, *arguments):
        nearby = point + np.random.default_rng(0).random(len(point))
        numerical = approx_fprime(nearby, lambda at: objective(at)[0], 1e-7)
        np.testing.assert_allclose(objective(nearby)[1], numerical, atol=1e-5)
        checked.append(len(point))
        return minimise(objective, point, *arguments)

    monkeypatch.setattr(working_set, "minimise", checking)
    solve(random_problem(0, labels, l2=0.3), 1e-8, 100)
    assert max(checked) > labels


@pytest.mark.slow
@settings(max_examples=10)
@given(st.integers(0, 10**6), st.integers(1, 4), st.sampled_from([0.0, 0.5]))
def test_the_working_set_finds_what_scipy_finds_with_every_alpha_and_beta(seed, labels, l2):
    problem = random_problem(seed, labels, l2)
    dense = replace(problem, values=problem.values.toarray())

    def whole(point):
        return equation_4(dense, *point[labels:].reshape(2, 8, labels), point[:labels])

    bounds = [(None, None)] * labels + [(0, None)] * 16 * labels
    expected = minimize(whole, np.zeros(len(bounds)), method="L-BFGS-B", bounds=bounds).fun
    found = solve(problem, 1e-10, 1000)
    alpha, beta = np.maximum(found.weights, 0), np.maximum(-found.weights, 0)
    assert found.converged
    assert equation_4(problem, alpha, beta, found.constants) == pytest.approx(expected, rel=1e-5)


@pytest.mark.matrix
@both_kinds
@pytest.mark.parametrize(
    ("values", "widths", "width", "l2"),
    [
        ("tfidf", "single", 0.5, 0),
        ("relative", "single", 0.2, 0),
        ("binary", "single", 1, 0.5),
        ("tfidf", "bayes", 1, 0),
        ("relative", "bayes", 1, 0.1),
    ],
)
def test_every_constraint_holds_and_only_tight_ones_have_weight(
    con, paper, rows, values, widths, width, l2
):
    model = paper(rows, values, widths=widths, width=width, l2=l2)
    bounds = np.full(model.weights.shape, float(width))
    if widths == "bayes":
        holds = (model.values > 0).T
        deviations = beta.std(1 + holds @ model.targets, 1 + holds @ (1 - model.targets))
        bounds *= deviations * model.values.sum(axis=0)[:, None]
    residuals = model.targets - chances(model, rows)
    # The 2-norm extension lets a constraint give way by l2 times its weight.
    gaps = model.values.T @ residuals - l2 * model.weights
    used = model.weights != 0
    assert 10 < used.sum() < used.size - 10
    assert (np.abs(gaps) <= bounds + 1e-3).all()
    np.testing.assert_allclose(gaps[used], (np.sign(model.weights) * bounds)[used], atol=1e-3)
    np.testing.assert_allclose(residuals.sum(axis=0), 0, atol=1e-3)
    assert info(con)["converged"]
    assert info(con)["weights"] == used.sum()


def logistic(values, labels, width, l2):
    strength = width + l2
    peer = LogisticRegression(
        C=1 / strength if strength else np.inf,
        l1_ratio=width / strength if strength else 0,
        solver="saga" if width else "lbfgs",
        tol=1e-9,
        max_iter=20_000,
        random_state=0,
    )
    return peer.fit(values, labels)


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("inequality", {"width": 0.4, "l2": 0}),
        ("inequality", {"width": 0.2, "l2": 0.3}),
        ("gaussian", {"l2": 0.5}),
    ],
    ids=["l1", "elastic net", "ridge"],
)
def test_equal_widths_match_scikit_learn(paper, method, options):
    model = paper(ROWS, method=method, **options)
    peer = logistic(model.values, model.targets.argmax(axis=1), **{"width": 0} | options)
    np.testing.assert_allclose(model.weights, peer.coef_.T, atol=2e-3)
    np.testing.assert_allclose(chances(model, ROWS), peer.predict_proba(model.values), atol=2e-4)


def test_each_of_several_labels_is_a_binary_l1_model(paper):
    model = paper(TAGGED, width=0.5, l2=0)
    for weights, targets in zip(model.weights.T, model.targets.T, strict=True):
        peer = logistic(model.values, targets, 0.5, 0)
        np.testing.assert_allclose(weights, peer.coef_[0], atol=2e-3)


def test_the_standard_model_meets_its_constraints_exactly(paper):
    rows = corpus(400, vocabulary=12, signal=0.15)
    model = paper(rows, method="standard")
    found = chances(model, rows)
    np.testing.assert_allclose(model.values.T @ found, model.values.T @ model.targets, atol=2e-3)
    peer = logistic(model.values, model.targets.argmax(axis=1), 0, 0)
    np.testing.assert_allclose(found, peer.predict_proba(model.values), atol=1e-3)


def test_features_with_the_same_counts_share_their_weight(paper):
    rows = [(text.replace("w1 ", "w1 twin triplet "), label) for text, label in ROWS]
    rows = [row for row in rows if not row[0].endswith("w1")]
    model = paper(rows, width=0.1, l2=0.3)
    peer = logistic(model.values, model.targets.argmax(axis=1), 0.1, 0.3)
    assert model.weights[model.features.index("twin")].any()
    np.testing.assert_allclose(model.weights, peer.coef_.T, atol=2e-3)


@pytest.mark.slow
@both_kinds
def test_single_precision_ends_near_the_same_model(con, paper, monkeypatch, rows):
    texts = [text for text, _ in rows]
    paper(rows, width=0.3, l2=0.1)
    exact = probabilities(con, texts)
    monkeypatch.setattr(training, "_SMALL_WORK", 0)
    paper(rows, width=0.3, l2=0.1)
    assert 0 < np.abs(np.array(probabilities(con, texts)) - exact).max() < 0.02


def test_a_start_that_confidently_misses_a_label_still_reaches_the_optimum():
    """A warm start is like this if its fold never saw a rare label."""
    problem = random_problem(0, 3, 0.1)
    start = working_set.Solution(np.zeros((8, 3)), np.array([0.0, 0.0, -30.0]))
    found, best = solve(problem, 1e-10, 2000, start), solve(problem, 1e-10, 2000)
    assert found.converged
    np.testing.assert_allclose(found.weights, best.weights, atol=1e-3)
