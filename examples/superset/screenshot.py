"""Open the running dashboard in headless Chromium, check that every chart draws, and save it.

python screenshot.py FOLDER PICTURE.png [PORT], with the folder and port that start.sh was given
"""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Locator, Page, expect, sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
PATIENCE = 180_000  # Milliseconds.


@contextmanager
def logged_in(folder: Path, port: int) -> Iterator[Page]:
    """A page that is loading the dashboard, and can reach no other server."""
    server = f"http://127.0.0.1:{port}/"
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(base_url=server, viewport={"width": 1400, "height": 1090})
        page.set_default_timeout(PATIENCE)
        page.route(lambda url: not url.startswith(server), lambda route: route.abort())
        page.goto("/login/?next=/superset/dashboard/tickets/")
        page.fill("#username", "admin")
        page.fill("#password", (folder / "password").read_text().strip())
        page.keyboard.press("Enter")
        yield page


def chart(page: Page, title: str) -> Locator:
    return page.locator(".chart-slice").filter(has=page.locator(".header-title", has_text=title))


def wait_for_charts(page: Page) -> None:
    expect(page.locator(".slice_container .header-line")).to_have_count(3)
    expect(page.locator(".slice_container tbody")).to_have_count(4)
    expect(page.locator(".slice_container canvas")).to_have_count(1)


def pick(page: Page, text: str, column: int = 0) -> str:
    """Click a cell of the first ticket with this text, wait for its reasons, and return its id."""
    cells = chart(page, "click one").locator("tbody tr", has_text=text).first.locator("td")
    number = cells.first.inner_text()
    # Playwright would wait for the first cell, which covers the row, to get out of the way.
    cells.nth(column).click(force=True)
    ids = chart(page, "reasons").locator("tbody td:first-child")
    expect(ids.first).to_have_text(number)
    expect(ids.last).to_have_text(number)
    return number


def main(folder: str, picture: str, port: str = "8088") -> None:
    with logged_in(Path(folder), int(port)) as page:
        wait_for_charts(page)
        pick(page, "drone")
        page.mouse.move(0, 0)
        page.wait_for_timeout(1500)  # The bars grow into place.
        page.screenshot(path=picture)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
