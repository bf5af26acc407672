"""Scores, columns and paths that a run must not lose."""

import subprocess
import sys

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from archive.archives import manifest, outputs, scored, statuses, write, write_texts
from mixed_rows import mixed_rows

import maxent_duckdb as mx
from maxent_duckdb._cluster import workers
from maxent_duckdb._core.storage import StoragePath


@pytest.mark.slow
def test_files_that_a_new_model_cannot_score_keep_their_scores(model, row_model, tmp_path, output):
    archive, rows = tmp_path / "archive", mixed_rows(3).to_pydict() | {"text": ["w1"] * 3}
    write(archive / "lacking.parquet", text=["w1"])
    write(archive / "words.parquet", **rows | {"amount": ["many"] * 3})
    write(archive / "new.parquet", **rows)
    old = mx.score_archive(model, archive, output)["fingerprint"][0]
    before = outputs(output)
    for _ in range(2):
        mx.score_archive(row_model, archive, output)
        assert statuses(output)["new.parquet"] == "scored"
        for name in ("lacking.parquet", "words.parquet"):
            entry = manifest(output)[name]
            assert (entry["status"], entry["fingerprint"]) == ("failed", old)
            assert outputs(output)[name] == before[name]


@pytest.mark.matrix
@pytest.mark.parametrize("keep", [None, "ticket_id"])
def test_the_index_of_pandas_is_carried(model, tmp_path, output, keep, small_pieces):
    index = pd.RangeIndex(100, 1900, 3, name="ticket_id")
    frame = pd.DataFrame({"text": [f"w{n}" for n in index]}, index=index)
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=250)
    mx.score_archive(model, tmp_path / "a.parquet", output, keep=keep)
    assert pq.read_table(output / "a.parquet")["ticket_id"].to_pylist() == list(index)
    with duckdb.connect() as con:
        mx.load_corpus(con, tmp_path / "a.parquet", "docs")
        assert con.sql("SELECT ticket_id, text FROM docs").fetchall() == list(frame["text"].items())


@pytest.mark.slow
def test_the_index_is_carried_beside_a_type_that_arrow_would_change(con, model, tmp_path, output):
    note = '{"index_columns": [{"kind": "range", "name": "id", "start": 9, "stop": 5, "step": -2}]}'
    con.execute(f"""COPY (SELECT 'w1' AS text, INTERVAL 1 MONTH AS wait FROM range(2))
        TO '{tmp_path}/a.parquet' (KV_METADATA {{pandas: '{note}'}})""")
    mx.score_archive(model, tmp_path / "a.parquet", output)
    found = con.sql(f"SELECT id, wait::VARCHAR FROM '{output}/a.parquet'").fetchall()
    assert found == [(9, "1 month"), (7, "1 month")]


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["scored", "scored[1]"])
def test_names_are_literal_on_fsspec(model, tmp_path, folder):
    store = pytest.importorskip("fsspec").filesystem("memory")
    archive, target = tmp_path / "archive", f"/{tmp_path.name}/{folder}"
    for first, name in enumerate(["export[1]", "export1", "other"]):
        write_texts(archive / f"{name}.parquet", first, 1)
    result = mx.score_archive(model, archive, target, output_filesystem=store)
    assert set(result["status"]) == {"scored"}
    (archive / "export[1].parquet").unlink()
    mx.score_archive(model, archive, target, output_filesystem=store)
    names = {path.rpartition("/")[2] for path in store.find(target)}
    assert names == {"export1.parquet", "other.parquet", "_manifest.jsonl"}


@pytest.mark.parametrize(
    "sign",
    [
        "ducklake-0198c0de-7a3b-7c11-9d2e-5f6a7b8c9d0e-delete.parquet",
        "_spark_metadata/0",
        "_committed_123",
        "_started_123",
    ],
)
@pytest.mark.parametrize("named", ["lake", "lake/t/part*.parquet"])
def test_other_tables_with_dead_rows_are_refused(model, tmp_path, output, sign, named):
    write_texts(tmp_path / "lake/t/part-0.parquet", 0, 2)
    write_texts(tmp_path / "lake/t" / sign, 0, 2)
    with pytest.raises(mx.MaxentError, match=r"lake/t is a .* table"):
        mx.score_archive(model, tmp_path / named, output)
    with duckdb.connect() as con, pytest.raises(mx.MaxentError, match=r"lake/t is a .* table"):
        mx.load_corpus(con, tmp_path / named, "docs")


