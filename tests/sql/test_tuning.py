"""Choosing settings and calibrating on held-out counts."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logsumexp
from support import (
    TWO_TEAMS,
    corpus,
    create,
    evaluate,
    fetch,
    info,
    predictions,
    probabilities,
    scalar,
    store,
    tagged_corpus,
    train,
)


@pytest.mark.slow
def test_three_rows_give_the_right_labels_modestly(con):
    rows = [("refund my invoice", "billing"), ("app crash", "tech"), ("parcel lost", "shipping")]
    train(con, rows)
    texts, labels = zip(*rows, strict=True)
    assert predictions(con, texts) == list(labels)
    assert np.max(probabilities(con, texts)) < 0.9


def test_copies_of_two_texts_give_modest_probabilities(con):
    train(con, TWO_TEAMS)
    [[billing, _]] = probabilities(con, ["refund my invoice"])
    assert 0.6 < billing < 0.95


@pytest.mark.matrix
@pytest.mark.parametrize("distinct", [False, True])
def test_a_label_with_two_rows_can_win(con, distinct):
    common = [(f"apple pie order {place * distinct}", "a") for place in range(100)]
    scarce = [(f"broken zip {'coat' * place * distinct}", "b") for place in range(2)]
    train(con, common + scarce)
    assert predictions(con, ["broken zip", "zip", "apple pie", common[5][0]]) == list("bbaa")


@pytest.mark.slow
def test_calibration_mends_overconfidence(con):
    # Saying every word three ways breaks the independence that the closed form assumes.
    rows = [
        (" ".join(f"{word} x{word} y{word}" for word in text.split()), label)
        for text, label in corpus(3000, signal=0.3)
    ]
    train(con, rows[:1000], "method := 'analytic', calibrate := false")
    raw = evaluate(con, rows[1000:])
    train(con, rows[:1000], "method := 'analytic'")
    calibrated = evaluate(con, rows[1000:])
    assert raw["calibration_error"] > 0.15
    assert calibrated["calibration_error"] < 0.04
    assert info(con)["held_out_accuracy"] == pytest.approx(calibrated["accuracy"], abs=0.05)


def test_labels_that_mean_nothing_get_their_shares(con):
    rows = corpus(1200, labels=2, signal=0)
    train(con, rows[:600])
    assert info(con)["held_out_accuracy"] < 0.58
    assert np.max(probabilities(con, [text for text, _ in rows[600:]])) < 0.7


@pytest.mark.slow
def test_tuning_beats_the_papers_clamps_where_labels_are_lopsided(con):
    rows = corpus(1800, labels=6, vocabulary=600, words=12, signal=0.5)
    kept = [row for place, row in enumerate(rows[:1200]) if row[1] < "l02" or place < 200]
    train(con, kept, "delta := 0.5, epsilon := 0.5, calibrate := false")
    paper = evaluate(con, rows[1200:])["accuracy"]
    train(con, kept)
    assert evaluate(con, rows[1200:])["accuracy"] > paper + 0.2


@pytest.mark.slow
def test_groups_are_held_out_together(con):
    """Only the speaker's name gives the label away, and a new speaker has a new name."""
    rows = [
        (f"{text} speaker{place % 40}", place % 40 % 2, place % 40)
        for place, (text, _) in enumerate(corpus(400, signal=0))
    ]
    create(con, "docs", rows, "text, label, speaker")
    store(con, "leaky", "maxent_train('docs')")
    store(con, "model", "maxent_train('docs', group_column := 'speaker')")
    assert info(con, "leaky")["held_out_accuracy"] > 0.9
    assert info(con)["held_out_accuracy"] < 0.65
    assert info(con)["group_column"] == "speaker"


def test_copies_are_held_out_together(con):
    train(con, corpus(200, labels=2, signal=0) * 4)
    assert info(con)["held_out_accuracy"] < 0.65


