"""Predictions, probabilities, scalars and explanations."""

import math

import numpy as np
import pytest
from support import (
    PAPER,
    TWO_TEAMS,
    column,
    corpus,
    create,
    fetch,
    inbox,
    predictions,
    probabilities,
    records,
    refused,
    scalar,
    store,
    tagged_corpus,
    train,
)

NO_EVIDENCE = ["", None, "   ", "zzz qqq"]
MODELS = {
    "analytic": (corpus(90, labels=3), "method := 'analytic'"),
    "multinomial": (corpus(200, labels=17, vocabulary=68), "form := 'ratio'"),
    "multi_label": (tagged_corpus(60), ""),
}


@pytest.fixture(scope="module", params=MODELS)
def scored(request, database):
    """A connection with a `model` of each kind, and an `inbox` for it."""
    rows, options = MODELS[request.param]
    with database.cursor() as con:
        train(con, rows[12:], options)
        inbox(con, [text for text, _ in rows[:12]] + [rows[0][0] + " novel"] * 2 + NO_EVIDENCE)
        store(con, "cells", "maxent_probabilities('model', 'inbox')")
        yield con


@pytest.mark.matrix
def test_predict_is_the_first_of_the_probabilities(scored):
    query = "SELECT id, text, {}, probability FROM {} ORDER BY id"
    best = fetch(scored, query.format("candidate_label", "cells WHERE rank = 1"))
    found = fetch(scored, query.format("predicted_label", "maxent_predict('model', 'inbox')"))
    assert len(found) == 18
    assert [row[:3] for row in found] == [row[:3] for row in best]
    assert [row[3] for row in found] == pytest.approx([row[3] for row in best], abs=1e-9)


@pytest.mark.matrix
def test_top_keeps_the_best_ranks(scored):
    top = fetch(scored, "FROM maxent_probabilities('model', 'inbox', top := 2) ORDER BY ALL")
    assert top == fetch(scored, "FROM cells WHERE rank <= 2 ORDER BY ALL")


def test_scalars_agree_with_the_table_macros(scored):
    query = """
        SELECT max(abs(probability - maxent_label_probability('model', text, candidate_label)))
        FROM cells
    """
    assert scalar(scored, query) < 1e-8
    query = "SELECT maxent_classify('model', text, min_probability := 0.6) FROM inbox ORDER BY id"
    table = "maxent_predict('model', 'inbox', min_probability := 0.6)"
    assert column(scored, query) == column(
        scored, f"SELECT predicted_label FROM {table} ORDER BY id"
    )


@pytest.mark.matrix
@pytest.mark.parametrize(("least", "at_least"), [(0.5, 1), (0.1, 0), (0.999, 0), (0.9, 2)])
def test_predict_labels_filters_the_probabilities(scored, least, at_least):
    expected = f"""
        SELECT id, coalesce(list(candidate_label ORDER BY rank)
            FILTER (probability >= {least} OR rank <= {at_least}), [])
        FROM cells GROUP BY id ORDER BY id
    """
    options = f"min_probability := {least}, min_labels := {at_least}"
    found = f"SELECT id, predicted_labels FROM maxent_predict_labels('model', 'inbox', {options})"
    assert fetch(scored, f"{found} ORDER BY id") == fetch(scored, expected)


def test_explanations_add_up_to_the_log_odds(scored):
    query = """
        WITH sums AS (
            SELECT id, predicted_label, runner_up, sum(contribution) AS total
            FROM maxent_explain('model', 'inbox', top := NULL) GROUP BY ALL
        )
        SELECT id, total, ln(won.probability / coalesce(lost.probability, 1 - won.probability))
        FROM sums
        JOIN cells AS won USING (id)
        LEFT JOIN (SELECT id AS other, candidate_label AS second, probability FROM cells) AS lost
            ON other = id AND second = runner_up
        WHERE won.candidate_label = predicted_label
    """
    ids, totals, log_odds = zip(*fetch(scored, query), strict=True)
    assert set(ids) == set(range(18))
    np.testing.assert_allclose(totals, log_odds, atol=1e-7)


@pytest.mark.slow
def test_top_explanations_are_the_largest(scored):
    query = "SELECT abs(contribution) FROM maxent_explain('model', 'inbox', top := {}) WHERE {}"
    first = (
        "id = 0 AND predicted_label = (SELECT candidate_label FROM cells WHERE id = 0 AND rank = 1)"
    )
    every = column(scored, query.format("NULL", f"{first} AND feature IS NOT NULL"))
    assert sorted(column(scored, query.format(2, first))) == pytest.approx(sorted(every)[-2:])


def test_long_and_short_inputs_score_alike(scored):
    """A long input takes another route through the model."""
    store(scored, "long", "inbox UNION ALL SELECT -1, repeat('filler ', 200000)")
    query = "FROM maxent_probabilities('model', 'long') WHERE id >= 0 ORDER BY ALL"
    assert fetch(scored, query) == fetch(scored, "FROM cells ORDER BY ALL")


