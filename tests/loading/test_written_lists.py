"""Lists of tags in a text cell, as DuckDB writes them to CSV: [a, b], with few quotes or none."""

import duckdb
import pyarrow as pa
import pytest

from maxent_duckdb import MaxentError
from maxent_duckdb._cli.source import Source

AWKWARD = ["a b", "it's", "a,b", 'x"y', "NULL", "k:v", "(c)", "a\\b", "[z]", "返金"]
COLUMNS = [
    [["a", "b"], ["a"], [], None],
    [["a"], ["b c"], None],
    [["a", tag] for tag in AWKWARD] + [[tag, "a"] for tag in AWKWARD] + [[tag] for tag in AWKWARD],
]


@pytest.fixture(params=COLUMNS, ids=["plain", "one each", "awkward"])
def written(request, tmp_path):
    """A file that DuckDB wrote, and the lists that it wrote in the columns label and tags."""
    lists, path = request.param, tmp_path / "docs.csv"
    rows = pa.table({"text": ["t"] * len(lists), "label": lists, "tags": lists})
    duckdb.from_arrow(rows).write_csv(str(path))
    return path, lists


def column(con, path, name, **reading):
    with Source(source=str(path)).open(con, **reading) as docs:
        return [cell for (cell,) in con.table(docs.table).select(name).fetchall()]


def test_with_a_separator_they_are_the_lists_that_were_written(load, written):
    path, lists = written
    assert load(path, label_separator=",")["label"] == lists


def test_so_they_are_for_a_model_of_tags(con, written):
    path, lists = written
    assert column(con, path, "label", labelled=True, has_tags=True, labels=["a", "b"]) == lists


def test_so_they_are_as_a_feature(with_macros, written):
    path, lists = written
    assert column(with_macros, path, "tags", feature_columns=["tags"]) == lists


def test_without_a_separator_a_note_asks_for_one(load, write):
    notes = load(write("docs.csv", 'text,label\nt,"[a, b]"\nu,[a]\n')).summary.notes
    assert notes == ["If '[a, b]' stands for a list of labels, give --label-separator ','."]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["[a, b]", " [a] ", "c"], [["a", "b"], ["a"], ["c"]]),
        (["[bug]", "[bug], [ui]", "[]"], [["[bug]"], ["[bug]", "[ui]"], []]),
        (['["a :( b", "c :)"]'], [["a :( b", "c :)"]]),
        (["[bug]", "ui, docs"], [["[bug]"], ["ui", "docs"]]),
        (["(a), (b)", ":(, :)", '"(a, b)"'], [["(a)", "(b)"], [":(", ":)"], ["(a, b)"]]),
    ],
)
def test_the_other_cells_say_whether_brackets_belong_to_a_label(load, cells, labels):
    assert load(pa.table({"text": cells, "label": cells}), label_separator=",")["label"] == labels


@pytest.mark.parametrize(
    ("cell", "separator"),
    [
        *((cell, ",") for cell in ("{a,b}", "('a', 'b')", "[it's, b's]", "a, fees (card, cash)")),
        ("(a|b)", "|"),
    ],
)
def test_no_label_is_left_with_half_of_a_list_s_brackets(con, load, write, cell, separator):
    path = write("docs.csv", f'text,label\nt,a\nu,"{cell}"\n')
    with pytest.raises(MaxentError, match="would cut it inside its brackets"):
        load(path, label_separator=separator)
    with pytest.raises(MaxentError, match="would cut it inside its brackets"):
        column(con, path, "label", labelled=True, has_tags=True, labels=["a", "b"])