def test_a_path_through_the_parent_has_its_own_folders(tmp_path, monkeypatch):
    write(tmp_path / "export[1]/plan=pro/a.parquet", text=["w1"])
    (tmp_path / "a.csv").write_text("text\nw1\n")
    (tmp_path / "run=7").mkdir()
    monkeypatch.chdir(tmp_path / "run=7")
    with duckdb.connect() as con:
        for source, row in [("../export[1]", ("w1", "pro")), ("../a.csv", ("w1",))]:
            mx.load_corpus(con, source, "docs")
            assert con.table("docs").fetchall() == [row]


def test_row_groups_whose_dictionaries_outgrow_their_codes(model, tmp_path, output):
    kind = pa.dictionary(pa.int8(), pa.string())
    schema, names = pa.schema({"text": kind, "shop": kind}), [f"w{n}" for n in range(200)]
    with pq.ParquetWriter(tmp_path / "a.parquet", schema) as file:
        for part in (names[:100], names[100:]):
            file.write_table(pa.table({"text": part, "shop": part}, schema))
    assert list(mx.score_archive(model, tmp_path / "a.parquet", output)["error"].isna()) == [True]
    assert pq.read_table(output / "a.parquet")["shop"].to_pylist() == names


@pytest.mark.slow
def test_a_rename_where_case_is_ignored(model, tmp_path, output, monkeypatch):
    write_texts(tmp_path / "archive/Data.parquet", 0, 2)
    mx.score_archive(model, tmp_path / "archive", output)
    (tmp_path / "archive/Data.parquet").unlink()
    write_texts(tmp_path / "archive/data.parquet", 0, 3)

    def is_file(path):
        return path.name.lower() in map(str.lower, path.parent.files(recursive=False))

    monkeypatch.setattr(StoragePath, "is_file", property(is_file))
    mx.score_archive(model, tmp_path / "archive", output)
    assert statuses(output) == {"data.parquet": "scored"}
    assert outputs(output).keys() == {"data.parquet"}


def test_renamed_files_are_not_in_the_scores_twice(model, archive, output, scored_before):
    (archive / "year=2024").rename(archive / "year=2023")
    mx.score_archive(model, archive, output)
    assert set(statuses(output).values()) == {"scored"}
    assert len(scored(output)) == 650


@pytest.mark.slow
def test_an_adaptive_cluster_without_workers_starts_one(model, tmp_path, output, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "_WORKER_SECONDS", 30)
    write_texts(tmp_path / "a.parquet", 0, 2)
    with workers._local_cluster(0) as cluster:
        cluster.adapt(minimum=0, maximum=1, interval="100ms")
        with distributed.Client(cluster) as client:
            mx.score_archive(model, tmp_path / "a.parquet", output, dask=client)
    assert statuses(output) == {"a.parquet": "scored"}


FORKING = """
import glob, os, sys, tempfile
import maxent_duckdb as mx

tempfile.tempdir = sys.argv[1]
classifier = mx.MaxentClassifier().fit(["app", "refund"], ["tech", "billing"])
classifier.predict(["app"])
folders = glob.glob(sys.argv[1] + "/maxent-*")
if os.fork() == 0:
    sys.exit(0 if classifier.predict(["app"])[0] == "tech" else 1)
assert os.wait()[1] == 0
assert glob.glob(sys.argv[1] + "/maxent-*") == folders
assert classifier.predict(["refund"])[0] == "billing"
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
def test_a_forked_child_exits_and_leaves_its_parent_s_files(tmp_path):
    subprocess.run([sys.executable, "-c", FORKING, tmp_path], check=True, timeout=120)
    assert not list(tmp_path.glob("maxent-*"))
