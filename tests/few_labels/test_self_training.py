"""Learning from keywords, and from rows without labels."""

import random
import warnings

import numpy as np
import pyarrow as pa
import pytest
from support import column, corpus, create, evaluate, fetch, info, refused, scalar, store, train

import maxent_duckdb as mx

ROWS = corpus(1200, vocabulary=450, words=16, signal=0.6)
POOL, FRESH = ROWS[:900], ROWS[900:]
FEW = [(text, label if at < 15 else None) for at, (text, label) in enumerate(POOL)]
KEYWORDS = [(f"l0{label}", f"W{150 * label + at}") for label in range(3) for at in range(3)]


def start_from(con, keywords, texts=POOL, options=""):
    create(con, "words", keywords, "label, keyword")
    create(con, "docs", [text for text, _ in texts], "text")
    store(con, "model", f"maxent_train('docs', keywords := 'words'{options})")


@pytest.mark.slow
def test_unlabelled_rows_add_to_a_few_labels(con):
    train(con, FEW)
    alone = evaluate(con, FRESH)["accuracy"]
    train(con, FEW, "self_training := true")
    about = info(con)
    assert evaluate(con, FRESH)["accuracy"] > max(0.93, alone + 0.1)
    assert (about["labelled_documents"], about["warnings"]) == (15, [])
    assert 600 < about["adopted_documents"] < 885
    assert 15 * about["held_out_accuracy"] == pytest.approx(round(15 * about["held_out_accuracy"]))
    store(con, "reversed", "(FROM docs ORDER BY text DESC)")
    store(con, "again", "maxent_train('reversed', self_training := true)")
    assert info(con, "again")["fingerprint"] == about["fingerprint"]


@pytest.mark.slow
def test_keywords_alone_give_a_model_with_no_figure(con):
    start_from(con, [*KEYWORDS, ("l00", "zebra crossing")])
    about = info(con)
    assert evaluate(con, FRESH)["accuracy"] > 0.9
    assert (about["held_out_accuracy"], about["labelled_documents"]) == (None, 0)
    assert about["warnings"] == ['No row holds the keyword "zebra crossing", so it was left out.']
    with pytest.raises(mx.MaxentError, match="label a random sample"):
        mx.train(con, "docs", "temp.other", keywords="words", min_precision=0.9)


@pytest.mark.slow
def test_keywords_work_in_a_script_without_spaces(con):
    def spelt(text):
        return "".join(
            chr(0x4E00 + int(word[1:])) + chr(0x6000 + int(word[1:])) for word in text.split()
        )

    start_from(
        con,
        [(label, spelt(word)) for label, word in KEYWORDS],
        [(spelt(text), None) for text, _ in POOL],
    )
    assert evaluate(con, [(spelt(text), label) for text, label in FRESH])["accuracy"] > 0.85


@pytest.mark.slow
def test_texts_that_cluster_by_something_else_leave_the_labelled_rows_alone(con):
    """Each text is about one of two topics, and one word of it gives the label."""
    chance = random.Random(0)
    rows = [
        (f"{text} {label}{chance.randrange(4)}", label)
        for text, _ in corpus(800, labels=2, vocabulary=40, words=30, signal=0.9)
        for label in [chance.choice(["good", "bad"])]
    ]
    few = [(text, label if at < 30 else None) for at, (text, label) in enumerate(rows[:600])]
    train(con, few)
    alone = evaluate(con, rows[600:])["accuracy"]
    train(con, few, "self_training := true")
    assert evaluate(con, rows[600:])["accuracy"] == alone
    assert info(con)["adopted_documents"] == 0
    assert "labelled rows alone" in info(con)["warnings"][0]


@pytest.mark.slow
def test_nothing_is_judged_against_a_label_that_the_model_gave(con):
    """The keywords find the clusters, which have nothing to do with the labels drawn by lot."""
    chance = random.Random(0)
    rows = [
        (text, f"l0{chance.randrange(3)}" if at < 150 else None)
        for at, (text, _) in enumerate(POOL)
    ]
    create(con, "words", KEYWORDS, "label, keyword")
    train(con, rows, "keywords := 'words'")
    assert info(con)["held_out_accuracy"] < 0.45
    store(con, "held_out", "maxent_cross_validate('docs', folds := 2, keywords := 'words')")
    assert scalar(con, "SELECT count(label) FROM held_out") == 150
    assert scalar(con, "SELECT avg((label = predicted_label)::INTEGER) FROM held_out") < 0.45


