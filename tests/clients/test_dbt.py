"""The dbt example, with the dbt that MAXENT_DBT names."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import duckdb
import pytest
from manual import COMMAND, agrees, run_command
from packaging.requirements import Requirement
from support import fetch

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "data/tickets.parquet"
DBT = os.environ.get("MAXENT_DBT")
needs_dbt = pytest.mark.skipif(not DBT, reason="MAXENT_DBT does not name a dbt program")


@pytest.fixture
def project(tmp_path):
    leftovers = shutil.ignore_patterns(".venv", "*.duckdb", "target", "logs")
    for folder in ("sql", "data", "examples/dbt"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=leftovers)
    return tmp_path / "examples/dbt"


def dbt(project, *arguments, status=0):
    done = subprocess.run([DBT, *arguments], cwd=project, capture_output=True, text=True)
    assert done.returncode == status, done.stdout
    return done.stdout


def query(project, sql):
    with duckdb.connect(project / "support.duckdb", read_only=True) as con:
        return fetch(con, sql)


def assert_routes_are_the_models_own(project):
    assert query(
        project,
        "SELECT id, predicted_team, reason, model_fingerprint FROM routed_tickets ORDER BY id",
    ) == query(
        project,
        """
        SELECT id, routed_label, reason, (SELECT fingerprint FROM maxent_info('team_model'))
        FROM maxent_route('team_model', 'tickets') ORDER BY id
        """,
    )


@pytest.mark.slow
@needs_dbt
def test_a_rerun_keeps_the_stored_routes_fresh(project):
    def build(rows, min_precision=0.8, status=0):
        duckdb.sql(rows).write_parquet(str(project / "some.parquet"))
        variables = f"{{tickets: some.parquet, min_accuracy: 0.6, min_precision: {min_precision}}}"
        return dbt(
            project, "build", "--exclude", "ticket_drift", "--vars", variables, status=status
        )

    early = f"FROM '{SAMPLE}' WHERE id <= 400"
    build(early)
    assert_routes_are_the_models_own(project)
    [(routed, edited)] = query(
        project,
        """SELECT count(predicted_team), min(id) FILTER (split = 'test')
        FROM routed_tickets JOIN tickets USING (id)""",
    )
    assert 0 < routed < 400

    # The training rows stay, and so does the model.
    later = f"""
        SELECT * REPLACE (if(id = {edited}, 'I was charged twice', body) AS body)
        FROM '{SAMPLE}' WHERE id <= 400 OR split = 'test'
    """
    build(later)
    assert_routes_are_the_models_own(project)
    untouched = "SELECT count(*) FROM routed_tickets GROUP BY routed_at ORDER BY routed_at LIMIT 1"
    assert query(project, untouched) == [(399,)]

    # Only the threshold changes.
    build(later, min_precision=0.95)
    assert_routes_are_the_models_own(project)
    [(fewer,)] = query(project, "SELECT count(predicted_team) FROM routed_tickets WHERE id <= 400")
    assert fewer < routed

    routes = "SELECT id, predicted_team, model_fingerprint FROM routed_tickets ORDER BY id"
    before = query(project, routes)
    mislabelled = f"SELECT * REPLACE (if(split = 'train', channel, team) AS team) {early}"
    assert "FAIL 1 team_model_is_accurate" in build(mislabelled, status=1)
    assert query(project, routes) == before


@pytest.mark.slow
@needs_dbt
def test_an_empty_build_passes_and_then_a_real_one_gives_what_the_page_shows(project):
    dbt(project, "build", "--empty")
    for table in ("team_model", "routed_tickets", "ticket_drift"):
        assert query(project, f"SELECT count(*) FROM {table}") == [(0,)]

    (project / ".venv").symlink_to(Path(DBT).parents[1])
    commands = list(COMMAND.finditer((ROOT / "docs/dbt.md").read_text("utf-8")))
    assert commands
    with contextlib.chdir(project):
        for command in commands:
            printed = run_command(command["code"], command["output"])
            assert agrees(command["output"], printed), printed
    assert query(project, "SELECT count(*), sum(documents) FROM ticket_drift") == [(12, 236)]
    storage = "SELECT tags['storage_version'] FROM duckdb_databases() WHERE NOT internal"
    assert query(project, storage) == [("v1.4.0+",)]


@pytest.mark.parametrize(
    ("example", "expected"), [("dbt", ["1.4.2", "2.0.1"]), ("superset", ["2.0.1"])]
)
def test_the_requirements_allow_only_a_duckdb_that_the_macros_run_on(example, expected):
    lines = (ROOT / "examples" / example / "requirements.txt").read_text("utf-8").splitlines()
    wanted = [Requirement(line) for line in lines if line.startswith("duckdb")]
    [allowed] = [each.specifier for each in wanted if each.name == "duckdb"]
    assert list(allowed.filter(["1.3.2", "1.4.0", "1.4.1", "1.4.2", "2.0.0", "2.0.1"])) == expected
