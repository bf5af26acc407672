"""What `mx.train` makes of the solver: the model table, tuning, progress, and refusals."""

import os
import random
import signal
import threading

import duckdb
import numpy as np
import pytest
from support import (
    TWO_TEAMS,
    corpus,
    create,
    fetch,
    info,
    predictions,
    probabilities,
    records,
    scalar,
    tagged_corpus,
)

import maxent_duckdb as mx
from maxent_duckdb._solver import training

ROWS, TAGGED = corpus(200), tagged_corpus(200)
MANY_LABELS = corpus(400, labels=8, vocabulary=600, words=12, signal=0.5)


def evaluate(con, rows):
    create(con, "fresh", rows)
    return records(con, "FROM maxent_evaluate('model', 'fresh')")[0]


def noise(count, seed):
    chance = random.Random(seed)
    return [(text, chance.choice("ab")) for text, _ in corpus(count, seed=seed, vocabulary=300)]


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (MANY_LABELS, {"subwords": False}),
        (TAGGED, {}),
        (ROWS, {"values": "relative", "min_count": 3}),
        (ROWS, {"values": "binary", "widths": "bayes", "cooccurrence": 2}),
        (TAGGED, {"selection": "isfs", "max_features": 20}),
        (ROWS, {"method": "gaussian", "stop_words": ["w1"], "min_count": 2}),
    ],
)
def test_sql_gives_the_solvers_probabilities(con, agreeing, rows, options):
    create(con, "docs", rows)
    model = agreeing(**options)
    assert bool(model.unseen.any()) or rows is not MANY_LABELS, "closed-form weights go untested"


def test_the_default_learns_and_knows_how_well(con, fit):
    fit(corpus(1000))
    result = evaluate(con, corpus(2000, seed=1))
    assert result["accuracy"] > 0.68
    assert result["calibration_error"] < 0.05
    assert info(con)["held_out_accuracy"] == pytest.approx(result["accuracy"], abs=0.05)


def test_the_default_claims_nothing_from_noise(con, fit):
    fit(noise(400, seed=0))
    assert evaluate(con, noise(400, seed=1))["log_loss"] < np.log(2) + 0.02


@pytest.mark.slow
def test_tuning_narrows_the_constraints_only_as_far_as_it_pays(con, fit):
    chance = random.Random(0)
    rows = [
        (f"{text} {label if chance.random() < 0.8 else chance.choice('ab')}", label)
        for text, label in noise(1000, seed=0)
    ]
    fit(rows, ngrams=1, l2=0, guided=False)
    few_words_tell = info(con)["width"]
    fit(corpus(1000, vocabulary=1500, words=12, signal=0.7), ngrams=1, l2=0, guided=False)
    assert info(con)["width"] < few_words_tell


def test_given_settings_are_kept(con, fit):
    fit(ROWS, width=0.123, l2=0.456, guided=False, widths="bayes", values="binary")
    expected = {"method": "inequality", "width": 0.123, "l2": 0.456, "guided": False}
    expected |= {"widths": "bayes", "values": "binary", "converged": True, "documents": 200}
    assert expected.items() <= info(con).items()


@pytest.mark.slow
def test_rows_of_a_group_are_held_out_together(con, fit):
    create(
        con,
        "signed",
        [(f"author{n % 40} w{n}", n % 2, n % 40) for n in range(400)],
        "text, label, author",
    )
    mx.train(con, "signed", "model", method="inequality")
    assert info(con)["held_out_accuracy"] > 0.95
    mx.train(con, "signed", "model", method="inequality", group_column="author")
    assert (info(con)["held_out_accuracy"] or 0) < 0.7


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "options"),
    [(MANY_LABELS, {}), (TAGGED, {}), (TAGGED, {"selection": "isfs", "max_features": 20})],
)
def test_row_order_and_threads_change_nothing(con, fit, rows, options):
    fingerprints = set()
    for threads in (1, 3):
        con.execute(f"SET threads = {threads}")
        fit(random.Random(threads).sample(rows, len(rows)), **options)
        con.execute("RESET threads")
        fingerprints.add(info(con)["fingerprint"])
    assert len(fingerprints) == 1


@pytest.mark.matrix
@pytest.mark.parametrize("labels", [("007", "7"), ("it's", 'a "b"'), (10, 2), (True, False)])
def test_labels_come_back_as_they_came(con, fit, labels):
    fit([("好", labels[0]), ("差", labels[1])] * 3)
    assert predictions(con, ["好", "差"]) == list(labels)


def test_null_rows_are_counted_and_unknown_texts_get_the_shares(con, fit):
    fit([*TWO_TEAMS, ("", "tech"), ("refund", None), (None, "tech"), ("?!", "tech")])
    assert (info(con)["documents"], info(con)["skipped_documents"]) == (8, 2)
    np.testing.assert_allclose(probabilities(con, ["zzz", ""]), [[3 / 8, 5 / 8]] * 2, atol=1e-8)


def test_three_rows_give_modest_probabilities(con, fit):
    fit([("refund my invoice", "billing"), ("app crash", "tech"), ("login crash", "tech")])
    [[billing, _]] = probabilities(con, ["refund my invoice"])
    assert 0.5 < billing < 0.95


