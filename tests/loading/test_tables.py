"""Parquet, sets of files, DuckDB databases, and tables in memory."""

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import maxent_duckdb as mx

TABLE = pa.table({"text": ["a", "b"], "label": [1, 2]})
ROWS = [("a", 1), ("b", 2)]


@pytest.fixture
def parquet(write):
    def save(name, **columns):
        path = write(name, b"")
        pq.write_table(pa.table(columns), path)
        return path

    return save


@pytest.mark.parametrize("ending", [".parquet", ""])
@pytest.mark.parametrize("pattern", ["", "**/*"])
def test_a_hive_folder(load, write, parquet, tmp_path, ending, pattern):
    parquet(f"label=007/0{ending}", text=["a"])
    parquet(f"label=7/0{ending}", text=["b"])
    parquet(f"_temporary/0{ending}", text=["half done"])
    write("_SUCCESS", "")
    write("label=7/.0.parquet.crc", "x")
    assert load(tmp_path / pattern).rows == [("a", "007"), ("b", "7")]


def test_a_hive_folder_of_csv(load, write, tmp_path):
    write("label=007/0.csv", "text\na\n")
    write("label=7/0.csv", "text\nb\n")
    assert load(tmp_path).rows == [("a", "007"), ("b", "7")]


def test_only_some_folders_look_like_hive(load, parquet, tmp_path):
    parquet("day=1/0.parquet", text=["a"])
    parquet("late/0.parquet", text=["b"])
    parquet("own/0.parquet", text=["c"], day=["3"])
    assert load(tmp_path).rows == [("a", "1"), ("b", None), ("c", "3")]


def test_a_folder_above_the_source_does_not_replace_its_labels(load, write, parquet):
    assert load(parquet("label=run/docs.parquet", text=["a"], label=["x"])).rows == [("a", "x")]
    assert load(write("label=run/docs.csv", "text,label\na,x\n")).rows == [("a", "x")]


def test_a_file_s_own_column_hides_no_other_folder(load, parquet, tmp_path):
    parquet("label=1/day=2/0.parquet", text=["a"], label=[1])
    assert load(tmp_path).rows == [("a", 1, "2")]


def test_a_nested_field_hides_no_folder(load, parquet, tmp_path):
    parquet("label=x/0.parquet", text=["a"], more=[{"label": 1}])
    parquet("label=y/0.parquet", text=["b"], more=[{"label": 1}])
    assert load(tmp_path)["label"] == ["x", "y"]


def test_a_null_partition_of_duckdb_1_4(load, parquet, tmp_path):
    parquet("label=NULL/0.parquet", text=["a"])
    assert load(tmp_path).rows == [("a", None)]


@pytest.mark.parametrize("pattern", ["", "*/*.parquet"])
def test_a_volume_that_has_gone_is_not_passed_over(load, parquet, tmp_path, pattern):
    parquet("eu/0.parquet", text=["a"])
    (tmp_path / "us").symlink_to(tmp_path / "unmounted")
    with pytest.raises(mx.MaxentError, match=r"cannot be read .*us"):
        load(tmp_path / pattern)


@pytest.mark.parametrize("pattern", ["*.parquet", "./**/a.parquet", ".", "../b:c/?.parquet"])
def test_a_relative_source(load, parquet, monkeypatch, pattern):
    monkeypatch.chdir(parquet("b:c/a.parquet", text=["a"]).parent)
    assert load(pattern).rows == [("a",)]


@pytest.mark.parametrize("pattern", ["", "*.parquet"])
def test_a_table_format_is_refused(load, write, parquet, tmp_path, pattern):
    parquet("0.parquet", text=["a"])
    write("_delta_log/0.json", "{}")
    with pytest.raises(mx.MaxentError, match="a Delta table"):
        load(tmp_path / pattern)


def test_a_name_that_looks_like_a_glob_is_one_file(load, parquet):
    parquet("docs1.parquet", text=["other"])
    assert load(parquet("docs[1].parquet", text=["mine"])).rows == [("mine",)]


