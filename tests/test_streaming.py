"""Past its budget, training keeps a sample and streams the rest, here or on a cluster."""

from collections import Counter
from contextlib import nullcontext
from itertools import pairwise

import duckdb
import pyarrow as pa
import pytest
from mixed_rows import COLUMNS, mixed_rows
from support import (
    TWO_TEAMS,
    column,
    corpus,
    create,
    evaluate,
    fetch,
    info,
    refused,
    scalar,
    store,
    tagged_corpus,
)

import maxent_duckdb as mx
from maxent_duckdb._cluster.engine import LocalEngine
from maxent_duckdb._core.connection import connect
from maxent_duckdb._core.quoting import call
from maxent_duckdb._core.tables import Scratch
from maxent_duckdb._train import fitting


def table(rows):
    return pa.table(list(zip(*rows, strict=True)), names=["text", "label"])


ROWS = corpus(4000, labels=4, vocabulary=120, words=10)
SINGLE = table([*corpus(900, labels=5), (None, "l00"), ("w1", None), ("東京の天気", "l01")])
CASES = {
    "default": (SINGLE, {}),
    "max_features": (SINGLE, {"max_features": 700}),
    "analytic": (SINGLE, {"method": "analytic", "min_count": 3, "max_features": 300}),
    "untuned": (SINGLE, {"ngrams": 1, "form": "own", "alpha": 1, "calibrate": False}),
    "multi_label": (table(tagged_corpus(700)), {"max_features": 500}),
    "columns": (mixed_rows(700), COLUMNS | {"max_features": 150}),
}
COUNTS = """SELECT setting, feature, label_id, documents, mass, unseen FROM {}
    WHERE feature IS NOT null ORDER BY ALL"""


def lower_budget(con, rows):
    con.execute(f"CREATE OR REPLACE TEMP MACRO _maxent_budget_rows() AS {rows}")
    con.execute("CREATE OR REPLACE TEMP MACRO _maxent_one_turn_bytes() AS 1000")


@pytest.fixture
def bounded(con):
    """`model`, of 3,000 rows under a budget of 1,000."""
    lower_budget(con, 1000)
    create(con, "docs", ROWS[:3000])
    store(con, "model", "maxent_train('docs')")
    assert scalar(con, "SELECT value FROM model WHERE setting = 'bounded'") == "true"


@pytest.fixture
def cluster(monkeypatch, small_pieces):
    """A worker with a database of its own. tests/archive/test_cluster.py has real ones."""
    with connect() as worker:
        monkeypatch.setattr(fitting, "cluster", lambda *_: nullcontext(LocalEngine(worker)))
        yield "an address"


@pytest.mark.slow
def test_rows_outside_the_sample_still_count_as_seen(con, bounded):
    create(con, "few", ROWS[:40])
    store(con, "live", "maxent_train('few')")
    for rows, truth in ((ROWS[2000:3000], 1000), (ROWS[2500:3500], 500), (ROWS[3000:], 0)):
        create(con, "asked", rows)
        [(seen, is_exact, *_)] = fetch(con, "FROM _maxent_seen_in('model', 'asked', null, null)")
        assert seen == pytest.approx(truth, rel=0.3)
        assert not is_exact
        for leaves_out in (False, True) if truth else ():
            compared = call("_maxent_challenge", "live", "model", "asked", None, None, leaves_out)
            with refused("about .* training rows"):
                fetch(con, f"FROM {compared}")
    assert scalar(con, "SELECT documents FROM maxent_challenge('live', 'model', 'asked')") == 1000


