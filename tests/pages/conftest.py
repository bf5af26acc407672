"""One headless Chromium, and pages that are drawn once and read at both widths."""

import shutil
import subprocess

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from support import command

# Text that is off the screen, cut by a box around it, or too small to read.
UNREADABLE = """() => {
    document.querySelectorAll('details').forEach(one => one.open = true);
    const faults = [], range = document.createRange();
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        const node = texts.currentNode, parent = node.parentElement;
        range.selectNodeContents(node);
        const box = range.getBoundingClientRect();
        if (!node.data.trim() || !box.width) continue;
        const frame = parent.closest('svg, td, th, article, section, .tile, main')
            .getBoundingClientRect();
        if (box.left < Math.max(frame.left, 0) - 1 || box.height < 11
            || box.right > Math.min(frame.right, innerWidth) + 1) faults.push(node.data);
    }
    if (document.documentElement.scrollWidth > innerWidth) faults.push('the page scrolls');
    return faults.slice(0, 5);
}"""


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture(params=[1280, 390], ids=["desktop", "phone"])
def read(browser, request):
    """Opens a folder's page with no network, and checks what must hold of every page."""
    page = browser.new_page(offline=True, viewport={"width": request.param, "height": 800})
    page.set_default_timeout(10_000)
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    def open_page(folder):
        page.goto((folder / "page.html").as_uri())
        assert len(requests) == 1
        assert page.locator("img, script").count() == 0
        assert page.evaluate(UNREADABLE) == []
        return page

    yield open_page
    page.close()


@pytest.fixture
def on_paper(browser):
    """The text of each sheet, line by line, when a folder's page is printed on A4."""
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")

    def printed(folder):
        with browser.new_page(offline=True) as page:
            page.goto((folder / "page.html").as_uri())
            page.pdf(path=folder / "page.pdf", format="A4")
        text = subprocess.check_output(["pdftotext", "-layout", folder / "page.pdf", "-"])
        return text.decode().split("\f")

    return printed


@pytest.fixture(scope="package")
def draw(browser, tmp_path_factory):
    """A folder with the page: a report on `rows` if there is a model or `training` for one.

    The `flags` are for `train`, or else for `compare`.
    """

    def drawn(rows, training=None, model=None, columns="text, label", flags=""):
        folder = tmp_path_factory.mktemp("page")
        for name, part in {"rows": rows, "training": training or []}.items():
            pd.DataFrame(part, columns=columns.split(", ")).to_parquet(folder / f"{name}.parquet")
        if training:
            model = folder / "model.parquet"
            command("train", folder / "training.parquet", "-o", model, *flags.split())
        start = ("report", model) if model else ("compare", "--only", "markers", *flags.split())
        page = folder / "page.html"
        printed = command(*start, folder / "rows.parquet", "-o", page, "--format", "json")
        (folder / "printed.json").write_text(printed, "utf-8")
        return folder

    return drawn