def test_files_are_matched_by_column_name(load, write, parquet, tmp_path):
    parquet("1.parquet", text=["a"], label=["x"])
    parquet("2.parquet", extra=["e"], label=["y"], text=["b"])
    write("1.csv", "text,label\na,x\n")
    write("2.csv", "extra;Label;Text\ne;y;b\n")
    for pattern in ["*.parquet", "*.csv"]:
        assert load(tmp_path / pattern).rows == [("a", "x", None), ("b", "y", "e")]
    with pytest.raises(mx.MaxentError, match="mixes formats"):
        load(tmp_path)


def test_files_that_spell_a_column_differently_lose_no_text(load, write, tmp_path):
    write("1.csv", "my text,label\na,x\n")
    write("2.csv", "My  Text,ｌａｂｅｌ\nb,y\n")
    assert load(tmp_path, text_column="my text").rows == [("a", "x"), ("b", "y")]


def test_a_file_without_the_text_is_named(load, parquet, tmp_path):
    parquet("1.parquet", text=["a"])
    parquet("2.parquet", body=["b"])
    with pytest.raises(mx.MaxentError, match=r"no column 'text' in .*2\.parquet"):
        load(tmp_path)


def test_text_stored_as_bytes_is_decoded(load, parquet):
    path = parquet("docs.parquet", text=["好".encode()], label=["é".encode()])
    assert load(path).rows == [("好", "é")]


def test_a_corrupt_file_is_named(load, write):
    with pytest.raises(mx.MaxentError, match=r"not whole Parquet.*bad\.parquet"):
        load(write("bad.parquet", "not Parquet at all"))


@pytest.mark.parametrize(
    "name", ["missing.csv", "missing/*.parquet", "missing.xlsx", "con", "a.b.c.d.e", '"']
)
def test_a_missing_source(load, name):
    with pytest.raises(mx.MaxentError, match="No file, folder or table matches"):
        load(name)


def test_a_table_in_a_database_file(load, con, tmp_path):
    path = tmp_path / "support.duckdb"
    with duckdb.connect(path) as other:
        other.from_arrow(TABLE).create("tickets")
        mx.load_corpus(other, path, "copy")
        other.execute("CREATE SCHEMA s; CREATE VIEW s.first AS FROM tickets WHERE label = 1")
    assert load(path, source_table="Copy").rows == ROWS
    assert load(path, source_table="s.first").rows == ROWS[:1]
    with pytest.raises(mx.MaxentError, match=r"'copy', 'tickets', 's\.first' with --table"):
        load(path)
    con.begin()
    assert load(path, source_table="tickets").rows == ROWS
    con.commit()
    assert con.sql("SHOW DATABASES").fetchall() == [("memory",)]


def test_another_kind_of_database(load, write):
    with pytest.raises(mx.MaxentError, match="not a DuckDB database"):
        load(write("docs.db", "SQLite format 3\0"))


@pytest.mark.parametrize("kind", ["pandas", "arrow", "stream", "relation", "foreign", "name"])
def test_tables_in_memory(load, con, kind, tmp_path, monkeypatch):
    (tmp_path / "docs").mkdir()
    monkeypatch.chdir(tmp_path)
    con.from_arrow(TABLE).create("docs")
    other = duckdb.connect()
    source = {
        "pandas": lambda: pd.DataFrame(TABLE.to_pydict()),
        "arrow": lambda: TABLE,
        "stream": TABLE.to_reader,
        "relation": lambda: con.table("docs"),
        "foreign": lambda: other.from_arrow(TABLE),
        "name": lambda: "docs",
    }[kind]()
    docs = load(source)
    assert (docs.rows, docs.summary.labels) == (ROWS, {1: 1, 2: 1})
    assert con.sql("SHOW TABLES").fetchall() == [("docs",)]


def test_a_table_of_another_schema_does_not_hide_a_folder(load, con, write, tmp_path, monkeypatch):
    write("news/a/1.txt", "in the folder")
    monkeypatch.chdir(tmp_path)
    con.execute("CREATE SCHEMA s; CREATE TABLE s.news AS SELECT 'in the table' AS text")
    assert load("news")["text"] == ["in the folder"]
    assert load("s.news")["text"] == ["in the table"]
