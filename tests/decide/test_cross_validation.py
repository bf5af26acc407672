"""mx.cross_validate."""

import pandas as pd
import pytest
from support import corpus

import maxent_duckdb as mx

ROWS = [*corpus(60), ("w1 w2", None), (None, "l00")]
# DuckDB 1.4.2 cannot read the string type of pandas 3.
FRAME = pd.DataFrame(ROWS, columns=["body", "team"], dtype=object).assign(
    fold=lambda rows: rows.index // 2
)
COLUMNS = {"text_column": "body", "label_column": "team", "group_column": "fold"}
SOLVER = {"method": "gaussian", "l2": 0.1}


@pytest.mark.slow
def test_every_method_gives_the_rows_and_folds_of_the_macro(con):
    con.register("frame", FRAME)
    options = ", ".join(f"{name} := '{value}'" for name, value in COLUMNS.items())
    macro = con.execute(f"FROM maxent_cross_validate('frame', 2, {options})").df()
    macro = FRAME[["body"]].merge(macro).astype(macro.dtypes)
    pd.testing.assert_frame_equal(mx.cross_validate(con, FRAME, 2, **COLUMNS).df(), macro)

    ours = mx.cross_validate(con, FRAME, 2, **COLUMNS, **SOLVER).df()
    assert ours.dtypes.equals(macro.dtypes)
    pd.testing.assert_frame_equal(ours[["body", "team", "fold"]], macro[["body", "team", "fold"]])
    model = mx.train(con, FRAME[ours.fold == 1], "temp.model", **COLUMNS, **SOLVER)
    expected = mx.predict(con, model, FRAME[ours.fold == 2]).df().probability
    assert list(ours.probability[ours.fold == 2]) == pytest.approx(list(expected))


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("FROM frame", {"folds": 1}, "folds must be a whole number"),
        ("FROM frame", {"alpha": 1}, "has no option alpha"),
        ("FROM frame WHERE fold = 0", {}, "all rows are one group"),
        ("SELECT body, fold, fold = 0 AS team FROM frame", {}, "fold . failed: there is only one"),
        ("FROM frame LIMIT 0", {}, "no rows to train on"),
    ],
)
def test_bad_input_is_named(con, rows, options, message):
    con.register("frame", FRAME)
    with pytest.raises(mx.MaxentError, match=message):
        mx.cross_validate(con, con.sql(rows), **COLUMNS, **SOLVER, **options)
