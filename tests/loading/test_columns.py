"""What every format shares: choosing columns and rows, the table, and the summary."""

import tempfile

import pyarrow as pa
import pytest

import maxent_duckdb as mx


def table(**columns):
    return pa.table(columns)


def test_columns_called_text_and_label_are_kept(load):
    source = table(Text=["t"], label=["l"], original_label=["o"], body=["b"], team=["x"])
    docs = load(source, text_column="body", label_column="team")
    assert dict(zip(docs.columns, docs.rows[0], strict=True)) == {
        "text": "b",
        "label": "x",
        "original_text": "t",
        "original_label_2": "l",
        "original_label": "o",
    }


def test_text_and_label_may_swap(load):
    docs = load(table(text=["x"], label=["a"]), text_column="label", label_column="text")
    assert docs.rows == [("a", "x")]


def test_joined_columns_are_kept_too(load):
    source = table(title=["a", None, None], text=["b", "c", None])
    docs = load(source, text_column=["title", "text"])
    assert docs.columns == ["text", "title", "original_text"]
    assert docs["text"] == ["a\nb", "c", None]


def test_lists_of_tokens_join_as_a_list(load):
    source = table(a=[["x"], None, None], b=[["y z"], ["w"], None], c=["", "", ""])
    assert load(source, text_column=["a", "b"])["text"] == [["x", "y z"], ["w"], None]
    with pytest.raises(mx.MaxentError, match="lists of tokens"):
        load(source, text_column=["a", "c"])


def test_labels_that_share_a_cell(load):
    docs = load(table(text=list("abc"), label=["y | x||y", "x", None]), label_separator="|")
    assert docs["label"] == [["y", "x"], ["x"], None]
    assert (docs.summary.labels, docs.summary.unlabelled) == ({"x": 2, "y": 1}, 1)


def test_where_sees_the_source_s_own_names(load):
    source = table(body=["a", "b"], split=["train", "test"])
    assert load(source, text_column="body", where="split = 'test' OR body = ''")["text"] == ["b"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label_column": "tea"}, "no column 'tea'.*'team', 'team_old'.*--label-column"),
        ({"text_column": ["text", "title"]}, "no column 'title'.*--text-column"),
        ({"label_column": "text"}, "both the text and the label"),
        ({"label_separator": ","}, "no column 'label'"),
        ({"label_column": "team", "label_separator": ""}, "cannot be empty"),
        ({"where": "team = billing"}, "--where must"),
        ({"where": "true); DROP TABLE docs; SELECT (1"}, "--where must"),
        ({"where": ""}, "--where must"),
        ({"where": "team::INTEGER = 1"}, "convert"),
    ],
)
def test_a_refusal_leaves_the_old_table(load, con, options, message):
    con.execute("CREATE TABLE docs AS SELECT 'old'")
    with pytest.raises(mx.MaxentError, match=message):
        load(table(text=["a"], team=["x"], team_old=["y"]), **options)
    assert con.table("docs").fetchall() == [("old",)]
    assert con.sql("SHOW TABLES").fetchall() == [("docs",)]


@pytest.mark.parametrize("name", ["it's; mine", "s.docs", '"a.b"', "select"])
def test_the_table_is_found_under_the_name_given(con, name):
    con.execute("CREATE SCHEMA s")
    mx.load_corpus(con, table(**{'a"; b': ["x"]}), name, text_column='a"; b')
    assert con.execute("FROM query_table(?)", [name]).fetchall() == [("x",)]


def test_no_scratch_file_is_left(load, write, tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    load(write("good.csv", "text\na\n"))
    with pytest.raises(mx.MaxentError):
        load(write("bad.csv", "text\n" + "a\n" * 200 + "b,c\n"))
    assert list(scratch.iterdir()) == []


def test_a_column_of_texts_taken_for_the_label_is_pointed_out(load):
    docs = table(text=["x"] * 10, label=[f"x, ticket {number}" for number in range(10)])
    assert load(docs).summary.notes == [
        "Warning: most labels have a single row. Is --label-column the right column, "
        "or is it swapped with --text-column?"
    ]


def test_summary(load):
    texts = ["a", "a", "a", "", " \u3000", None, "b"]
    labels = ["Tech", "tech", "tech", "te ch.", "x", None, "x"]
    assert str(load(table(text=texts, label=labels)).summary).splitlines() == [
        "Read 7 rows with 4 labels: 'tech' 2, 'x' 2, 'Tech' 1, 'te ch.' 1.",
        "Empty texts: 3. Duplicate texts: 2. Rows without a label: 1.",
        "Labels that differ only by case, width, spaces or a full stop: "
        "'tech' / 'Tech' / 'te ch.'.",
        "Rows with neither text nor label, such as totals: 1.",
    ]


def test_texts_that_duckdb_hashes_alike_are_no_duplicates(load):
    texts = [f"version{a} module{b}" for a in range(10) for b in range(10)]
    assert load(table(text=texts)).summary.duplicates == 0


def test_a_blank_label_is_no_label(load):
    docs = load(table(text=list("abc"), label=["x", "", " "]))
    assert (docs["label"], docs.summary.unlabelled) == (["x", None, None], 2)


def test_a_list_of_labels_as_numpy_prints_it(load):
    docs = table(text=["t"], label=["['a' \"it's\"\n 'b c']"])
    assert load(docs, label_separator=",")["label"] == [["a", "it's", "b c"]]


def test_a_written_list_of_labels(load):
    cells = ["['a', \"it's, so\"]", '["a"]', "[1, 2]", "[]", "[bug], [ui]", "a,\tb\r\n"]
    docs = load(table(text=cells, label=cells), label_separator=",")
    assert docs["label"] == [
        ["a", "it's, so"],
        ["a"],
        ["1", "2"],
        [],
        ["[bug]", "[ui]"],
        ["a", "b"],
    ]


@pytest.mark.parametrize(
    ("labels", "separator"),
    [
        (["a|b", "a"], "|"),
        (["b; a", "a"], ";"),
        (["['a']", "[]"], ","),
        (["Food, drink", "a"], None),
    ],
)
def test_a_forgotten_separator_is_pointed_out(load, labels, separator):
    notes = load(table(text=labels, label=labels)).summary.notes
    assert [note.split()[-1] for note in notes] == ([f"'{separator}'."] if separator else [])


@pytest.mark.parametrize("value", [{"name": "x"}, [{"name": "x"}], [["x"]]])
@pytest.mark.parametrize("column", ["text", "label"])
def test_nested_values_are_neither_text_nor_labels(load, column, value):
    with pytest.raises(mx.MaxentError, match=f"'{column}' holds nested values"):
        load(table(**{"text": ["a"], "label": ["x"], column: [value]}))


@pytest.mark.parametrize("options", [{"header": 0}, {"sheet": 0}, {"delimiter": 9}])
def test_options_as_pandas_takes_them_are_refused(load, write, options):
    with pytest.raises(mx.MaxentError, match=f"{next(iter(options))} must be"):
        load(write("docs.csv", "text\na\n"), **options)
