"""The estimator loads its model once, and one row takes a shorter plan than many."""

import gc
import multiprocessing
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from mixed_rows import COLUMNS, mixed_rows
from sklearn.preprocessing import MultiLabelBinarizer
from support import PAPER_OPTIONS as PAPER
from support import TWO_TEAMS, corpus, tagged_corpus

import maxent_duckdb as mx
from maxent_duckdb._score import resident

SHORT, TEAMS = map(list, zip(*TWO_TEAMS, strict=True))
TEXTS, LABELS = map(list, zip(*corpus(90), strict=True))
TAGGED, TAGS = map(list, zip(*tagged_corpus(60), strict=True))
ODD = [None, "", "zzz", 'it\'s {a=b}, "NULL" [w1] \\', "NULL"]
TOKENS = [[*text.split(), "it's, [a]", "NULL"] for text in TEXTS]
ROWS = mixed_rows(120)
CASES = {
    "texts": ({}, TEXTS, LABELS, TEXTS[:2] + ODD),
    "numbers": (PAPER, SHORT, [2, 10] * 3, ["app", None]),
    "tokens": ({}, TOKENS, LABELS, [*TOKENS[:2], [], None, ["NULL"], ["it's, [a]", " w1"]]),
    "multi_label": ({}, TAGGED, MultiLabelBinarizer().fit_transform(TAGS), TAGGED[:4] + ODD[:3]),
    "rows": (COLUMNS, ROWS, ROWS["label"], ROWS[:5]),
    "repeats_counted": ({"method": "gaussian", "values": "tfidf"}, TEXTS, LABELS, TEXTS[:3]),
}


def fitted(labels=TEAMS):
    return mx.MaxentClassifier(**PAPER).fit(SHORT, labels)


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_a_row_alone_gets_what_it_gets_among_others(case):
    options, X, y, fresh = CASES[case]
    classifier = mx.MaxentClassifier(**options).fit(X, y)
    alone = [fresh[at : at + 1] for at in range(len(fresh))]
    for method, tolerance in ((classifier.predict, None), (classifier.predict_proba, 1e-8)):
        found = np.concatenate([method(row) for row in alone])
        if tolerance:
            np.testing.assert_allclose(found, method(fresh), 0, tolerance)
        else:
            np.testing.assert_array_equal(found, method(fresh), strict=True)


@pytest.mark.slow
def test_a_model_is_loaded_once_and_dropped_with_its_estimator():
    def tables():
        gc.collect()
        database = resident._databases[os.getpid()]
        return set(database.sql("SELECT table_name FROM duckdb_tables()").fetchall())

    fitted().predict(["app"])
    before, classifier = tables(), fitted()
    classifier.predict(["app"])
    loaded = tables()
    classifier.predict_proba(["app", "refund"])
    assert tables() == loaded > before
    del classifier
    assert tables() == before


@pytest.mark.slow
def test_a_new_fit_or_model_is_the_one_that_predicts():
    classifier = fitted()
    first = classifier.model_
    assert classifier.predict(["app"]) == ["tech"]
    assert classifier.fit(SHORT, TEAMS[::-1]).predict(["app"]) == ["billing"]
    classifier.model_ = first
    assert pickle.loads(pickle.dumps(classifier)).predict(["app"]) == ["tech"]
    classifier.model_ = first[:-1]
    for _ in range(2):
        with pytest.raises(ValueError, match="not a whole model"):
            classifier.predict(["app"])


@pytest.mark.slow
def test_threads_get_their_own_answers():
    jobs = [(one, [text]) for one in (fitted(), fitted(TEAMS[::-1])) for text in SHORT]
    with ThreadPoolExecutor(6) as pool:
        found = pool.map(lambda job: job[0].predict(job[1])[0], jobs)
    assert list(found) == TEAMS + TEAMS[::-1]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_predicts_and_leaves_its_parent_able_to():
    classifier, context = fitted(), multiprocessing.get_context("fork")
    expected, answers = classifier.predict(SHORT).tolist(), context.SimpleQueue()
    child = context.Process(target=lambda: answers.put(classifier.predict(SHORT).tolist()))
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0
    assert answers.get() == classifier.predict(SHORT).tolist() == expected == TEAMS
