"""Metrics, cross-validation and thresholds."""

import math
import random

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer
from support import (
    PAPER,
    TWO_TEAMS,
    column,
    corpus,
    create,
    evaluate,
    fetch,
    info,
    probabilities,
    records,
    refused,
    scalar,
    store,
    tagged_corpus,
    train,
)


def test_metrics_match_scikit_learn(con):
    rows = corpus(400, labels=4)
    train(con, rows[:200])
    texts, truth = zip(*rows[200:], strict=True)
    chances = np.array(probabilities(con, texts))
    chosen = np.array(sorted(set(truth)))[chances.argmax(axis=1)]
    excess = chances.max(axis=1) - (chosen == truth)
    by_bin = np.bincount((chances.max(axis=1) * 10).astype(int), excess)
    assert evaluate(con, rows[200:]) == pytest.approx(
        {
            "documents": 200,
            "accuracy": metrics.accuracy_score(truth, chosen),
            "micro_f1": metrics.f1_score(truth, chosen, average="micro"),
            "macro_f1": metrics.f1_score(truth, chosen, average="macro"),
            "log_loss": metrics.log_loss(truth, chances),
            "calibration_error": np.abs(by_bin).sum() / 200,
        }
    )

    store(con, "scored", "maxent_predict('model', 'fresh')")
    per_label = fetch(con, "SELECT * EXCLUDE (label) FROM maxent_label_metrics('scored')")
    expected = metrics.precision_recall_fscore_support(truth, chosen)
    np.testing.assert_allclose(np.array(per_label).T, expected)
    confusion = metrics.confusion_matrix(truth, chosen)
    found = column(con, "SELECT documents FROM maxent_confusion('scored')")
    assert found == list(confusion[confusion > 0])


@pytest.mark.slow
def test_multi_label_metrics_match_scikit_learn(con):
    rows = tagged_corpus(112)
    train(con, rows[:12])
    truth = MultiLabelBinarizer().fit_transform([tags for _, tags in rows[12:]])
    chances = np.array(probabilities(con, [text for text, _ in rows[12:]]))
    chosen = (chances >= info(con)["cut"]) | (np.arange(3) == chances.argmax(axis=1, keepdims=True))
    found = evaluate(con, rows[12:])
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(truth, chosen))
    assert found["accuracy"] < 1
    for average in ("micro", "macro"):
        expected = metrics.f1_score(truth, chosen, average=average)
        assert found[f"{average}_f1"] == pytest.approx(expected)
    assert found["log_loss"] == pytest.approx(metrics.log_loss(truth.ravel(), chances.ravel()))

    store(con, "scored", "maxent_predict_labels('model', 'fresh')")
    per_label = column(con, "SELECT f1 FROM maxent_label_metrics('scored')")
    assert per_label == pytest.approx(metrics.f1_score(truth, chosen, average=None))


@pytest.mark.slow
def test_one_right_row_is_a_perfect_score(con):
    train(con, TWO_TEAMS)
    found = evaluate(con, [TWO_TEAMS[0], ("unlabelled", None)])
    assert (found["documents"], found["accuracy"], found["macro_f1"]) == (1, 1, 1)


def test_a_label_never_seen_counts_as_wrong(con):
    train(con, TWO_TEAMS)
    found = evaluate(con, [("refund", "sales")])
    assert found["accuracy"] == 0
    assert found["log_loss"] == pytest.approx(-math.log(1e-15))
    store(con, "scored", "maxent_predict('model', 'fresh')")
    assert fetch(con, "FROM maxent_confusion('scored')") == [("sales", "billing", 1)]


def test_evaluating_no_rows_is_refused(con):
    train(con, TWO_TEAMS, PAPER)
    con.execute("DELETE FROM docs")
    with refused("no row with a label"):
        fetch(con, "FROM maxent_evaluate('model', 'docs')")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (corpus(45), PAPER),
        (corpus(45), "form := 'ratio', alpha := 0.1, calibrate := false, min_count := 2"),
        (corpus(45), "form := 'complement', alpha := 0.3, calibrate := false"),
        (tagged_corpus(45), "alpha := 0.1, calibrate := false"),
        (tagged_corpus(45), PAPER),
    ],
)
def test_subtracting_a_fold_equals_training_without_it(con, rows, options):
    create(con, "docs", [*rows, ("never seen before", rows[0][1])])
    store(con, "judged", f"maxent_cross_validate('docs', folds := 2, {options})")
    query = """
        SELECT text, predicted_label, known_features, total_features, probability
        FROM {} ORDER BY text
    """
    for fold in (1, 2):
        store(con, "rest", f"judged WHERE fold != {fold}")
        store(con, "held", f"judged WHERE fold = {fold}")
        store(con, "model", f"maxent_train('rest', {options})")
        refitted = fetch(con, query.format("maxent_predict('model', 'held')"))
        subtracted = fetch(con, query.format("held"))
        assert len(subtracted) > 20
        assert [row[:4] for row in subtracted] == [row[:4] for row in refitted]
        assert [row[4] for row in subtracted] == pytest.approx([row[4] for row in refitted])


