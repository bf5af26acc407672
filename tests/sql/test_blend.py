"""The blend, against its formulas in NumPy."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax, xlogy
from support import (
    column,
    corpus,
    create,
    fetch,
    inbox,
    info,
    predictions,
    probabilities,
    scalar,
    store,
    tagged_corpus,
    train,
)

# A code that only one row has would get no weight.
LETTERS = str.maketrans("0123456789", "abcdefghij")
WORDS = {"billing": "invoice refund payment", "tech": "crashing password screen"}
ROWS = [
    (f"{word} {filler}", label)
    for label, words in WORDS.items()
    for word in words.split()
    for filler in ("please", "today", "again", "help me")
]


def pieces(word):
    return {f"<{word}>"[at : at + 4] for at in range(len(word) - 1)}


def evidence(text):
    """Each kind's features with their values."""
    words = text.split()
    marked = ["[start]", *words, "[end]"]
    phrases = [" ".join(two) for two in pairwise(marked)]
    value = (len(set(words)) + len(phrases)) ** -0.5
    subwords = [piece for word in set(words) for piece in pieces(word)]
    kinds = {"words": set(words), "phrases": phrases, "subwords": subwords}
    return {kind: [(one, value) for one in found] for kind, found in kinds.items()}


def forms(masses):
    """The five forms of a (features, labels) table."""
    labels = masses.shape[1]
    even = masses * (masses.sum() / labels + 300) / (masses.sum(axis=0) + 300)
    total = even.sum(axis=1, keepdims=True)
    entropy = -xlogy(even / total, even / total).sum(axis=1, keepdims=True)
    selectivity = 1 - entropy / np.log(labels)
    return {
        "own": np.log1p(even / 0.2),
        "complement": np.log((total + 0.1) / (total - even + 0.1)),
        "selective": np.log1p(even / 0.02) * selectivity,
        "frequent": np.log1p(even / 0.3) * selectivity**2,
        "exclusive": np.log1p(even / 0.1) * selectivity**4,
    }


def test_the_weights_are_the_forms_times_their_slopes(con):
    rows = [(text.replace("w", "word").translate(LETTERS), one) for text, one in corpus(70)][:-8]
    train(con, rows, "subwords := true, calibrate := false")
    blend = scalar(
        con, "SELECT _maxent_stored_blend(stored) FROM _maxent_model_settings('model', '')"
    )
    slopes = {(one["evidence"], one["form"]): one["slope"] for one in blend}
    texts = ["wordb wordc wordda wordb", "worddbc xwordd", "worddj"]
    labels = np.array([int(label[1:]) for _, label in rows])

    scores = np.tile(slopes["prior", "share"] * np.log(np.bincount(labels) / len(rows)), (3, 1))
    for kind in ("words", "phrases", "subwords"):
        masses = {}
        for (text, _), label in zip(rows, labels, strict=True):
            for feature, value in evidence(text)[kind]:
                masses.setdefault(feature, np.zeros(3))[label] += value
        table = sum(
            slopes[kind, form] * weights
            for form, weights in forms(np.array(list(masses.values()))).items()
        )
        weights = dict(zip(masses, table, strict=True))
        for place, text in enumerate(texts):
            for feature, value in evidence(text)[kind]:
                scores[place] += value * weights.get(feature, 0)
    np.testing.assert_allclose(
        probabilities(con, texts), np.exp(log_softmax(scores, axis=1)), atol=1e-6
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (corpus(90), ""),
        (tagged_corpus(60), "subwords := true"),
        (corpus(90), "method := 'analytic', subwords := true, feature_columns := ['shade']"),
    ],
    ids=["blend", "multi_label", "analytic_with_more"],
)
def test_a_held_out_score_is_that_of_the_model_without_its_fold(con, rows, options):
    shaded = [(text.replace("w", "word"), label, text[1]) for text, label in rows]
    create(con, "docs", shaded, "text, label, shade")
    options = options and f", {options}"
    store(con, "whole", f"maxent_train('docs'{options})")
    store(con, "held", f"maxent_cross_validate('docs'{options}) WHERE fold = 2")
    store(con, "model", "maxent_forget('whole', 'held')")
    query = "SELECT probability + 10 * known_features + 1000 * total_features FROM {} ORDER BY text"
    expected = column(con, query.format("maxent_predict('model', 'held')"))
    assert len(expected) > 10
    np.testing.assert_allclose(column(con, query.format("held")), expected, atol=1e-6, rtol=0)


def test_the_slopes_reach_the_optimum_that_scipy_finds(con):
    chance = np.random.default_rng(0)
    truth = chance.integers(3, size=600)
    scores = chance.normal(size=(600, 3, 3)) + np.eye(3)[truth][..., None] * [1, 0.3, 0]
    scores[..., 1] += 0.5 * scores[..., 0]
    contests = [
        (row / 600, (np.delete(scores[row], true, axis=0) - scores[row, true]).tolist())
        for row, true in enumerate(truth)
    ]
    create(con, "cells", contests, "lot, leads")
    parts = [(component, 0.5, 2.0) for component in (1, 2, 3)]
    create(con, "parts", parts, "component, slope, prior_precision")
    found = column(con, "SELECT slope FROM _maxent_blend('cells', 'parts') ORDER BY component")

    def loss(shift):
        likelihood = log_softmax(scores @ (0.5 * np.exp(shift)), axis=1)[range(600), truth].sum()
        return shift @ shift - likelihood

    best = minimize(loss, np.zeros(3))
    assert loss(np.log(np.array(found) / 0.5)) == pytest.approx(best.fun, abs=0.2)


def test_a_misspelt_word_is_understood_and_shown_as_that_word(con):
    train(con, ROWS)
    assert info(con)["subwords"]
    assert sum(info(con)["contributions"].values()) == pytest.approx(1, abs=0.01)
    assert predictions(con, ["invoise", "passwrod", "xxrefund4471"]) == [
        "billing",
        "tech",
        "billing",
    ]
    assert scalar(con, "SELECT maxent_classify('model', 'crashng', 0.5)") == "tech"
    inbox(con, ["invoise"])
    [(feature, contribution)] = fetch(
        con, "SELECT feature, contribution FROM maxent_explain('model', 'inbox')"
    )
    assert feature == "invoise"
    assert contribution > 0
    assert "…voic…" in column(con, "SELECT feature FROM maxent_weights('model')")


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("subwords := false", False),
        ("form := 'own'", False),
        ("alpha := 1, subwords := true", True),
    ],
)
def test_a_fixed_form_has_no_subwords_unless_it_asks(con, options, expected):
    train(con, ROWS, options)
    inbox(con, ["invoise"])
    known = scalar(con, "SELECT known_features FROM maxent_predict('model', 'inbox')")
    assert (info(con)["subwords"], known) == (expected, int(expected))


def test_scripts_without_spaces_have_triples(con):
    train(con, [("東京都庁", "a"), ("京都府 at a cafe", "b")])
    features = column(con, "SELECT feature FROM maxent_weights('model')")
    assert {"東 京 都", "京 都 府", "[start] 東", "cafe [end]"} <= set(features)
    assert not {"at a cafe", "都 府 at"} & set(features)
