"""The solver has a closed form and a calibration of its own, which it calls for every trial.

They work on its arrays, with tf-idf values, and must agree with those in SQL.
"""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer
from support import corpus, create, fetch, train

from maxent_duckdb._solver.calibration import calibrate
from maxent_duckdb._solver.closed_form import ClosedForm


@pytest.mark.parametrize("form", ["own", "complement"])
def test_the_closed_forms_give_the_same_weights(con, form):
    rows = corpus(60)
    texts, labels = zip(*rows, strict=True)
    seen = CountVectorizer(binary=True).fit_transform(texts).toarray()
    values = csr_array((seen / np.sqrt(seen.sum(axis=1, keepdims=True))).T)
    targets = np.array([[label == name for label in labels] for name in sorted(set(labels))], float)
    closed = ClosedForm(values, targets, np.ones(values.shape[0]))

    train(con, rows, f"ngrams := 1, form := '{form}', alpha := {0.1 * closed.unit}")
    query = "SELECT weight FROM maxent_weights('model') WHERE feature != '' ORDER BY feature, label"
    np.testing.assert_allclose(
        np.ravel(fetch(con, query)), closed.terms(form, 0.1).table().ravel(), atol=1e-6
    )


def test_the_calibrations_give_the_same_probabilities(con):
    chance = np.random.default_rng(0)
    truth = chance.integers(3, size=3000)
    scores = 2 * (chance.normal(size=(3000, 3)) + 1.5 * np.eye(3)[truth] + [0, 0.5, -0.5])
    cells = [
        (row, label, float(scores[row, label]), bool(truth[row] == label), 10**9, 10**10, False)
        for row in range(3000)
        for label in range(3)
    ]
    names = "id, label_id, score, is_true, in_label, in_all, multi_label"
    create(con, "cells", cells, names)
    query = "SELECT slope, bias FROM _maxent_calibrate('cells') ORDER BY label_id"
    slopes, biases = np.array(fetch(con, query)).T

    own = calibrate(scores.T[None], np.eye(3)[truth].T, multi_label=False)
    np.testing.assert_allclose(
        softmax(own.slope * scores + own.biases, axis=1),
        softmax(slopes * scores + biases, axis=1),
        atol=0.01,
    )
