"""Types that DataFrames and Arrow tables have, and DuckDB lacks."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import column

import maxent_duckdb as mx

BRANCHES = [100 + 10 * (row % 24) for row in range(120)]
LABELS = [row % 2 for row in range(120)]
HALVES = [np.array([label, 0.5], "float16") for label in LABELS]
DICTIONARIES = pa.table(
    {
        "branch": pa.array(BRANCHES).dictionary_encode(),
        "label": pa.array(LABELS).dictionary_encode(),
    }
)
CATEGORIES = {
    "pandas": pd.DataFrame({"branch": BRANCHES, "label": LABELS}, dtype="category"),
    "arrow": DICTIONARIES,
    "pandas on arrow": DICTIONARIES.to_pandas(types_mapper=pd.ArrowDtype),
}
VECTORS = {
    "arrays": pd.DataFrame({"vector": [*HALVES, None]}),
    "lists": pd.DataFrame({"vector": [*map(list, HALVES), None]}),
    "arrow": pa.table({"vector": [*HALVES, None]}),
    "fixed": pa.table({"vector": pa.array([*HALVES, None], pa.list_(pa.float16(), 2))}),
    "pandas on arrow": pa.table({"vector": [*HALVES, None]}).to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.mark.parametrize("rows", CATEGORIES.values(), ids=CATEGORIES)
def test_numbered_categories_become_text_and_labels_stay_numbers(load, rows):
    assert load(rows, text_column="branch").rows[:2] == [("100", 0), ("110", 1)]


@pytest.mark.filterwarnings("ignore:.*gives the label away")
def test_numbered_categories_are_not_binned(with_macros):
    rows = CATEGORIES["pandas"]
    mx.train(with_macros, rows, "temp.model", text_column=[], feature_columns=["branch"])
    assert "branch=110" in column(with_macros, "SELECT feature FROM maxent_weights('model')")
    predicted = mx.predict(with_macros, "model", rows).select("predicted_label").fetchall()
    assert predicted == [(label,) for label in LABELS]
    assert rows["branch"][0] == 100


def test_a_label_of_another_name_stays_a_number(load):
    rows = pd.DataFrame({"text": ["a"], "Team": pd.Categorical([7]), "age": pd.cut([5], [0, 9])})
    assert load(rows, label_column="team").rows == [("a", 7, "(0, 9]")]


@pytest.fixture(scope="module")
def vector_model(database):
    rows = pa.table({"vector": [half.tolist() for half in HALVES], "label": LABELS})
    with database.cursor() as con:
        return mx.train(
            con, rows, "temp.m", text_column=[], vector_column="vector"
        ).to_arrow_table()


@pytest.mark.matrix
@pytest.mark.parametrize("rows", VECTORS.values(), ids=VECTORS)
def test_float16_vectors_are_scored(with_macros, vector_model, rows):
    found = mx.predict(with_macros, vector_model, rows).select("vector, predicted_label").fetchall()
    assert found[:2] == [([0, 0.5], 0), ([1, 0.5], 1)]
    assert found[-1][0] is None
