"""The solver has a closed form of its own, which works on its arrays and must agree with SQL."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer
from support import corpus, fetch, train

from maxent_duckdb._solver.closed_form import ClosedForm


@pytest.mark.matrix
@pytest.mark.parametrize("form", ["own", "complement"])
def test_the_closed_forms_give_the_same_weights(con, form):
    rows = corpus(60)
    texts, labels = zip(*rows, strict=True)
    seen = CountVectorizer(binary=True).fit_transform(texts).toarray()
    values = csr_array((seen / np.sqrt(seen.sum(axis=1, keepdims=True))).T)
    targets = np.array([[label == name for label in labels] for name in sorted(set(labels))], float)
    closed = ClosedForm(values, targets, np.ones(values.shape[0]), np.ones(values.shape[1]))

    train(con, rows, f"ngrams := 1, form := '{form}', alpha := {0.1 * closed.unit}")
    query = "SELECT weight FROM maxent_weights('model') WHERE feature != '' ORDER BY feature, label"
    np.testing.assert_allclose(
        np.ravel(fetch(con, query)), closed.terms(form, 0.1).table().ravel(), atol=1e-6
    )
