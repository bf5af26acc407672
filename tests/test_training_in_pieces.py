"""Training piece by piece gives exactly the model of one statement, and leaves nothing behind."""

import tempfile

import duckdb
import pyarrow as pa
import pytest
from mixed_rows import COLUMNS, mixed_rows
from support import TWO_TEAMS, column, corpus, create, fetch, tagged_corpus

import maxent_duckdb as mx
from maxent_duckdb._core.quoting import call
from maxent_duckdb._core.tables import Scratch
from maxent_duckdb._train import stages


def table(rows):
    return pa.table(list(zip(*rows, strict=True)), names=["text", "label"])


SINGLE = table([*corpus(500, labels=5), (None, "l00"), ("w1", None), ("東京の天気", "l01")])
CASES = {
    "default": (SINGLE, {}),
    "max_features": (SINGLE, {"max_features": 700}),
    "analytic": (SINGLE, {"method": "analytic", "min_count": 3, "max_features": 300}),
    "no_phrases": (SINGLE, {"ngrams": 1, "form": "own"}),
    "multi_label": (table(tagged_corpus(400)), {"max_features": 500}),
    "columns": (mixed_rows(240), COLUMNS | {"max_features": 150}),
}


@pytest.fixture(autouse=True)
def scratch(small_pieces, monkeypatch, tmp_path):
    monkeypatch.setattr(stages, "_LARGEST_PART", 1000)
    folder = tmp_path / "it's [scratch] a=b"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.mark.matrix
@pytest.mark.parametrize("case", CASES)
def test_the_model_is_that_of_one_statement(con, scratch, case):
    (docs, options), steps = CASES[case], []
    con.register("docs", docs)
    mx.train(con, "docs", "temp.model", progress=lambda *step: steps.append(step), **options)
    whole = call("maxent_train", "docs", **options)
    assert fetch(con, "FROM model ORDER BY ALL") == fetch(con, f"FROM {whole} ORDER BY ALL")
    for stage in ("Counting", "Fitting"):
        shares = [share for name, share in steps if name == stage]
        assert len(shares) > 1
        assert shares == sorted(set(shares))
    assert not list(scratch.iterdir())


@pytest.mark.matrix
@pytest.mark.parametrize("stage", ["Counting", "Fitting"])
def test_an_interruption_keeps_the_old_model(con, scratch, stage):
    def interrupt(name, share):
        if name == stage and share:
            raise KeyboardInterrupt

    create(con, "docs", TWO_TEAMS)
    old = mx.train(con, "docs", "temp.model").fetchall()
    with pytest.raises(KeyboardInterrupt):
        mx.train(con, SINGLE, "temp.model", progress=interrupt)
    assert fetch(con, "FROM model") == old
    tables = "SELECT table_name FROM information_schema.tables WHERE table_catalog = 'temp'"
    assert sorted(column(con, tables)) == ["docs", "model"]
    assert not list(scratch.iterdir())


def test_an_error_within_a_part_leaves_no_table(con, monkeypatch):
    def fail(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(stages.Parts, "_written", lambda self, query: next(written)(self, query))
    written = iter([lambda *_: None, fail])
    # A notebook keeps the error, and with it the frames.
    with pytest.raises(KeyboardInterrupt) as _kept:
        mx.train(con, SINGLE, "temp.model")
    assert not fetch(con, "FROM information_schema.tables WHERE table_catalog = 'temp'")


def test_tidying_after_the_connection_is_closed_is_quiet():
    con = duckdb.connect()
    with Scratch(con) as step:
        step.table(f"FROM {step.arrow(SINGLE)}")
        con.close()
    with pytest.raises(duckdb.ConnectionException):
        step.table("SELECT 1")


@pytest.mark.matrix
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
