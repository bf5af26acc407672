"""Labels that people type into keywords and sheets, and that spreadsheets change."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import column, command, create, error_of, fetch, info, refused, store

from maxent_duckdb._load.side_tables import read_side_table

ALIKE = [
    ["shipping", "shipping.", "Ship ping", "ｓhipping\u200b", "shipping,"],
    ["010", "10", "10.0", "+10"],
    ["1.50", "1.5"],
    ["-01", "−1"],
    ["ｽﾎﾟｰﾂ", "スポーツ。"],
    ["0", "00"],
]
APART = [
    "c",
    "c++",
    "c#",
    "1",
    "-1",
    "1.5",
    "15",
    "1 5",
    "10",
    "100",
    "0",
    "A+",
    "A-",
    "A",
    ".",
    ",",
]
TEXTS = ["refund now", "refund please", "crash now", "crash again", "parcel late", "parcel lost"]


def labels_of(con, model):
    return sorted(column(con, f"SELECT label FROM '{model}' WHERE kind = 'label'"))


def with_labels(labels):
    return pa.table({"text": ["a"] * len(labels), "label": labels})


def test_the_summary_finds_labels_that_are_nearly_alike(load):
    summary = load(with_labels([label for group in ALIKE for label in group])).summary
    assert sorted(map(sorted, summary.similar_labels)) == sorted(map(sorted, ALIKE))
    assert load(with_labels(APART)).summary.similar_labels == []


def test_training_warns_by_the_same_rule(with_macros):
    create(with_macros, "docs", [("a", label) for label in [*APART, "ship", "ship."]])
    store(with_macros, "model", "maxent_train('docs')")
    [warning] = [line for line in info(with_macros)["warnings"] if "learnt as two" in line]
    assert '"ship" and "ship."' in warning


@pytest.mark.slow
def test_typed_labels_take_the_keywords_spelling(with_macros):
    kept = ["-1", "010", "1.1", "1.10", "c", "c++", "shipping"]
    words = [(label, "now") for label in kept] + [("shipping", "lost"), ("shipping.", "parcel")]
    create(with_macros, "words", words, "label, keyword")
    create(with_macros, "docs", list(zip(TEXTS, ["10", "1.1", "C", None, None, None], strict=True)))
    store(with_macros, "model", "maxent_train('docs', keywords := 'words')")
    assert labels_of(with_macros, "model") == kept
    assert [line for line in info(with_macros)["warnings"] if "nearly alike" in line] == [
        f'The label "{typed}" was learnt as "{usual}", which is nearly alike.'
        for typed, usual in [("10", "010"), ("C", "c"), ("shipping.", "shipping")]
    ]


def test_a_keywords_file_gets_the_note_of_a_source(with_macros, write):
    path = write("words.csv", "label,keyword\nshipping,parcel\nshipping.,late\n")
    [note] = read_side_table(with_macros, path, "words", ["label", "keyword"])
    assert note.endswith("a full stop: 'shipping' / 'shipping.'.")


@pytest.mark.matrix
@pytest.mark.parametrize(
    "labels", [[0, 1, 2, -1, -1, None], ["a", "b", "-1.0", None, None, None], [0, 1, -1, -1, 0, 1]]
)
def test_minus_one_is_not_learnt_by_self_training(with_macros, labels):
    create(with_macros, "docs", list(zip(TEXTS, labels, strict=True)))
    with refused("would learn -1 as a label"):
        store(with_macros, "model", "maxent_train('docs', self_training := true)")


def test_minus_one_on_a_scale_is_a_label(with_macros):
    create(with_macros, "docs", list(zip(TEXTS, [-1, None, 0, None, 1, None], strict=True)))
    store(with_macros, "model", "maxent_train('docs', self_training := true)")
    assert labels_of(with_macros, "model") == [-1, 0, 1]


@pytest.mark.slow
def test_codes_survive_a_spreadsheet(with_macros, write, tmp_path):
    source = write("a.csv", "text,label\nrefund,010\ncrash,020\n")
    sheet = write("sheet.csv", "label,text\n10,refund now\n20,crash now\n")
    model = tmp_path / "m.parquet"
    command("train", source, sheet, "-o", model)
    assert labels_of(with_macros, model) == ["010", "020"]
    assert json.loads(command("evaluate", model, sheet, "--format", "json"))[0]["accuracy"] == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cell", "options"),
    [
        ("billing, urgent", []),
        ("Billing;urgent", []),
        ("billing/urgent", ["--label-separator", "/"]),
    ],
)
def test_a_sheet_s_cells_are_split_beside_lists_of_tags(
    with_macros, write, tmp_path, cell, options
):
    source, model = tmp_path / "a.parquet", tmp_path / "m.parquet"
    pq.write_table(
        pa.table({"text": ["refund", "now"], "label": [["billing"], ["urgent"]]}), source
    )
    sheet = write("sheet.csv", f'label,text\n"{cell}",refund now\nurgent,hurry\n,later\n')
    command("train", source, sheet, "-o", model, *options)
    query = f"SELECT label, documents FROM '{model}' WHERE kind = 'label' ORDER BY 1"
    assert fetch(with_macros, query) == [("billing", 2), ("urgent", 3)]


def test_a_tag_that_holds_a_comma_is_not_cut(write, tmp_path):
    source = write("a.json", '[{"text": "a", "label": ["x, y", "z"]}]')
    sheet = write("sheet.csv", 'label,text\n"x, y, z",b\n')
    assert "--label-separator" in error_of("train", source, sheet, "-o", tmp_path / "m.parquet")


@pytest.mark.parametrize("options", [[], ["--encoding", "cp1252"]])
def test_files_in_two_encodings_get_advice_that_is_safe_for_both(write, tmp_path, options):
    source = write("a.csv", "text,label\ncafé,a\n")
    sheet = write("sheet.csv", "text,label\nthé,b\n".encode("cp1252"))
    refusal = error_of("train", source, sheet, "-o", tmp_path / "m.parquet", *options)
    assert "CSV UTF-8" in refusal
    assert "--encoding" not in refusal


@pytest.mark.slow
def test_two_codes_in_one_sheet_stay_apart(with_macros, write, tmp_path):
    source = write("a.csv", "text,label\nrefund,1.1\n")
    sheet = write("sheet.csv", "text,label\nmoney,1.1\ncrash,1.10\n")
    command("train", source, sheet, "-o", tmp_path / "m.parquet")
    assert labels_of(with_macros, tmp_path / "m.parquet") == ["1.1", "1.10"]


@pytest.mark.slow
def test_a_model_of_tags_splits_the_cells_that_it_is_judged_on(write, tmp_path):
    rows = write("a.csv", "text,label\nrefund,a\ncrash,b\nrefund crash,a|b\nhello,\n")
    model, separator = tmp_path / "m.parquet", ["--label-separator", "|"]
    command("train", rows, "-o", model, *separator)
    assert command("evaluate", model, rows) == command("evaluate", model, rows, *separator)


@pytest.mark.slow
def test_cross_validation_judges_a_sheet_by_the_keywords_codes(write):
    source = write("a.csv", "\n".join(["text", *TEXTS]))
    words = write("words.csv", "label,keyword\n010,refund\n020,crash\n")
    rows = ["10,refund it", "10,a refund", "20,crash once", "20,the crash"]
    sheet = write("sheet.csv", "\n".join(["label,text", *rows]))
    options = ["--keywords", words, "--folds", 2, "--format", "json"]
    judged = json.loads(command("cross-validate", source, sheet, *options))
    assert {row["label"]: row["recall"] for row in judged} == {"010": 1, "020": 1}
