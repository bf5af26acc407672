"""Updating, forgetting and merging give the model that retraining gives."""

import pytest
from support import (
    PAPER,
    TWO_TEAMS,
    corpus,
    create,
    fetch,
    info,
    predictions,
    refused,
    store,
    tagged_corpus,
    train,
)

RATIO = "form := 'ratio', alpha := 0.1, calibrate := false"
WITH_NEW_LABEL = [*corpus(50), ("w1 parcel lost", "a first label"), (None, "l00")]


def rows_of(con, model):
    return fetch(con, f"FROM {model} ORDER BY ALL")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (WITH_NEW_LABEL, PAPER),
        (WITH_NEW_LABEL, f"{RATIO}, min_count := 2, cooccurrence := 2, stop_words := ['w3']"),
        ([*tagged_corpus(50), ("a1 new", ["a", "d"]), ("w1", [])], RATIO),
    ],
    ids=["analytic", "min_count", "multi_label"],
)
def test_counts_add_and_subtract_exactly(con, rows, options):
    train(con, rows, options, name="whole")
    train(con, rows[:30], options, name="early")
    train(con, rows[30:], options, name="late")
    assert rows_of(con, "maxent_update('early', 'docs')") == rows_of(con, "whole")
    assert rows_of(con, "maxent_merge('early', 'late')") == rows_of(con, "whole")
    assert rows_of(con, "maxent_forget('whole', 'docs')") == rows_of(con, "early")


def test_settings_and_calibration_are_kept_and_a_new_label_can_win(con):
    train(con, TWO_TEAMS, name="old")
    create(con, "more", [("parcel lost", "shipping")] * 3)
    store(con, "model", "maxent_update('old', 'more')")
    assert predictions(con, ["parcel lost", "refund", "crash"]) == ["shipping", "billing", "tech"]
    calibration = "SELECT label, slope, bias FROM {} WHERE label IN ('billing', 'tech') ORDER BY 1"
    assert fetch(con, calibration.format("model")) == fetch(con, calibration.format("old"))
    for setting in ("method", "form", "alpha", "delta", "epsilon", "calibrate"):
        assert info(con)[setting] == info(con, "old")[setting]


def test_no_new_rows_change_no_count(con):
    train(con, TWO_TEAMS, PAPER)
    con.execute("DELETE FROM docs")
    assert rows_of(con, "maxent_update('model', 'docs')") == rows_of(con, "model")


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("parcel lost", "billing")], "has not counted these documents"),
        ([("refund my invoice", "tech")], "has not counted these documents"),
        ([("refund my invoice", "other")], "has not counted these documents"),
        ([("refund my invoice", "billing")] * 4, "has not counted these documents"),
        ([("refund my", "billing")], "has not counted these documents"),
        ([("refund my invoice", "billing")] * 3, "only one label"),
    ],
)
def test_forgetting_what_was_never_counted_is_refused(con, rows, message):
    train(con, TWO_TEAMS, PAPER)
    create(con, "gone", rows)
    with refused(message):
        rows_of(con, "maxent_forget('model', 'gone')")


def test_merging_other_feature_settings_is_refused(con):
    train(con, TWO_TEAMS, PAPER)
    train(con, TWO_TEAMS, f"{PAPER}, ngrams := 1", name="other")
    with refused(r"differ in ngrams \(2 and 1\)"):
        rows_of(con, "maxent_merge('model', 'other')")


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("refund", 7), "cast them to the same type"),
        (("refund", ["billing"]), "one label a document"),
        ((["refund"], "billing"), "trained on text"),
    ],
)
def test_rows_of_another_kind_are_refused(con, row, message):
    train(con, TWO_TEAMS, PAPER)
    create(con, "more", [row])
    with refused(message):
        rows_of(con, "maxent_update('model', 'more')")


@pytest.mark.slow
def test_a_model_without_its_rare_counts_scores_but_refuses_updates(con):
    train(con, [*TWO_TEAMS, ("seldom", "tech")], f"{PAPER}, min_count := 2")
    con.execute("DELETE FROM model WHERE kind = 'rare'")
    assert predictions(con, ["refund my invoice"]) == ["billing"]
    with refused("lost some of its counts"):
        rows_of(con, "maxent_update('model', 'docs')")
