"""The example from an empty folder, with the real Superset, in headless Chromium.

MAXENT_SUPERSET=1 pytest tests/superset/test_in_browser.py
"""

import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from urllib.request import ProxyHandler, build_opener

import duckdb
import pytest
from playwright.sync_api import expect
from superset.your_own_model import PUBLISH, SCORE, SHARES_ROUTED, TRAIN, follow
from support import command, fetch, run

EXAMPLE = Path(__file__).parents[2] / "examples/superset"
browser = SimpleNamespace(**runpy.run_path(str(EXAMPLE / "screenshot.py")))


@contextmanager
def serving(folder, port):
    log = folder.with_suffix(".log")
    path = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    with log.open("w") as output:
        server = subprocess.Popen(
            [EXAMPLE / "start.sh", folder, str(port)],
            env=os.environ | path,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        while not answers(port):
            assert server.poll() is None, log.read_text()
            time.sleep(1)
        yield
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGTERM)
        server.wait()


def answers(port):
    try:
        build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/health").close()
    except OSError:
        return False
    return True


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("browser") / "superset"


@pytest.fixture(scope="module")
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture(scope="module")
def removed_password(folder, port):
    with serving(folder, port):
        password = (folder / "password").read_text().strip()
    (folder / "password").unlink()
    # As release 0.3 left a folder: with these, SQL Lab loses a LIMIT.
    run(folder / "venv/bin/python", "-m", "pip", "install", "flask>=3", "flask-sqlalchemy==3.0.5")
    (folder / "installed").write_text("")
    (folder / "inbox/bad.parquet").write_text("no Parquet")
    return password


@pytest.fixture(scope="module")
def page(folder, port, removed_password):
    with serving(folder, port), browser.logged_in(folder, port) as page:
        browser.wait_for_charts(page)
        yield page


def query(folder, sql):
    with duckdb.connect(folder / "support.duckdb", read_only=True) as con:
        return fetch(con, sql)


def expect_the_figures_of_sql(page, folder):
    [(tickets, routed, right)] = query(
        folder,
        """
        SELECT count(*), count(routed_label), count(*) FILTER (routed_label = team)
        FROM maxent_route('model', 'held_back')
        """,
    )
    figures = [f"{tickets:,}", f"{routed / tickets:.1%}", f"{right / routed:.1%}"]
    expect(page.locator(".slice_container .header-line")).to_have_text(figures)
    return figures


def test_only_the_new_password_works(page, folder, removed_password):
    def status(password):
        login = {"username": "admin", "password": password, "provider": "db"}
        return page.request.post("/api/v1/security/login", data=login).status

    assert status(removed_password) == 401
    assert status((folder / "password").read_text().strip()) == 200


def test_the_charts_show_the_held_back_tickets(page, folder):
    expect_the_figures_of_sql(page, folder)
    december = browser.chart(page, "changed?").locator("tbody tr", has_text="2026-12")
    expect(december).to_contain_text("drone")
    expect(browser.chart(page, "Live model")).to_contain_text("bad.parquet")
    (folder / "inbox/bad.parquet").unlink()


@pytest.mark.parametrize(
    ("text", "column"), [("无人机", 0), ("Your drone left", 1), ("the turkey", 3)]
)
def test_the_reasons_follow_the_ticket_and_nothing_else_does(page, folder, text, column):
    number = int(browser.pick(page, text, column))
    reasons = query(
        folder,
        f"""
        WITH ticket AS (FROM tickets WHERE id = {number})
        SELECT feature FROM maxent_explain('model', 'ticket', top := 6)
        """,
    )
    shown = browser.chart(page, "reasons").locator("tbody td:nth-child(2)").all_text_contents()
    assert sorted(shown) == sorted(feature for (feature,) in reasons)
    expect_the_figures_of_sql(page, folder)


def test_a_filter_by_language_reaches_every_chart_of_tickets(page, folder):
    page.goto("/superset/dashboard/tickets/")
    browser.wait_for_charts(page)
    page.get_by_role("combobox", name="Language").first.click(force=True)
    page.locator(".ant-select-item-option", has_text="ja").click()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Apply").click()
    [(tickets, newest, in_december)] = query(
        folder,
        """SELECT count(*), max(id), count(*) FILTER (month(created_at) = 12)
        FROM held_back WHERE language = 'ja'""",
    )
    expect(page.locator(".slice_container .header-line").first).to_have_text(str(tickets))
    expect(browser.chart(page, "reasons").locator("tbody td").first).to_have_text(str(newest))
    december = browser.chart(page, "changed?").locator("tbody tr", has_text="2026-12")
    expect(december.locator("td").nth(1)).to_have_text(str(in_december))
    expect(browser.chart(page, "share,").locator(".filter-counts")).to_contain_text("1")
    page.goto("/superset/dashboard/tickets/")


