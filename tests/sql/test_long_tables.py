"""A long table gives each text what it gets in a short one, though its features go by ids."""

import duckdb
import pytest
from support import corpus, create, fetch, records, store, tagged_corpus

import maxent_duckdb as mx

COPIES = 1500
SINGLE, TAGGED = corpus(200, labels=11, vocabulary=66), tagged_corpus(80)
MODELS = {
    "closed_form": (SINGLE, {}),
    "multi_label": (TAGGED, {}),
    "repeats_counted": (SINGLE, {"method": "inequality", "values": "tfidf"}),
}


@pytest.fixture(scope="module", params=MODELS)
def tables(request):
    """A `model`, a `short` table, and `long`, which repeats it."""
    rows, options = MODELS[request.param]
    with duckdb.connect(config={"threads": 2}) as con:
        con.execute("SET enable_progress_bar = false")
        mx.install(con)
        create(con, "docs", rows[22:])
        mx.train(con, "docs", "model", **options)
        create(con, "short", [*rows[:22], ("", rows[0][1]), (None, rows[1][1])])
        store(con, "long", f"(SELECT text, label FROM short, range({COPIES}))")
        yield con


@pytest.mark.slow
@pytest.mark.parametrize(
    "call",
    [
        "maxent_predict('model', '{}')",
        "maxent_probabilities('model', '{}', top := 2)",
        "maxent_predict_labels('model', '{}', min_probability := 0.9, min_labels := 0)",
    ],
)
def test_every_copy_is_scored_alike(tables, call):
    query = "SELECT *, count(*) * {} FROM {} GROUP BY ALL ORDER BY ALL"
    expected = fetch(tables, query.format(COPIES, call.format("short")))
    assert len(expected) >= 24
    assert fetch(tables, query.format(1, call.format("long"))) == expected


@pytest.mark.matrix
def test_evaluation_passes_over_unlabelled_rows(tables):
    store(tables, "gapped", "(SELECT text, NULL AS label FROM long UNION ALL FROM long)")
    [short] = records(tables, "FROM maxent_evaluate('model', 'short')")
    [long] = records(tables, "FROM maxent_evaluate('model', 'gapped')")
    assert long["documents"] == COPIES * short["documents"]
    for metric in ("accuracy", "macro_f1", "log_loss"):
        assert long[metric] == pytest.approx(short[metric])


@pytest.mark.slow
def test_a_scalar_does_not_copy_the_model_for_each_row():
    rows = corpus(1000, labels=11, vocabulary=3000)
    with duckdb.connect(config={"threads": 2, "temp_directory": ""}) as con:
        mx.install(con)
        create(con, "docs", rows[:500])
        create(con, "new", rows[500:])
        store(con, "model", "maxent_train('docs', calibrate := false)")
        expected = fetch(
            con, "SELECT text, predicted_label FROM maxent_predict('model', 'new') ORDER BY text"
        )
        con.execute("SET memory_limit = '250MB'")
        found = fetch(con, "SELECT text, maxent_classify('model', text) FROM new ORDER BY text")
    assert found == expected
