import pickle
import subprocess
import sys
from datetime import date
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from mixed_rows import COLUMNS, mixed_rows
from scipy.sparse import csr_matrix
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import (
    GridSearchCV,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import BernoulliNB
from sklearn.preprocessing import MultiLabelBinarizer
from support import (
    TWO_TEAMS,
    column,
    corpus,
    create,
    info,
    predictions,
    probabilities,
    tagged_corpus,
)

import maxent_duckdb as mx

PAPER = {"method": "analytic", "delta": 0.5, "epsilon": 0.5, "calibrate": False}
ROWS = corpus(150, signal=0.6)
TEXTS, LABELS = map(list, zip(*ROWS, strict=True))
SHORT, TEAMS = map(list, zip(*TWO_TEAMS, strict=True))


@pytest.fixture(scope="module")
def two_teams():
    return mx.MaxentClassifier(**PAPER).fit(SHORT, TEAMS)


@pytest.mark.matrix
@pytest.mark.parametrize("options", [{}, {"method": "inequality", "width": 0.1, "l2": 0.01}])
def test_it_gives_what_the_sql_gives(options):
    fresh = [text for text, _ in corpus(30, seed=1)] + ["", None, "zzz", TEXTS[0], TEXTS[0]]
    con = duckdb.connect()
    create(con, "docs", ROWS)
    mx.train(con, "docs", "model", **options)
    classifier = mx.MaxentClassifier(**options).fit(TEXTS, LABELS)
    assert classifier.classes_.tolist() == ["l00", "l01", "l02"]
    assert classifier.predict(fresh).tolist() == predictions(con, fresh)
    np.testing.assert_allclose(classifier.predict_proba(fresh), probabilities(con, fresh), 0, 1e-8)
    con.register("exported", classifier.model_)
    assert info(con, "exported")["fingerprint"] == info(con)["fingerprint"]


def test_unclamped_counts_give_bernoulli_naive_bayes():
    texts, labels = zip(*corpus(300, vocabulary=12, signal=0.2), strict=True)
    present = CountVectorizer(binary=True).fit_transform(texts)
    expected = BernoulliNB(alpha=0).fit(present, labels).predict_proba(present)
    found = mx.MaxentClassifier(**PAPER, ngrams=1).fit(texts, labels).predict_proba(texts)
    np.testing.assert_allclose(found, expected, atol=1e-8)


def test_every_training_option_is_a_parameter(con):
    query = "SELECT unnest(parameters) FROM duckdb_functions() WHERE function_name = 'maxent_train'"
    options = {name for (name,) in con.execute(query).fetchall()} | {"width", "selection"}
    options -= {"docs", "label_column", "group_column", "weight_column"}
    given = {name: f"the {name}" for name in options}
    assert mx.MaxentClassifier(**given).get_params().items() >= given.items()


def test_clone_and_pickle(two_teams):
    assert is_classifier(two_teams)
    copy = clone(two_teams)
    assert copy.get_params() == two_teams.get_params()
    with pytest.raises(NotFittedError) as raised:
        copy.predict(["refund"])
    assert isinstance(raised.value, mx.MaxentError)
    restored = pickle.loads(pickle.dumps(two_teams))
    np.testing.assert_array_equal(restored.predict_proba(SHORT), two_teams.predict_proba(SHORT))


@pytest.mark.slow
def test_cross_val_score_equals_fitting_each_fold():
    texts, labels = np.array(TEXTS), np.array(LABELS)
    classifier = mx.MaxentClassifier(**PAPER)
    expected = [
        np.mean(classifier.fit(texts[seen], labels[seen]).predict(texts[held]) == labels[held])
        for seen, held in StratifiedKFold(2).split(texts, labels)
    ]
    assert min(expected) > 0.7
    assert cross_val_score(classifier, TEXTS, LABELS, cv=2).tolist() == expected


@pytest.mark.slow
def test_grid_search_finds_that_word_order_matters():
    texts, labels = ["dog bites man", "man bites dog"] * 6, ["usual", "news"] * 6
    grid = {"ngrams": np.arange(1, 3)}
    search = GridSearchCV(mx.MaxentClassifier(**PAPER), grid, cv=2, scoring="roc_auc")
    search.fit(texts, labels)
    assert search.cv_results_["mean_test_score"].tolist() == [0.5, 1]
    assert search.predict(["man bites"]).tolist() == ["news"]


@pytest.mark.matrix
@pytest.mark.parametrize(
    "pair", [(10, 9), (True, False), ("7", "007"), (2.0, 1.0), (date(2026, 2, 1), date(2026, 1, 1))]
)
def test_labels_keep_their_type(pair):
    classifier = mx.MaxentClassifier(**PAPER).fit(SHORT, list(pair) * 3)
    assert repr(classifier.classes_.tolist()) == repr(sorted(pair))
    assert repr(classifier.predict(["refund", "crash"]).tolist()) == repr(list(pair))


def test_pandas_columns_go_by_position():
    frame = pd.DataFrame({"body": SHORT, "team": pd.Categorical(TEAMS)}, index=range(9, 3, -1))
    classifier = mx.MaxentClassifier(**PAPER).fit(frame[["body"]], frame["team"])
    assert classifier.predict(pd.Series(["crash", np.nan], [5, 0])).tolist() == ["tech", "billing"]


@pytest.mark.slow
def test_a_frame_or_an_arrow_table_gives_what_the_sql_gives(con):
    rows, fresh = mixed_rows(120), mixed_rows(9, seed=1)
    classifier = clone(mx.MaxentClassifier(**COLUMNS, subwords=False))
    classifier.fit(rows.to_pandas().rename(columns={"plan": "Plan "}), rows["label"])
    mx.train(con, rows, "temp.model", **COLUMNS, subwords=False)
    con.register("fresh", fresh)
    query = """SELECT probability FROM maxent_probabilities('model', 'fresh')
        WHERE candidate_label = 'high' ORDER BY id"""
    np.testing.assert_allclose(classifier.predict_proba(fresh)[:, 0], column(con, query), 0, 1e-8)
    with pytest.raises(ValueError, match="X has no column 'paid'"):
        classifier.predict(fresh.drop_columns("paid"))
    with pytest.raises(ValueError, match="must be a DataFrame or Arrow table"):
        classifier.predict(["furious"])


@pytest.mark.slow
def test_grid_search_chooses_among_columns_of_any_name():
    frame, labels = pd.DataFrame({"id": [*"aabb"] * 6, "label": [*"ab"] * 12}), [*"xy"] * 12
    grid = {"feature_columns": [["id"], ["label"]]}
    search = GridSearchCV(mx.MaxentClassifier(**PAPER, text_column=[]), grid, cv=2)
    with pytest.warns(UserWarning, match='"label" gives the label away'):
        search.fit(frame, labels)
    assert search.cv_results_["mean_test_score"].tolist() == [0.5, 1]


def test_no_texts_give_no_rows(two_teams):
    assert two_teams.predict([]).shape == (0,)
    assert two_teams.predict_proba([]).shape == (0, 2)


def test_own_tokens_and_groups(con):
    tokens = [["channel=Email"], ["channel=Chat"]] * 3
    classifier = mx.MaxentClassifier(**PAPER).fit(tokens, TEAMS, groups=[1, 1, 2, 2, 3, 3])
    assert classifier.predict([["channel=Chat"], ["channel=chat"]]).tolist() == ["tech", "billing"]
    assert classifier.predict_proba([[]]).tolist() == [[0.5, 0.5]]
    con.register("exported", classifier.model_)
    assert info(con, "exported")["group_column"] == "groups"


def test_a_matrix_of_labels_trains_a_multi_label_model():
    texts, tags = zip(*tagged_corpus(200), strict=True)
    matrix = MultiLabelBinarizer(classes=["a", "unused", "b", "c"]).fit_transform(tags)
    classifier = mx.MaxentClassifier().fit(texts, csr_matrix(matrix))
    fresh = ["a1 a2 a3 w1 c0 c1 c2", "b0 b1 b2 w2"]
    assert classifier.predict(fresh).tolist() == [[1, 0, 0, 1], [0, 0, 1, 0]]
    assert classifier.predict_proba(fresh).round().tolist() == [[1, 0, 0, 1], [0, 0, 1, 0]]


@pytest.mark.slow
@pytest.mark.parametrize("scoring", ["average_precision", "roc_auc"])
def test_scorers_rank_both_of_two_label_columns(scoring):
    texts, matrix = ["refund", "crash", "refund crash"] * 4, np.array([[1, 0], [0, 1], [1, 1]] * 4)
    classifier = mx.MaxentClassifier(**PAPER)
    scores = cross_val_score(classifier, texts, matrix, cv=2, scoring=scoring, error_score="raise")
    assert scores.tolist() == [1, 1]
    held_out = cross_val_predict(classifier, texts, matrix, cv=2, method="predict_proba")
    assert (held_out > 0.4).tolist() == matrix.tolist()


@pytest.mark.parametrize("release", ["0_1", "0_2", "0_3", "0_4"])
def test_a_pickle_of_each_release_predicts_what_it_did(release):
    saved = Path(__file__).with_name("models") / f"classifiers_{release}.pickle"
    for classifier, texts, labels, expected in pickle.loads(saved.read_bytes()):
        assert classifier.predict(texts).tolist() == labels
        np.testing.assert_allclose(classifier.predict_proba(texts), expected, 0, 1e-8)
        assert clone(classifier).keywords is None


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        ("refund", TEAMS, "X must be a list or array, not one str"),
        (SHORT[:5], TEAMS, r"one length, not 5 \(text\), 6 \(label\)"),
        (np.ones((6, 3)), TEAMS, "one column"),
        (csr_matrix(np.ones((6, 3))), TEAMS, "one column"),
        (range(6), TEAMS, "texts or lists of tokens"),
        (SHORT, [*TEAMS[:5], None], "y lacks 1"),
        (SHORT, ["a", 1] * 3, "one type"),
        (SHORT, [["a"], ["a", "b"]] * 3, "MultiLabelBinarizer"),
        (SHORT, [0.5, 1.0] * 3, "continuous"),
        (SHORT, np.array([[np.inf], [1]] * 3, "float32"), "continuous"),
        (SHORT, None, "y must be a list"),
        (SHORT, ["one"] * 6, "label"),
    ],
)
def test_bad_input_is_refused(texts, labels, message):
    with pytest.raises(ValueError, match=message) as raised:
        mx.MaxentClassifier(**PAPER).fit(texts, labels)
    assert isinstance(raised.value, mx.MaxentError)


def test_bad_texts_to_predict_are_a_value_error(two_teams):
    with pytest.raises(ValueError, match="texts or lists of tokens"):
        two_teams.predict([1, 2])


@pytest.mark.slow
def test_it_works_without_scikit_learn():
    program = f"""
import sys
sys.modules["sklearn"] = None
import maxent_duckdb as mx
print(*mx.MaxentClassifier(**{PAPER}).fit({SHORT}, {TEAMS}).predict(["crash", "refund"]))
"""
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"tech", b"billing"]
