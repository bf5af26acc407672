"""maxent_challenge."""

import numpy as np
import pytest
from scipy.stats import multinomial
from support import fetch, records, refused, scalar, store


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("model", "docs", "mix"),
    [
        ("model", "fresh", "('l00', 0.98), ('l01', 0.01), ('l02', 0.01)"),
        ("tagger", "tagged", "('a', 1), ('b', 0), ('c', 0.5)"),
    ],
)
def test_the_accuracies_are_those_of_maxent_evaluate(trained, model, docs, mix):
    store(trained, "mix", f"(VALUES {mix}) AS given (label, share)")
    store(trained, "worse", f"maxent_rebalance('{model}', 'mix')")
    truth = "CASE WHEN id > 9 THEN label END"
    if model == "model":
        truth = f"if(id = 0, 'unknown', {truth})"
    store(trained, "judged", f"(SELECT text AS body, {truth} AS team FROM {docs})")
    columns = "'judged', text_column := 'body', label_column := 'team'"
    [row] = records(trained, f"FROM maxent_challenge('{model}', 'worse', {columns})")
    ours, theirs = (
        records(trained, f"FROM maxent_evaluate('{name}', {columns})")[0]
        for name in (model, "worse")
    )
    assert list(row.values())[:3] == [ours["documents"], ours["accuracy"], theirs["accuracy"]]
    assert row["gain_low"] < theirs["accuracy"] - ours["accuracy"] < row["gain_high"] < 0


@pytest.mark.parametrize("rows", [1, 10, 100])
def test_the_interval_covers_the_gain(con, rows):
    outcomes = f"""
        SELECT wins, losses, _maxent_gain_bound(wins, losses, {rows}, -1),
            _maxent_gain_bound(wins, losses, {rows}, 1)
        FROM range({rows} + 1) AS a (wins), range({rows} + 1) AS b (losses)
        WHERE wins + losses <= {rows}"""
    wins, losses, low, high = np.array(fetch(con, outcomes)).T
    for win, loss in [(0.01, 0.01), (0.05, 0.001), (0.1, 0.05), (0.2, 0.2), (0.1, 0.4)]:
        counts = np.c_[wins, losses, rows - wins - losses]
        chances = multinomial.pmf(counts, rows, [win, loss, 1 - win - loss])
        covered = chances[(low <= win - loss) & (win - loss <= high)].sum()
        assert 0.92 < covered < (0.96 if rows * min(win, loss) >= 10 else 1.01)


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("'model', 'model', 'nothing'", "no row with a label"),
        ("'model', 'model', 'fresh', label_column := 'team'", 'no column "team"'),
        ("'tagger', 'model', 'tagged'", "model gives one label a document"),
        ("'model', 'model', 'fresh', label_column := 'id'", "neither model has any.*'0'"),
        ("'model', 'fresh', 'fresh'", "fresh is not a model"),
    ],
)
def test_bad_input_is_named(trained, arguments, message):
    with refused(message):
        scalar(trained, f"SELECT documents FROM maxent_challenge({arguments})")
