"""The tuned path gives what the paper's equations, written out plainly, give."""

import shutil
import sys
from pathlib import Path

import pytest
from support import PAPER, fetch, run, store

ROOT = Path(__file__).parents[2]


def test_training_and_scoring_equal_the_papers_script(con, monkeypatch):
    monkeypatch.chdir(ROOT)
    con.execute(Path("examples/paper.sql").read_text("utf-8"))
    store(con, "training", "docs WHERE split = 'train'")
    store(con, "model", f"maxent_train('training', text_column := 'words', {PAPER})")
    [(cells, gap)] = fetch(
        con,
        """SELECT count(*), max(abs(ours.probability - plain.probability))
        FROM maxent_probabilities('model', 'docs') AS ours
        JOIN probabilities AS plain ON ours.id = plain.id AND candidate_label = plain.label""",
    )
    assert cells > 200
    assert gap < 1e-7


def test_the_stock_shell_runs_it(monkeypatch):
    shell = shutil.which("duckdb", path=Path(sys.executable).parent)
    if not shell:
        pytest.skip("needs duckdb-cli")
    monkeypatch.chdir(ROOT)
    assert "billing" in run(shell, "-bail", "-f", "examples/paper.sql")
