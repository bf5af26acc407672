"""Categories, numbers, tags and vectors, beside a text or without one."""

import random

import numpy as np
import pytest
from scipy.special import softmax
from support import PAPER, column, corpus, create, fetch, info, refused, scalar, store

COLUMNS = "id, subject, body, plan, amount, urgent, tags, vector, label"
EVERYTHING = """text_column := ['subject', 'body'], vector_column := 'vector',
    feature_columns := ['plan', 'amount', 'urgent', 'tags']"""


def tickets(count, seed):
    """Each of five labels needs another kind of evidence."""
    chance = random.Random(seed)
    for row in range(count):
        topic, plan = chance.choice(["invoice", "crash"]), chance.choice(["free", "pro", None])
        amount, angry = round(chance.uniform(0, 200), 2), chance.random() < 0.2
        label = "billing" if topic == "invoice" else "tech"
        label = "finance" if label == "billing" and amount > 120 else label
        label = "on call" if label == "tech" and plan == "pro" else label
        vector = [chance.gauss(3 * angry, 0.5), chance.gauss(0, 0.5), 1.0]
        body, tags = f"{topic} w{chance.randrange(20)}", chance.sample("abc", chance.randrange(3))
        urgent = chance.random() < 0.5
        yield row, "hello", body, plan, amount, urgent, tags, vector, "care" if angry else label


@pytest.fixture(scope="module")
def trained(database):
    with database.cursor() as con:
        create(con, "docs", tickets(900, 0), COLUMNS)
        create(con, "fresh", tickets(200, 1), COLUMNS)
        store(con, "model", f"maxent_train('docs', {EVERYTHING})")
        yield con


def changed(con, change):
    store(con, "inbox", f"(SELECT * REPLACE ({change}) FROM fresh WHERE id < 9)")
    query = "SELECT probability FROM maxent_probabilities('model', 'inbox') ORDER BY id, rank"
    return column(con, query)


def test_a_label_that_needs_every_kind_is_learnt(trained):
    assert scalar(trained, "SELECT accuracy FROM maxent_evaluate('model', 'fresh')") > 0.93
    shares = info(trained)["contributions"]
    assert min(shares[name] for name in ("column plan", "column amount", "vector vector")) > 0.05
    assert shares["column urgent"] < 0.01
    assert info(trained)["warnings"] == []


def test_reasons_are_readable_and_add_up(trained):
    store(trained, "reasons", "maxent_explain('model', 'fresh', top := NULL) WHERE id < 20")
    spelt = column(trained, "SELECT DISTINCT feature FROM reasons WHERE feature IS NOT NULL")
    assert {"plan=pro", "urgent=true", "tags=a", "vector", "invoice"} <= set(spelt)
    assert any(one.startswith("amount=") and " to " in one for one in spelt)
    sums = column(trained, "SELECT sum(contribution) FROM reasons GROUP BY id ORDER BY id")
    odds = """SELECT ln(max(probability) / min(probability))
        FROM maxent_probabilities('model', 'fresh', top := 2)
        WHERE id < 20 GROUP BY id ORDER BY id"""
    np.testing.assert_allclose(sums, column(trained, odds), atol=1e-6)


def test_the_scalars_take_a_row(trained):
    store(trained, "inbox", "(FROM fresh WHERE id < 12 UNION ALL BY NAME SELECT 99 AS id)")
    query = """SELECT max(abs(probability - maxent_label_probability('model', t, predicted_label)))
        FROM maxent_predict('model', 'inbox') AS t"""
    assert scalar(trained, query) < 1e-7
    with refused('reads the column "plan".*give a whole row'):
        fetch(trained, "SELECT maxent_classify('model', 'invoice')")
    with refused('reads the column "amount"'):
        fetch(
            trained,
            "SELECT maxent_classify('model', t) FROM (SELECT * EXCLUDE amount FROM fresh) t",
        )


