"""Columns as people have them: missing, misnamed, or of a surprising type."""

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    PAPER,
    TWO_TEAMS,
    column,
    create,
    fetch,
    in_full,
    info,
    refused,
    scalar,
    store,
    train,
)

import maxent_duckdb as mx

SCORERS = ["predict", "probabilities", "predict_labels", "explain"]
WITH_MODEL = [f"maxent_{name}('model', " for name in [*SCORERS, "evaluate", "update", "forget"]]
LEARNERS = [f"maxent_{name}(" for name in ("train", "cross_validate", "compare", "markers")]
JUDGES = [f"maxent_{name}(" for name in ("label_metrics", "confusion", "threshold")]


@pytest.fixture(scope="module")
def trained(database):
    """A `model` that was trained on the columns `body` and `team` of `tickets`."""
    with database.cursor() as con:
        create(con, "tickets", TWO_TEAMS, "Body, team")
        columns = "text_column := 'body', label_column := 'team'"
        store(con, "model", f"maxent_train('tickets', {columns}, {PAPER})")
        yield con


@pytest.mark.matrix
@pytest.mark.parametrize("call", [*WITH_MODEL, *LEARNERS, "maxent_features("])
@pytest.mark.parametrize("rows", ["true", "false"], ids=["filled", "empty"])
def test_a_missing_text_column_lists_the_others(trained, call, rows):
    store(trained, "docs", f"(SELECT body AS note, team AS label FROM tickets WHERE {rows})")
    with refused(r'no column "(text|body)";.* text_column\. The columns are note, label\.'):
        fetch(trained, f"FROM {call}'docs')")


@pytest.mark.matrix
@pytest.mark.parametrize("call", [*WITH_MODEL[4:], *LEARNERS, *JUDGES])
@pytest.mark.parametrize(
    ("label", "message"),
    [
        ("team AS desk", r'no column "(label|team)";.* label_column.* The columns are text, desk'),
        ("{'name': team, 'id': 1} AS label", 'the column "label" holds nested values'),
    ],
    ids=["missing", "struct"],
)
def test_an_unusable_label_column_is_one_sentence(trained, call, label, message):
    scored = "team AS predicted_label, 1e0 AS probability"
    store(trained, "docs", f"(SELECT body AS text, {label}, {scored} FROM tickets)")
    with refused(message):
        fetch(trained, f"FROM {call}'docs')")


@pytest.mark.parametrize("call", JUDGES)
def test_judging_needs_predictions(trained, call):
    with refused('no column "predicted_label"'):
        fetch(trained, f"FROM {call}'tickets', label_column := 'team')")


def test_scoring_reads_the_models_own_column_or_else_text(trained):
    query = "SELECT DISTINCT predicted_label FROM maxent_predict('model', 'docs'{})"
    create(trained, "docs", [(1, "app crash")], "id, BODY")
    assert column(trained, query.format("")) == ["tech"]
    with refused('no column "text"'):
        fetch(trained, query.format(", text_column := 'text'"))
    create(trained, "docs", [("app crash", "refund")], "body, Text")
    assert column(trained, query.format("")) == ["tech"]
    assert column(trained, query.format(", text_column := 'text'")) == ["billing"]
    create(trained, "docs", ["refund"], "text")
    assert column(trained, query.format("")) == ["billing"]


def test_a_models_several_text_columns_are_joined_in_its_order(trained):
    remembered = "if(setting = 'text_columns', '[subject, body]', value) AS value"
    store(trained, "two", f"(SELECT * REPLACE ({remembered}) FROM model)")
    rows = [(1, "invoice", "my"), (2, None, "crash"), (3, None, None)]
    create(trained, "docs", rows, "id, body, subject")
    query = "SELECT known_features FROM maxent_predict('two', 'docs') ORDER BY id"
    assert column(trained, query) == [3, 1, 0]


@pytest.mark.slow
def test_new_labels_can_be_refused(trained):
    update = "maxent_update('model', 'docs', new_labels := {})"
    create(trained, "docs", [("refund", "billing"), ("refund", "biling"), ("refund", None)])
    with refused("no label 'biling'; .* new_labels"):
        store(trained, "larger", update.format("false"))
    store(trained, "larger", update.format("true"))
    assert info(trained, "larger")["labels"] == 3
    trained.execute("DELETE FROM docs WHERE label = 'biling'")
    store(trained, "larger", update.format("false"))
    assert info(trained, "larger")["documents"] == 7


