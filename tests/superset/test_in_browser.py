"""The example from an empty folder, with the real Superset, in headless Chromium.

MAXENT_SUPERSET=1 pytest tests/superset/test_in_browser.py
"""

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
from support import command, fetch

from maxent_duckdb._core.packaged import SAMPLE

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
def page(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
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
        WITH unseen AS (FROM tickets WHERE split = 'test')
        SELECT count(*), count(routed_label), count(*) FILTER (routed_label = team)
        FROM maxent_route('model', 'unseen', 'thresholds')
        """,
    )
    figures = [f"{tickets:,}", f"{routed / tickets:.1%}", f"{right / routed:.1%}"]
    expect(page.locator(".slice_container .header-line")).to_have_text(figures)
    return figures


def test_the_charts_show_the_held_back_tickets(page, folder):
    expect_the_figures_of_sql(page, folder)
    december = browser.chart(page, "changed?").locator("tbody tr", has_text="2026-12")
    expect(december).to_contain_text("drone")


@pytest.mark.parametrize("text", ["无人机", "Your drone left"])
def test_the_reasons_follow_the_ticket_and_nothing_else_does(page, folder, text):
    number = int(browser.pick(page, text))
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


def test_the_screenshot_script_saves_a_picture(page, folder):
    port = page.evaluate("location.port")
    picture = folder / "dashboard.png"
    subprocess.run([sys.executable, EXAMPLE / "screenshot.py", folder, picture, port], check=True)
    assert picture.stat().st_size > 0


def test_a_published_model_reaches_the_open_dashboard(page, folder):
    before = expect_the_figures_of_sql(page, folder)
    model = folder / "mine.parquet"
    columns = "--text-column", "body", "--label-column", "team"
    command("train", SAMPLE, *columns, "--where", "split = 'train'", "-o", model)
    command("publish", model, folder / "models")
    page.reload()
    assert expect_the_figures_of_sql(page, folder) != before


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


def test_the_browser_may_load_from_this_server_alone(page):
    policy = page.request.get("/superset/dashboard/tickets/").headers["content-security-policy"]
    assert policy.startswith("default-src 'self'")
    assert "http" not in policy
    assert "*" not in policy
