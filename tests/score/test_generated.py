"""The SQL that is generated for a model gives what the general macros give."""

from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mixed_rows import COLUMNS, mixed_rows
from support import PAPER_OPTIONS, column, corpus, create, in_full, records, store, tagged_corpus

import maxent_duckdb as mx
from maxent_duckdb._score import weights
from maxent_duckdb._score.model import open_model
from maxent_duckdb._score.scorer import Scorer

# Each model takes the place of one of another kind.
pytestmark = pytest.mark.filterwarnings("ignore:This model|The labels change")
SAVED = Path(__file__).parents[1] / "models"
WORDS = [
    "w1",
    "w2",
    "W17",
    "w30",
    "w1x",
    "a1",
    "b2",
    "refund",
    "app",
    "返金",
    "ก่อน",
    "é",
    "'",
    "\\",
]
TEXTS = st.lists(
    st.none() | st.text(max_size=8) | st.lists(st.sampled_from(WORDS), max_size=30).map(" ".join),
    min_size=1,
    max_size=6,
)
EDGES = [None, "", "zzz", 'it\'s [a, "NULL"]', " ".join(f"w{at % 97} x{at}" for at in range(700))]


def table(rows):
    return pa.table(dict(zip(["text", "label"], zip(*rows, strict=True), strict=True)))


FEW = table([(f"{text} 返金ก่อน{label}", label) for text, label in corpus(90)])
TAGGED = table([*tagged_corpus(80), ("w1 w2", [])])
# The last block is not full.
MANY_ROWS = corpus(400, labels=133, vocabulary=300)
MANY = table(MANY_ROWS)
KINDS = {
    "subwords": (FEW, {"subwords": True}),
    "long phrases": (FEW, {"ngrams": 3, "cooccurrence": 2, "stop_words": ["w2"]}),
    "the paper's": (FEW, PAPER_OPTIONS),
    "complement": (FEW, {"form": "complement", "alpha": 0.1}),
    "tags": (TAGGED, {}),
    "the solver's": (FEW, {"method": "inequality", "subwords": True}),
    "the solver's tags": (TAGGED, {"method": "gaussian", "values": "relative"}),
    "compact, in pairs": (table(corpus(500, labels=25, vocabulary=100)), {}),
    "300 labels": (table(corpus(600, labels=300, vocabulary=900)), {}),
    "blocks with subwords": (MANY, {"subwords": True}),
    "blocks of the paper's": (MANY, PAPER_OPTIONS),
    "blocks of the solver's": (MANY, {"method": "gaussian", "values": "tfidf"}),
    "blocks of tags": (table([(text, [one, "all"]) for text, one in MANY_ROWS]), {}),
    "format_1_multinomial": None,
    "format_1_inequality": None,
    "format_2_multi_label": None,
}


@pytest.fixture(scope="module", params=KINDS)
def deployed(request, database):
    with database.cursor() as con:
        if KINDS[request.param]:
            rows, options = KINDS[request.param]
            mx.train(con, rows, "temp.model", **options)
        else:
            store(con, "model", f"'{SAVED / request.param}.parquet'")
        if "compact" in request.param:
            store(con, "model", "maxent_compact('model')")
        mx.deploy(con, "model", "generated")
        yield con


def assert_alike(found, expected):
    assert len(found) == len(expected) > 0
    for ours, theirs in zip(found, expected, strict=True):
        assert list(ours) == list(theirs)
        for name, value in theirs.items():
            assert ours[name] == (pytest.approx(value, abs=1e-8) if "probab" in name else value)


def scalar_labels(con):
    """A row with nothing known in it has no label, and nor has one that gets no tag."""
    query = """SELECT CASE WHEN known_features > 0 THEN predicted_labels[1] END
        FROM maxent_predict('model', 'inbox')
        INNER JOIN maxent_predict_labels('model', 'inbox') USING (id) ORDER BY id"""
    return column(con, query)


def assert_same_answers(con):
    """For the rows of the table `inbox`."""
    is_tagger = column(con, "SELECT value = 'true' FROM model WHERE setting = 'multi_label'")[0]
    best = records(con, "FROM maxent_predict('model', 'inbox') ORDER BY id")
    lists = is_tagger and records(con, "FROM maxent_predict_labels('model', 'inbox') ORDER BY id")
    assert_alike(records(con, "FROM generated_predict('inbox') ORDER BY id"), lists or best)
    labels = column(con, "SELECT generated(inbox) FROM inbox ORDER BY id")
    assert labels == scalar_labels(con)
    return best


@pytest.mark.matrix
@settings(max_examples=in_full(4, 2))
@given(TEXTS)
def test_any_texts_get_the_general_scorers_answers(deployed, texts):
    create(deployed, "inbox", list(enumerate(EDGES + texts)), "id, text")
    assert_same_answers(deployed)


@pytest.mark.slow
def test_the_general_scalar_and_python_agree_too(deployed):
    create(deployed, "inbox", list(enumerate([*EDGES, "w1 w17 a1 refund"])), "id, text")
    best = records(deployed, "FROM maxent_predict('model', 'inbox') ORDER BY id")
    assert_alike(mx.predict(deployed, "model", "inbox").to_arrow_table().to_pylist(), best)
    query = "SELECT maxent_classify('model', text), generated(text) FROM inbox ORDER BY id"
    assert deployed.execute(query).fetchall() == [(one, one) for one in scalar_labels(deployed)]


@pytest.mark.slow
@pytest.mark.parametrize(("room", "form"), [(10**7, "blocks"), (0, "rows")])
def test_many_labels_are_stored_in_blocks_if_those_fit(con, monkeypatch, room, form):
    monkeypatch.setattr(weights, "_MOST_CELLS", room)
    mx.train(con, MANY, "temp.model")
    scorer = Scorer(open_model(con, "model"))
    assert scorer.layout.form == form
    mx.deploy(con, "model", "generated")
    create(con, "inbox", list(enumerate([*EDGES, "w1 w17"])), "id, text")
    best = assert_same_answers(con)
    docs = con.sql("SELECT text FROM inbox ORDER BY id").to_arrow_table()
    con.register("few", docs)
    every = scorer.labels_query("few", docs, ["text"], every_label=True)
    found = records(
        con, f"SELECT count(*), max(probability) FROM ({every}) GROUP BY id ORDER BY id"
    )
    assert [list(row.values()) for row in found] == [
        [len(scorer.model.labels), pytest.approx(row["probability"])] for row in best
    ]


@pytest.mark.matrix
@pytest.mark.parametrize(
    "options",
    [
        COLUMNS,
        COLUMNS | {"method": "inequality"},
        {"text_column": [], "feature_columns": ["plan", "amount"]},
        {"text_column": "tags"},
    ],
    ids=["every column", "the solver's", "no text", "tokens"],
)
def test_rows_get_the_general_scorers_answers(con, options):
    mx.train(con, mixed_rows(150), "temp.model", **options)
    mx.deploy(con, "model", "generated")
    con.register("fresh", mixed_rows(30, seed=1))
    store(con, "inbox", "fresh UNION ALL BY NAME SELECT 99 AS id")
    assert len({row["probability"] for row in assert_same_answers(con)}) > 1
