"""Archives scored by models that read more than a text."""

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
