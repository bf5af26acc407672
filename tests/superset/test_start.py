"""start.sh and the dashboard's queries, with a stand-in for Superset."""

import os
import runpy
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import duckdb
import jinja2
import pytest
from superset.your_own_model import PUBLISH, SCORE, SHARES_ROUTED, TRAIN, follow
from support import column, command, fetch

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/superset"
charts = runpy.run_path(str(EXAMPLE / "charts.py"))

pytestmark = pytest.mark.slow


def stand_in(folder, superset='echo "superset $*"'):
    """A folder that looks as if Superset were installed in it. `accepted` is its password."""
    python = f"""case $1 in
        */dashboard.py) ;;
        */admin.py) cat >accepted ;;
        *) exec {shlex.quote(sys.executable)} "$@" ;;
    esac"""
    (folder / "venv/bin").mkdir(parents=True, exist_ok=True)
    shutil.copy(EXAMPLE / "requirements.txt", folder / "installed")
    for name, script in {"python": python, "superset": superset}.items():
        (folder / "venv/bin" / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        (folder / "venv/bin" / name).chmod(0o755)


def start(folder, port=None, tools=()):
    if port is None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
    folders = [*tools, Path(sys.executable).parent, os.environ["PATH"]]
    path = {"PATH": os.pathsep.join(map(str, folders))}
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


@pytest.fixture
def moved(runs, tmp_path):
    """A copy of that folder, for a test to change. Its next start points the views at the copy."""
    return shutil.copytree(runs[0], tmp_path / "moved [1]")


def rows(con, name, **chosen):
    """With the values that the dashboard's filters chose, as Superset's templates get them."""

    def get_filters(name, remove_filter):
        return [{"op": "IN", "val": chosen[name]}] if name in chosen else []

    templates = jinja2.Environment()
    templates.filters["where_in"] = lambda values: f"({', '.join(map(repr, values))})"
    query = templates.from_string((EXAMPLE / f"{name}.sql").read_text("utf-8"))
    return con.sql(query.render(get_filters=get_filters)).df()


def explained(con, model, number):
    query = f"""
        WITH ticket AS (FROM stored_routes WHERE id = {number})
        SELECT feature, abs(contribution) FROM maxent_explain('{model}', 'ticket', top := 6)
    """
    return dict(fetch(con, query))


def reasons(con, number):
    shown = rows(con, "datasets/reasons", id=[number])
    return dict(zip(shown["evidence"], shown["strength"], strict=True))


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


def test_a_later_run_leaves_the_users_files_alone(moved):
    command("publish", moved / "models/0001.parquet", moved / "models")
    (moved / "model.parquet").write_text("mine")

    def files():
        paths = [*moved.glob("models/**/*"), moved / "model.parquet", moved / "password"]
        return {path: path.read_bytes() for path in paths if path.is_file()}

    before = files()
    assert start(moved).returncode == 0
    assert files() == before


def test_a_removed_password_gives_way_to_one_that_superset_was_told(moved):
    first = (moved / "password").read_text()
    (moved / "password").unlink()
    (moved / "venv/bin/python").write_text("#!/usr/bin/env bash\n[[ $1 != */admin.py ]]\n")
    assert start(moved).returncode == 1
    assert not (moved / "password").exists()

    stand_in(moved)
    assert start(moved).returncode == 0
    assert (moved / "password").read_text() == (moved / "accepted").read_text() != first


def test_a_folder_with_other_requirements_gets_these_once(moved, tmp_path):
    for name, script in {"python3": "", "uv": 'echo "$@" >>asked'}.items():
        (tmp_path / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        (tmp_path / name).chmod(0o755)
    (moved / "installed").write_text("")
    assert start(moved, tools=[tmp_path]).returncode == 0
    assert start(moved, tools=[tmp_path]).returncode == 0
    [asked] = (moved / "asked").read_text().splitlines()
    assert asked.endswith(f"-r {EXAMPLE}/requirements.txt")


def test_a_bad_file_is_named_and_the_others_are_served_with_their_own_months(moved):
    (moved / "inbox/bad.parquet").write_text("no Parquet")
    duckdb.sql(f"""
        SELECT * REPLACE (id + 5000 AS id, DATE '2027-01-05' AS created_at)
        FROM '{ROOT}/data/tickets.parquet' WHERE split = 'test' AND team = 'tech'
    """).write_parquet(str(moved / "inbox/new.parquet"))
    started = start(moved)
    assert "Failed: 'bad.parquet'" in started.stdout
    assert "superset run" in started.stdout
    with duckdb.connect(moved / "support.duckdb", read_only=True) as con:
        [live] = rows(con, "datasets/live_model").itertuples()
        assert (live.routes, live.failed_files) == ("by this model", "bad.parquet")
        months = rows(con, "datasets/drift").set_index("period")["tickets"]
        assert (months["2026-12"], months["2027-01"]) == (154, 58)
        shares = rows(con, "datasets/shares").set_index(["period", "team"])["share"]
        assert shares["In 2027-01", "tech"] > 0.9
        assert shares["Before 2027-01", "tech"] < 0.3


def test_a_folder_of_release_0_2_starts_and_its_dashboard_still_routes(tmp_path):
    """It has no inbox, and its thresholds are in a table beside a model of format 2."""
    stand_in(tmp_path)
    for name in ("ready", "password", "secret"):
        (tmp_path / name).write_text("kept")
    command("publish", ROOT / "tests/models/format_2_blend.parquet", tmp_path / "models")
    with duckdb.connect(tmp_path / "support.duckdb") as con:
        con.execute(f"""
            CREATE TABLE tickets AS SELECT *, body AS text FROM '{ROOT}/data/tickets.parquet';
            CREATE VIEW held_back AS FROM tickets WHERE split = 'test';
            CREATE TABLE thresholds AS SELECT NULL::VARCHAR AS label, 0.9 AS threshold
        """)
    started = start(tmp_path)
    assert "superset run" in started.stdout, started.stderr
    assert (tmp_path / "password").read_text() == "kept"
    with duckdb.connect(tmp_path / "support.duckdb", read_only=True) as con:
        routed = "SELECT count(*) FROM maxent_route('model', 'held_back', 'thresholds')"
        assert fetch(con, routed) == [(236,)]


def test_the_pages_own_model_and_new_tickets_reach_an_open_connection(moved):
    shutil.copy(moved / "models/0001.parquet", moved.parent / "first.parquet")
    assert start(moved).returncode == 0
    with duckdb.connect(moved / "support.duckdb", read_only=True) as con:

        def shown():
            [live] = rows(con, "datasets/live_model").itertuples()
            share = rows(con, "datasets/routed")["routed_label"].notna().mean()
            return live.version, live.routes, f"{share:.1%}"

        before, after = SHARES_ROUTED
        assert before != after
        assert shown() == (1, "by this model", before)
        follow(moved, TRAIN, PUBLISH)
        assert shown() == (2, "stale: run score", before)
        first = explained(con, moved.parent / "first.parquet", 1190)
        assert reasons(con, 1190) == first
        follow(moved, SCORE)
        assert reasons(con, 1190) == explained(con, "model", 1190) != first
        assert shown() == (2, "by this model", after)
        assert rows(con, "queries/classify_a_text")["team"].item() == "billing"

        new = con.sql("SELECT * REPLACE (5000 AS id) FROM held_back LIMIT 1")
        new.write_parquet(str(moved / "inbox/new.parquet"))
        command("score", moved / "models", moved / "inbox", "-o", moved / "routes")
        assert 5000 in set(rows(con, "datasets/routed")["id"])


def test_routed_has_a_date_and_a_channel_and_needs_no_model(support):
    routed = rows(support, "datasets/routed")
    assert routed["created_at"].dt.month.nunique() == 12
    assert set(routed["channel"]) == {"chat", "email", "web"}
    [(_, plan)] = fetch(support, "EXPLAIN " + (EXAMPLE / "datasets/routed.sql").read_text())
    assert "JOIN" not in plan


def test_the_reasons_are_those_of_the_clicked_id_or_else_of_the_newest_ticket(support):
    assert charts["TICKETS"].settings["all_columns"][0] == "id"
    assert reasons(support, 1186) == explained(support, "model", 1186)
    assert set(rows(support, "datasets/reasons")["id"]) == {1191}


def test_a_filter_by_language_reaches_the_reasons_the_drift_and_the_shares(support):
    support.execute("CREATE OR REPLACE TEMP VIEW japanese AS FROM held_back WHERE language = 'ja'")
    ids = column(support, "SELECT id FROM japanese")
    assert set(rows(support, "datasets/reasons", language=["ja"])["id"]) == {max(ids)}
    assert rows(support, "datasets/reasons", language=["ja"], id=[1191]).empty
    assert rows(support, "datasets/drift", language=["ja"])["tickets"].sum() == len(ids)
    december = """
        WITH december AS (FROM japanese WHERE month(created_at) = 12)
        SELECT label, share FROM maxent_shares('model', 'december')
    """
    shares = rows(support, "datasets/shares", language=["ja"]).query("period == 'In 2026-12'")
    assert dict(shares[["team", "share"]].values) == pytest.approx(dict(fetch(support, december)))


def test_a_click_filters_the_reasons_and_no_chart_that_is_added_later():
    titles = [chart.title for _, row in charts["ROWS"] for chart in row]
    ids = {title: number for number, title in enumerate(titles, 1)}
    parents = {
        number: charts["layout"](ids)[f"CHART-{number}"]["parents"] for number in ids.values()
    } | {99: ["ROOT_ID", "GRID_ID", "ROW-added"]}
    # This is Superset's rule for a scope.
    reached = {
        (source, number)
        for source, each in charts["cross_filters"](ids)["chart_configuration"].items()
        for scope in [each["crossFilters"]["scope"]]
        for number, path in parents.items()
        if number not in scope["excluded"] and set(path) & set(scope["rootPath"])
    }
    assert reached == {(ids[charts["TICKETS"].title], ids[charts["REASONS"].title])}


def test_a_busy_or_wrong_port_is_refused_before_any_work(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert "cannot listen" in start(tmp_path / "new", busy.getsockname()[1]).stderr
    assert "the port is a number" in start(tmp_path / "new", "eighty").stderr
    assert not list(tmp_path.iterdir())


def test_the_dashboard_shows_only_held_back_tickets(support):
    unseen = "SELECT id FROM tickets WHERE split = 'test' OR month(created_at) = 12"
    held_back = set(column(support, unseen))
    assert set(rows(support, "datasets/routed")["id"]) == held_back
    assert rows(support, "datasets/drift")["tickets"].sum() == len(held_back)
    assert fetch(support, "SELECT documents FROM maxent_info('model')") == fetch(
        support, "SELECT count(*) FROM tickets WHERE split = 'train' AND month(created_at) < 12"
    )


def test_the_dashboard_finds_the_planted_drift_alone(support):
    changed = rows(support, "datasets/drift").query("verdict == 'changed'")
    assert list(changed["period"]) == ["2026-12"]
    assert "drone" in changed["new_words"].item()
    shipping = rows(support, "datasets/shares").query("team == 'shipping'").set_index("period")
    assert shipping["share"]["In 2026-12"] > 0.5 > shipping["share"]["Before 2026-12"]


def test_the_saved_queries_run_on_a_read_only_connection(support):
    assert rows(support, "queries/classify_a_text")["team"].item() == "billing"
    assert len(rows(support, "queries/score_a_table")) == 363
    assert rows(support, "queries/train_a_model")["documents"].item() == 236