@pytest.mark.slow
def test_what_is_unknown_says_nothing_and_a_far_number_takes_the_nearest_bin(trained):
    assert changed(trained, "'gold' AS plan") == changed(trained, "NULL AS plan")
    assert changed(trained, "'nan'::DOUBLE AS amount") == changed(trained, "NULL AS amount")
    assert changed(trained, "'1e9' AS amount") == changed(trained, "199.9 AS amount")
    assert changed(trained, "-5 AS amount") == changed(trained, "0.1 AS amount")
    assert changed(trained, "-5 AS amount") != changed(trained, "199.9 AS amount")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("EXCLUDE (plan)", 'reads the column "plan"'),
        ("EXCLUDE (vector)", 'reads the column "vector"'),
        ("EXCLUDE (subject)", 'no column "subject"'),
        ("REPLACE ('12x5' AS amount)", "held numbers in training, but has '12x5'"),
        ("REPLACE ([1, 2] AS vector)", "has 2 numbers, not 3"),
        ("REPLACE ([1, 'nan'::DOUBLE, 3] AS vector)", "holds NaN"),
        ("REPLACE ([1, NULL, 3] AS vector)", "holds NaN, NULL"),
    ],
)
def test_rows_that_do_not_fit_the_model_are_refused(trained, change, message):
    store(trained, "inbox", f"(SELECT * {change} FROM fresh)")
    with refused(message):
        fetch(trained, "FROM maxent_predict('model', 'inbox')")


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("feature_columns := ['pla']", 'no column "pla"; check feature_columns'),
        ("feature_columns := ['label']", "label cannot be one of"),
        ("feature_columns := ['day']", "of type DATE"),
        ("feature_columns := ['vector']", "as vector_column"),
        ("vector_column := 'ragged'", "differ in length, from 2 to 3"),
        ("vector_column := 'body'", "has 0 numbers"),
        ("feature_columns := []", "nothing to learn from"),
    ],
)
def test_columns_that_cannot_be_learnt_from_are_refused(trained, options, message):
    odd = "DATE '2026-01-01' AS day, vector[:2 + id % 2] AS ragged"
    store(trained, "odd", f"(SELECT *, {odd} FROM fresh)")
    with refused(message):
        fetch(trained, f"FROM maxent_train('odd', text_column := [], {options})")


@pytest.mark.slow
@pytest.mark.parametrize("label", ["label", "list_distinct([label, plan])"], ids=["one", "several"])
def test_counts_of_every_kind_add_and_subtract_exactly(con, label):
    create(con, "given_docs", tickets(120, 2), COLUMNS)
    options = f"{EVERYTHING}, subwords := true, form := 'own', alpha := 0.1, calibrate := false"
    for name, rows in {"whole": "true", "early": "id < 50", "late": "id >= 50"}.items():
        store(con, "docs", f"(SELECT * REPLACE ({label} AS label) FROM given_docs WHERE {rows})")
        store(con, name, f"maxent_train('docs', {options})")
    for result, expected in [
        ("maxent_update('early', 'docs')", "whole"),
        ("maxent_merge('early', 'late')", "whole"),
        ("maxent_forget('whole', 'docs')", "early"),
    ]:
        assert fetch(con, f"FROM {result} ORDER BY ALL") == fetch(
            con, f"FROM {expected} ORDER BY ALL"
        )


def test_a_vector_is_scored_by_its_distance_from_each_labels_mean(con):
    chance = np.random.default_rng(0)
    labels = np.arange(60) % 3
    vectors = (chance.normal(size=(60, 4)) + np.eye(4)[labels]).astype(np.float32).astype(float)
    rows = zip(range(60), vectors.tolist(), labels.tolist(), strict=True)
    create(con, "docs", rows, "id, vector, label")
    store(
        con, "model", f"maxent_train('docs', text_column := [], vector_column := 'vector', {PAPER})"
    )
    means = np.array([vectors[labels == label].mean(axis=0) for label in range(3)])
    distances = ((vectors[:, None] - means) ** 2).sum(axis=2)
    expected = softmax(-distances / 2 * 1.5 * np.sqrt(4) / vectors.var(axis=0).sum(), axis=1)
    query = """SELECT list(probability ORDER BY candidate_label)
        FROM maxent_probabilities('model', 'docs') GROUP BY id ORDER BY id"""
    np.testing.assert_allclose(column(con, query), expected, atol=1e-6)


