from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfTransformer
from support import column, create, fetch

import maxent_duckdb as mx
from maxent_duckdb._solver import fitting
from maxent_duckdb._solver.evidence import Kind
from maxent_duckdb._solver.values import feature_values


@dataclass
class Dense:
    """A trained model beside its training rows, as arrays made without the solver's code."""

    features: list
    values: np.ndarray  # (n, F)
    targets: np.ndarray  # (n, K)
    weights: np.ndarray  # (F, K)
    constants: np.ndarray  # (K,)


def under_ceilings(chances, examples, multi_label):
    """The rule of docs/model-format.md for labels with few examples."""
    doubts = np.array([0 if count is None else 1 / (count + 1) for count in examples])
    if multi_label:
        against = 1 / chances - 1
        return 1 / (1 + against + doubts * np.maximum(1 - against, 0))
    best, top = chances.argmax(axis=1), chances.max(axis=1, keepdims=True)
    added = doubts[best, None] * np.maximum(2 - 1 / top, 0)
    shared = added / (len(doubts) - 1) * (np.arange(len(doubts)) != best[:, None])
    return (chances / top + shared) / (1 / top + added)


@pytest.fixture
def fit(con):
    """Make the tables `docs` and `model`."""

    def run(rows, method="inequality", **options):
        create(con, "docs", rows)
        mx.train(con, "docs", "model", method=method, **options)

    yield run
    con.execute("DROP TABLE IF EXISTS model")


@pytest.fixture
def agreeing(con, monkeypatch):
    """Train on `docs`, check that SQL scores its rows as the solver does, and return the Model."""
    seen, model_query = {}, fitting.model_query

    def watched(scratch, rows, model, *arguments):
        seen.update(rows=rows, model=model)
        return model_query(scratch, rows, model, *arguments)

    def run(method="inequality", **options):
        mx.train(con, "docs", "model", method=method, **options)
        corpus, model = seen["rows"].corpus, seen["model"]
        values = feature_values(corpus, options.get("values", "tfidf"), model.scales, float)
        weights = model.pairs.toarray() + model.shared[:, None]
        weights[corpus.kinds == Kind.TEXT] += model.unseen
        fitted = model.calibration
        scores = fitted.biases + fitted.slope * (model.constants + values.T @ weights)
        expected = expit(scores) if corpus.multi_label else softmax(scores, axis=1)
        expected = under_ceilings(expected, fitted.examples, corpus.multi_label)
        query = """SELECT list(probability ORDER BY probability)
            FROM maxent_probabilities('model', 'docs')
            GROUP BY candidate_label ORDER BY candidate_label"""
        # The solver has its own order of rows and of labels.
        expected = np.sort(expected, axis=0).T[np.argsort(seen["rows"].label_ids)]
        np.testing.assert_allclose(column(con, query), expected, atol=1e-6, rtol=0)
        return model

    monkeypatch.setattr(fitting, "model_query", watched)
    yield run
    con.execute("DROP TABLE IF EXISTS model")


@pytest.fixture
def paper(con, fit):
    """Fit the paper's model to texts of plain words, and return it as a Dense."""

    def run(rows, values="tfidf", **options):
        fit(rows, values=values, ngrams=1, guided=False, calibrate=False, **options)
        words = DictVectorizer(sparse=False)
        counts = words.fit_transform([Counter(text.split()) for text, _ in rows])
        features = words.feature_names_
        tags = [label if isinstance(label, list) else [label] for _, label in rows]
        labels = sorted({tag for some in tags for tag in some})
        found = {row[:2]: row[2] for row in fetch(con, "FROM maxent_weights('model')")}
        table = np.array(
            [[found.get((label, feature), 0) for label in labels] for feature in [None, *features]]
        )
        kinds = {
            "tfidf": TfidfTransformer(sublinear_tf=True).fit_transform(counts).toarray(),
            "relative": counts / counts.sum(axis=1, keepdims=True),
            "binary": np.sign(counts),
        }
        targets = np.array([[label in some for label in labels] for some in tags], float)
        return Dense(features, kinds[values], targets, table[1:], table[0])

    return run
