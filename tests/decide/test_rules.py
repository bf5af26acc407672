"""Rules hold in every scorer, change no other row, and go wherever the model goes."""

from pathlib import Path

import duckdb
import numpy as np
import pytest
from support import (
    PAPER,
    column,
    corpus,
    create,
    fetch,
    inbox,
    info,
    records,
    refused,
    scalar,
    store,
    tagged_corpus,
    train,
)

import maxent_duckdb as mx
from maxent_duckdb._score import weights

MODELS = Path(__file__).parents[1] / "models"
ROWS = corpus(300, signal=0.6)
RULES = [
    ("HR", "l00", "never"),
    ("refund*", "l01", "always"),
    ("請求書番号", "l02", "always"),
    ("late fee", "l02", "Always"),
    ("late fee", "l02", "never"),
]
# The text, its label, and why it is not routed. w1 to w3 speak for l00, and w30 and w31 for l02.
CASES = [
    ("w1 w2 w3 w30 w31 w1 hr", "l02", "rule"),
    ("w30 w31 w32 w33 Ｈr", "l02", None),
    ("w1 w2 w3 Refunded", "l01", None),
    ("REFUND", "l01", None),
    ("w1 w2 w3 の請求書番号は", "l02", None),
    ("w30 w31 w32 refunds 請求書番号", "l02", "rule"),
    ("w30 w31 w32 w15 late fee", "l01", "rule"),
]
OTHERS = ["w1 w2 w3 three hrs", "prerefund w1 w2 w3", "w30 fee late w31", "", None]


def with_rules(con, rules, model="model", name="ruled"):
    create(con, "rules", rules, "keyword, label, action")
    store(con, name, f"maxent_with_rules('{model}', 'rules')")


@pytest.fixture
def ruled(con):
    train(con, ROWS)
    store(con, "cuts", "(SELECT NULL AS label, 0.5 AS threshold)")
    store(con, "model", "maxent_with_thresholds('model', 'cuts')")
    with_rules(con, RULES)
    inbox(con, [text for text, *_ in CASES] + OTHERS)
    return con


def test_rules_decide_their_rows_and_no_others(ruled):
    query = "FROM maxent_route('{}', 'inbox', min_known_share := 0) ORDER BY id"
    before, after = (records(ruled, query.format(name)) for name in ("model", "ruled"))
    assert [(row["predicted_label"], row["reason"]) for row in after[: len(CASES)]] == [
        case[1:] for case in CASES
    ]
    assert [before[at]["predicted_label"] for at in (0, 2, 6)] == ["l00", "l00", "l02"]
    assert after[len(CASES) :] == before[len(CASES) :]
    assert info(ruled, "ruled")["thresholds"] == info(ruled)["thresholds"]


def test_the_allowed_labels_share_the_probability(ruled):
    query = """SELECT list(probability ORDER BY candidate_label)
        FROM maxent_probabilities('{}', 'inbox') GROUP BY id ORDER BY id"""
    before, after = (np.array(column(ruled, query.format(name))) for name in ("model", "ruled"))
    assert after[0] == pytest.approx([0, *before[0, 1:] / before[0, 1:].sum()])
    assert after[2] == pytest.approx([0, 1, 0])


@pytest.mark.matrix
@pytest.mark.parametrize("form", ["wide", "blocks", "rows"])
def test_every_scorer_obeys(ruled, form, monkeypatch):
    monkeypatch.setattr(weights, "_form", lambda model: form)
    model, rows = (ruled.table(name).to_arrow_table() for name in ("ruled", "inbox"))
    columns = "id, predicted_label, round(probability, 6), routed_label, reason"
    expected = fetch(ruled, f"SELECT {columns} FROM maxent_route('ruled', 'inbox') ORDER BY id")
    labels = [label for _, label, _ in CASES] + ["l00", "l00", "l02", None, None]
    classified = "SELECT {} FROM inbox ORDER BY id"
    assert column(ruled, classified.format("maxent_classify('ruled', text)")) == labels
    with duckdb.connect() as other:
        other.from_arrow(rows).create("inbox")
        assert mx.predict(other, model, "inbox").select(columns).fetchall() == expected
        mx.deploy(other, model, "team")
        assert fetch(other, f"SELECT {columns} FROM team_predict('inbox') ORDER BY id") == expected
        assert column(other, classified.format("team(text)")) == labels


@pytest.mark.slow
def test_the_estimator_obeys(ruled):
    fitted = mx.MaxentClassifier().fit(*map(list, zip(*ROWS, strict=True)))
    fitted.model_ = ruled.table("ruled").to_arrow_table()
    texts, labels, _ = zip(*CASES, strict=True)
    assert tuple(fitted.predict(list(texts))) == labels
    assert tuple(fitted.classes_[fitted.predict_proba(list(texts)).argmax(axis=1)]) == labels


def test_an_explanation_names_the_rule_that_decided(ruled):
    query = """SELECT id, predicted_label, feature FROM maxent_explain('ruled', 'inbox', top := 1)
        WHERE prefix(feature, 'rule') AND id < 4 ORDER BY id"""
    always = 'rule: always l01 for "refund*"'
    assert fetch(ruled, query) == [
        (0, "l02", 'rule: never l00 for "HR"'),
        (2, "l01", always),
        (3, "l01", always),
    ]


