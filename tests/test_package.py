"""install, train and predict, from Python."""

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from support import TWO_TEAMS, create, fetch

import maxent_duckdb as mx

FRAME = pd.DataFrame(TWO_TEAMS, columns=["text", "label"])


@pytest.mark.matrix
@pytest.mark.parametrize(
    "given", [FRAME, pa.Table.from_pandas(FRAME), duckdb.from_df(FRAME)], ids=type
)
def test_documents_may_be_a_frame_a_table_or_a_relation(con, given):
    model = mx.train(con, given, "temp.model")
    predicted = mx.predict(con, model, given).select("text, predicted_label")
    assert set(predicted.fetchall()) == set(TWO_TEAMS)


def test_rows_without_text_train_with_a_warning_of_an_id(con):
    frame = pd.DataFrame({"id": range(40), "plan": [*"aabb"] * 10, "label": [*"xxyx"] * 10})
    with pytest.warns(UserWarning, match='"id" looks like an id') as raised:
        model = mx.train(
            con, frame, "temp.model", text_column=[], feature_columns=frame.columns.drop("label")
        )
    assert [warning.filename for warning in raised] == [__file__] * len(raised)
    fresh = pd.DataFrame({"id": [None, None], "plan": ["a", "b"]})
    first, second = mx.predict(con, model, fresh, text_column=[]).df()["probability"]
    assert first > second


def test_swapped_arguments_cost_no_documents(con):
    create(con, "docs", TWO_TEAMS)
    with pytest.raises(mx.MaxentError, match="docs exists and is not a model"):
        mx.train(con, FRAME, "docs")
    assert fetch(con, "FROM docs") == TWO_TEAMS


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "svm"}, "must be one of auto"),
        ({"text_column": ["text", "body"]}, 'no column "body"'),
        ({"text_column": "body"}, 'no column "body"; check text_column'),
        ({"feature_columns": ["plan"]}, 'no column "plan"; check feature_columns'),
        ({"max_features": 0}, "max_features must be a whole number"),
        ({"text_column": ["text", "label"]}, "label cannot be one of"),
        ({"width": 1}, "has no option width"),
        ({"label_column": "tea"}, 'no column "tea"'),
        ({"epsilon": 0}, "above 0 and below 1"),
    ],
)
def test_a_failed_training_leaves_the_old_model(con, options, message):
    before = mx.train(con, FRAME, "temp.model").fetchall()
    with pytest.raises(mx.MaxentError, match=message):
        mx.train(con, FRAME, "temp.model", **options)
    assert fetch(con, "FROM temp.model") == before


def test_a_read_only_database_takes_temporary_macros(tmp_path):
    duckdb.connect(tmp_path / "plain.duckdb").close()
    with duckdb.connect(tmp_path / "plain.duckdb", read_only=True) as con:
        with pytest.raises(mx.MaxentError, match="temporary=True"):
            mx.install(con)
        mx.install(con, temporary=True)
        assert fetch(con, "SELECT maxent_tokens('Hi there')") == [(["hi", "there"],)]


@pytest.mark.matrix
@pytest.mark.parametrize("ordered", [True, False])
def test_predictions_keep_the_order_of_the_rows(ordered):
    frame = pd.concat([FRAME] * 9000, ignore_index=True).reset_index()
    with duckdb.connect(config={"preserve_insertion_order": ordered}) as con:
        mx.train(con, FRAME, "model")
        con.execute("SET default_order = 'desc'")
        predicted = mx.predict(con, "model", frame).df()
    assert predicted["index"].equals(frame["index"])
    assert predicted["predicted_label"].tolist() == frame["label"].tolist()


@pytest.mark.slow
def test_a_result_left_open_is_no_obstacle():
    with duckdb.connect() as con:
        for step in (
            lambda: mx.load_corpus(con, FRAME, "docs"),
            lambda: mx.train(con, "docs", "model"),
            lambda: mx.install(con),
        ):
            con.execute("SELECT 1").fetchone()
            step()
        con.execute("SELECT 1").fetchone()
        assert len(mx.predict(con, "model", "docs").fetchall()) == 6


def test_a_models_file_is_no_pattern_and_its_folder_no_column(con, tmp_path):
    folder = tmp_path / "label=team"
    folder.mkdir()
    FRAME.to_parquet(folder / "m1.parquet")
    mx.train(con, FRAME, "temp.model").write_parquet(str(folder / "m[1].parquet"))
    predicted = mx.predict(con, folder / "m[1].parquet", FRAME).df()
    assert predicted["predicted_label"].tolist() == FRAME["label"].tolist()


@pytest.mark.slow
def test_the_macros_of_another_release_are_left_alone_and_not_used():
    with duckdb.connect() as con:
        con.execute("CREATE MACRO maxent_version() AS '0.1.0'")
        assert len(mx.predict(con, mx.train(con, FRAME, "model"), FRAME).fetchall()) == 6
        assert con.cursor().execute("SELECT maxent_version()").fetchall() == [("0.1.0",)]
