"""The closed forms against independent oracles."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from support import PAPER, corpus, fetch, in_full, info, probabilities, tagged_corpus, train

EXACT = {"atol": 1e-8, "rtol": 0}


def presence(texts, ngrams=1, min_count=1):
    vectorizer = CountVectorizer(
        binary=True, token_pattern=r"\S+", ngram_range=(1, ngrams), min_df=min_count
    )
    return vectorizer.fit(texts)


def test_equation_25_by_hand(con):
    rows = [("a b", "x"), ("a", "x"), ("a c", "x"), ("b c", "y"), ("c", "y")]
    train(con, rows, "ngrams := 1, delta := 0.25, epsilon := 0.1, calibrate := false")
    # x has 3 documents: a is in all (3 - 0.25), b and c in one each.
    # y has 2: a is in none (0.1), b in one, c in both (2 - 0.25).
    y_x = {"a": 2.75 / 0.25, "b": 1 / 2, "c": 1 / 2}
    y_y = {"a": 0.1 / 1.9, "b": 1 / 1, "c": 1.75 / 0.25}
    c_x = 3 / 5 / (12 * 1.5 * 1.5)
    c_y = 2 / 5 / (2 / 1.9 * 2 * 8)
    x, y = c_x * y_x["a"] * y_x["c"], c_y * y_y["a"] * y_y["c"]
    np.testing.assert_allclose(
        probabilities(con, ["a c c unknown"]), [[x / (x + y), y / (x + y)]], **EXACT
    )

    expected = {("x", None): c_x, ("y", None): c_y}
    expected |= {("x", word): odds for word, odds in y_x.items()}
    expected |= {("y", word): odds for word, odds in y_y.items()}
    weights = fetch(con, "SELECT label, feature, exp(weight) FROM maxent_weights('model')")
    assert {row[:2]: row[2] for row in weights} == pytest.approx(expected, abs=1e-8)


def test_it_is_the_distribution_of_greatest_entropy(con):
    """Maximise the entropy of P(label, pattern) directly, assuming nothing of its form."""
    texts = ["a b", "a", "b c", "a c", "c", "b c", "a b c", "c", "a"]
    labels = ["x"] * 4 + ["y"] * 5
    train(con, list(zip(texts, labels, strict=True)), f"{PAPER}, ngrams := 1")

    patterns = np.array(list(product([0, 1], repeat=3)))
    seen = presence(texts).transform(texts).toarray()
    with_one = np.c_[np.ones(8), patterns].T
    moments = np.kron(np.eye(2), with_one)
    observed = [np.r_[len(part), part.sum(axis=0)] / 9 for part in (seen[:4], seen[4:])]
    joint = minimize(
        lambda p: p @ np.log(p),
        np.full(16, 1 / 16),
        jac=lambda p: np.log(p) + 1,
        bounds=[(1e-9, 1)] * 16,
        constraints={"type": "eq", "fun": lambda p: moments @ p - np.concatenate(observed)},
        method="SLSQP",
        options={"ftol": 1e-16, "maxiter": 1000},
    ).x
    # Newton steps within the constraints polish SLSQP's answer to full precision.
    for _ in range(3):
        system = np.block([[np.diag(1 / joint), moments.T], [moments, np.zeros((8, 8))]])
        residual = np.r_[-np.log(joint) - 1, np.concatenate(observed) - moments @ joint]
        joint += np.linalg.solve(system, residual)[:16]
    joint = joint.reshape(2, 8)

    # The empty pattern has no known feature, and gets the prior instead.
    queries = [" ".join(np.array(["a", "b", "c"])[pattern == 1]) for pattern in patterns[1:]]
    conditional = (joint / joint.sum(axis=0)).T[1:]
    np.testing.assert_allclose(probabilities(con, queries), conditional, **EXACT)


def test_it_is_bernoulli_naive_bayes_where_nothing_is_clamped(con):
    rows = corpus(400, labels=10, vocabulary=10, signal=0.2)
    texts, labels = zip(*rows, strict=True)
    seen = presence(texts).transform(texts)
    oracle = BernoulliNB(alpha=0, force_alpha=True).fit(seen, labels)
    assert (oracle.feature_count_ > 0).all()
    assert (oracle.feature_count_ < oracle.class_count_[:, None]).all()
    train(con, rows, f"{PAPER}, ngrams := 1")
    np.testing.assert_allclose(probabilities(con, texts), oracle.predict_proba(seen), **EXACT)


def equation_25(seen, labels, queries, delta, epsilon):
    scores = []
    for label in sorted(set(labels)):
        own = seen[np.array(labels) == label]
        counts = np.clip(own.sum(axis=0), epsilon, None)
        counts = np.where(counts == len(own), len(own) - delta, counts)
        odds = counts / (len(own) - counts)
        scores.append(np.log(len(own) / len(seen)) - np.log1p(odds).sum() + queries @ np.log(odds))
    return softmax(np.array(scores).T, axis=1)


@pytest.mark.slow
@settings(max_examples=in_full(8, 2))
@given(
    seed=st.integers(0, 1000),
    labels=st.integers(2, 18),
    delta=st.floats(0.001, 0.999),
    epsilon=st.floats(0.001, 0.999),
    min_count=st.integers(1, 3),
)
def test_equation_25_on_random_corpora(database, seed, labels, delta, epsilon, min_count):
    rows = corpus(40, labels, seed, vocabulary=18)
    texts, names = zip(*rows, strict=True)
    queries = [text for text, _ in corpus(10, labels, seed + 1, vocabulary=18)]
    words = presence(texts, 2, min_count)
    seen, asked = (words.transform(part).toarray() for part in (texts, queries))
    with database.cursor() as con:
        options = f"delta := {delta}, epsilon := {epsilon}, min_count := {min_count}"
        train(con, rows, f"{options}, calibrate := false")
        found = probabilities(con, queries)
    np.testing.assert_allclose(found, equation_25(seen, names, asked, delta, epsilon), **EXACT)


def unit_length(matrix):
    dense = matrix.toarray()
    return dense / np.sqrt(dense.sum(axis=1, keepdims=True))


@pytest.mark.matrix
@pytest.mark.parametrize("form", ["own", "complement", "ratio"])
def test_multinomial_forms_match_scikit_learn(con, form):
    rows = corpus(62, labels=4)
    texts, labels = zip(*rows, strict=True)
    values = unit_length(presence(texts, 2).transform(texts))
    own = MultinomialNB(alpha=0.07).fit(values, labels).predict_joint_log_proba(values)
    complement = ComplementNB(alpha=0.07).fit(values, labels).predict_joint_log_proba(values)
    scores = {"own": own, "complement": complement, "ratio": own + complement}[form]

    train(con, rows, f"form := '{form}', alpha := 0.07, calibrate := false")
    np.testing.assert_allclose(probabilities(con, texts), softmax(scores, axis=1), atol=1e-7)
    assert (info(con)["method"], info(con)["form"]) == ("multinomial", form)


def test_multi_label_ratio_is_one_binary_naive_bayes_a_label(con):
    rows = tagged_corpus(80)
    texts = [text for text, _ in rows]
    values = unit_length(presence(texts, 2).transform(texts))
    expected = [
        MultinomialNB(alpha=0.1)
        .fit(values, [tag in tags for _, tags in rows])
        .predict_proba(values)
        for tag in "abc"
    ]
    train(con, rows, "alpha := 0.1, calibrate := false")
    np.testing.assert_allclose(probabilities(con, texts), np.array(expected)[:, :, 1].T, atol=1e-7)