@pytest.mark.slow
def test_columns_and_vectors_take_part(con):
    chance = np.random.default_rng(0)
    truth = np.arange(400) % 2
    rows = pa.table({
        "text": [f"w{chance.integers(50)}" for _ in truth],
        "page": np.where(chance.random(400) < 0.8, truth, 1 - truth).astype(str),
        "vector": list(chance.normal(truth[:, None], 1, (400, 16))),
        "label": [f"l{one}" if at < 20 else None for at, one in enumerate(truth)],
    })  # fmt: skip
    options = {"feature_columns": ["page"], "vector_column": "vector", "self_training": True}
    mx.train(con, rows[:300], "temp.model", **options)
    found = mx.predict(con, "model", rows[300:]).df()["predicted_label"]
    assert info(con)["adopted_documents"] > 150
    assert (found == [f"l{one}" for one in truth[300:]]).mean() > 0.9


@pytest.mark.slow
def test_the_estimator_takes_minus_one_for_no_label():
    texts, labels = zip(*FEW, strict=True)
    numbers = [-1 if label is None else int(label[1:]) for label in labels]
    fitted = mx.MaxentClassifier(self_training=True).fit(texts, numbers)
    fresh, truth = zip(*FRESH, strict=True)
    assert fitted.classes_.tolist() == [0, 1, 2]
    assert fitted.score(fresh, [int(label[1:]) for label in truth]) > 0.93
    listed = {label: [word for one, word in KEYWORDS if one == label] for label, _ in KEYWORDS}
    assert mx.MaxentClassifier(keywords=listed).fit(texts).score(fresh, truth) > 0.9


@pytest.mark.slow
def test_with_no_row_to_learn_from_it_says_so(con):
    create(con, "docs", POOL[:30])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        mx.train(con, "docs", "temp.model", self_training=True)
    assert "no row without a label" in str(caught[0].message)
    assert column(con, "SELECT documents FROM maxent_info('model')") == [30]


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("keywords", "options", "message"),
    [
        ([*KEYWORDS[:3], ("other", "zebra")], "", "fewer than two labels match.*of 'other';"),
        ([("l00", "zebra"), ("other", None)], "", "fewer than two labels match.*of 'l00';"),
        ([*KEYWORDS, ("a", None), ("b", " ")], "", "only one label may take the rest.*'a', 'b'"),
        ([*KEYWORDS, ("l00", "*")], "", r"the keyword '\*' has no token"),
        ([*KEYWORDS, ("other", "—")], "", "the keyword '—' has no token"),
        ([*KEYWORDS, (None, "w1")], "", "one label and one keyword in each row"),
        (KEYWORDS[:3], "", "only one label"),
        (KEYWORDS, ", method := 'analytic'", "need the default method"),
    ],
    ids=[
        "one match",
        "only the rest",
        "two rests",
        "star",
        "dash",
        "unlabelled",
        "one label",
        "method",
    ],
)
def test_what_makes_no_sense_is_refused(con, keywords, options, message):
    with refused(message):
        start_from(con, keywords, POOL[:200], options)


def test_lists_of_labels_and_the_solver_are_refused(con):
    create(con, "docs", [("a b", ["x"]), ("c d", ["y"]), ("e", None)])
    with refused("cannot learn lists of labels"):
        fetch(con, "FROM maxent_train('docs', self_training := true)")
    with pytest.raises(mx.MaxentError, match="needs the default method"):
        mx.train(con, "docs", "temp.model", method="inequality", self_training=True)


@pytest.mark.slow
def test_a_label_in_another_letter_case_is_the_same_label(con):
    create(con, "docs", [("goal by the coach", None), ("profit rose", "BUSINESS "), ("game", None)])
    models = []
    for typed in ("Sports", "ｓports"):
        words = [("Sports", "goal"), ("Sports", "coach"), (typed, "game"), ("Business", "profit")]
        create(con, "words", words, "label, keyword")
        con.execute(
            "CREATE OR REPLACE TEMP TABLE m AS FROM maxent_train('docs', keywords := 'words')"
        )
        models.append(info(con, "m")["fingerprint"])
    assert fetch(con, "SELECT label FROM m WHERE kind = 'label'") == [("Business",), ("Sports",)]
    assert models[0] == models[1]
