"""Archives scored by models that read more than a text."""

from base64 import b64encode

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from archive.archives import manifest, outputs, scored, write
from mixed_rows import mixed_rows
from support import column

import maxent_duckdb as mx


def test_fields_are_read_however_a_file_holds_them(con, row_model, tmp_path, output):
    rows = mixed_rows(60, seed=1)
    folder = tmp_path / "archive"
    for plan in ("free", "pro"):
        part = pa.Table.from_pylist([row for row in rows[:20].to_pylist() if row["plan"] == plan])
        write(folder / f"Plan={plan}/a.parquet", **part.drop_columns("plan").to_pydict())
    # The file's own column comes before its folder.
    pq.write_table(rows[20:40], folder / "Plan=pro/own.parquet")
    rest = rows[40:]
    retyped = {
        "plan": rest["plan"].dictionary_encode(),
        "amount": rest["amount"].cast(pa.string()),
        "embedding": rest["embedding"].cast(pa.list_(pa.float32(), 2)),
    }
    write(folder / "Plan=pro/retyped.parquet", **rest.to_pydict() | retyped)
    write(folder / "Plan=pro/lacking.parquet", **rest.drop_columns("paid").to_pydict())
    write(folder / "Plan=pro/words.parquet", **rest.to_pydict() | {"amount": ["many"] * 20})

    mx.score_archive(row_model, folder, output, keep="id")

    con.register("whole", rows)
    query = f"SELECT probability FROM maxent_predict('{row_model}', 'whole') ORDER BY id"
    assert [row["probability"] for row in scored(output)] == pytest.approx(column(con, query))
    assert pq.read_schema(output / "Plan=pro/own.parquet").names[:2] == ["id", "predicted_label"]
    assert "no column 'paid'" in manifest(output)["Plan=pro/lacking.parquet"]["error"]
    assert "'many'" in manifest(output)["Plan=pro/words.parquet"]["error"]


@pytest.mark.slow
def test_vectors_are_read_however_a_file_holds_them(row_model, tmp_path, output):
    rows = mixed_rows(3)
    vectors = [[1.25, 0.5], None, [0.25, 0.5]]
    halves = [vector and np.array(vector, "float16") for vector in vectors]
    layouts = {
        "plain": pa.array(vectors),
        "half": pa.array(halves),
        "printed": pa.array([vector and str(np.array(vector)) for vector in vectors]),
    }
    for name, embedding in layouts.items():
        write(tmp_path / f"archive/{name}.parquet", **rows.to_pydict() | {"embedding": embedding})
    # Older pyarrow cannot write a NULL among fixed-size lists, but it can write the note of them.
    plain = pq.read_table(tmp_path / "archive/plain.parquet")
    place = plain.schema.get_field_index("embedding")
    noted = plain.schema.set(place, pa.field("embedding", pa.list_(pa.float64(), 2)))
    with pq.ParquetWriter(
        tmp_path / "archive/fixed.parquet", plain.schema, store_schema=False
    ) as file:
        file.write_table(plain)
        file.add_key_value_metadata({"ARROW:schema": b64encode(noted.serialize())})

    assert set(mx.score_archive(row_model, tmp_path / "archive", output)["status"]) == {"scored"}
    expected = pq.read_table(output / "plain.parquet")["probability"]
    for name in ("half", "printed", "fixed"):
        assert pq.read_table(output / f"{name}.parquet")["probability"] == expected
    assert pq.read_table(output / "fixed.parquet")["embedding"].to_pylist() == vectors


def test_numbers_stored_as_text_are_settled_by_their_file(row_model, tmp_path, output):
    rows = mixed_rows(2).to_pydict()
    amounts = {"plain": [1200, 2.5], "typed": ["1.200", "2,5"], "doubtful": ["1,200", "2"]}
    for name, amount in amounts.items():
        write(tmp_path / f"archive/{name}.parquet", 1, **rows | {"amount": amount})
    mx.score_archive(row_model, tmp_path / "archive", output, keep="")
    assert pq.read_table(output / "typed.parquet") == pq.read_table(output / "plain.parquet")
    assert "'amount' holds '1,200'" in manifest(output)["doubtful.parquet"]["error"]


@pytest.mark.slow
def test_a_null_partition_of_duckdb_1_4(row_model, tmp_path, output):
    rows = mixed_rows(1)
    assert rows["amount"].null_count == 1
    write(tmp_path / "archive/own.parquet", **rows.to_pydict())
    write(tmp_path / "archive/amount=NULL/a.parquet", **rows.drop_columns("amount").to_pydict())
    mx.score_archive(row_model, tmp_path / "archive", output, keep="")
    own, folder = (
        pq.ParquetFile(output / name) for name in ("own.parquet", "amount=NULL/a.parquet")
    )
    assert own.read() == folder.read()


@pytest.mark.slow
def test_a_folder_above_the_archive_counts_and_renaming_it_scores_again(
    save_model, tmp_path, output
):
    options = ", text_column := [], feature_columns := ['plan']"
    model = save_model([("pro", "high"), ("free", "low")] * 5, options, "plan, label")
    write(tmp_path / "plan=pro/a.parquet", id=[1, 2])

    def labels(folder):
        mx.score_archive(model, tmp_path / folder, output, keep="")
        return pq.read_table(output / "a.parquet")["predicted_label"].to_pylist()

    assert labels("plan=pro") == ["high", "high"]
    before = outputs(output)
    labels("plan=pro")
    assert outputs(output) == before
    (tmp_path / "plan=pro").rename(tmp_path / "plan=free")
    assert labels("plan=free") == ["low", "low"]
