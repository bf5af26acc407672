"""What other tools export."""

import csv
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from maxent_duckdb import MaxentError

SURVEY = [
    ["ResponseId", "Q1", "Q2"],
    ["Response ID", "What went wrong?", "Which team?"],
    ['{"ImportId":"_recordId"}', '{"ImportId":"QID1_TEXT"}', '{"ImportId":"QID2"}'],
    ["R_1", "charged twice", "billing"],
]
EXAMPLES = [{"text": "a", "label": "x"}, {"text": "b", "label": "y"}]


def as_csv(rows):
    content = io.StringIO()
    csv.writer(content).writerows(rows)
    return content.getvalue()


@pytest.mark.parametrize("answer", ["reject", "ignore"])
def test_prodigy_s_rejected_rows_are_not_taken_as_true(load, write, answer):
    rows = [EXAMPLES[0] | {"answer": "accept"}, EXAMPLES[1] | {"answer": answer}]
    path = write("a.jsonl", "\n".join(map(json.dumps, rows)))
    with pytest.raises(MaxentError, match=f"'{answer}'.*--where \"answer = 'accept'\""):
        load(path)
    assert load(path, where="answer = 'accept'")["text"] == ["a"]
    assert load(path, where="true OR answer IS NULL")["text"] == ["a", "b"]
    assert load(path, label_column="answer")["label"] == ["accept", answer]


def test_other_answers_are_only_a_column(load, write):
    assert len(load(write("a.csv", "text,label,answer\na,x,reject\nb,y,Paris\n")).rows) == 2


@pytest.mark.parametrize("names", [SURVEY[0], SURVEY[1]])
def test_qualtrics_header_rows_are_no_answers(load, write, names):
    docs = load(write("a.csv", as_csv(SURVEY)), text_column=names[1], label_column=names[2])
    assert docs.rows == [("charged twice", "billing", "R_1")]
    assert "Qualtrics" in str(docs.summary)


def test_qualtrics_exports_joined_or_as_a_workbook(load, write, tmp_path):
    assert load(write("a.csv", as_csv(SURVEY * 2)), text_column="Q1")["Q2"] == ["billing"] * 2
    book = openpyxl.Workbook()
    for row in [*SURVEY[:2], SURVEY[3]]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert load(tmp_path / "a.xlsx", text_column="Q1")["Q2"] == ["billing"]


@pytest.mark.parametrize(
    ("cell", "separator", "labels"),
    [
        (r"Chairs\, stools, Sale", ",", ["Chairs, stools", "Sale"]),
        (r"Sale, Chairs\, stools", ", ", ["Sale", "Chairs, stools"]),
        ('Sale, "Chairs, ""tall"" stools"', ",", ["Sale", 'Chairs, "tall" stools']),
        (r"a\|b|c||a\|b", "|", ["a|b", "c"]),
        ('5" nails,C:\\x,7" nails,é\\', ",", ['5" nails', "C:\\x", '7" nails', "é\\"]),
    ],
)
def test_an_escaped_separator_belongs_to_its_label(load, cell, separator, labels):
    rows = pa.table({"text": ["a", "b"], "label": [cell, None]})
    assert load(rows, label_separator=separator)["label"] == [labels, None]


@pytest.mark.parametrize(
    "value",
    [
        {"data": {"examples": EXAMPLES}},
        {"links": [{"next": None}], "result": {"total": 2, "page": {"items": EXAMPLES}}},
    ],
)
def test_records_are_found_inside_several_wrappers(load, write, value):
    assert load(write("a.json", json.dumps(value))).rows == [("a", "x"), ("b", "y")]


def test_two_wrapped_lists_are_named(load, write):
    with pytest.raises(MaxentError, match=r"'data\.train', 'data\.test'"):
        load(write("a.json", json.dumps({"data": {"train": EXAMPLES, "test": EXAMPLES}})))


MONTHS = pd.PeriodIndex(["2024-01", None], freq="M")


@pytest.mark.parametrize(
    ("cells", "read"),
    [
        (MONTHS, ["2024-01", None]),
        (pd.Categorical(MONTHS), ["2024-01", None]),
        (pd.interval_range(0, 2), ["(0, 1]", "(1, 2]"]),
        (pd.arrays.SparseArray([0, 3]), [0, 3]),
        (np.array([1, 2], "longdouble"), [1, 2]),
        ([1j, 2j], ["1j", "2j"]),
    ],
)
def test_a_frame_with_a_type_that_duckdb_lacks_is_read(load, cells, read):
    docs = load(pd.DataFrame({"text": ["a", "b"], "other": cells, "label": cells}))
    assert docs["other"] == docs["label"] == read


def test_periods_in_an_arrow_table_are_not_read_as_counts(load):
    rows = pa.Table.from_pandas(pd.DataFrame({"text": ["a", "b"], "month": MONTHS}))
    assert load(rows)["month"] == ["2024-01", None]
