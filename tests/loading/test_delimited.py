import csv
import gzip
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from maxent_duckdb import MaxentError

CLEAN = 'text,label\n"refund, please",billing\ncafé crash,007\n'
ROWS = [("refund, please", "billing"), ("café crash", "007")]

SAVED_AS = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "blank rows": "\n" + CLEAN.replace("billing\n", "billing\n\n  \n,\n") + ",\n\n",
    "title": "Tickets\n\n" + CLEAN,
    "title that says text": "Text\n" + CLEAN,
    "export details": "Exported,2024-01-01\nBy,Support\n" + CLEAN,
    "header case and spaces": CLEAN.replace("text,label", "TEXT ,Label "),
    "semicolons": "text;label\nrefund, please;billing\ncafé crash;007\n",
    "sep line": "sep=;\ntext;label\nrefund, please;billing\ncafé crash;007\n",
    "tabs": "text\tlabel\nrefund, please\tbilling\ncafé crash\t007\n",
    "space after commas": 'label, text\nbilling, "refund, please"\n007, café crash\n',
    "empty last column": CLEAN.replace("\n", ",\n"),
    "comma after data rows": CLEAN.replace("billing", "billing,"),
    "spaces around a label": CLEAN.replace("billing", " billing "),
    "two exports joined": CLEAN.replace("billing\n", "billing\n\ufefftext,label\n"),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_rows(load, write, content):
    assert load(write("docs.csv", content)).rows == ROWS


@pytest.mark.parametrize("name", ["DOCS.CSV", "a [1]/it's *.csv", "docs.txt", "docs.csv.gz"])
def test_file_names(load, write, name):
    content = gzip.compress(CLEAN.encode()) if name.endswith(".gz") else CLEAN
    assert load(write(name, content)).rows == ROWS


@pytest.mark.parametrize("encoding", ["cp932", "gbk", "utf-16", "utf-16-le"])
def test_an_encoding_is_never_guessed(load, write, encoding):
    path = write("docs.csv", "text,label\n表示,日本\n".encode(encoding))
    assert load(path, encoding=encoding).rows == [("表示", "日本")]
    with pytest.raises(MaxentError, match=r"docs\.csv is not UTF-8.*--encoding"):
        load(path)


def test_values_stay_as_typed(load, write):
    labels = ["007", "7", "7.0", "NA", "null", "true", "2024-01-01"]
    docs = load(write("docs.csv", "text,label\n" + "".join(f"{x},{x}\n" for x in labels)))
    assert docs["text"] == docs["label"] == labels


def test_a_nul_does_not_cut_a_label(load, write):
    assert load(write("docs.csv", "text,label\na,é\0b\n"))["label"] == ["é\0b"]


def test_accents_of_labels_are_composed(load, write):
    docs = load(write("docs.csv", "text,label\na,caf\u00e9\nb,cafe\u0301\n"))
    assert docs.summary.labels == {"café": 2}
    assert "accents" in str(docs.summary)


def test_columns_go_by_number_without_a_header(load, write):
    path = write("docs.csv", "a;'it''s; \"so\"';x\n")
    docs = load(path, header=False, delimiter=";", quote="'", text_column=2, label_column=1)
    assert (docs.columns, docs.rows) == (["text", "label", "3"], [('it\'s; "so"', "a", "x")])


def test_a_first_row_is_not_lost_as_a_header(load, write):
    with pytest.raises(MaxentError, match="--no-header"):
        load(write("docs.tsv", "good\t1\nbad\t0\n"), text_column=1)


def test_a_cell_that_says_text_is_not_a_header(load, write):
    with pytest.raises(MaxentError, match="no column 'text'"):
        load(write("docs.csv", ",body,kind\n0,hello,text\n1,photo,image\n"))


def test_repeated_and_missing_names_lose_no_column(load, write):
    docs = load(write("docs.csv", ",text,note,Note\n0,a,b,c\n"))
    assert (docs.columns, docs.rows) == (["text", "1", "note", "Note_2"], [("a", "0", "b", "c")])
    assert "repeat a name are now 'Note_2'" in str(docs.summary)


@pytest.mark.parametrize(
    "texts",
    [['"Great', "fine", 'so "so" it is'], ['"Great', "fine", 'just 5"'], ["fine", '"Great', "ok"]],
)
def test_stray_quotes_never_swallow_rows(load, write, texts):
    path = write("docs.tsv", "text\tlabel\n" + "".join(f"{text}\ta\n" for text in texts))
    with pytest.raises(MaxentError, match="--quote ''"):
        load(path)
    assert load(path, quote="")["text"] == texts


@pytest.mark.parametrize(("header", "tail"), [("text,label", ",a"), ("text", "")])
def test_stray_quotes_are_an_error_with_commas_too(load, write, header, tail):
    texts = ['"Great', "fine", 'just 5"'] * 2 + ["last"]
    path = write("docs.csv", "\n".join([header, *(text + tail for text in texts)]))
    with pytest.raises(MaxentError, match=r"line 2 .* spans 3 lines.*--quote ''"):
        load(path)
    assert load(path, quote="")["text"] == texts
    assert load(path, quote='"').summary.notes == []


def test_a_text_of_several_lines_raises_no_doubt(load, write):
    docs = load(write("docs.csv", 'text,label\n"Hello\nthere",a\n'))
    assert (docs.rows, docs.summary.notes) == ([("Hello\nthere", "a")], [])


