"""A table that takes several turns to score gives each text what it gets in a short table."""

import duckdb
import pytest
from support import corpus, create, fetch, records, scalar, store, tagged_corpus

import maxent_duckdb as mx

COPIES = 1500
SINGLE, TAGGED = corpus(200, labels=11, vocabulary=66), tagged_corpus(80)
MODELS = {
    "closed_form": (SINGLE, {}),
    "multi_label": (TAGGED, {}),
    "repeats_counted": (SINGLE, {"method": "inequality", "values": "tfidf"}),
}


@pytest.fixture(scope="module", params=MODELS)
def turns(request):
    """A `model`, a `short` table, and `long`, which repeats it over three turns."""
    rows, options = MODELS[request.param]
    with duckdb.connect(config={"threads": 2}) as con:
        con.execute("SET enable_progress_bar = false")
        mx.install(con)
        create(con, "docs", rows[22:])
        mx.train(con, "docs", "model", **options)
        create(con, "short", [*rows[:22], ("", rows[0][1]), (None, rows[1][1])])
        store(con, "long", f"(SELECT text, label FROM short, range({COPIES}))")
        assert 2 * scalar(con, "SELECT _maxent_rows_for_all_threads()") < 24 * COPIES
        yield con


@pytest.mark.parametrize(
    "call",
    [
        "maxent_predict('model', '{}')",
        "maxent_probabilities('model', '{}', top := 2)",
        "maxent_predict_labels('model', '{}', min_probability := 0.9, min_labels := 0)",
    ],
)
def test_every_copy_is_scored_alike(turns, call):
    query = "SELECT *, count(*) * {} FROM {} GROUP BY ALL ORDER BY ALL"
    expected = fetch(turns, query.format(COPIES, call.format("short")))
    assert len(expected) >= 24
    assert fetch(turns, query.format(1, call.format("long"))) == expected


def test_evaluation_goes_on_past_a_turn_of_unlabelled_rows(turns):
    store(turns, "gapped", "(SELECT text, NULL AS label FROM long UNION ALL FROM long)")
    [short] = records(turns, "FROM maxent_evaluate('model', 'short')")
    [long] = records(turns, "FROM maxent_evaluate('model', 'gapped')")
    assert long["documents"] == COPIES * short["documents"]
    for metric in ("accuracy", "macro_f1", "log_loss"):
        assert long[metric] == pytest.approx(short[metric])
