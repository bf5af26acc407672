"""train, predict, explain, evaluate and demo, as typed."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from support import TWO_TEAMS, command, error_of, run, tagged_corpus
from typer.testing import CliRunner

from maxent_duckdb._cli import app


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    with open(folder / "tickets.csv", "w", newline="") as file:
        csv.writer(file).writerows([("Body", "Team"), *TWO_TEAMS])
    columns = "--text-column", "body", "--label-column", "team"
    command("train", folder / "tickets.csv", *columns, "-o", folder / "model.parquet")
    return folder


@pytest.fixture(autouse=True)
def folder(trained, tmp_path, monkeypatch):
    """With tickets.csv, and model.parquet trained on it."""
    monkeypatch.chdir(shutil.copytree(trained, tmp_path, dirs_exist_ok=True))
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


@pytest.mark.slow
@pytest.mark.parametrize(("team", "warns"), [("sales", True), ("tech", False)])
def test_labels_that_the_model_never_saw_are_named(folder, team, warns):
    (folder / "test.csv").write_text(f"body,team\nrefund,billing\ncrash,{team}\n")
    printed = CliRunner().invoke(app, ["evaluate", "model.parquet", "test.csv"]).stderr
    assert ("never saw count as wrong: 1, such as 'sales'" in printed) == warns


def test_explain_gives_a_texts_own_words(folder):
    (folder / "inbox.csv").write_text("body\nplease refund it\n")
    [reason] = rows("explain", "model.parquet", "inbox.csv", "--top", 1)
    assert (reason["feature"], reason["runner_up"]) == ("refund", "tech")


@pytest.mark.slow
@pytest.mark.parametrize("format", ["csv", "json"])
def test_a_reader_that_stops_early_like_head_gets_no_error_message(folder, format):
    (folder / "inbox.csv").write_text("body\n" + "please refund it\n" * 20_000)
    program = Path(sys.executable).with_name("maxent-duckdb")
    arguments = [program, "predict", "model.parquet", "inbox.csv", "--format", format]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.slow
def test_no_label_of_several_is_below_the_floor(folder):
    lines = (json.dumps({"text": text, "label": tags}) for text, tags in tagged_corpus(60))
    (folder / "tagged.jsonl").write_text("\n".join(lines))
    (folder / "inbox.csv").write_text("text\na1 a2 a3\nw4\n")
    command("train", "tagged.jsonl", "-o", "tags.parquet")
    best = rows("predict", "tags.parquet", "inbox.csv")
    assert [len(row["predicted_labels"]) for row in best] == [1, 1]
    sure = rows("predict", "tags.parquet", "inbox.csv", "--min-probability", 0.77)
    assert [row["predicted_labels"] for row in sure] == [["a"], []]


CARRIED = {
    "DATE 'infinity'": "infinity",
    "DATE '12000-01-01'": "12000-01-01",
    "DATE '0044-03-15 (BC)'": "0044-03-15 (BC)",
    "TIMESTAMP '-infinity'": "-infinity",
    "TIMESTAMP '2020-01-02 03:04:05.5'": "2020-01-02 03:04:05.500000",
    "TIMESTAMP_NS '2020-01-02 03:04:05.123456789'": "2020-01-02 03:04:05.123456789",
    "TIME '24:00:00'": "24:00:00",
    "TIMETZ '03:04:05+00'": "03:04:05+00:00",
    "INTERVAL '14 months'": "1 year 2 months",
    "'a\\xFF'::BLOB": "a\\xFF",
    "-0.50::DECIMAL(2, 2)": "-0.50",
    "0.1::FLOAT": 0.1,
    "true": True,
    "[[{'it''s': DATE 'infinity'}, NULL]]": [[{"it's": "infinity"}, None]],
    "MAP {DATE 'infinity': [1]}": [["infinity", [1]]],
}


def carry(*values):
    columns = ", ".join(f"{value} AS c{place}" for place, value in enumerate(values))
    duckdb.execute(f"COPY (SELECT {columns}, 'refund' AS body) TO 'inbox.parquet'")


@pytest.mark.matrix
@pytest.mark.parametrize("verb", ["predict", "explain"])
def test_carried_values_are_exact_in_every_format(verb):
    carry(*CARRIED)
    arguments, expected = (verb, "model.parquet", "inbox.parquet"), list(CARRIED.values())
    assert list(rows(*arguments)[0].values())[: len(CARRIED)] == expected
    cells = list(csv.reader(command(*arguments, "--format", "csv").splitlines()))[1]
    spelt = [json.dumps(value) if isinstance(value, list) else str(value) for value in expected]
    assert cells[: len(CARRIED)] == spelt
    table = command(*arguments)
    assert all(value in table for value in expected if isinstance(value, str))
    command(*arguments, "-o", "out.parquet")
    given, written = (duckdb.sql(f"FROM '{name}.parquet'") for name in ("inbox", "out"))
    assert written.types[: len(CARRIED)] == given.types[:-1]


def test_json_has_no_nan_at_any_depth():
    carry("['nan'::DOUBLE, 1]", "{'a': ['inf'::FLOAT]}")
    [row] = rows("predict", "model.parquet", "inbox.parquet")
    assert (row["c0"], row["c1"]) == ([None, 1], {"a": [None]})


def test_a_table_longer_than_one_stretch_has_every_row_in_order(folder, monkeypatch):
    monkeypatch.setattr("maxent_duckdb._cli.output._ROWS_AT_ONCE", 2)
    lines = command("predict", "model.parquet", "tickets.csv").splitlines()
    firsts = [line.split()[0] for line in lines if line.strip(" ─")]
    assert firsts == ["Body", *(text.split()[0] for text, _ in TWO_TEAMS)]


@pytest.mark.slow
def test_output_is_utf_8_with_one_line_end_even_as_on_windows(folder):
    (folder / "inbox.csv").write_text("body\n返金 refund\n", "utf-8")
    program = (
        "import sys; sys.stdout.reconfigure(newline='\\r\\n');"
        "from maxent_duckdb._cli import main; main()"
    )
    arguments = ["predict", "model.parquet", "inbox.csv", "--format", "csv"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.check_output([sys.executable, "-c", program, *arguments], env=environment)
    assert "total_features\r\n返金 refund,billing" in printed.decode()


@pytest.mark.slow
def test_an_escape_code_in_a_message_stays_text(folder):
    name = "a\x1b[2J\x9b\r.parquet"
    assert r"a\x1b[2J\x9b\r.parquet" in error_of("predict", name, "tickets.csv")
    result = CliRunner().invoke(app, ["publish", "model.parquet", name])
    assert r"as a\x1b[2J\x9b\r.parquet" in result.stderr


def test_a_formula_stays_text_in_csv(folder):
    (folder / "inbox.csv").write_text("body\n=refund(1)\n")
    command("predict", "model.parquet", "inbox.csv", "-o", "routed.csv")
    assert (folder / "routed.csv").read_text().splitlines()[1].startswith("'=refund(1),billing")


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train tickets.csv -o model.parquet", "no column 'text'"),
        ("train tickets.csv -o model.csv", "end model.csv in .parquet"),
        ("train tickets.csv --text-column body --label-column team --ngrams 0 -o model.parquet",
         "from 1 to 32"),
        ("predict absent.parquet tickets.csv", "absent.parquet"),
        ("predict tickets.csv model.parquet", "before any file of rows"),
        ("predict model.parquet tickets.csv -o out.xlsx --format csv", "cannot be a workbook"),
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


@pytest.mark.slow
def test_the_demo_routes_three_languages():
    printed = command("demo").splitlines()
    for text, team in {"charged twice": "billing", "荷物": "shipping", "密码": "account"}.items():
        assert any(text in line and team in line for line in printed)


@pytest.mark.parametrize("module", ["maxent_duckdb", "maxent_duckdb._cli"])
def test_importing_loads_nothing_heavy(module):
    loaded = run(sys.executable, "-c", f"import sys, {module}; print(*sys.modules)").split()
    assert module in loaded
    assert not {"scipy", "pandas", "numpy", "matplotlib", "duckdb"} & set(loaded)