def test_a_rare_label_can_be_predicted(con, fit):
    rows = [(f"{text} usual", "a") for text, _ in corpus(100)]
    fit([*rows, ("odd rare thing", "b"), ("rare odd stuff", "b")])
    assert predictions(con, ["odd rare", rows[0][0]]) == ["b", "a"]


def test_own_tokens_and_empty_lists_of_labels(con, fit):
    fit([(["Tag=A"], ["a"]), (["Tag=B", "x y"], ["b"]), (["other"], [])] * 5)
    found = np.array(probabilities(con, [["Tag=A"], ["x y"], ["other"]]))
    np.testing.assert_array_equal(found > 0.5, [[True, False], [False, True], [False, False]])


@pytest.mark.matrix
@pytest.mark.parametrize("values", ["tfidf", "relative", "binary"])
@pytest.mark.parametrize("method", ["inequality", "standard"])
def test_long_separable_documents_give_finite_probabilities(con, fit, method, values):
    rows = [(" ".join(f"{label}{n}" for n in range(5000)), label) for label in "ab"]
    fit(rows, method, values=values)
    [[right, wrong]] = probabilities(con, [rows[0][0]])
    assert right > wrong
    assert right + wrong == pytest.approx(1)


def test_a_width_that_no_feature_can_break_leaves_the_shares(con, fit):
    fit([*TWO_TEAMS, ("app", "tech"), ("crash", "tech")], width=1e9, guided=False, calibrate=False)
    assert info(con)["weights"] == 0
    np.testing.assert_allclose(probabilities(con, ["refund"]), [[3 / 8, 5 / 8]], atol=1e-4)


def test_lack_of_convergence_is_reported_and_stored(con, fit, monkeypatch):
    monkeypatch.setattr(training, "_MOST_STEPS", 2)
    with pytest.warns(RuntimeWarning, match="not converged after 2 iterations"):
        fit(ROWS, width=0.01, l2=0)
    assert (info(con)["converged"], info(con)["iterations"]) == (False, 2)


def test_progress_names_each_stage(fit):
    heard = []
    fit(TAGGED, progress=lambda stage, share: heard.append((stage, share)))
    assert heard[0] == ("Reading the documents", None)
    assert ("Fitting to all rows", 1) in heard
    assert all(share is None or 0 <= share <= 1 for _, share in heard)


@pytest.mark.matrix
@pytest.mark.parametrize("moment", ["Fitting to a part of the rows", "Writing the model"])
def test_ctrl_c_leaves_the_old_model_and_nothing_else(con, fit, moment):
    def state():
        return info(con), fetch(con, "SHOW TABLES"), threading.active_count()

    def interrupt(stage, _):
        if stage == moment:
            os.kill(os.getpid(), signal.SIGINT)

    fit(TWO_TEAMS)
    before = state()
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        fit(TAGGED, progress=interrupt)
    signal.signal(signal.SIGINT, handler)
    assert state() == before


@pytest.mark.slow
def test_a_problem_too_large_for_memory_is_refused_before_it_starts():
    stages = []
    with duckdb.connect(config={"memory_limit": "200MB"}) as con:
        create(con, "docs", corpus(3000, labels=1000, vocabulary=20_000))
        with pytest.raises(mx.MaxentError, match=r"1,000 labels needs .* min_count.* closed form"):
            mx.train(con, "docs", "m", method="inequality", progress=lambda s, _: stages.append(s))
        assert scalar(con, "SELECT count(*) FROM duckdb_tables()") == 1
    assert stages == ["Reading the documents"]


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([("a", "x"), ("b", "x")], {}, "only one label"),
        ([("", "x"), (" ", "y")], {}, "every text is empty"),
        (TWO_TEAMS, {"min_count": 9}, "lower min_count"),
        (TWO_TEAMS, {"ngrams": 0}, "ngrams must be"),
        (TWO_TEAMS, {"label_column": "tea"}, "tea"),
        (TWO_TEAMS, {"width": -1}, "width must be a number from 0"),
        (TWO_TEAMS, {"l2": float("nan")}, "l2 must be a number from 0"),
        (TWO_TEAMS, {"widths": "baies"}, "'single' or 'bayes'"),
        (TWO_TEAMS, {"values": 1}, "'tfidf' or 'relative' or 'binary'"),
        (TWO_TEAMS, {"guided": "no"}, "true or false"),
        (TWO_TEAMS, {"subwords": "no"}, "subwords must be true or false"),
        (TWO_TEAMS, {"max_features": 0.5}, "whole number from 1"),
        (TWO_TEAMS, {"companions": 2}, "belongs to the selection 'isfs'"),
        (TWO_TEAMS, {"selection": "isfs", "mi_weight": 0.9}, "at least mi_weight"),
        (TWO_TEAMS, {"method": "gaussian", "width": 1}, "has no width"),
        (TWO_TEAMS, {"method": "standard", "l2": 1}, "has no l2"),
        (TWO_TEAMS, {"alpha": 1}, "has no option alpha"),
    ],
)
def test_bad_input_gets_one_clear_error(fit, rows, options, message):
    with pytest.raises(mx.MaxentError, match=message):
        fit(rows, **options)
