"""What maxent_train takes, refuses and records."""

import random

import pytest
from support import (
    PAPER,
    TWO_TEAMS,
    column,
    corpus,
    create,
    fetch,
    info,
    predictions,
    probabilities,
    refused,
    scalar,
    store,
    tagged_corpus,
    train,
)


@pytest.mark.matrix
@pytest.mark.parametrize("options", ["", PAPER])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("DELETE FROM docs WHERE label = 'tech'", r"only one label \(billing\)"),
        ("DELETE FROM docs", "no rows to train on"),
        ("UPDATE docs SET label = NULL", "each has a NULL text or label"),
        ("UPDATE docs SET text = ' . '", "every text is empty"),
    ],
)
def test_unusable_rows_say_why(con, change, message, options):
    create(con, "docs", TWO_TEAMS)
    con.execute(change)
    with refused(message):
        store(con, "model", f"maxent_train('docs'{options and ', '}{options})")


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("epsilon := 0", "epsilon must be above 0 and below 1"),
        ("delta := 1", "delta must be above 0 and below 1"),
        ("delta := 'nan'::DOUBLE", "delta must be above 0 and below 1"),
        ("method := 'analitic'", "'auto', 'analytic' or 'multinomial'"),
        ("ngrams := 0", "from 1 to 32"),
        ("ngrams := 1.5", "from 1 to 32"),
        ("ngrams := 33", "from 1 to 32"),
        ("cooccurrence := -1", "from 0 to 100"),
        ("stop_words := 'the'", "must be a list"),
        ("min_count := 0", "1 or more"),
        ("min_count := 9", "lower min_count"),
        ("alpha := 0", "above 0"),
        ("form := 'other'", "'own', 'ratio' or 'complement'"),
        ("method := 'analytic', alpha := 1", "leave out the others"),
        ("label_column := 'tea'", "tea"),
        ("text_column := 'body'", "body"),
        ("group_column := 'customer'", "customer"),
    ],
)
def test_bad_options_name_what_is_allowed(con, options, message):
    with refused(message):
        train(con, TWO_TEAMS, options)


def test_too_many_labels_are_refused(con):
    store(con, "docs", "(SELECT 'a' AS text, range AS label FROM range(100001))")
    with refused("limit of 100,000"):
        store(con, "model", "maxent_train('docs')")


def test_a_column_is_read_by_its_whole_name(con):
    create(con, "docs", [(*row, "old") for row in TWO_TEAMS], "Body, team, team_old")
    store(con, "model", "maxent_train('docs', text_column := 'body', label_column := 'team')")
    assert predictions(con, ["refund", "crash"]) == ["billing", "tech"]


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("labels", "kind"),
    [
        (["007", "7", "Card arrival", "it's", "", "NULL"], "VARCHAR"),
        ([10, 9, -1], "INTEGER"),
        ([True, False], "BOOLEAN"),
        (["a", "b"], "ENUM('b', 'a')"),
    ],
)
def test_labels_come_back_as_they_came(con, labels, kind):
    texts = [f"word{place}" for place in range(len(labels))]
    create(con, "given_docs", list(zip(texts, labels, strict=True)) * 3)
    store(con, "docs", f"(SELECT text, label::{kind} AS label FROM given_docs)")
    store(con, "model", "maxent_train('docs')")
    assert predictions(con, texts) == labels
    query = "SELECT DISTINCT typeof(predicted_label) FROM maxent_predict('model', 'inbox')"
    assert scalar(con, query) == kind


def test_rows_with_nulls_are_left_out_and_counted(con):
    train(con, TWO_TEAMS, name="clean")
    train(con, [*TWO_TEAMS, (None, "tech"), ("refund", None), (None, "ghost")])
    found = info(con)
    assert (found["documents"], found["skipped_documents"], found["labels"]) == (6, 3, 2)
    assert found["fingerprint"] == info(con, "clean")["fingerprint"]


def test_info_reports_given_options_and_sizes(con):
    train(con, TWO_TEAMS, "epsilon := 0.25, ngrams := 1, cooccurrence := 1, stop_words := ['my']")
    expected = {
        **{"format_version": 4, "method": "analytic", "epsilon": 0.25, "alpha": None},
        **{"ngrams": 1, "cooccurrence": 1, "stop_words": ["my"], "min_count": 1},
        **{"calibrate": True, "documents": 6, "labels": 2, "features": 10, "weights": 10},
    }
    found = info(con)
    assert {name: found[name] for name in expected} == expected
    assert 0 < found["delta"] < 1


def test_awkward_stop_words_survive_in_the_model(con):
    words = ["it's", 'a"b', "[x], y", "NULL", " z", "back\\slash"]
    create(con, "docs", [([text, *words], label) for text, label in TWO_TEAMS])
    con.execute("CREATE TEMP TABLE model AS FROM maxent_train('docs', stop_words := ?)", [words])
    assert info(con)["stop_words"] == sorted(words)
    assert info(con)["features"] == 2


def test_single_characters_are_learnt(con):
    train(con, [("好", "pos"), ("差", "neg")] * 3)
    assert predictions(con, ["好", "差"]) == ["pos", "neg"]


@pytest.mark.slow
@pytest.mark.parametrize("rows", [corpus(300, labels=4), tagged_corpus(150)], ids=["one", "many"])
def test_threads_and_row_order_change_nothing(con, rows):
    usual = scalar(con, "SELECT current_setting('threads')")
    outcomes = []
    try:
        for threads in (1, 4):
            con.execute(f"SET threads = {threads}")
            train(con, random.Random(threads).sample(rows, len(rows)))
            scores = probabilities(con, [text for text, _ in rows])
            outcomes.append((fetch(con, "FROM model ORDER BY ALL"), scores))
    finally:
        con.execute(f"SET threads = {usual}")
    assert outcomes[0] == outcomes[1]


@pytest.mark.slow
def test_files_globs_views_and_ctes_are_all_documents(con, tmp_path):
    train(con, TWO_TEAMS, PAPER)
    for label in ("billing", "tech"):
        con.execute(f"COPY (FROM docs WHERE label = '{label}') TO '{tmp_path}/{label}.parquet'")
    con.execute(
        f"COPY (FROM maxent_train('{tmp_path}/*.parquet', {PAPER})) TO '{tmp_path}/m.pq.parquet'"
    )
    assert info(con, f"{tmp_path}/m.pq.parquet") == info(con)
    query = f"""
        WITH labelled AS (FROM docs), fitted AS (FROM maxent_train('labelled', {PAPER}))
        SELECT predicted_label = label FROM maxent_predict('fitted', 'labelled')
    """
    assert column(con, query) == [True] * 6


@pytest.mark.slow
def test_the_users_names_are_never_captured(con):
    names = "text, label, model, docs, top, id, content, feature, weight, method, fold, documents"
    rows = [(*row, *range(10)) for row in corpus(30)]
    train(con, [row[:2] for row in rows], name="plain")
    create(con, "label", rows, names)
    store(con, "top", "maxent_train('label')")
    assert info(con, "top") == info(con, "plain")
    for macro in ("predict", "probabilities", "predict_labels", "explain"):
        query = f"SELECT DISTINCT model, docs, top, id, content FROM maxent_{macro}('top', 'label')"
        assert fetch(con, query) == [(0, 1, 2, 3, 4)]
    assert fetch(con, "SELECT DISTINCT id, weight FROM maxent_cross_validate('label')") == [(3, 6)]
