"""Each column of a scored file has the type that DuckDB found in the input."""

import pyarrow.parquet as pq
import pytest
from archive.archives import leftovers, outputs
from support import TWO_TEAMS, create, fetch

import maxent_duckdb as mx

VALUES = [
    "to_months(n) + to_milliseconds(n)",
    "TIMETZ '12:00:00+02'",
    "[{'wait': to_days(n), 'id': uuid(), 'extra': to_json(n)}]",
    "MAP {'at': TIMETZ '01:00:00+00'}",
    "{'id': uuid(), 'j': to_json(n), 'd': 1.50, 'e': 'a'::ENUM('a'), 'at': now()}",
    "[DATE 'infinity', DATE '12000-01-01']",
]


def described(con, file, columns):
    rows = con.sql(f"SELECT {columns} FROM read_parquet('{file}', hive_partitioning := false)")
    return rows.columns, rows.types, rows.select("COLUMNS(*)::VARCHAR").fetchall()


@pytest.mark.slow
def test_carried_columns(con, model, tmp_path, output, small_pieces, monkeypatch):
    scratch = tmp_path / "id=7/it's [a]*"
    archive = tmp_path / "probability=2"
    scratch.mkdir(parents=True)
    archive.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    for place, value in enumerate(VALUES):
        con.execute(f"""
            COPY (
                SELECT n AS id, 'w' || n % 40 AS text, {value} AS "it's ""x"" é", 1 AS Probability
                FROM (SELECT range::INTEGER AS n FROM range({2500 if place == 0 else 3}))
            ) TO '{archive}/{place} it''s é.parquet'
        """)
    assert set(mx.score_archive(model, archive, output)["status"]) == {"scored"}
    for place in range(len(VALUES)):
        given, written = (f"{folder}/{place} it''s é.parquet" for folder in (archive, output))
        assert described(con, written, "#1, #2, #3") == described(con, given, "#1, #2, #3")
        con.execute(f"CREATE OR REPLACE TEMP TABLE written AS FROM '{written}'")
        answers = "SELECT id, predicted_label, probability FROM"
        expected = fetch(con, f"{answers} maxent_predict('{model}', 'written') ORDER BY id")
        assert fetch(con, f"{answers} written") == [pytest.approx(row) for row in expected]
    before = outputs(output)
    mx.score_archive(model, archive, output)
    assert outputs(output) == before
    assert (leftovers(output), list(scratch.iterdir())) == (set(), [])


@pytest.mark.matrix
@pytest.mark.parametrize(
    "label",
    ["md5(label)::UUID", "to_days(len(label))", "[md5(label)::UUID]", "to_json(label)"],
)
def test_the_predicted_label(con, tmp_path, output, label):
    create(con, "teams", TWO_TEAMS)
    docs, model = tmp_path / "docs.parquet", tmp_path / "model.parquet"
    con.execute(f"COPY (SELECT text, {label} AS label FROM teams) TO '{docs}'")
    con.execute(f"COPY (FROM maxent_train('{docs}')) TO '{model}'")
    mx.score_archive(model, docs, output, keep="")
    assert described(con, output / docs.name, "#1")[1:] == described(con, docs, "label")[1:]


@pytest.mark.slow
def test_an_interval_that_was_written_as_a_blob_is_mended(con, model, tmp_path, output):
    docs = tmp_path / "a.parquet"
    con.execute(f"COPY (SELECT 'w1' AS text, INTERVAL 1 DAY AS wait) TO '{docs}'")
    mx.score_archive(model, docs, output)
    written = output / docs.name
    stamp = pq.read_metadata(written).metadata
    pq.write_table(pq.read_table(written).replace_schema_metadata(stamp), written)
    assert described(con, written, "wait")[1] == ["BLOB"]
    mx.score_archive(model, docs, output)
    assert described(con, written, "wait") == described(con, docs, "wait")


def test_an_empty_file(con, model, tmp_path, output):
    docs = tmp_path / "a.parquet"
    con.execute(f"COPY (SELECT 'w1' AS text, INTERVAL 1 DAY AS wait LIMIT 0) TO '{docs}'")
    mx.score_archive(model, docs, output)
    assert described(con, output / docs.name, "wait") == described(con, docs, "wait")
