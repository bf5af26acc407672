"""The manual's examples print what it shows, and it covers the whole interface."""

import re

import pytest
import typer.main
from manual import ROOT, agrees, examples, outputs
from support import fetch

import maxent_duckdb as mx
from maxent_duckdb._cli import app

PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "data/README.md", *sorted(ROOT.glob("docs/**/*.md"))]
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES if page.name != "CHANGELOG.md")


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.matrix
@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page.read_text("utf-8"))], ids=name
)
def test_examples_run_and_print_what_the_page_shows(page):
    for match, printed in outputs(page.read_text("utf-8")):
        assert agrees(match["output"], printed), f"{match['code']}\nprinted:\n{printed}"


def test_a_wrong_figure_on_a_page_is_noticed():
    (match, printed), *_ = outputs("```console\n$ echo 91% in 3 s\n19% in … s\n```\n")
    assert not agrees(match["output"], printed)
    assert agrees("91%  in … s\n", printed)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    def is_there(file, anchor):
        target = page.parent / file if file else page
        if not anchor or not target.exists():
            return target.exists()
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
        return anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]

    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    assert [link for link in links if not is_there(*link)] == []


def undocumented(names):
    assert names
    return [name for name in names if not re.search(rf"{re.escape(name)}(?![\w-])", MANUAL)]


def test_every_macro_and_its_options_are_documented(con):
    query = """SELECT function_name, parameters FROM duckdb_functions()
        WHERE prefix(function_name, 'maxent_')"""
    assert not undocumented(
        {word for macro, named in fetch(con, query) for word in (macro, *named)}
    )


def test_every_python_name_is_documented():
    assert not undocumented([f"mx.{name}" for name in mx.__all__])


def test_every_command_and_flag_is_documented():
    commands = typer.main.get_command(app).commands
    flags = {
        flag
        for command in commands.values()
        for parameter in command.params
        for flag in parameter.opts
        if flag.startswith("--")
    }
    assert not undocumented({f"maxent-duckdb {command}" for command in commands} | flags)
