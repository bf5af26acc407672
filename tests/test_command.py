"""train, predict, explain, evaluate and demo, as typed."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import TWO_TEAMS, command, error_of, run
from typer.testing import CliRunner

from maxent_duckdb._cli import app


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """With tickets.csv, and model.parquet trained on it."""
    monkeypatch.chdir(tmp_path)
    with open("tickets.csv", "w", newline="") as file:
        csv.writer(file).writerows([("Body", "Team"), *TWO_TEAMS])
    columns = "--text-column", "body", "--label-column", "team"
    command("train", "tickets.csv", *columns, "-o", "model.parquet")
    return tmp_path


def rows(*arguments):
    return json.loads(command(*arguments, "--format", "json"))


def test_a_model_remembers_its_columns_and_rows_keep_their_order():
    predicted = rows("predict", "model.parquet", "tickets.csv")
    assert [row["predicted_label"] for row in predicted] == [team for _, team in TWO_TEAMS]
    [metrics] = rows("evaluate", "model.parquet", "tickets.csv")
    assert (metrics["documents"], metrics["accuracy"]) == (6, 1)


def test_an_earlier_output_is_replaced(folder):
    (folder / "routed.csv").write_text("old")
    command("predict", "model.parquet", "tickets.csv", "-o", "routed.csv")
    assert (folder / "routed.csv").read_text().startswith("Body,Team,predicted_label")


@pytest.mark.parametrize(("team", "warns"), [("sales", True), ("tech", False)])
def test_labels_that_the_model_never_saw_are_named(folder, team, warns):
    (folder / "test.csv").write_text(f"body,team\nrefund,billing\ncrash,{team}\n")
    printed = CliRunner().invoke(app, ["evaluate", "model.parquet", "test.csv"]).stderr
    assert ("never saw count as wrong: 1, such as 'sales'" in printed) == warns


def test_explain_gives_a_texts_own_words(folder):
    (folder / "inbox.csv").write_text("body\nplease refund it\n")
    [reason] = rows("explain", "model.parquet", "inbox.csv", "--top", 1)
    assert (reason["feature"], reason["runner_up"]) == ("refund", "tech")


@pytest.mark.parametrize("format", ["csv", "json"])
def test_a_reader_that_stops_early_like_head_gets_no_error_message(folder, format):
    (folder / "inbox.csv").write_text("body\n" + "please refund it\n" * 20_000)
    program = Path(sys.executable).with_name("maxent-duckdb")
    arguments = [program, "predict", "model.parquet", "inbox.csv", "--format", format]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_formula_stays_text_in_csv(folder):
    (folder / "inbox.csv").write_text("body\n=refund(1)\n")
    command("predict", "model.parquet", "inbox.csv", "-o", "routed.csv")
    assert (folder / "routed.csv").read_text().splitlines()[1].startswith("'=refund(1),billing")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train tickets.csv -o model.parquet", "no column 'text'"),
        ("train tickets.csv -o model.csv", "end model.csv in .parquet"),
        ("train tickets.csv --text-column body --label-column team --ngrams 0 -o model.parquet",
         "from 1 to 32"),
        ("predict absent.parquet tickets.csv", "absent.parquet"),
        ("predict model.parquet tickets.csv --min-probability 80", "from 0 to 1"),
        ("predict model.parquet tickets.csv -o model.parquet", "command's input"),
        ("explain model.parquet tickets.csv -o ./tickets.csv", "command's input"),
        ("evaluate model.parquet t*.csv -o tickets.csv", "command's input"),
        ("load . --source-format csv --text-column body -o tickets.csv", "command's input"),
    ],
)  # fmt: skip
def test_an_error_is_one_line_and_changes_nothing(folder, arguments, message):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert message in error_of(*arguments.split())
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_the_demo_routes_three_languages():
    printed = command("demo").splitlines()
    for text, team in {"charged twice": "billing", "荷物": "shipping", "密码": "account"}.items():
        assert any(text in line and team in line for line in printed)


@pytest.mark.parametrize("module", ["maxent_duckdb", "maxent_duckdb._cli"])
def test_importing_loads_nothing_heavy(module):
    loaded = run(sys.executable, "-c", f"import sys, {module}; print(*sys.modules)").split()
    assert module in loaded
    assert not {"scipy", "pandas", "numpy", "matplotlib", "duckdb"} & set(loaded)
