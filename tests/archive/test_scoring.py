"""What one run writes."""

import datetime
import decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from archive.archives import manifest, outputs, predicted, scored, statuses, write, write_texts
from support import TWO_TEAMS, corpus, create, fetch, info, tagged_corpus

import maxent_duckdb as mx
from maxent_duckdb._cluster import engine

PREDICTIONS = ["predicted_label", "probability", "known_features", "total_features"]


def test_output_mirrors_the_archive_and_equals_sql(con, model, archive, output, small_pieces):
    write(archive / "year=2025/odd.parquet", id=[2000, 2001, 2001, 2002], text=[None, "", "", "zz"])
    pq.write_table(
        pq.read_schema(archive / "year=2025/c.parquet").empty_table(),
        archive / "year=2025/empty.parquet",
    )
    shares = []
    result = mx.score_archive(model, archive, output, progress=lambda _, done: shares.append(done))

    assert scored(output) == predicted(con, model, archive)
    assert outputs(output).keys() == outputs(archive).keys()
    fingerprint = info(con, model)["fingerprint"]
    for name, rows in zip(result["file"], result["rows"], strict=True):
        written = pq.ParquetFile(output / name)
        ids = pq.ParquetFile(archive / name).read()["id"]
        assert (written.read()["id"], rows) == (ids, len(ids))
        assert written.metadata.metadata[b"maxent_fingerprint"].decode() == fingerprint
    assert set(result["fingerprint"]) == {fingerprint}
    assert pq.read_metadata(output / "year=2024/b.parquet").num_row_groups > 1
    known = [share for share in shares if share is not None]
    assert known == sorted(known)
    assert 0 < known[0] < known[-1] == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (corpus(300, labels=30, vocabulary=90), {"max_features": 2000}),
        (tagged_corpus(80), {"min_count": 2}),
        (corpus(80), {"method": "inequality", "values": "tfidf", "width": 0.1, "l2": 0.01}),
    ],
    ids=["many_labels", "multi_label", "repeats_counted"],
)
def test_each_kind_of_model_scores_pieces_as_it_does_in_sql(
    con, archive, output, small_pieces, rows, options
):
    create(con, "docs", rows)
    mx.score_archive(mx.train(con, "docs", "temp.model", **options), archive, output)
    macro = "maxent_predict_labels" if info(con)["multi_label"] else "maxent_predict"
    assert scored(output) == predicted(con, "model", archive, macro)


def test_keep_chooses_columns_and_leaves_hive_columns_to_the_folders(model, archive, output):
    mx.score_archive(model, archive, output, keep=["ID", "year"])
    assert pq.read_schema(output / "year=2025/c.parquet").names == ["id", *PREDICTIONS]
    assert {row["year"] for row in scored(output)} == {2024, 2025}


def test_carried_columns_keep_their_types_and_predictions_replace_their_namesakes(model, tmp_path):
    carried = {
        "text": pa.array(["w1", "w20"]).dictionary_encode(),
        "at": pa.array([datetime.datetime(9999, 1, 1), None], pa.timestamp("us", "Asia/Tokyo")),
        "price": [decimal.Decimal("1.50"), None],
        "place": [{"tags": ["a"]}, {"tags": []}],
        'it\'s "x"': [b"\xff", b""],
    }
    name = "it's [1] 日本.parquet"
    write(tmp_path / name, Probability=["high", "low"], **carried)
    mx.score_archive(model, tmp_path / name, tmp_path / "scored")
    written = pq.ParquetFile(tmp_path / "scored" / name).read()
    assert written.column_names == [*carried, *PREDICTIONS]
    assert written.select(list(carried)).to_pydict() == pa.table(carried).to_pydict()
    assert written.schema.types[: len(carried)] == pa.table(carried).schema.types


@pytest.mark.slow
def test_multi_label_model(con, tagging_model, tmp_path, output):
    model = tagging_model
    texts = [text for text, _ in tagged_corpus(20, seed=1)]
    write(tmp_path / "archive/a.parquet", id=range(20), text=texts)
    mx.score_archive(model, tmp_path / "archive", output, min_probability=0.6)
    rows = scored(output)
    options = ", min_probability := 0.6, min_labels := 0"
    assert rows == predicted(con, model, tmp_path / "archive", "maxent_predict_labels", options)
    assert any(len(row["predicted_labels"]) > 1 for row in rows)


@pytest.mark.slow
def test_no_label_is_below_the_floor_even_in_an_older_folder(tagging_model, tmp_path, output):
    model, archive = tagging_model, tmp_path / "archive"
    write(archive / "a.parquet", id=[1, 2], text=["a1 a2 a3", "w4"])
    mx.score_archive(model, archive, output)
    assert [len(row["predicted_labels"]) for row in scored(output)] == [1, 1]
    # These are the rows and the stamp that release 0.1 wrote under a floor.
    older = pq.read_table(output / "a.parquet")
    stamp = older.schema.metadata
    stamp[b"maxent_options"] = b'{"text_columns": ["text"], "keep": null, "min_probability": 0.77}'
    pq.write_table(older.replace_schema_metadata(stamp), output / "a.parquet")

    mx.score_archive(model, archive, output, min_probability=0.77)
    assert [row["predicted_labels"] for row in scored(output)] == [["a"], []]
    before = outputs(output)
    mx.score_archive(model, archive, output, min_probability=0.77)
    assert outputs(output) == before


