"""The dbt example, with the dbt that MAXENT_DBT names."""

import os
import shutil
import subprocess
from pathlib import Path

import duckdb
import pytest
from support import fetch

ROOT = Path(__file__).parents[2]
DBT = os.environ.get("MAXENT_DBT")


@pytest.mark.skipif(not DBT, reason="MAXENT_DBT does not name a dbt program")
def test_it_trains_guards_accuracy_and_scores_only_new_rows(tmp_path):
    for folder in ("sql", "data", "examples/dbt"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    project, sample = tmp_path / "examples/dbt", ROOT / "data/tickets.parquet"

    def build(variables):
        arguments = [DBT, "build", "--vars", variables]
        return subprocess.run(arguments, cwd=project, capture_output=True, text=True)

    def routed():
        query = """SELECT count(*), count(predicted_team)
            FROM routed_tickets GROUP BY model_fingerprint"""
        with duckdb.connect(project / "support.duckdb", read_only=True) as con:
            return sorted(fetch(con, query))

    duckdb.sql(f"FROM '{sample}' WHERE id <= 400").write_parquet(str(project / "early.parquet"))
    first = build("{tickets: early.parquet, min_accuracy: 0.6}")
    assert first.returncode == 0, first.stdout
    [(rows, confident)] = routed()
    assert 0 < confident < rows == 400

    assert "FAIL 1 team_model_is_accurate" in build("{min_accuracy: 0.999}").stdout
    assert routed() == [(400, confident)]

    assert build("{}").returncode == 0
    assert [rows for rows, _ in routed()] == [80, 400]
    with duckdb.connect(project / "support.duckdb", read_only=True) as con:
        assert fetch(con, "SELECT count(*), sum(documents) FROM ticket_drift") == [(8, 96)]
