"""The commands, with models that read more than one text."""

import json
import re
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from mixed_rows import COLUMNS, mixed_rows
from support import command, error_of, info, records
from typer.testing import CliRunner

import maxent_duckdb as mx
from maxent_duckdb._cli import app

ROWS = mixed_rows(120)
PREDICTIONS = ["predicted_label", "probability", "known_features", "total_features"]


def train(*arguments):
    result = CliRunner().invoke(app, ["train", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


def rows(*arguments):
    return json.loads(command(*arguments, "--format", "json"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")
    pq.write_table(ROWS, folder / "rows.parquet")
    frame = ROWS.to_pandas().assign(**ROWS.select(["tags", "embedding"]).to_pydict())
    frame.rename(columns={"plan": " Plan "}).to_csv(folder / "rows.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def trained(folder):
    """What train printed, on making model.parquet from the CSV file."""
    flags = "--text-column subject --text-column body --feature-columns plan,amount"
    flags += " --feature-column paid --feature-columns tags --vector-column embedding --subwords"
    flags += " --format table"
    return train(folder / "rows.csv", *flags.split(), "-o", folder / "model.parquet")


@pytest.fixture(autouse=True)
def _in_folder(folder, trained, monkeypatch):
    monkeypatch.chdir(folder)


@pytest.mark.slow
def test_text_cells_give_the_model_of_typed_columns(con, trained):
    mx.train(con, ROWS, "temp.typed", subwords=True, **COLUMNS)
    assert info(con, "./model.parquet") == info(con, "typed")
    assert "Read the column 'amount' as numbers." in trained.stderr
    assert "Warning" not in trained.stderr


@pytest.mark.slow
def test_amounts_with_decimal_commas_give_the_same_model(con):
    lines = [f"{row['body']};{row['amount']};{row['label']}" for row in ROWS.to_pylist()]
    typed = "\n".join(["text;amount;label", *lines]).replace(".", ",").replace("None", "n/a")
    Path("typed.csv").write_text(typed)
    train("typed.csv", "--feature-columns", "amount", "-o", "typed.parquet")
    clean = ROWS.select(["body", "amount", "label"]).rename_columns(["text", "amount", "label"])
    mx.train(con, clean, "temp.clean", feature_columns=["amount"])
    assert info(con, "./typed.parquet") == info(con, "clean")


def test_thresholds_are_read_like_any_source():
    Path("cuts.csv").write_text("label,threshold\nhigh,0.75\n,0.9\n")
    Path("saved.csv").write_bytes(b"sep=;\r\nCuts\nLabel;Threshold\r\n  \nhigh;0,75\n;0,9\r\n")
    route = ["route", "model.parquet", "rows.parquet", "--thresholds"]
    assert rows(*route, "saved.csv") == rows(*route, "cuts.csv")


def test_train_prints_contributions_and_no_empty_setting(trained):
    lines = [" ".join(line.split()) for line in trained.stdout.splitlines()]
    shares = dict(line.rsplit(" ", 1) for line in lines if line.startswith("contribution of"))
    assert int(shares["contribution of column plan"].removesuffix("%")) > 0
    assert "text_columns [subject, body]" in lines
    assert not [line for line in lines if line.startswith(("stop_words", "alpha", "warnings"))]


def test_predict_reads_text_cells_by_the_models_kinds(con):
    expected = records(con, "FROM maxent_predict('./model.parquet', './rows.parquet') ORDER BY id")
    found = rows("predict", "model.parquet", "rows.csv")
    chances = pytest.approx([row["probability"] for row in expected], abs=1e-8)
    assert [row["probability"] for row in found] == chances
    assert found[1]["amount"] == str(expected[1]["amount"])


def test_a_column_of_another_spelling_is_read_and_keeps_its_name():
    names = [" ｐlan" if name == "plan" else name for name in ROWS.column_names]
    pq.write_table(ROWS.slice(0, 1).rename_columns(names), "spelt.parquet")
    reasons = rows("explain", "model.parquet", "spelt.parquet", "--top", 0)
    assert list(reasons[0]) == [*names, "predicted_label", "runner_up", "feature", "contribution"]
    assert f"plan={ROWS['plan'][0]}" in [reason["feature"] for reason in reasons]


@pytest.mark.slow
def test_the_report_shows_cells_and_marks_only_words(folder):
    flipped = [row | {"label": "low"} for row in ROWS.to_pylist() if row["label"] == "high"]
    (folder / "flipped.jsonl").write_text("\n".join(map(json.dumps, flipped)))
    command("report", "model.parquet", "flipped.jsonl", "-o", "page.html")
    page = (folder / "page.html").read_text("utf-8")
    assert "<dt><bdi>plan</bdi><dd><bdi>pro</bdi>" in page
    mistakes = page.partition('id="mistakes"')[2].partition('id="labels"')[0]
    assert "<dt><bdi>plan</bdi><dd><bdi>pro</bdi> <small>" in mistakes
    assert "plan=pro" not in mistakes
    # Every text has these words, so they say next to nothing.
    marked = r'title="([-+.\d]+)">(?:plan|pro)</mark>'
    assert max(abs(float(pull)) for pull in re.findall(marked, page)) < 0.2


@pytest.mark.slow
def test_a_model_without_text_even_from_columns_named_like_the_reports(folder):
    lines = (f"{n},{'ab'[n % 2]},{n % 3},{'xy'[n % 2]}\n" for n in range(30))
    (folder / "plain.csv").write_text("Export\nid,label,probability,team\n" + "".join(lines))
    flags = "--feature-columns id,label,probability --label-column team -o plain.parquet"
    said = train("plain.csv", "--text-column", "", *flags.split()).stderr
    assert 'Warning: The column "id" looks like an id' in said
    assert 'Warning: The column "label" gives the label away' in said
    assert "Empty texts" not in said

    [row] = rows("predict", "plain.parquet", "plain.csv", "--where", "id = '1'")
    assert (list(row), row["predicted_label"]) == (["id", "label", "team", *PREDICTIONS], "y")
    (folder / "test.csv").write_text("id,label,probability,team\n1,a,1,x\n1,b,1,x\n")
    assert rows("evaluate", "plain.parquet", "test.csv")[0]["accuracy"] == 0.5
    command("report", "plain.parquet", "test.csv", "-o", "plain.html")
    assert "<dt><bdi>label</bdi><dd><bdi>b</bdi>" in (folder / "plain.html").read_text("utf-8")
    assert "without text" in error_of("predict", "plain.parquet", "test.csv", "--text-column", "id")


def test_a_column_that_the_model_reads_must_be_there():
    pq.write_table(ROWS.drop_columns("paid"), "lacking.parquet")
    refusal = error_of("predict", "model.parquet", "lacking.parquet")
    assert "no column 'paid'" in refusal
    assert "the model reads it" in refusal