def test_a_quote_that_is_given_settles_the_doubt(load, write):
    path = write("docs.tsv", 'text\tlabel\n"a\tb\nc"\tx\n')
    assert load(path, quote='"').rows == [("a\tb\nc", "x")]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        (CLEAN + "one, two,three\n", {}, "Line 4 .* 2 fields but has 3"),
        (CLEAN + "one\n", {}, "Line 4 .* 2 fields but has 1"),
        (CLEAN, {"delimiter": ";"}, "check --delimiter"),
        ("a;b\n", {"header": False, "text_column": 2}, "give --delimiter"),
        ("a;b\n", {"header": False, "text_column": 1, "label_column": 2}, "give --delimiter"),
        (CLEAN, {"delimiter": ";;"}, "one character"),
        (CLEAN, {"quote": "''"}, "--quote must"),
        (CLEAN, {"encoding": "klingon"}, "not an encoding"),
        (CLEAN, {"encoding": "zip"}, "not an encoding"),
        (CLEAN, {"sheet": "a"}, "--sheet does not apply"),
        (CLEAN, {"source_format": "cvs"}, "one of parquet, csv"),
        ("text" + ",a" * 2000, {}, "limit of 2,000 columns"),
    ],
    ids=range(13),
)
def test_refusals(load, write, content, options, message):
    with pytest.raises(MaxentError, match=message):
        load(write("docs.csv", content), **options)


def test_a_cut_gzip_file_is_refused(load, write):
    with pytest.raises(MaxentError, match="not a whole gzip file"):
        load(write("docs.csv.gz", gzip.compress(CLEAN.encode())[:-9]))


def test_long_documents_and_many_batches_keep_their_order(load, write):
    texts = [f"{number} " + "x" * 400_000 for number in range(50)]
    assert load(write("docs.csv", "\n".join(["text", *texts])))["text"] == texts


@pytest.mark.slow
@settings(
    derandomize=True,
    max_examples=40,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.lists(st.text("a ,;\t\"'\r\n\\é好\x00\x85\u2028", min_size=1), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
)
def test_any_text_survives(load, write, texts, delimiter):
    rows = [(text, f"0{number}") for number, text in enumerate(texts)]
    content = io.StringIO()
    csv.writer(content, delimiter=delimiter).writerows([("text", "label"), *rows])
    assert load(write("docs.csv", content.getvalue()), quote='"').rows == rows


@pytest.mark.parametrize(
    ("name", "content", "listed"),
    [
        ("docs.csv", "Tickets\n\nbody;team\na, b, c;x\nd;y\ne, f;y\n", "'body', 'team'"),
        ("docs.tsv", "slow, dull, long\t0\nfine\t1\nbad, sad, mad\t0\n", "'slow, dull, long', '0'"),
    ],
)
def test_a_missing_text_column_lists_the_likely_header(load, write, name, content, listed):
    with pytest.raises(MaxentError, match=f"which has {listed};.*--text-column.*--no-header"):
        load(write(name, content))


@pytest.mark.parametrize("delimiter", ";\t|,")
@pytest.mark.parametrize("end", ["\r\n", ""])
def test_excel_s_line_break_in_a_cell_is_not_a_row_s_end(load, write, delimiter, end):
    content = f'Text;Label\r\n"a b;\nc";x{end}'.replace(";", delimiter)
    docs = load(write("docs.csv", content))
    assert (docs.rows, docs.summary.notes) == ([(f"a b{delimiter}\nc", "x")], [])


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_stray_quotes_are_seen_whatever_ends_the_rows(load, write, end):
    with pytest.raises(MaxentError, match="--quote ''"):
        load(write("docs.csv", end.join(["text;label", '"Great;a', 'just 5";b'])))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "start", "padding", "message"),
    [
        ("docs.csv.gz", "text,label\n", ",\n", "2 million blank lines"),
        ("docs.jsonl.gz", '{"text": "a"}', "\n", "2 million blank lines"),
        ("docs.csv.gz", "text,label\n", ",", "2,000 columns"),
    ],
)
def test_endless_padding_is_refused(load, write, name, start, padding, message):
    with pytest.raises(MaxentError, match=message):
        load(write(name, gzip.compress((start + padding * 2_100_000).encode())))


def test_a_file_that_quotes_elsewhere_raises_no_doubt(load, write):
    docs = load(write("docs.csv", 'text;label\n"a &lt;b\nc";x\n"d; e";y\n'))
    assert (docs.rows, docs.summary.notes) == ([("a &lt;b\nc", "x"), ("d; e", "y")], [])


@pytest.mark.parametrize("delimiter", ",\t")
def test_stray_quotes_are_seen_in_a_file_that_quotes_elsewhere(load, write, delimiter):
    content = 'text,label\n"so, so",a\n"Great,a\nfine,b\njust 5",a\nbad,b\n'
    with pytest.raises(MaxentError, match=r"line 3 .* spans 3 lines"):
        load(write("docs.csv", content.replace(",", delimiter)))


@pytest.mark.parametrize(
    ("content", "encoding"),
    [(CLEAN, "latin-1"), ("\ufefftext\na\n", "cp1252"), ("text\n" + "日本語の文章" * 2, "gbk")],
)
def test_an_encoding_that_would_garble_utf8_is_refused(load, write, content, encoding):
    with pytest.raises(MaxentError, match=f"is UTF-8, which {encoding} would garble"):
        load(write("docs.csv", content), encoding=encoding)
