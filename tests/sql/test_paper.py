"""The tuned path gives what the paper's equations and the blend, written out plainly, give."""

import shutil
import sys
from pathlib import Path

import pytest
from support import PAPER, fetch, run, store

ROOT = Path(__file__).parents[2]
GAP = """SELECT count(*), max(abs(ours.probability - plain.probability))
    FROM maxent_probabilities('model', 'docs') AS ours
    JOIN probabilities AS plain ON ours.id = plain.id AND candidate_label = plain.label"""


def test_training_and_scoring_equal_the_papers_script(con, monkeypatch):
    monkeypatch.chdir(ROOT)
    con.execute(Path("examples/paper.sql").read_text("utf-8"))
    store(con, "training", "docs WHERE split = 'train'")
    store(con, "model", f"maxent_train('training', text_column := 'words', {PAPER})")
    [(cells, gap)] = fetch(con, GAP)
    assert cells > 200
    assert gap < 1e-7


def test_the_default_model_equals_the_blends_script(con, monkeypatch):
    monkeypatch.chdir(ROOT)
    script = Path("examples/blend.sql").read_text("utf-8")
    con.execute(script[: script.index("';") + 1])
    store(con, "training", "docs WHERE is_training")
    options = "text_column := 'tokens', ngrams := 2, subwords := true, calibrate := false"
    store(con, "model", f"maxent_train('training', {options})")
    forms = ("own", "complement", "selective", "frequent", "exclusive")
    slopes = [f"sum(if(replace(form, 'share', 'own') = '{a}', slope, 0)) AS {a}" for a in forms]
    blend = "unnest(_maxent_stored_blend(stored), recursive := true)"
    fitted = f"(SELECT {blend} FROM _maxent_model_settings('model', ''))"
    store(con, "slopes", f"(SELECT evidence, {', '.join(slopes)} FROM {fitted} GROUP BY evidence)")
    con.execute(script)
    [(cells, gap)] = fetch(con, GAP)
    assert cells > 400
    assert gap < 1e-6


@pytest.mark.parametrize("name", ["paper", "blend"])
def test_the_stock_shell_runs_it(monkeypatch, name):
    shell = shutil.which("duckdb", path=Path(sys.executable).parent)
    if not shell:
        pytest.skip("needs duckdb-cli")
    monkeypatch.chdir(ROOT)
    assert "billing" in run(shell, "-bail", "-f", f"examples/{name}.sql")
