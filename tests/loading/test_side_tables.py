"""Thresholds and keywords, as a spreadsheet gives them back."""

import pytest
from support import fetch

from maxent_duckdb import MaxentError
from maxent_duckdb._load.side_tables import read_side_table

CLEAN = "label,threshold\n007,0.25\n+1,1\n,0.5\n"
SAVED_AS = {
    "clean": CLEAN,
    "title": "Threshold\n\n" + CLEAN,
    "sep line and decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "three decimals": "label;threshold\n007;0,250\n+1;1,000\n;0,500\n",
    "line of spaces": CLEAN.replace("+1", "   \n+1"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "our apostrophe": CLEAN.replace("+1", "'+1"),
    "percentages": "Label ,Rows,THRESHOLD\n007 ,9,25%\n+1,9,100%\n,9,50%\n",
}


@pytest.fixture
def read(with_macros):
    def read(path, columns=("label", "threshold"), **options):
        read_side_table(with_macros, path, "side", columns, ["threshold"], **options)
        return fetch(with_macros, "FROM side")

    return read


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_rows(read, write, content):
    rows = [(label, float(number)) for label, number in read(write("cuts.csv", content))]
    assert rows == [("007", 0.25), ("+1", 1), (None, 0.5)]


def test_a_label_that_the_model_has_is_not_trimmed(read, write):
    rows = read(write("cuts.csv", "label,threshold\na ,1\nb ,1\n"), labels=["a ", "b"])
    assert [label for label, _ in rows] == ["a ", "b"]


def test_a_label_that_is_a_float_keeps_the_model_s_spelling(read, write):
    path = write("cuts.json", '[{"label": 1.0, "threshold": 1}, {"label": null, "threshold": 1}]')
    assert read(path, labels=["0.0", "1.0"]) == [("1.0", 1), (None, 1)]


def test_keywords_stay_text(read, write):
    path = write("words.csv", "keyword,label\n1.50,007\n")
    assert read(path, ["label", "keyword"]) == [("007", "1.50")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("label,cut\na,0.5\n", "no column 'threshold'.*have the columns label, threshold"),
        ("label,threshold\na,high\n", "'threshold' holds numbers, and also 'high'"),
        ("label,threshold\né,0.5\n".encode("cp1252"), "not UTF-8 text; correct"),
    ],
)
def test_a_refusal_advises_no_option_of_the_source(read, write, content, message):
    with pytest.raises(MaxentError, match=message) as refusal:
        read(write("cuts.csv", content))
    assert " --" not in str(refusal.value)