def test_categories_alone_give_the_rates_of_their_rows(con):
    rows = [("pro", n % 10 < 9) for n in range(400)] + [("free", n % 10 < 3) for n in range(400)]
    create(con, "docs", rows, "plan, label")
    store(con, "model", "maxent_train('docs', text_column := [], feature_columns := 'plan')")
    query = "SELECT maxent_label_probability('model', {'plan': plan}, true) FROM "
    found = column(con, query + "(VALUES ('pro'), ('free'), ('new')) AS t (plan) ORDER BY plan")
    assert found == pytest.approx([0.3, 0.6, 0.9], abs=0.03)


def test_an_id_and_the_label_in_disguise_are_warned_of(trained):
    odd = "'t' || id AS ticket, upper(label) AS queue, ascii(label) AS code"
    store(trained, "odd", f"(SELECT *, {odd} FROM fresh)")
    names = "['id', 'ticket', 'queue', 'code', 'plan', 'amount']"
    store(trained, "other", f"maxent_train('odd', text_column := [], feature_columns := {names})")
    warned = [(one.split('"')[1], "an id" in one) for one in info(trained, "other")["warnings"]]
    assert warned == [("id", True), ("ticket", True), ("queue", False), ("code", False)]


@pytest.mark.slow
def test_codes_and_large_numbers_are_read_as_people_have_them(con):
    codes = (
        "(1 + range % 2)::VARCHAR AS code, 2026120000 + range // 2 AS day, NULL::INTEGER AS none"
    )
    store(
        con,
        "docs",
        f"(SELECT {codes}, range % 2 + 2 * (range >= 100)::INT AS label FROM range(200))",
    )
    names = "['code', 'day', 'none']"
    store(con, "model", f"maxent_train('docs', text_column := [], feature_columns := {names})")
    assert "NULL in every row" in info(con)["warnings"][-1]
    for code in ("code::DOUBLE", "' ' || code"):
        store(
            con, "fresh", f"(SELECT * REPLACE ({code} AS code, label::DOUBLE AS label) FROM docs)"
        )
        assert scalar(con, "SELECT accuracy FROM maxent_evaluate('model', 'fresh')") > 0.9
    store(con, "scored", "maxent_predict('model', 'fresh')")
    assert len(column(con, "SELECT f1 FROM maxent_label_metrics('scored') WHERE f1 > 0.8")) == 4
    assert scalar(con, "SELECT coverage FROM maxent_threshold('scored', 0.8)") > 0.9


@pytest.mark.slow
@pytest.mark.parametrize("tokens", [False, True])
def test_text_columns_are_joined_in_the_order_given_whatever_their_names(con, tokens):
    create(con, "docs", corpus(60))
    cell = "string_split({}, ' ')" if tokens else "{}"
    first, second = cell.format("split_part(text, ' ', 1)"), cell.format("text")
    con.execute(f"""CREATE TEMP VIEW apart AS
        SELECT {second} AS "NULL", label, {first} AS "It's [a], b\\", 'other' AS "a" FROM docs""")
    joined = f"{first} || {second}" if tokens else f"{first} || chr(10) || {second}"
    con.execute(f"CREATE TEMP VIEW joined AS SELECT {joined} AS text, label FROM docs")
    learnt = "FROM maxent_train({}) WHERE kind != 'setting' ORDER BY ALL"
    by_hand = fetch(con, learnt.format("'joined'"))
    assert (
        fetch(con, learnt.format("'apart', text_column := ['IT''S [a], b\\', 'null']")) == by_hand
    )
    assert (
        fetch(con, learnt.format("'apart', text_column := ['null', 'IT''S [a], b\\']")) != by_hand
    )