@pytest.mark.slow
def test_iterative_model_given_as_a_relation(con, archive, output):
    create(con, "docs", corpus(60))
    model = mx.train(con, "docs", "temp.fitted", method="inequality", width=0.1)
    mx.score_archive(model, archive, output, min_probability=0.7)
    rows = scored(output)
    assert rows == predicted(con, "fitted", archive, options=", min_probability := 0.7")
    assert {row["predicted_label"] for row in rows} == {None, "l00", "l01", "l02"}


@pytest.mark.slow
def test_model_of_own_tokens_reads_the_column_it_was_trained_on(save_model, tmp_path, output):
    rows = [(["a b", "c"], 7), (["d"], 8)] * 3
    model = save_model(rows, ", text_column := 'tags'", "tags, label")
    write(tmp_path / "archive/lists.parquet", id=[1, 2], tags=[["a b"], ["d"]])
    write(tmp_path / "archive/texts.parquet", id=[3], tags=["d"])
    mx.score_archive(model, tmp_path / "archive", output)
    assert [row["predicted_label"] for row in scored(output)] == [7, 8]
    assert "trained on lists of tokens" in manifest(output)["texts.parquet"]["error"]


@pytest.mark.slow
def test_a_model_s_own_text_comes_first(save_model, tmp_path, output):
    rows = [("", text, team) for text, team in TWO_TEAMS]
    model = save_model(rows, ", text_column := ['subject', 'body']", "subject, body, label")
    folder = tmp_path / "archive"
    write(folder / "both.parquet", id=[1], text=["refund"], subject=[""], body=["crash"])
    write(folder / "none.parquet", id=[2], text=["refund"])
    write(folder / "part.parquet", id=[3], text=["refund"], body=["crash"])
    mx.score_archive(model, folder, output, keep="id")
    assert [row["predicted_label"] for row in scored(output)] == ["tech", "billing"]
    assert "no column 'subject'" in manifest(output)["part.parquet"]["error"]


@pytest.mark.slow
def test_text_columns_are_joined_however_they_are_stored(save_model, tmp_path, output):
    folder = tmp_path / "archive"
    write(folder / "a.parquet", id=[1, 2], subject=["refund", None], body=["invoice", "crash"])
    body = pa.array(["app"], pa.large_string())
    write(folder / "b.parquet", id=[3], Subject=[b"login"], body=body)
    mx.score_archive(
        save_model(TWO_TEAMS), folder, output, text_column=["subject", "body"], keep="id"
    )
    found = [(row["predicted_label"], row["known_features"]) for row in scored(output)]
    # The first also has "[start] refund" and "invoice [end]", which show the order of joining.
    assert found == [("billing", 4), ("tech", 1), ("tech", 2)]


@pytest.mark.slow
def test_unmarked_text_is_decoded_in_any_layout(save_model, tmp_path, output):
    words = [("возврат", "billing"), ("сбой", "tech")] * 3
    stored = "сбой".encode()
    write(tmp_path / "a.parquet", id=[1], text=pa.array([stored]).dictionary_encode())
    write(tmp_path / "b.parquet", id=[1], text=[[stored]])
    for name, rows in {"a": words, "b": [([word], team) for word, team in words]}.items():
        mx.score_archive(save_model(rows), tmp_path / f"{name}.parquet", output / name)
        assert [row["predicted_label"] for row in scored(output / name)] == ["tech"]


def test_bad_files_are_named_and_the_rest_scored(con, model, archive, output):
    expected = predicted(con, model, archive)
    folder = archive / "year=2024"
    whole = (folder / "b.parquet").read_bytes()
    (folder / "cut.parquet").write_bytes(whole[:-100])
    (folder / "nothing.parquet").write_bytes(b"")
    # The footer and the first row groups are sound, so this fails after rows have been read.
    last = pq.read_metadata(folder / "b.parquet").row_group(2).column(1).dictionary_page_offset
    (folder / "inside.parquet").write_bytes(whole[:last] + b"\xff" * 40 + whole[last + 40 :])
    write(folder / "columns.parquet", id=[1], body=["w1"])
    write(folder / "bytes.parquet", id=[1], text=pa.array([b"caf\xe9"]).view(pa.string()))
    write(folder / "long.parquet", id=[1], text=["x" * 20_000_001])
    for name in ("_SUCCESS", ".a.parquet.crc", "_temporary/0/a.parquet", "README.txt"):
        (archive / name).parent.mkdir(parents=True, exist_ok=True)
        (archive / name).write_text("not data")

    mx.score_archive(model, archive, output)

    assert scored(output) == expected
    failed = fetch(
        con,
        f"SELECT parse_filename(file, true), error FROM '{output}/_manifest.jsonl' "
        "WHERE status = 'failed' AND rows IS NULL",
    )
    errors = dict(failed)
    assert errors.keys() == {"cut", "nothing", "inside", "columns", "bytes", "long"}
    assert all(error and error.isprintable() for error in errors.values())
    assert "no column 'text'" in errors["columns"]
    assert "not UTF-8" in errors["bytes"]
    assert "limit of 20 MB" in errors["long"]
    assert statuses(output)["README.txt"] == "ignored"
    assert len(manifest(output)) == 3 + len(errors) + 1


