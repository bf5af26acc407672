"""maxent_shares and maxent_rebalance, against NumPy and SciPy."""

from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, logit, softmax
from support import column, fetch, info, probabilities, refused, store

MODELS = Path(__file__).parents[1] / "models"
SKEWED = "label = 'l00' OR id % 5 = 0"
TEXTS = ["w1 w20 a1", "w30 w2 b2 c1", "refund the invoice", "zzz"]


def matrix(con, rows):
    query = f"SELECT list(probability ORDER BY candidate_label) FROM {rows} GROUP BY id"
    return np.array(column(con, query))


def label_rows(con, model):
    """The labels, and their shares of the training rows."""
    query = f"SELECT label, documents FROM '{model}' WHERE kind = 'label' ORDER BY label"
    labels, counts = zip(*fetch(con, query), strict=True)
    [total] = column(con, f"SELECT value::INT FROM '{model}' WHERE setting = 'documents'")
    return labels, np.array(counts) / total


def give(con, labels, shares):
    con.execute(
        "CREATE OR REPLACE TEMP TABLE mix AS SELECT unnest(?) AS label, unnest(?) AS share",
        [list(labels), list(shares)],
    )


@pytest.mark.parametrize(("copies", "tolerance"), [(1, 2e-4), (40, 2e-3)])
def test_shares_maximise_the_likelihood(trained, copies, tolerance):
    """With 40 copies the steps see only some of the rows."""
    store(trained, "skewed", f"(SELECT text FROM fresh, range({copies}) WHERE {SKEWED})")
    chances, (_, prior) = matrix(trained, f"chances WHERE {SKEWED}"), label_rows(trained, "model")

    def loss(scores):
        shares = softmax(scores)
        return -np.log(chances @ (shares / prior)).sum() - prior @ np.log(shares) / copies

    labels, counted, shares = zip(
        *fetch(trained, "FROM maxent_shares('model', 'skewed')"), strict=True
    )
    assert labels == ("l00", "l01", "l02")
    assert counted == pytest.approx(np.bincount(chances.argmax(1)) / len(chances))
    assert shares == pytest.approx(softmax(minimize(loss, np.zeros(3)).x), abs=tolerance)
    assert sum(shares) == pytest.approx(1)
    assert abs(shares[0] - 5 / 7) < abs(counted[0] - 5 / 7)


def test_each_of_several_labels_has_its_own_share(trained):
    chosen = "WHERE 'a' IN label OR id % 4 = 0"
    store(trained, "skewed", f"tagged {chosen}")
    chances, (_, priors) = matrix(trained, f"tag_chances {chosen}"), label_rows(trained, "tagger")

    def loss(share, p, prior):
        mixed = p * share / prior + (1 - p) * (1 - share) / (1 - prior)
        return -np.log(mixed).sum() - prior * np.log(share) - (1 - prior) * np.log(1 - share)

    found = fetch(trained, "FROM maxent_shares('tagger', 'skewed')")
    for (_, counted, share), p, prior in zip(found, chances.T, priors, strict=True):
        best = minimize_scalar(loss, bounds=(0, 1), args=(p, prior)).x
        assert share == pytest.approx(best, abs=2e-4)
        assert counted == pytest.approx(np.mean((p >= 0.5) | (p == chances.max(1))))


@pytest.mark.matrix
@pytest.mark.parametrize("model", ["model", "tagger", f"{MODELS}/format_1_inequality.parquet"])
def test_rebalancing_is_bayes_rule_and_the_last_one_counts(trained, model):
    (labels, prior), wanted = label_rows(trained, model), np.array([0.7, 0.2, 0.1])
    before = np.array(probabilities(trained, TEXTS, model))
    give(trained, labels, [0, 1, 0])
    store(trained, "once", f"maxent_rebalance('{model}', 'mix')")
    give(trained, labels, wanted)
    store(trained, "twice", "maxent_rebalance('once', 'mix')")
    if model == "tagger":
        expected = expit(logit(before) + logit(wanted) - logit(prior))
    else:
        expected = softmax(np.log(before * wanted / prior), axis=1)
    after = np.array(probabilities(trained, TEXTS, "twice"))
    assert after == pytest.approx(expected, abs=1e-8)
    assert after[-1] == pytest.approx(wanted)


@pytest.mark.slow
def test_a_rebalanced_model_finds_the_same_shares_and_an_update_keeps_them(trained):
    store(trained, "skewed", f"fresh WHERE {SKEWED}")
    give(trained, ["l00", "l01", "l02"], [0, 0.9, 0.1])
    store(trained, "shifted", "maxent_rebalance('model', 'mix')")
    first, again = (
        column(trained, f"SELECT share FROM maxent_shares('{model}', 'skewed')")
        for model in ("model", "shifted")
    )
    assert again == pytest.approx(first, abs=1e-3)
    assert info(trained, "shifted")["held_out_accuracy"] is None
    kept = "SELECT scale FROM maxent_update('shifted', 'skewed') WHERE kind = 'label'"
    assert column(trained, kept + " ORDER BY label") == pytest.approx([0, 0.9, 0.1], abs=1e-9)


@pytest.mark.parametrize(
    ("labels", "shares", "message"),
    [
        (["l00", "l01", "l02"], [0.5, 0.5, 0.5], "adds up to 1.5, not 1"),
        (["l00", "l01", "l02"], [1.5, -0.5, 0], "from 0 to 1"),
        (["l00", "l01", "l02"], [0.5, 0.5, None], "no share for the label 'l02'"),
        (["l00", "l01", "l02", "x"], [0.5, 0.5, 0, 0], "'x', which the model lacks"),
        (["l00", "l01", "l02", None], [0.5, 0.5, 0, 0], "a row with no label"),
        ([], [], "no share for the label 'l00'"),
    ],
)
def test_bad_shares_are_named(trained, labels, shares, message):
    give(trained, labels, shares)
    with refused(message):
        fetch(trained, "FROM maxent_rebalance('model', 'mix')")


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("maxent_shares('model', 'nothing')", "no rows to estimate"),
        ("maxent_shares('fresh', 'fresh')", "fresh is not a model"),
        ("maxent_shares('raw', 'fresh')", "without calibrate := false"),
        ("maxent_rebalance('mix', 'model')", "mix is not a model|model has no column"),
        ("maxent_rebalance('fresh', 'mix')", "fresh is not a model"),
    ],
)
def test_bad_input_is_named(trained, query, message):
    give(trained, ["l00"], [1])
    uncalibrated = "if(setting = 'calibrate', 'false', value) AS value"
    saved = MODELS / "format_1_multinomial.parquet"
    store(trained, "raw", f"(SELECT * REPLACE ({uncalibrated}) FROM '{saved}')")
    with refused(message):
        fetch(trained, f"FROM {query}")
