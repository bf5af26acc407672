"""Compacting writes a smaller model, and never costs the full one."""

import pickle

import numpy as np
import pytest
from support import command, corpus, error_of, fetch, probabilities, train

import maxent_duckdb as mx


@pytest.fixture
def full(con, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train(con, corpus(200, vocabulary=400))
    con.execute("COPY model TO 'full.parquet' (COMPRESSION zstd); COPY docs TO 'docs.parquet'")
    return tmp_path / "full.parquet"


def test_it_is_smaller_and_scores_alike(con, full):
    command("compact", full, "-o", "small.parquet")
    assert full.with_name("small.parquet").stat().st_size < full.stat().st_size
    texts = [text for text, _ in corpus(30, vocabulary=400, seed=1)]
    expected = np.array(probabilities(con, texts))
    assert probabilities(con, texts, "small.parquet") == pytest.approx(expected, abs=0.01)


def test_it_replaces_neither_counts_nor_data(full):
    full.with_name("other.parquet").write_bytes(full.read_bytes())
    before = {file: file.read_bytes() for file in full.parent.iterdir()}
    for name in ("full.parquet", "other.parquet"):
        assert f"counts of {name} would be lost" in error_of("compact", full, "-o", name)
    assert "not a model" in error_of("compact", full, "-o", "docs.parquet")
    assert "not a model" in error_of("compact", "docs.parquet", "-o", "small.parquet")
    assert {file: file.read_bytes() for file in full.parent.iterdir()} == before


@pytest.mark.slow
def test_it_replaces_a_compact_model(con, full):
    command("compact", full, "-o", "small.parquet")
    expected = fetch(con, "FROM 'small.parquet' ORDER BY ALL")
    for model in (full, "small.parquet"):
        command("compact", model, "-o", "small.parquet")
        assert fetch(con, "FROM 'small.parquet' ORDER BY ALL") == expected


@pytest.mark.slow
def test_an_estimator_takes_its_compact_model(con):
    texts, labels = zip(*corpus(200, vocabulary=400), strict=True)
    classifier = mx.MaxentClassifier(max_features=100).fit(texts, labels)
    new = [text for text, _ in corpus(30, vocabulary=400, seed=1)]
    expected, size = classifier.predict_proba(new), len(pickle.dumps(classifier))
    classifier.model_ = mx.compact(con, classifier.model_, "temp.small").to_arrow_table()
    stored = pickle.dumps(classifier)
    assert len(stored) < size / 4
    assert pickle.loads(stored).predict_proba(new) == pytest.approx(expected, abs=0.01)


@pytest.mark.slow
def test_python_makes_the_same_model_and_keeps_the_full_one(con, full):
    command("compact", full, "-o", "small.parquet")
    expected = fetch(con, "FROM 'small.parquet' ORDER BY ALL")
    for model in ("model", str(full), con.table("model").to_arrow_table()):
        assert mx.compact(con, model, "temp.small").order("ALL").fetchall() == expected
    for name in ("model", "temp.model", "MODEL", "temp.main.model"):
        with pytest.raises(mx.MaxentError, match="would be lost"):
            mx.compact(con, "model", name)
    with pytest.raises(mx.MaxentError, match="not a model"):
        mx.compact(con, "model", "docs")
    with pytest.raises(mx.MaxentError, match="Cannot read this NoneType"):
        mx.compact(con, None, "temp.small")
    assert fetch(con, "FROM model ORDER BY ALL") == fetch(con, "FROM 'full.parquet' ORDER BY ALL")
