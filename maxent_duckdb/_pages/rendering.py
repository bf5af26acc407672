"""Templates to a file. Everything is escaped but the charts, which matplotlib escapes."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from .._core.errors import MaxentError
from .._core.files import replacing
from . import wording, words


@contextmanager
def page_file(output: Path | None) -> Iterator[Path | None]:
    """A scratch file for the page, if one is wanted. A bad path is refused before any work."""
    if output is None:
        yield None
        return
    if output.suffix.lower() not in (".html", ".htm"):
        raise MaxentError(
            f"-o draws a page, so end {output} in .html; for rows, use --format csv or json."
        )
    with replacing(output) as scratch:
        yield scratch


def render(template: str, path: Path, **values: Any) -> None:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "count": "{:,}".format,
        "percent": wording.percent,
        "signed": "{:+z.2f}".format,
        "q": wording.q_value,
        "plain": wording.plain,
        "name": wording.name,
        "opening": words.opening,
    }
    page = environment.get_template(template).render(version=version("maxent-duckdb"), **values)
    path.write_text(page, encoding="utf-8", errors="replace")