@pytest.mark.slow
def test_text_in_a_blob_is_decoded(con):
    train(con, [("верните деньги", "billing"), ("ошибка\nвхода", "tech")] * 3, PAPER, name="plain")
    store(con, "blobs", "(SELECT encode(text) AS text, label FROM docs)")
    store(con, "model", f"maxent_train('blobs', {PAPER})")
    assert info(con) == info(con, "plain")
    assert scalar(con, "SELECT accuracy FROM maxent_evaluate('plain', 'blobs')") == 1
    assert scalar(con, "SELECT maxent_classify('plain', encode('ошибка'))") == "tech"
    assert scalar(con, "SELECT maxent_tokens(encode('Да'))") == ["да"]
    assert (
        scalar(con, "SELECT DISTINCT keyword FROM maxent_concordance('blobs', 'входа')") == "входа"
    )
    with refused("not UTF-8"):
        fetch(con, r"SELECT maxent_classify('plain', '\xE4\xE0'::BLOB)")


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[0.11, 0.52]::FLOAT[]", "vector_column"),
        ("[0.11, 0.52]::DOUBLE[2]", "vector_column"),
        ("{'words': body}", "nested"),
        ("[[body]]", "nested"),
    ],
)
def test_what_is_no_text_is_refused(trained, text, message):
    store(trained, "docs", f"(SELECT {text} AS text, team AS label FROM tickets)")
    for call in ("maxent_train(", "maxent_predict('model', ", "maxent_compare("):
        with refused(message):
            fetch(trained, f"FROM {call}'docs')")
    # To a scalar, a struct is a row.
    with refused(f'{message}|reads the column "body"'):
        fetch(trained, "SELECT maxent_classify('model', text) FROM docs")


@settings(max_examples=in_full(15, 2))
@given(st.lists(st.text(" ,'\"\\[]\n\x00\u3000aNUL", max_size=5), min_size=1, max_size=9))
def test_the_users_own_tokens_arrive_unchanged(database, tokens):
    with database.cursor() as con:
        create(con, "docs", [([*tokens, "NULL"],)], "text")
        assert set(column(con, "SELECT feature FROM maxent_features('docs')")) == {*tokens, "NULL"}


@pytest.mark.slow
def test_nan_is_no_label(con):
    nan = float("nan")
    train(con, [("refund", 1.0), ("crash", 2.0), ("hello", nan)] * 2, PAPER)
    assert (info(con)["labels"], info(con)["skipped_documents"]) == (2, 2)
    assert fetch(con, "SELECT documents, accuracy FROM maxent_evaluate('model', 'docs')") == [
        (4, 1)
    ]
    store(con, "scored", "maxent_predict('model', 'docs')")
    assert fetch(con, "FROM maxent_confusion('scored')") == [(1, 1, 2), (2, 2, 2)]
    assert scalar(con, "SELECT coverage FROM maxent_threshold('scored', 0.1)") == 1
    train(con, [("refund", [1.5, nan]), ("crash", [2.5])], PAPER)
    assert info(con)["labels"] == 2
    train(con, [("refund", "nan"), ("crash", "tech")], PAPER)
    assert info(con)["labels"] == 2


@pytest.mark.matrix
@pytest.mark.parametrize("kind", [int, float, bool])
def test_lists_of_flags_are_not_taken_for_labels(con, kind):
    with refused("list of 0 and 1, which names no label"):
        train(con, [("refund", [*map(kind, [1, 0, 0])]), ("crash", [*map(kind, [0, 1, 0])])])


def test_lists_of_the_labels_0_and_1_are_labels(con):
    train(con, [("refund", [0]), ("crash", [1]), ("refund crash", [0, 1])], PAPER)
    assert info(con)["labels"] == 2


@pytest.mark.slow
def test_a_document_too_large_for_the_memory_limit_is_refused():
    with duckdb.connect(config={"memory_limit": "1GB"}) as con:
        mx.install(con)
        train(con, TWO_TEAMS, f"{PAPER}, cooccurrence := 100")
        store(con, "long", "(SELECT string_agg('w' || range, ' ') AS text FROM range(250000))")
        with refused(r"250000 tokens, over the limit of 24\d\d\d .* cooccurrence 100"):
            fetch(con, "FROM maxent_predict('model', 'long')")


def test_long_phrases_of_a_long_document_fit_in_memory():
    with duckdb.connect(config={"memory_limit": "300MB"}) as con:
        mx.install(con)
        store(con, "long", "(SELECT string_agg('w' || range, ' ') AS text FROM range(50000))")
        assert scalar(con, "SELECT count(*) FROM maxent_features('long', ngrams := 3)") == 149997
