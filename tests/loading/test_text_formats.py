"""fastText's lines, plain lines, a folder per label, and Reuters SGML."""

import pytest

from maxent_duckdb import MaxentError


def test_fasttext_with_one_label_a_line(load, write):
    path = write("docs.train", "__label__007 a  b\r\n\nc x__label__no __label__y\nnone\n")
    assert load(path).rows == [("a  b", "007"), ("c x__label__no", "y"), ("none", None)]


def test_fasttext_with_several_labels(load, write):
    path = write("docs.txt", "__label__b __label__a\t__label__b one\n__label__a two\n")
    assert load(path).rows == [("one", ["b", "a"]), ("two", ["a"])]


def test_plain_lines_must_be_asked_for(load, write):
    path = write("docs.txt", 'one, two\n"three\n')
    with pytest.raises(MaxentError, match="--source-format"):
        load(path)
    assert load(path, source_format="lines").rows == [("one, two",), ('"three',)]


def test_a_folder_per_label(load, write, tmp_path):
    for name in ["007/1", "007/_2.txt", "_b/old/3.txt", "README", "007/.DS_Store", "_b/Thumbs.db"]:
        write(name, f"in {name}")
    docs = load(tmp_path)
    assert docs.rows == [
        ("in 007/1", "007", "007/1"),
        ("in 007/_2.txt", "007", "007/_2.txt"),
        ("in _b/old/3.txt", "_b", "_b/old/3.txt"),
    ]
    assert "1, such as README" in str(docs.summary)


def test_split_folders_above_the_labels(load, write, tmp_path):
    write("news-test/a/1", "one")
    write("news-train/b/2", "two")
    assert load(tmp_path).rows == [
        ("one", "a", "test", "news-test/a/1"),
        ("two", "b", "train", "news-train/b/2"),
    ]


def test_a_flat_folder_is_unlabelled(load, write, tmp_path):
    write("1.txt", "one")
    assert load(tmp_path).columns == ["text", "file"]


def test_an_undecodable_document_is_named(load, write, tmp_path):
    write("a/1.txt", "café".encode("cp1252"))
    with pytest.raises(MaxentError, match=r"1\.txt is not UTF-8.*--encoding"):
        load(tmp_path)
    assert load(tmp_path, encoding="cp1252")["text"] == ["café"]


STORIES = """<!DOCTYPE lewis SYSTEM "lewis.dtd">
<REUTERS TOPICS="YES" LEWISSPLIT="TRAIN" NEWID="1">
<TOPICS><D>tea</D><D>milk</D><D>tea</D></TOPICS><PLACES><D>peru</D></PLACES>
<TEXT>&#2;<TITLE>TEA &lt;T> UP</TITLE><DATELINE>LIMA - </DATELINE><BODY>Müller
said so.&#3;</BODY></TEXT></REUTERS>
<REUTERS TOPICS="YES" LEWISSPLIT="TEST" NEWID="2"><TOPICS></TOPICS>
<TEXT TYPE="BRIEF">***<TITLE>SHORT</TITLE>Filler.</TEXT></REUTERS>
<REUTERS TOPICS="NO" LEWISSPLIT="TRAIN" NEWID="3"><TEXT TYPE="UNPROC">&#2;Raw</TEXT></REUTERS>
"""


def test_reuters(load, write):
    docs = load(write("reut2-000.sgm", STORIES.encode("latin-1")))
    assert [row[:4] for row in docs.rows] == [
        ("TEA <T> UP\nMüller\nsaid so.", ["tea", "milk"], "1", "train"),
        ("SHORT", [], "2", "test"),
        ("Raw", [], "3", "unused"),
    ]
    assert docs["places"] == [["peru"], [], []]


def test_a_cut_reuters_file_is_refused(load, write):
    with pytest.raises(MaxentError, match="cut short"):
        load(write("reut2-000.sgm", STORIES[:-20]))


@pytest.mark.parametrize("space", ["\u3000", "\xa0", "\u2009"])
def test_only_ascii_space_ends_a_fasttext_label(load, write, space):
    path = write("docs.txt", f"__label__東京{space}都 a{space}__label__b\n")
    assert load(path).rows == [(f"a{space}__label__b", f"東京{space}都")]
