"""The report and comparison pages, in headless Chromium."""

import json
import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from support import command, corpus, tagged_corpus

from maxent_duckdb._core.packaged import SAMPLE

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")

MARKUP = "<img src=x onerror=alert(1)>"
SAMPLE_COLUMNS = "--text-column", "body", "--label-column", "team"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def drawn(browser, tmp_path, monkeypatch):
    """Runs a command that draws a page, and opens it with no network."""
    monkeypatch.chdir(tmp_path)
    page, requests = browser.new_page(offline=True), []
    page.on("request", lambda request: requests.append(request.url))

    def draw(*arguments):
        command(*arguments, "-o", "page.html")
        page.goto((tmp_path / "page.html").as_uri())
        assert len(requests) == 1
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return page

    yield draw
    page.close()


def report_on(drawn, rows):
    for name, part in {"train": rows[: len(rows) // 2], "test": rows[len(rows) // 2 :]}.items():
        pd.DataFrame(part, columns=["text", "label"]).to_parquet(f"{name}.parquet")
    command("train", "train.parquet", "-o", "model.parquet")
    return drawn("report", "model.parquet", "test.parquet")


@pytest.mark.parametrize("labels", [2, 90])
def test_the_report_has_every_part_and_the_evaluated_accuracy(drawn, labels):
    page = report_on(drawn, corpus(200 + 10 * labels, labels, vocabulary=10 * labels))
    [metrics] = json.loads(command("evaluate", "model.parquet", "test.parquet", "--format", "json"))
    assert f"{metrics['accuracy']:.1%}" in page.inner_text("#headline")
    for chart in ("confusion", "reliability", "coverage"):
        assert page.locator(f"#{chart} svg").bounding_box()["height"] > 100
    assert page.locator("#labels th[scope=row]").count() == labels
    assert page.locator("#mistakes blockquote mark").count() > 0
    sizes = (
        "[...document.querySelectorAll('#confusion svg text')].map(t => t.getBoundingClientRect())"
    )
    assert page.evaluate(f"Math.min(...{sizes}.map(box => Math.max(box.width, box.height)))") >= 7


def test_the_report_takes_several_labels_a_row(drawn):
    assert "Micro F1" in report_on(drawn, tagged_corpus(200)).text_content("#headline")


def test_japanese_markers_are_shown_in_their_context(drawn):
    page = drawn("compare", SAMPLE, *SAMPLE_COLUMNS, "--where", "language = 'ja'")
    assert "topic" in page.inner_text(".note").lower()
    assert page.locator("#pairs svg").count() == 2
    bodies = "\n".join(pd.read_parquet(SAMPLE).query("language == 'ja'")["body"])
    keywords = page.locator(".context mark").all_text_contents()
    assert len(keywords) > 40
    assert all(keyword in bodies for keyword in keywords)


@pytest.mark.parametrize("kind", ["report", "compare"])
def test_html_in_texts_and_labels_stays_text(drawn, kind):
    rows = [(f"{text} {MARKUP}", f"</svg><script>{label}") for text, label in corpus(200, 2)]
    if kind == "report":
        page = report_on(drawn, rows)
    else:
        pd.DataFrame(rows, columns=["text", "label"]).to_parquet("docs.parquet")
        page = drawn("compare", "docs.parquet")
    assert page.locator("img, script").count() == 0
    assert MARKUP in page.inner_text("main")
    assert "</svg><script>l00" in page.locator("svg").first.text_content()