def test_other_endings_become_parquet(model, tmp_path, output):
    for first_id, name in enumerate(["000000_0", "a.PARQUET", "b.pq", "b.pq.parquet"]):
        write_texts(tmp_path / "archive" / name, first_id, 1)
    mx.score_archive(model, tmp_path / "archive", output)
    assert outputs(output).keys() == {"000000_0.parquet", "a.PARQUET.parquet", "b.pq.parquet"}
    assert "b.pq has this output" in manifest(output)["b.pq.parquet"]["error"]


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("*/[ac].parquet", {"year=2024/a.parquet", "year=2025/c.parquet"}),
        ("year=2024/**/*.parquet", {"a.parquet", "b.parquet"}),
    ],
)
def test_a_glob_is_mirrored_from_its_first_wildcard(model, archive, output, pattern, names):
    mx.score_archive(model, archive / pattern, output)
    assert outputs(output).keys() == names


@pytest.mark.parametrize(
    ("kind", "log"),
    [
        ("Delta", "_delta_log/0.json"),
        ("Hudi", ".hoodie/hoodie.properties"),
        ("Iceberg", "metadata/00001-9c12d441.metadata.json"),
    ],
)
@pytest.mark.parametrize(
    "named", ["lake/t", "lake", "lake/t/data/day=1", "lake/*/data/*/*", "lake/t/**", "link"]
)
def test_a_table_format_is_refused(model, tmp_path, output, kind, log, named):
    write_texts(tmp_path / "lake/t/data/day=1/a.parquet", 0, 2)
    (tmp_path / "link").symlink_to(tmp_path / "lake/t/data")
    (tmp_path / "lake/t" / log).parent.mkdir()
    (tmp_path / "lake/t" / log).touch()
    with pytest.raises(mx.MaxentError, match=f"lake/t is an? {kind} table"):
        mx.score_archive(model, tmp_path / named, output)
    assert not output.exists()


@pytest.mark.slow
def test_a_table_beside_the_files_is_no_obstacle(model, archive, output):
    write_texts(archive / "table/_delta_log/0.checkpoint.parquet", 0, 2)
    write_texts(archive / "table/a.parquet", 0, 2)
    write_texts(archive / "metadata/a.parquet", 0, 2)
    assert len(mx.score_archive(model, archive / "[my]*/*.parquet", output)) == 4


@pytest.mark.slow
def test_a_piece_too_large_for_memory_is_halved(con, model, archive, output, monkeypatch):
    run_query = engine.run_query

    def with_little_memory(con, query, tables):
        if len(tables["_maxent_rows"]) > 400:
            raise engine.PieceTooLarge("out of memory")
        return run_query(con, query, tables)

    monkeypatch.setattr(engine, "run_query", with_little_memory)
    mx.score_archive(model, archive, output)
    assert scored(output) == predicted(con, model, archive)


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": "missing.parquet"}, "no model file"),
        ({"model": "archive/year=2024/a.parquet"}, "is not a model"),
        ({"model": "notes/a.csv"}, "is not a model"),
        ({"archive": "missing"}, "no files at"),
        ({"archive": "notes"}, "no Parquet file"),
        ({"output": "archive"}, "overlap"),
        ({"output": "archive/scored"}, "overlap"),
        ({"output": "."}, "overlap"),
        ({"output": "notes/a.csv"}, "is a file"),
        ({"output": ""}, "not a path"),
        ({"text_column": "body"}, "no column 'body'.*--text-column"),
        ({"keep": ["id", "date"]}, "no column 'date'.*--keep"),
        ({"keep": 3}, "keep must be"),
        ({"min_probability": 90}, "min_probability"),
        ({"memory_limit": "plenty"}, "(?i)memory"),
        ({"threads": -1}, "thread"),
    ],
)
def test_a_slip_is_refused_before_anything_is_written(
    model, archive, tmp_path, monkeypatch, change, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/a.csv").write_text("text\nw1\n")
    before = set(tmp_path.rglob("*"))
    with pytest.raises(mx.MaxentError, match=message):
        mx.score_archive(**{"model": model, "archive": archive, "output": "scored"} | change)
    assert set(tmp_path.rglob("*")) == before
