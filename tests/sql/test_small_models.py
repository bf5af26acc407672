"""max_features and maxent_compact."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from support import (
    column,
    corpus,
    fetch,
    info,
    probabilities,
    refused,
    store,
    tagged_corpus,
    train,
)

FIXED = "form := 'own', alpha := 0.1, calibrate := false"
SAVED = Path(__file__).parents[1] / "models"


def test_the_features_with_the_most_gain_are_kept(con):
    rows = corpus(200)
    texts, labels = zip(*rows, strict=True)
    words = CountVectorizer(binary=True, ngram_range=(1, 2)).fit(texts)
    seen, names = words.transform(texts).toarray(), words.get_feature_names_out()
    values = seen / np.sqrt(seen.sum(axis=1, keepdims=True))
    masses = np.array([values[np.array(labels) == one].sum(axis=0) for one in sorted(set(labels))])
    expected = masses.sum(axis=0) * masses.sum(axis=1, keepdims=True) / masses.sum()
    gains = (masses * np.log(np.maximum(masses, 1e-99) / expected)).sum(axis=0)
    order = np.argsort(-gains * [0.3 if " " in name else 1 for name in names])
    kept = names[order[np.cumsum((masses > 0).sum(axis=0)[order]) <= 100]]

    train(con, rows, f"{FIXED}, max_features := 100")
    found = column(con, "SELECT DISTINCT feature FROM maxent_weights('model') WHERE feature != ''")
    assert sorted(found) == sorted(kept)
    assert 97 < info(con)["weights"] <= info(con)["max_features"] == 100


@pytest.mark.slow
def test_an_update_chooses_again(con):
    rows = tagged_corpus(60)
    train(con, rows, f"{FIXED}, max_features := 50", name="whole")
    train(con, rows[:20], f"{FIXED}, max_features := 50", name="early")
    train(con, rows[20:], FIXED)
    assert fetch(con, "FROM maxent_update('early', 'docs') ORDER BY ALL") == fetch(
        con, "FROM whole ORDER BY ALL"
    )


def test_a_compact_model_scores_alike_and_refuses_updates(con):
    rows = corpus(200)
    train(con, rows[20:], "max_features := 300")
    store(con, "compact", "maxent_compact('model')")
    texts = [text for text, _ in rows[:20]]
    gaps = np.abs(np.subtract(probabilities(con, texts), probabilities(con, texts, "compact")))
    assert 0 < gaps.max() < 0.001
    assert fetch(con, "SELECT count(mass), count(*) FILTER (kind = 'rare') FROM compact") == [
        (0, 0)
    ]
    assert info(con, "compact")["weights"] == info(con)["weights"] <= 300
    with refused("is compact"):
        fetch(con, "FROM maxent_update('compact', 'docs')")


@pytest.mark.matrix
@pytest.mark.parametrize("name", ["format_1_inequality", "format_1_analytic"])
def test_a_compact_model_keeps_the_tokeniser_of_format_1(con, name):
    path, texts = SAVED / f"{name}.parquet", ["refund the invoice", "\U0001d41app", "返金"]
    store(con, "model", f"maxent_compact('{path}')")
    np.testing.assert_allclose(
        probabilities(con, texts), probabilities(con, texts, path), atol=1e-3
    )


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("max_features := 1, ngrams := 1, subwords := false", "no room for the best word"),
        ("max_features := 1, feature_columns := ['plan']", "no room for the columns"),
        ("max_features := 1e20", "from 1 to"),
    ],
)
def test_a_cap_that_cannot_be_met_is_refused(con, options, message):
    con.execute("""
        CREATE TEMP TABLE docs AS
        SELECT 'word' AS text, range % 2 AS label, 'plan' || range % 3 AS plan FROM range(20)
    """)
    with refused(message):
        fetch(con, f"FROM maxent_train('docs', {options})")
