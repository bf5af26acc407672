"""start.sh and the dashboard's queries, with a stand-in for Superset."""

import os
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from support import command, fetch

EXAMPLE = Path(__file__).parents[2] / "examples/superset"


def stand_in(folder, superset='echo "superset $*"'):
    """A folder that looks as if Superset were installed in it."""
    python = f'[[ $1 = */dashboard.py ]] || exec {shlex.quote(sys.executable)} "$@"'
    (folder / "venv/bin").mkdir(parents=True, exist_ok=True)
    (folder / "installed").touch()
    for name, script in {"python": python, "superset": superset}.items():
        (folder / "venv/bin" / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        (folder / "venv/bin" / name).chmod(0o755)


def start(folder, port=None):
    if port is None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
    path = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    words = [EXAMPLE / "start.sh", folder, str(port)]
    return subprocess.run(words, env=os.environ | path, capture_output=True, text=True)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A folder, a first run in it that fails near the end, and the run that goes on from there."""
    folder = tmp_path_factory.mktemp("superset") / "it's here"
    stand_in(folder, superset='[ "$1" != db ] || { echo "the disk is full" >&2; exit 1; }')
    failed = start(folder)
    stand_in(folder)
    return folder, failed, start(folder)


@pytest.fixture
def support(runs):
    with duckdb.connect(runs[0] / "support.duckdb", read_only=True) as con:
        yield con


def rows(con, name):
    return con.sql((EXAMPLE / f"{name}.sql").read_text("utf-8")).df()


def test_a_failure_shows_its_step_and_its_cause(runs):
    _, failed, _ = runs
    assert failed.returncode == 1
    *_, before, last = failed.stdout.splitlines()
    assert " done in " in before
    assert last.startswith("Setting up Superset")
    assert last.endswith("failed")
    assert "the disk is full" in failed.stderr


def test_the_next_run_goes_on_and_listens_locally(runs):
    folder, _, resumed = runs
    assert resumed.returncode == 0, resumed.stderr
    assert "superset run --host 127.0.0.1 " in resumed.stdout
    assert "Training" not in resumed.stdout
    assert (folder / "password").stat().st_mode & 0o077 == 0


def test_a_later_run_leaves_the_users_files_alone(runs):
    folder, *_ = runs
    for _ in range(5):
        command("publish", folder / "models/0001.parquet", folder / "models")
    (folder / "model.parquet").write_text("mine")

    def files():
        paths = [*folder.glob("models/**/*"), folder / "model.parquet", folder / "password"]
        return {path: path.read_bytes() for path in paths if path.is_file()}

    before = files()
    assert start(folder).returncode == 0
    assert files() == before


def test_a_busy_or_wrong_port_is_refused_before_any_work(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert "cannot listen" in start(tmp_path / "new", busy.getsockname()[1]).stderr
    assert "the port is a number" in start(tmp_path / "new", "eighty").stderr
    assert not list(tmp_path.iterdir())


def test_the_dashboard_shows_only_held_back_tickets(support):
    held_back = {
        number for (number,) in fetch(support, "SELECT id FROM tickets WHERE split = 'test'")
    }
    assert set(rows(support, "datasets/routed")["id"]) == held_back
    assert set(rows(support, "datasets/reasons")["id"]) == held_back
    assert rows(support, "datasets/drift")["tickets"].sum() == len(held_back)
    assert fetch(support, "SELECT documents FROM maxent_info('model')") == fetch(
        support, "SELECT count(*) FROM tickets WHERE split = 'train' AND month(created_at) < 12"
    )


def test_the_dashboard_finds_the_planted_drift_alone(support):
    changed = rows(support, "datasets/drift").query("verdict == 'changed'")
    assert list(changed["period"]) == ["2026-12"]
    assert "drone" in changed["new_words"].item()
    shipping = rows(support, "datasets/shares").query("team == 'shipping'").set_index("period")
    assert shipping["share"]["December"] > 0.5 > shipping["share"]["Before December"]


def test_the_saved_queries_run_on_a_read_only_connection(support):
    assert rows(support, "queries/classify_a_text")["team"].item() == "billing"
    scored = rows(support, "queries/score_a_table")
    assert rows(support, "queries/train_a_model")["documents"].item() == len(scored) > 0