@pytest.mark.slow
def test_no_known_feature_gives_the_prior(con):
    train(con, [*TWO_TEAMS, ("refund", "billing"), ("", "billing")])
    np.testing.assert_allclose(probabilities(con, NO_EVIDENCE), [[5 / 8, 3 / 8]] * 4)
    query = (
        "SELECT predicted_label, known_features, total_features FROM maxent_predict({}) ORDER BY id"
    )
    assert fetch(con, query.format("'model', 'inbox'")) == [
        ("billing", 0, total) for total in (0, 0, 0, 5)
    ]
    withheld = fetch(con, query.format("'model', 'inbox', min_probability := 0"))
    assert [row[0] for row in withheld] == [None] * 4


def test_features_are_counted_once_each(con):
    train(con, TWO_TEAMS, PAPER)
    inbox(con, ["refund refund my cat"])
    query = "SELECT known_features, total_features FROM maxent_predict('model', 'inbox')"
    assert fetch(con, query) == [(3, 6)]


def test_ties_break_by_label_order(con):
    train(con, [("same words", label) for label in (10, 9, 30)] * 3)
    assert predictions(con, ["same", "other"]) == [9, 9]
    assert scalar(con, "SELECT maxent_classify('model', 'same')") == 9


@pytest.mark.slow
@pytest.mark.parametrize("options", ["", "delta := 0.001, epsilon := 0.001, calibrate := false"])
def test_long_documents_stay_finite(con, options):
    texts = [" ".join(f"{side}{place}" for place in range(5000)) for side in "ab"]
    train(con, list(zip(texts, "ab", strict=True)), options)
    [[right, wrong]] = probabilities(con, texts[:1])
    assert right > wrong >= 0
    assert right + wrong == pytest.approx(1)
    create(con, "mislabelled", [(texts[0], "b")])
    assert math.isfinite(
        scalar(con, "SELECT log_loss FROM maxent_evaluate('model', 'mislabelled')")
    )


def test_an_output_column_replaces_an_input_column(con):
    train(con, TWO_TEAMS)
    create(con, "inbox", [("refund", -1.0, "kept")], "text, Probability, note")
    [row] = records(con, "FROM maxent_predict('model', 'inbox')")
    assert list(row) == [
        "text",
        "note",
        "predicted_label",
        "probability",
        "known_features",
        "total_features",
    ]
    assert row["probability"] > 0.5


def test_an_empty_table_gives_no_rows(con):
    train(con, TWO_TEAMS)
    con.execute("DELETE FROM docs")
    for macro in ("predict", "probabilities", "predict_labels", "explain"):
        assert fetch(con, f"FROM maxent_{macro}('model', 'docs')") == []


@pytest.mark.slow
def test_the_other_kind_of_input_is_refused(con):
    train(con, [(text.split(), label) for text, label in TWO_TEAMS], name="tokens")
    train(con, TWO_TEAMS)
    assert predictions(con, [["app"], ["Refund", "invoice"]], "tokens") == ["tech", "billing"]
    with refused("trained on text"):
        predictions(con, [["app"]])
    with refused("trained on lists of tokens"):
        predictions(con, ["app"], "tokens")
    with refused("trained on lists of tokens"):
        fetch(con, "SELECT maxent_classify('tokens', 'app')")


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("FROM maxent_predict('model', 'docs', min_probability := 95)", "from 0 to 1"),
        ("FROM maxent_probabilities('model', 'docs', top := 0)", "1 or more"),
        ("FROM maxent_explain('model', 'docs', top := -1)", "1 or more"),
        ("FROM maxent_weights('model', top := 0.5)", "1 or more"),
        ("FROM maxent_predict_labels('model', 'docs', min_labels := -1)", "0 or more"),
        ("SELECT maxent_label_probability('model', 'app', 'teck')", "no label 'teck'"),
    ],
)
def test_bad_options_are_refused(con, query, message):
    train(con, TWO_TEAMS, PAPER)
    with refused(message):
        fetch(con, query)


def test_top_weights_are_each_labels_own_words(con):
    train(con, corpus(600, vocabulary=30, signal=0.6), "ngrams := 1")
    found = fetch(con, "SELECT label, feature FROM maxent_weights('model', top := 4)")
    assert len(found) == 12
    assert all(int(feature[1:]) // 10 == int(label[1:]) for label, feature in found)


@pytest.mark.slow
def test_top_reaches_across_blocks_of_labels(con):
    rows = corpus(400, labels=45, vocabulary=180)
    train(con, rows[20:])
    inbox(con, [text for text, _ in rows[:20]] + [rows[0][0] * 40] + NO_EVIDENCE)
    store(con, "cells", "maxent_probabilities('model', 'inbox')")
    for top in (1, 2, 7, 25):
        found = fetch(
            con, f"FROM maxent_probabilities('model', 'inbox', top := {top}) ORDER BY ALL"
        )
        assert found == fetch(con, f"FROM cells WHERE rank <= {top} ORDER BY ALL")