def test_cross_validation_keeps_every_row_and_every_group_whole(con):
    rows = [(*row, place % 9) for place, row in enumerate(corpus(60))]
    create(con, "docs", [*rows, (None, "l00", 1), ("w1 w2", None, 2)], "text, label, speaker")
    store(con, "judged", "maxent_cross_validate('docs', folds := 3, group_column := 'speaker')")
    query = "SELECT count(*), count(predicted_label), count(DISTINCT (speaker, fold)), max(fold)"
    assert fetch(con, f"{query} FROM judged") == [(62, 62, 9, 3)]


def test_cross_validation_needs_something_to_hold_out(con):
    create(con, "docs", [(*row, "one") for row in TWO_TEAMS], "text, label, speaker")
    with refused("none can be held out"):
        fetch(con, "FROM maxent_cross_validate('docs', group_column := 'speaker')")
    with refused("from 2 to 1,000"):
        fetch(con, "FROM maxent_cross_validate('docs', folds := 1)")


def test_confident_disagreements_are_the_flipped_labels(con):
    rows = corpus(600, signal=0.8, words=12)
    flipped = [(text, "l01" if label == "l00" else "l00") for text, label in rows[:20]]
    create(con, "docs", flipped + rows[20:])
    query = """
        SELECT text FROM maxent_cross_validate('docs')
        WHERE predicted_label != label ORDER BY probability DESC LIMIT 20
    """
    assert len(set(column(con, query)) & {text for text, _ in flipped}) >= 18


def simulated(size):
    chance = random.Random(1)
    drawn = [(chance.choice("ab"), round(chance.random() ** 0.3, 2)) for _ in range(size)]
    return [(label if chance.random() < p else "other", label, p) for label, p in drawn]


def lowest_proved_threshold(rows, precision, confidence):
    """The sequences, walked one cut at a time."""
    cuts = {}
    for threshold in sorted({p for _, _, p in rows}, reverse=True):
        routed = [truth == label for truth, label, p in rows if p >= threshold]
        cuts[math.ceil(100 * len(routed) / len(rows) - 1e-9)] = threshold, routed
    risk, held, spent, found = 1 - confidence, 0, 0, (None, 0, None, None, 0)
    for step, (threshold, routed) in cuts.items():
        share = [0.1, 0.3, 0.55, 0.8, 1][sum(step >= start for start in (10, 30, 60, 100))]
        if precision ** len(routed) > risk * share:
            continue
        held, spent = held + share - spent, share
        test = binomtest(sum(routed), len(routed), precision, alternative="greater")
        if test.pvalue > risk * held:
            held = 0
            continue
        low = test.proportion_ci(confidence).low
        found = threshold, len(routed) / len(rows), np.mean(routed), low, len(routed)
    return found


@pytest.mark.parametrize(("precision", "confidence"), [(0.9, 0.95), (0.8, 0.999), (0.9999, 0.95)])
def test_thresholds_match_a_walk_with_scipys_exact_test(con, precision, confidence):
    rows = simulated(1500)
    create(con, "scored", rows, "label, predicted_label, probability")
    call = f"maxent_threshold('scored', min_precision := {precision}, confidence := {confidence})"
    [found] = fetch(con, f"FROM {call}")
    assert found == pytest.approx((None, *lowest_proved_threshold(rows, precision, confidence)))


def test_a_threshold_routes_the_rows_that_it_promised(con):
    rows = corpus(900, signal=0.5)
    train(con, rows[:400])
    create(con, "fresh", [*rows[400:], ("unknown", "l00")])
    store(con, "scored", "maxent_predict('model', 'fresh')")
    [found] = records(con, "FROM maxent_threshold('scored', min_precision := 0.9)")
    routing = (
        f"maxent_predict('model', 'fresh', min_probability := '{found['threshold']!r}'::DOUBLE)"
    )
    assert 0 < found["documents"] < 500
    assert scalar(con, f"SELECT count(predicted_label) FROM {routing}") == found["documents"]


@pytest.mark.parametrize("options", ["min_precision := 95", "confidence := 1"])
def test_impossible_threshold_options_are_refused(con, options):
    create(con, "scored", simulated(10), "label, predicted_label, probability")
    with refused("must be"):
        fetch(con, f"FROM maxent_threshold('scored', {options})")