@pytest.mark.matrix
@pytest.mark.parametrize("source", ["./parts/*/*.parquet", "docs.csv", "docs.json", "frame"])
def test_any_source_can_be_read_in_turns(con, bounded, tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    con.execute("COPY docs TO 'parts' (FORMAT parquet, PARTITION_BY label)")
    con.execute("COPY docs TO 'docs.csv'; COPY docs TO 'docs.json'")
    con.register("frame", con.table("docs").df())
    store(con, "other", call("maxent_train", source))
    con.unregister("frame")
    assert fetch(con, COUNTS.format("other")) == fetch(con, COUNTS.format("model"))


def test_every_word_and_each_kept_phrase_is_counted_in_every_row(con, bounded):
    expected = Counter()
    for text, _ in ROWS[:3000]:
        words = text.split()
        expected.update([*set(words), *map(" ".join, pairwise(["[start]", *words, "[end]"]))])
    query = """SELECT feature, max(documents) FROM model
        WHERE kind IN ('feature', 'rare') AND setting IS null GROUP BY feature"""
    found = dict(fetch(con, query))
    assert found == {feature: expected[feature] for feature in found}
    assert {one for one in expected if " " not in one} < found.keys()
    assert 200 < len(found) < len(expected) / 4
    assert info(con)["documents"] == 3000
    assert 350 < scalar(con, "SELECT count(*) FROM model WHERE kind = 'document'") < 650


def test_its_figures_hold_on_new_rows(con, bounded):
    found = evaluate(con, ROWS[3000:])
    assert info(con)["held_out_accuracy"] == pytest.approx(found["accuracy"], abs=0.06)
    assert found["calibration_error"] < 0.06
    share = "SELECT sum(known_features) / sum(total_features) FROM maxent_predict('model', 'fresh')"
    usual = scalar(con, "FROM _maxent_usual_known_share('model')")
    assert usual == pytest.approx(scalar(con, share), abs=0.03)


def test_the_order_of_the_rows_changes_nothing(con, bounded):
    create(con, "docs", ROWS[2999::-1])
    assert fetch(con, "FROM maxent_train('docs') ORDER BY ALL") == fetch(
        con, "FROM model ORDER BY ALL"
    )


@pytest.mark.slow
def test_forgetting_what_an_update_added_gives_the_model_back(con, bounded):
    create(con, "more", [*ROWS[3000:3200], ("quite new words", "new")])
    store(con, "larger", "maxent_update('model', 'more')")
    assert scalar(con, "SELECT maxent_classify('larger', 'quite new words')") == "new"
    store(con, "again", "maxent_forget('larger', 'more')")
    assert fetch(con, COUNTS.format("again")) == fetch(con, COUNTS.format("model"))


@pytest.mark.slow
def test_rows_outside_the_sample_can_be_forgotten_and_merged_back(con, bounded):
    create(con, "few", ROWS[:100])
    store(con, "smaller", "maxent_forget('model', 'few')")
    assert info(con, "smaller")["documents"] == 2900
    store(con, "own", "maxent_train('few')")
    store(con, "merged", "maxent_merge('own', 'smaller')")
    assert scalar(con, "SELECT value FROM merged WHERE setting = 'bounded'") == "true"
    counts = """SELECT feature, label_id, documents, mass FROM {}
        WHERE feature IN (SELECT feature FROM smaller)"""
    assert sorted(fetch(con, counts.format("merged"))) == sorted(fetch(con, counts.format("model")))


@pytest.mark.slow
def test_groups_and_copies_outside_the_sample_are_held_out_too(con):
    lower_budget(con, 1000)
    rows = [
        (f"{text} speaker{place % 40}", place % 40 % 2, place % 40)
        for place, (text, _) in enumerate(corpus(4000, signal=0))
    ]
    create(con, "docs", rows, "text, label, speaker")
    store(con, "model", "maxent_train('docs', group_column := 'speaker')")
    assert info(con)["held_out_accuracy"] < 0.65
    noise = corpus(500, labels=2, signal=0, vocabulary=3000)
    create(con, "docs", [(text + "." * copy, one) for text, one in noise for copy in range(8)])
    store(con, "model", "maxent_train('docs')")
    assert info(con)["held_out_accuracy"] < 0.6


@pytest.mark.slow
def test_a_large_corpus_of_copies_is_counted_whole(con):
    create(con, "docs", [*ROWS[:300] * 8, (None, "l00"), ("w1", None)])
    whole = fetch(con, "FROM maxent_train('docs') ORDER BY ALL")
    lower_budget(con, 1000)
    assert fetch(con, "FROM maxent_train('docs') ORDER BY ALL") == whole


def test_a_rare_label_keeps_its_phrases(con):
    lower_budget(con, 1000)
    create(con, "docs", [*ROWS, *[(f"gas leak w{one}", "rare") for one in range(4)]])
    store(con, "model", "maxent_train('docs')")
    assert "gas leak" in column(con, "SELECT feature FROM maxent_weights('model')")


@pytest.mark.slow
def test_a_source_that_changes_is_read_once_or_refused(con):
    create(con, "docs", ROWS)
    con.execute("CREATE TEMP SEQUENCE readings")
    con.execute("CREATE TEMP VIEW few AS FROM docs WHERE nextval('readings') % 7 < 5")
    store(con, "model", "maxent_train('few')")
    assert info(con)["documents"] == 2858
    lower_budget(con, 1000)
    with refused("not the same when they were read again"):
        store(con, "model", "maxent_train('few')")


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_a_cluster_gives_the_model_of_one_statement(con, cluster, case):
    (docs, options), shares = CASES[case], []
    lower_budget(con, 400)
    con.register("docs", docs)
    report = {"progress": lambda _, share: shares.append(share), "dask": cluster}
    mx.train(con, "docs", "temp.model", **report, **options)
    whole = call("maxent_train", "docs", **options)
    assert fetch(con, "FROM model ORDER BY ALL") == fetch(con, f"FROM {whole} ORDER BY ALL")
    shares = [share for share in shares if share is not None]
    assert len(shares) > 1
    assert shares == sorted(set(shares))


@pytest.mark.slow
def test_an_interruption_keeps_the_old_model(con, cluster):
    def interrupt(_, share):
        if share:
            raise KeyboardInterrupt

    create(con, "docs", TWO_TEAMS)
    old = mx.train(con, "docs", "temp.model").fetchall()
    # A notebook keeps the error, and with it the frames.
    with pytest.raises(KeyboardInterrupt) as _kept:
        mx.train(con, SINGLE, "temp.model", progress=interrupt, dask=cluster)
    assert fetch(con, "FROM model") == old
    tables = "SELECT table_name FROM information_schema.tables WHERE table_catalog = 'temp'"
    assert sorted(column(con, tables)) == ["docs", "model"]


def test_tidying_after_the_connection_is_closed_is_quiet():
    con = duckdb.connect()
    with Scratch(con) as step:
        step.table(f"FROM {step.arrow(SINGLE)}")
        con.close()
    with pytest.raises(duckdb.ConnectionException):
        step.table("SELECT 1")


@pytest.mark.slow
@pytest.mark.parametrize(
    "setup", ["SET enable_external_access = false", "BEGIN", "SET preserve_insertion_order = false"]
)
def test_the_callers_settings_change_nothing(setup):
    with duckdb.connect() as con:
        con.register("docs", SINGLE)
        con.execute(setup)
        model = mx.train(con, "docs", "model", form="own", alpha=0.1).order("ALL").fetchall()
        assert model == fetch(
            con, "FROM maxent_train('docs', form := 'own', alpha := 0.1) ORDER BY ALL"
        )
