"""The demo, and what the sample is documented to hold."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from rich.cells import cell_len

from maxent_duckdb._cli import demo
from maxent_duckdb._core.packaged import SAMPLE

RELEASED = [
    "id",
    "created_at",
    "customer",
    "channel",
    "language",
    "subject",
    "body",
    "team",
    "split",
]
# The README runs the demo from an environment that is not activated.
NOT_ACTIVATED = os.environ | {"PATH": os.defpath}


@pytest.fixture(scope="module")
def tickets():
    return pd.read_parquet(SAMPLE)


@pytest.fixture(scope="module")
def screen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    program = shutil.which("maxent-duckdb", path=Path(sys.executable).parent)
    done = subprocess.run(
        [os.path.relpath(program, folder), "demo"],
        cwd=folder,
        env=NOT_ACTIVATED,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    assert not list(folder.iterdir())
    return (done.stderr + done.stdout).splitlines()


def line_with(screen, *parts):
    [line] = [line for line in screen if all(part in line for part in parts)]
    return line


def test_the_demo_fits_a_screen(screen):
    assert len(screen) <= 40
    # The last line is as long as its paths.
    assert max(map(cell_len, screen[:-1])) <= 100


@pytest.mark.slow
def test_the_next_command_works_as_printed_from_another_folder(screen, tmp_path):
    subprocess.run(screen[-1], shell=True, cwd=tmp_path, env=NOT_ACTIVATED, check=True)
    assert (tmp_path / "tickets-model.parquet").exists()


def test_the_next_command_names_the_program_alone_if_that_finds_it(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent))
    assert demo._next_command(Path("/my files/t.parquet")).startswith(
        "maxent-duckdb train '/my files/t.parquet' "
    )


def test_the_demo_judges_on_held_back_rows(screen, tickets):
    held_back = (tickets["split"] == "test") & (tickets["created_at"].astype(str) < "2026-12")
    figures = screen[screen.index(line_with(screen, "documents  ", "accuracy")) + 1].split()
    assert int(figures[0]) == held_back.sum()


def test_the_demo_reads_words_that_are_all_misspelt(screen, tickets):
    misspelt = "websiet keeeps crashng"
    assert not set(misspelt.split()) & set(re.findall(r"\w+", " ".join(tickets["body"]).lower()))
    assert "tech" in line_with(screen, misspelt)


def test_the_other_columns_decide_a_vague_text(screen):
    assert "billing" in line_with(screen, "look into this", "payments")
    assert "shipping" in line_with(screen, "look into this", "orders")
    assert "billing" in line_with(screen, "page=payments")


def test_the_demo_finds_the_new_topic(screen):
    q_value = line_with(screen, "2026-12 ", "drone").split()[3]
    assert float(q_value) < 0.05


def test_the_first_480_tickets_never_change(tickets):
    assert list(tickets.columns[: len(RELEASED)]) == RELEASED
    rows = tickets[RELEASED].head(480).to_csv(index=False, lineterminator="\n")
    assert hashlib.md5(rows.encode()).hexdigest() == "e857925824fef58b785f1059426fdd6a"


def test_the_sample_is_as_documented(tickets):
    assert list(tickets["id"]) == list(range(1, len(tickets) + 1))
    assert tickets["created_at"].is_monotonic_increasing
    assert tickets.groupby("customer")["language"].nunique().max() == 1
    page = (SAMPLE.parent / "README.md").read_text("utf-8")
    for column in ("language", "team", "split"):
        for value, count in tickets[column].value_counts().items():
            assert f"`{value}` ({count}" in page


def test_no_ticket_is_a_copy_of_another(tickets):
    assert pd.Series([re.sub(r"\W", "", body.casefold()) for body in tickets["body"]]).is_unique
