"""Neither a file's path nor a setting of the connection changes what is loaded."""

import json
import tempfile
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from maxent_duckdb import MaxentError
from maxent_duckdb._cli import app


def run(*arguments, **options):
    result = CliRunner().invoke(app, list(map(str, arguments)), **options)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def test_a_folder_above_the_source_is_no_label_unless_it_is_named(load, write):
    path = write("label=x/year=2024/docs.csv", "text\na\n")
    for source in [path, path.parent, path.parent / "*.csv"]:
        docs = load(source)
        assert (docs.columns, docs.rows) == (["text", "year"], [("a", "2024")])
    assert load(path, label_column="label")["label"] == ["x"]


def test_a_folder_above_the_source_hides_no_hive_folder(load, write):
    write("label=x/text=y/data/label=a%20b/0.csv", "text\na\n")
    path = write("label=x/text=y/data/label=__HIVE_DEFAULT_PARTITION__/0.csv", "text\nb\n")
    assert load(path.parents[1]).rows == [("b", None), ("a", "a b")]


def test_the_temporary_folder_s_name_is_no_column(load, write, tmp_path, monkeypatch):
    scratch = write("label=x/text=y/run=1/empty", "").parent
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    assert load(write("data/year=1/0.csv", "text,label\na,b\n")).rows == [("a", "b", "1")]
    piped = run("load", "-", "--source-format", "csv", "--format", "json", input="text\na\n")
    assert json.loads(piped) == [{"text": "a"}]


@pytest.mark.slow
def test_a_model_s_folder_is_not_its_label(write):
    docs = write("docs.csv", "text,label\n" + "refund invoice,a\napp crash,b\n" * 3)
    model = write("label=team/kind=x/model.parquet", "")
    run("train", docs, "-o", model)
    rows = json.loads(run("predict", model, docs, "--format", "json"))
    assert [row["predicted_label"] for row in rows] == ["a", "b"] * 3


SETTINGS = {
    "default_order": "desc",
    "default_null_order": "nulls_first",
    "default_collation": "nocase",
    "preserve_insertion_order": False,
    "integer_division": True,
}


@pytest.mark.slow
@pytest.mark.parametrize("scope", ["GLOBAL", "SESSION"])
def test_settings_change_nothing_and_stay_set(load, con, tmp_path, scope):
    numbers = range(60_000)
    labels = [["a|A", "b", "B", None][number % 4] for number in numbers]
    docs = pa.table({"text": [f"t{number}" for number in numbers], "label": labels, "n": numbers})
    pq.write_table(docs, tmp_path / "docs.parquet", row_group_size=1000)
    options = {"label_separator": "|", "where": "n / 2 != 0"}
    usual = load(tmp_path / "docs.parquet", **options)
    for name, value in SETTINGS.items():
        con.execute(f"SET {scope} {name} = ?", [value])
    settings = f"SELECT {', '.join(f'current_setting({name!r})' for name in SETTINGS)}"
    before = con.sql(settings).fetchall()

    loaded = load(tmp_path / "docs.parquet", **options)
    assert str(loaded.summary) == str(usual.summary)
    assert loaded.rows == usual.rows
    with pytest.raises(MaxentError):
        load(tmp_path / "missing.parquet")
    assert con.sql(settings).fetchall() == before


def test_a_database_s_columns_keep_their_types(load, con, tmp_path):
    path = tmp_path / "docs.duckdb"
    described = "SELECT typeof(COLUMNS(*)), COLUMNS(*)::VARCHAR FROM docs"
    with duckdb.connect(path) as other:
        other.execute("""
            CREATE TYPE mood AS ENUM ('it''s', 'b');
            CREATE TABLE docs AS SELECT
                'a' AS text, 'b'::mood AS label, 12345678901234567890123456789::HUGEINT AS big,
                (-1::HUGEINT - 9223372036854775807)::VARCHAR AS "odd ""name", uuid() AS id,
                340282366920938463463374607431768211455::UHUGEINT AS digest,
                INTERVAL '-1 month 3 microseconds' AS wait, '101'::BIT AS bits,
                [1, 2]::INTEGER[2] AS pair, '12:00:00+02'::TIMETZ AS noon, '{}'::JSON AS more,
                {'note': 'NULL, ''x'' ', 'n': [1::HUGEINT, NULL]} AS inside,
                union_value(k := 1)::UNION(k INTEGER, s VARCHAR) AS either,
                TIMESTAMP_S '2024-01-01' AS day, 5::BIGNUM AS huge, NULL AS nothing
        """)
        expected = other.sql(described).fetchall()
    load(path)
    assert con.sql(described).fetchall() == expected


def test_parquet_output_keeps_every_digit(tmp_path):
    with duckdb.connect(tmp_path / "docs.duckdb") as other:
        other.execute(f"""CREATE TABLE docs AS
            SELECT 'a' AS text, {10**30 + 1}::HUGEINT AS big, {2**128 - 1}::UHUGEINT AS digest""")
    run("load", tmp_path / "docs.duckdb", "-o", tmp_path / "docs.parquet")
    assert pq.read_table(tmp_path / "docs.parquet").to_pylist() == [
        {"text": "a", "big": Decimal(10**30 + 1), "digest": str(2**128 - 1)}
    ]
