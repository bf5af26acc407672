"""DuckDB-Wasm, from the node_modules that MAXENT_WASM names, gives native DuckDB's answers."""

import gzip
import json
import os
from pathlib import Path

import duckdb
import pytest
from support import command, records, run

from maxent_duckdb._core.packaged import SAMPLE

MODULES = os.environ.get("MAXENT_WASM")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not MODULES, reason="MAXENT_WASM does not name a node_modules folder"),
]
SCORES = "SELECT id, predicted_label, probability, known_features FROM {} ORDER BY id"
MACROS = [
    SCORES.format("maxent_predict('model', 'inbox')"),
    "SELECT maxent_classify('model', text) AS team FROM inbox ORDER BY id",
    "SELECT id, feature FROM maxent_explain('model', 'inbox', top := 1) ORDER BY id",
    "SELECT documents, accuracy, log_loss FROM maxent_evaluate('model', 'inbox')",
    "WITH trained AS MATERIALIZED (FROM maxent_train('docs')) "
    + SCORES.format("maxent_predict('trained', 'inbox')"),
]


@pytest.fixture
def path(tmp_path):
    """A database without our macros, which has `docs`, `inbox` and the deployed model `team`."""
    path, model = tmp_path / "support.duckdb", tmp_path / "model.parquet"
    columns = ["--text-column", "body", "--label-column", "team"]
    command("train", SAMPLE, *columns, "--where", "split = 'train'", "-o", model)
    command("deploy", model, path, "--name", "team")
    with duckdb.connect(path) as con:
        for table, split in [("docs", "train"), ("inbox", "test")]:
            rows = con.read_parquet(str(SAMPLE)).filter(f"split = '{split}'")
            rows.select("id, body AS text, team AS label").create(table)
        con.read_parquet(str(model)).create("model")
    return path


def assert_same_answers(path, queries):
    script = Path(__file__).with_name("wasm") / "ask.cjs"
    found = json.loads(run("env", f"NODE_PATH={MODULES}", "node", script, path, *queries))
    with duckdb.connect(path, read_only=True) as con:
        for query, rows in zip(queries, found, strict=True):
            assert rows, query
            assert rows == [pytest.approx(row, abs=1e-8) for row in records(con, query)], query


def test_a_deployed_model(path):
    labels = "SELECT team(text) AS team FROM inbox ORDER BY id"
    assert_same_answers(path, [SCORES.format("team_predict('inbox')"), labels])


def test_a_stored_deployment_with_rules(tmp_path):
    saved, path = Path(__file__).parents[1] / "models/deployed_0_4.duckdb.gz", tmp_path / "a.duckdb"
    path.write_bytes(gzip.decompress(saved.read_bytes()))
    assert_same_answers(path, ["FROM labelled ORDER BY id", "FROM routed ORDER BY id"])


def test_installed_macros_score_explain_and_train(path):
    command("install", path)
    assert_same_answers(path, MACROS)