def test_the_screenshot_script_saves_a_picture(page, folder, port):
    picture = folder / "dashboard.png"
    run(sys.executable, EXAMPLE / "screenshot.py", folder, picture, port)
    assert picture.stat().st_size > 0


def test_the_pages_own_model_changes_the_open_dashboard(page, folder):
    live = browser.chart(page, "Live model").locator("tbody td")
    expect(live.first).to_have_text("1")
    before = expect_the_figures_of_sql(page, folder)
    follow(folder, TRAIN, PUBLISH, SCORE)
    page.reload()
    after = expect_the_figures_of_sql(page, folder)
    assert [before[1], after[1]] == SHARES_ROUTED
    expect(live.first).to_have_text("2")
    expect(live.nth(2)).to_have_text("by this model")


def test_a_chart_of_ones_own_by_date_and_channel_ignores_the_picked_ticket(page):
    datasets = page.request.get("/api/v1/dataset/").json()["result"]
    [routed] = [each["id"] for each in datasets if each["table_name"] == "routed"]
    board = page.request.get("/api/v1/dashboard/tickets").json()["result"]
    token = page.request.get("/api/v1/security/csrf_token/").json()["result"]
    settings = {"viz_type": "table", "query_mode": "raw", "all_columns": ["created_at", "channel"]}
    chart = {
        "slice_name": "My own",
        "viz_type": "table",
        "datasource_id": routed,
        "datasource_type": "table",
        "dashboards": [board["id"]],
        "params": json.dumps(settings | {"datasource": f"{routed}__table", "page_length": 0}),
    }
    assert page.request.post("/api/v1/chart/", data=chart, headers={"X-CSRFToken": token}).ok
    page.set_viewport_size({"width": 1400, "height": 1800})
    page.goto("/superset/dashboard/tickets/")
    mine = browser.chart(page, "My own").locator("tbody tr")
    expect(mine).to_have_count(363)
    browser.pick(page, "Your drone left")
    page.wait_for_load_state("networkidle")
    assert mine.count() == 363


@pytest.mark.parametrize(
    ("label", "result"),
    [
        ("Classify a text", "billing"),
        ("Score a table", "predicted_label"),
        ("Train a model", "challenger_accuracy"),
    ],
)
def test_a_saved_query_runs_in_sql_lab(page, label, result):
    saved = page.request.get("/api/v1/saved_query/").json()["result"]
    [query] = [query for query in saved if query["label"] == label]
    page.goto(f"/sqllab?savedQueryId={query['id']}")
    expect(page.locator(".ace_content:visible")).to_contain_text(query["sql"].splitlines()[0])
    page.get_by_role("button", name="Run").first.click()
    expect(page.locator(".ag-root:visible")).to_contain_text(result)


@pytest.mark.parametrize(
    ("sql", "count"),
    [
        ("SELECT id FROM tickets LIMIT 10", 10),
        ("SELECT id FROM maxent_predict('model', 'held_back') ORDER BY probability LIMIT 7", 7),
        ("SELECT id FROM held_back", 363),
        ("SELECT id FROM tickets", 1000),
    ],
)
def test_sql_lab_keeps_to_the_querys_limit_or_else_to_its_own(page, sql, count):
    token = page.request.get("/api/v1/security/csrf_token/").json()["result"]
    [database] = page.request.get("/api/v1/database/").json()["ids"]
    asked = {"database_id": database, "sql": sql, "queryLimit": 1000, "runAsync": False}
    answer = page.request.post(
        "/api/v1/sqllab/execute/", data=asked, headers={"X-CSRFToken": token}
    )
    assert len(answer.json()["data"]) == count


@pytest.mark.parametrize(("number", "body"), [(6001, "Late parcel\n"), (6002, "Crash in C:\\app")])
def test_a_ticket_has_its_reasons_whatever_its_text_holds(page, folder, number, body):
    with duckdb.connect() as con:
        new = (
            f"SELECT * REPLACE (? AS id, ? AS body) FROM '{folder}/inbox/held_back.parquet' LIMIT 1"
        )
        # The newest ticket's reasons show without a click, so this one is not the newest.
        for name, row in {number: [number, body], "newest": [7000, "Hello"]}.items():
            con.sql(new, params=row).write_parquet(str(folder / f"inbox/{name}.parquet"))
    command("score", folder / "models", folder / "inbox", "-o", folder / "routes")
    page.goto("/superset/dashboard/tickets/")
    assert browser.pick(page, body.strip()) == str(number)


def test_the_browser_may_load_from_this_server_alone(page):
    policy = page.request.get("/superset/dashboard/tickets/").headers["content-security-policy"]
    assert policy.startswith("default-src 'self'")
    assert "http" not in policy
    assert "*" not in policy
