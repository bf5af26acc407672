import json
from typing import Annotated

import openpyxl
import pyarrow.parquet as pq
import pytest
import typer
from typer.testing import CliRunner

from maxent_duckdb import MaxentError
from maxent_duckdb._cli import app
from maxent_duckdb._cli.source import Source, takes_source

CSV = "subject,body,team\nHi,refund,007\n,crash,tech\n"


def run(*arguments, **options):
    return CliRunner().invoke(app, ["load", *map(str, arguments)], **options)


def test_load_writes_parquet_and_reports_on_standard_error(write, tmp_path):
    columns = ["--text-column", "subject", "--text-column", "body", "--label-column", "team"]
    result = run(write("docs.csv", CSV), *columns, "-o", tmp_path / "docs.parquet")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "Read 2 rows with 2 labels" in result.stderr
    assert pq.read_table(tmp_path / "docs.parquet").to_pydict() == {
        "text": ["Hi\nrefund", "crash"],
        "label": ["007", "tech"],
        "subject": ["Hi", None],
        "body": ["refund", "crash"],
    }


def test_row_groups_stay_small_and_in_order(write, tmp_path):
    texts = [str(number) for number in range(30_000)]
    run(write("docs.csv", "\n".join(["text", *texts])), "-o", tmp_path / "docs.parquet")
    written = pq.ParquetFile(tmp_path / "docs.parquet")
    assert written.read()["text"].to_pylist() == texts
    assert written.metadata.row_group(0).num_rows <= 10_000


def test_a_late_fault_leaves_the_old_output(write):
    output = write("docs.parquet", "old")
    result = run(write("docs.csv", "text\n" + "a\n" * 500 + "b,c\n"), "-o", output)
    assert (result.exit_code, output.read_text()) == (1, "old")
    assert result.stderr.startswith("Error: Line 502")


@pytest.mark.slow
def test_a_model_from_csv_reads_json_lines_and_a_workbook(write, tmp_path):
    def command(*arguments):
        result = CliRunner().invoke(app, [*map(str, arguments), "--format", "json"])
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    model = tmp_path / "model.parquet"
    source = write("docs.csv", "Body;Team\n" + "refund my invoice;1\napp crash on login;2\n" * 3)
    command("train", source, "--text-column", "body", "--label-column", "team", "-o", model)

    lines = write("docs.jsonl", '{"body": "crash", "team": 2}\n{"body": "refund", "team": 2}\n')
    assert command("evaluate", model, lines)[0]["accuracy"] == 0.5

    book = openpyxl.Workbook()
    for row in [["Inbox"], ["id", "body"], [1, "crash"], [2, "refund"]]:
        book.active.append(row)
    book.save(tmp_path / "inbox.xlsx")
    rows = command("predict", model, tmp_path / "inbox.xlsx")
    assert [(row["id"], row["predicted_label"]) for row in rows] == [("1", "2"), ("2", "1")]


def test_standard_input():
    result = run("-", "--source-format", "csv", "--format", "json", input="text\n" + "a\n" * 9000)
    assert json.loads(result.stdout) == [{"text": "a"}] * 9000


def test_the_source_takes_its_place_among_a_command_s_parameters():
    seen = []
    other = typer.Typer()

    @other.command()
    @takes_source
    def command(model: str, source: Source, top: Annotated[int, typer.Option()]):
        seen.append((model, source, top))

    CliRunner().invoke(other, ["m", "s", "--top", "3", "--table", "t", "--no-header"])
    assert seen == [("m", Source(source="s", source_table="t", no_header=True), 3)]


def test_a_model_s_columns_are_the_defaults(con, write):
    source = Source(source=str(write("docs.csv", CSV)))
    with source.open(con, True, text_columns=["subject", "body"], label_column="team") as docs:
        assert (docs.text_columns, docs.label_column) == (["subject", "body"], "team")
        assert con.table(docs.table).columns == ["subject", "body", "team"]
    assert con.sql("SHOW TABLES").fetchall() == []


def test_text_and_label_stand_in_for_a_model_s_columns(con, write):
    source = Source(source=str(write("docs.txt", "__label__a one\n")))
    with source.open(con, True, text_columns=["body"], label_column="team") as docs:
        assert (docs.text_columns, docs.label_column) == (["text"], "label")


@pytest.mark.parametrize("header", ["text,label,body,team", "body,team,text,label"])
def test_a_model_s_own_columns_come_first(con, write, header):
    source = Source(source=str(write("docs.csv", f"{header}\na,b,c,d\n")))
    with source.open(con, True, text_columns=["body"], label_column="team") as docs:
        assert (docs.text_columns, docs.label_column) == (["body"], "team")


@pytest.mark.parametrize(
    ("model", "missing"),
    [
        ({"text_columns": ["subject", "body"]}, "subject"),
        ({"text_columns": ["note"], "feature_columns": ["text"]}, "note"),
        ({"text_columns": ["body"], "label_column": '["billing", "tech"]'}, "tech"),
    ],
)
def test_nothing_stands_in_for_a_part_of_a_model_s_columns(con, write, model, missing):
    source = Source(source=str(write("docs.csv", "text,label,body,billing\na,b,c,1\n")))
    with (
        pytest.raises(MaxentError, match=f"no column '{missing}'"),
        source.open(con, True, **model),
    ):
        pass


@pytest.mark.parametrize(
    ("content", "column", "said"),
    [
        ("text,label\na,x\nb,\nc, \n", "label", "Rows without a label: 2."),
        ("text,label\na,\nb,\n", "label", "Rows without a label: 2."),
        ("text\na\nb\n", None, "Read 2 rows with no labels."),
    ],
)
def test_labels_may_be_optional(con, write, capsys, content, column, said):
    source = Source(source=str(write("docs.csv", content)))
    with source.open(con, labelled=True, label="optional") as docs:
        assert docs.label_column == column
    assert said in capsys.readouterr().err


def test_a_missing_label_matters_only_to_labelled_commands(con, write):
    source = Source(source=str(write("docs.csv", CSV)), text_column=["body"])
    with source.open(con, labelled=False) as docs:
        assert docs.label_column is None
    refusal = pytest.raises(MaxentError, match="'subject', 'body', 'team'; name the right one")
    with refusal, source.open(con, labelled=True):
        pass