def test_multi_label_models_are_accurate_and_calibrated(con):
    rows = tagged_corpus(900)
    train(con, rows[:400])
    found = evaluate(con, rows[400:])
    assert info(con)["multi_label"]
    assert found["micro_f1"] > 0.97
    assert found["calibration_error"] < 0.05


def test_the_sample_is_bounded(con):
    query = """
        WITH found AS (
            SELECT range AS row_key, range AS unit, 5 AS bytes, false AS priority,
                ['a'] AS label_keys
            FROM range(20000)
        ),
        labels AS (SELECT 2 AS label_id)
        SELECT count(*) FROM _maxent_judged_sample('found', 'labels', 1)
    """
    assert scalar(con, query) == 3000


def test_newton_steps_reach_the_optimum_that_scipy_finds(con):
    chance = np.random.default_rng(0)
    truth = chance.integers(4, size=1500)
    scores = 7 * (chance.normal(size=(1500, 4)) + 1.5 * np.eye(4)[truth] + [0, 0.5, -0.5, 1])
    cells = [
        (row, label, float(scores[row, label]), bool(truth[row] == label))
        for row in range(1500)
        for label in range(4)
    ]
    create(con, "scored", cells, "id, label_id, score, is_true")
    plenty = "1e9 AS examples, 1e10 AS all_examples"
    flags = "false AS has_ceiling, 1 AS weight, NOT is_true AS is_nearest"
    store(con, "cells", f"(SELECT *, {plenty}, {flags} FROM scored)")
    slopes, biases = zip(
        *fetch(con, "SELECT slope, bias FROM _maxent_calibrate('cells') ORDER BY label_id"),
        strict=True,
    )

    def loss(point):
        return -log_softmax(point[0] * scores + point[1:], axis=1)[range(1500), truth].mean()

    best = minimize(loss, np.zeros(5))
    assert len(set(slopes)) == 1
    assert slopes[0] == pytest.approx(best.x[0], rel=0.02)
    assert loss(np.r_[slopes[0], biases]) == pytest.approx(best.fun, abs=1e-3)


def test_the_fit_for_tags_reaches_the_optimum_that_scipy_finds(con):
    chance = np.random.default_rng(0)
    scores = 3 * chance.normal(size=(3000, 4))
    rivalry = logsumexp(scores, axis=1, keepdims=True)
    truth = chance.random(scores.shape) < expit(0.8 * scores - 0.5 * rivalry + [0, 1, -1, 0.5])
    cells = [
        (tag, float(scores[row, tag]), float(rivalry[row, 0]), bool(truth[row, tag]))
        for row, tag in np.ndindex(scores.shape)
    ]
    create(con, "scored", cells, "label_id, score, logsumexp, is_true")
    plenty = "1e9 AS examples, 1e10 AS all_examples, false AS has_ceiling, false AS is_raw"
    store(con, "cells", f"(SELECT *, {plenty} FROM scored)")
    query = "SELECT slope, competition, bias FROM _maxent_calibrate_tags('cells') ORDER BY label_id"
    slopes, competitions, biases = zip(*fetch(con, query), strict=True)

    def loss(point):
        odds = point[0] * scores - point[1] * rivalry + point[2:]
        return np.logaddexp(0, np.where(truth, -odds, odds)).mean()

    best = minimize(loss, np.zeros(6))
    assert np.r_[slopes[0], competitions[0], biases] == pytest.approx(best.x, abs=0.03)


@pytest.mark.slow
def test_one_row_that_repeats_a_phrase_does_not_flatten_every_probability(con):
    rows = corpus(150, signal=0.6)
    telling = [(f"{text} max ax", label) for text, label in rows[::3]]
    plain = [row for row in rows if row[1] != "l00"] + telling
    fresh = corpus(300, seed=1, signal=0.6)
    train(con, plain)
    usual = evaluate(con, fresh)["log_loss"]
    train(con, [*plain, ("max ax " * 20_000, "l01")])
    assert evaluate(con, fresh)["log_loss"] < 1.3 * usual