@pytest.mark.matrix
@pytest.mark.parametrize(
    "change",
    [
        "maxent_update('ruled', 'more')",
        "maxent_forget('ruled', 'some_rows')",
        "maxent_merge('model', 'ruled')",
        "maxent_compact('ruled')",
        "_maxent_served_rows('ruled')",
    ],
)
def test_rules_go_with_the_model(ruled, change):
    create(ruled, "more", [("w5 w6 w7", "a new first label")] * 3)
    create(ruled, "some_rows", ROWS[:9])
    store(ruled, "changed", change)
    assert info(ruled, "changed")["rules"] == info(ruled, "ruled")["rules"]
    assert scalar(ruled, "SELECT maxent_classify('changed', 'w1 w2 w3 refund')") == "l01"


def test_an_empty_table_removes_them(ruled):
    assert len(info(ruled, "ruled")["rules"]) == len(RULES)
    assert info(ruled, "ruled")["fingerprint"] != info(ruled)["fingerprint"]
    store(ruled, "nothing", "rules LIMIT 0")
    store(ruled, "plain", "maxent_with_rules('ruled', 'nothing')")
    assert info(ruled, "plain") == info(ruled)


@pytest.mark.matrix
@pytest.mark.parametrize("options", ["", PAPER])
def test_a_tag_is_added_or_taken_away(con, options):
    train(con, tagged_corpus(200), options)
    with_rules(con, [("urgent", "c", "always"), *[("spam", tag, "never") for tag in "abc"]])
    with_rules(con, [("urgent", "c", "always"), ("spam", "a", "never")], name="milder")
    inbox(con, ["a1 a2 a3 urgent", "a1 a2 a3 b1 b2 b3 spam urgent"])
    query = "SELECT predicted_labels FROM maxent_predict_labels('{}', 'inbox') ORDER BY id"
    assert column(con, query.format("milder")) == [["c", "a"], ["c", "b"]]
    assert column(con, query.format("ruled")) == [["c", "a"], []]


def test_a_row_for_which_every_label_is_forbidden_gets_none(con):
    train(con, ROWS)
    with_rules(con, [("aa", "l00", "never"), ("bb", "l01", "never"), ("cc", "l02", "never")])
    inbox(con, ["w1 aa bb cc"])
    store(con, "cuts", "(SELECT NULL AS label, 0 AS threshold)")
    query = (
        "SELECT predicted_label, routed_label, reason FROM maxent_route('ruled', 'inbox', 'cuts')"
    )
    assert fetch(con, query) == [(None, None, "rule")]
    listed = "SELECT candidate_label, probability FROM maxent_probabilities('ruled', 'inbox')"
    assert sorted(fetch(con, listed)) == [("l00", 0), ("l01", 0), ("l02", 0)]


@pytest.mark.slow
def test_token_lists_and_stop_words(con):
    train(con, [(text.split(), label) for text, label in ROWS])
    with_rules(con, [("C++*", "l02", "always")])
    assert scalar(con, "SELECT maxent_classify('ruled', ['w1', 'C++11'])") == "l02"
    assert scalar(con, "SELECT maxent_classify('ruled', ['w1', 'c++11'])") == "l00"
    train(con, ROWS, "stop_words := ['of']")
    with_rules(con, [("terms of service", "l02", "always")])
    assert scalar(con, "SELECT maxent_classify('ruled', 'w1 Terms of Service')") == "l02"


@pytest.mark.matrix
@pytest.mark.parametrize("name", ["format_1_inequality", "format_1_multi_label"])
def test_a_saved_model_takes_rules(con, name):
    model = MODELS / f"{name}.parquet"
    label = scalar(con, f"SELECT max(label) FROM '{model}'")
    with_rules(con, [("zzz", label, "always")], model)
    assert scalar(con, "SELECT maxent_classify('ruled', 'ZZZ')") == label
    assert info(con, "ruled")["format_version"] == 4


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ([("a", "l0", "never")], "the label 'l0', which the model lacks; it has .l00"),
        ([("a", None, "never")], "the label NULL"),
        ([("a", "l00", "seldom")], "the action 'seldom'"),
        ([("--", "l00", "never")], "has no token"),
        ([("*", "l00", "never")], "has no token"),
        ([(None, "l00", "never")], "has no token"),
        ([("refund, fee", "l00", "never")], "one keyword to a row"),
        ([("*card", "l00", "never")], "only at its end"),
        ([("one two three", "l00", "never")], "more words than the model's phrases"),
        ([("a*", "l00", "never"), ("ab", "l01", "never"), ("ab", "l02", "never")], "every label"),
        ([(f"w{at}", "l00", "never") for at in range(1001)], "limit of 1,000"),
    ],
)
def test_a_wrong_rule_is_refused(con, rules, message):
    train(con, ROWS)
    with refused(message):
        with_rules(con, rules)


def test_a_table_without_an_action_is_refused(con):
    train(con, ROWS)
    create(con, "words", [("a", "l00")], "keyword, label")
    with refused('no column "action"'):
        fetch(con, "FROM maxent_with_rules('model', 'words')")
