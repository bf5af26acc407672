"""maxent_drift."""

from datetime import date
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import hypergeom, ttest_ind
from support import create, fetch, records, refused, store

MODELS = Path(__file__).parents[1] / "models"


def test_the_p_value_is_fishers_or_a_little_more(trained):
    rows = fetch(
        trained,
        """SELECT hits, size, others, 60, _maxent_excess_p(hits, size, others, 60)
        FROM (VALUES (1), (7), (40)) AS a (size),
            range(41) AS b (hits), range(0, 61, 3) AS c (others)
        WHERE hits <= size""",
    )
    hits, size, others, other_size, ours = np.array(rows).T
    exact = hypergeom.sf(hits - 1, size + other_size, hits + others, size)
    assert np.all(ours >= exact * (1 - 1e-9))
    assert ours[exact < 0.01] == pytest.approx(exact[exact < 0.01], rel=0.1)


def test_the_test_of_means_agrees_with_students(con):
    numbers = np.random.default_rng(0).uniform(size=600) * np.repeat([1, 0.9], 300)
    rows = [(1 + n // 300, number, 1.0) for n, number in enumerate(numbers)]
    create(con, "scored", rows, "period_id, probability, known_share")
    create(con, "periods", [(1, True), (2, False)], "period_id, is_reference")
    ours = fetch(con, "SELECT mean_p FROM _maxent_mean_shifts('scored', 'periods') ORDER BY 1")
    theirs = ttest_ind(numbers[:300], numbers[300:]).pvalue
    assert ours == [(pytest.approx(theirs, rel=0.1),), (1,)]


def test_it_flags_new_words_and_a_new_mix_and_nothing_else(trained):
    trained.execute("""
        CREATE OR REPLACE TEMP TABLE months AS
        SELECT
            CASE
                WHEN id = 0 THEN NULL
                WHEN id = 1 THEN DATE '2026-05-01'
                ELSE make_date(2026, 1 + id // 150, 1)
            END AS month,
            if(id // 150 = 2 AND id % 5 = 0, text || ' passkey 返金', text) AS text
        FROM fresh
        WHERE id < 450 OR label = 'l00'
    """)
    periods = records(trained, "FROM maxent_drift('model', 'months', 'Month')")
    assert [row["period"] for row in periods] == [*(date(2026, n, 1) for n in range(1, 6)), None]
    assert [row["q_value"] < 0.05 for row in periods] == [False, False, True, True, False, False]
    assert [row["new_features"] for row in periods] == [[], [], ["passkey", "返 金"], [], [], []]

    scored = records(trained, "FROM maxent_predict('model', 'months')")
    mixes = []
    for period in periods:
        rows = [row for row in scored if row["month"] == period["period"]]
        chosen = [row["predicted_label"] for row in rows]
        mixes.append(np.array([chosen.count(f"l0{n}") for n in range(3)]) / len(rows))
        assert list(period.values())[1:5] == pytest.approx(
            [
                len(rows),
                np.mean([row["probability"] for row in rows]),
                np.mean([row["known_features"] / row["total_features"] for row in rows]),
                abs(mixes[-1] - mixes[0]).sum() / 2,
            ]
        )

    query = "SELECT label_shift FROM maxent_drift('model', 'months', 'month', '2026-04-01')"
    shifts = [abs(mix - mixes[3]).sum() / 2 for mix in mixes]
    assert [shift for (shift,) in fetch(trained, query)] == pytest.approx(shifts)


@pytest.mark.slow
def test_a_model_without_text_names_new_categories(trained):
    create(trained, "plans", [("free", "a"), ("pro", "b")] * 20, "plan, label")
    options = "text_column := [], feature_columns := ['plan']"
    store(trained, "by_plan", f"maxent_train('plans', {options})")
    rows = [(1, "free"), (1, "pro"), (2, "free"), (2, "team")] * 20
    create(trained, "weeks", rows, "week, plan")
    query = "SELECT q_value < 0.05, new_features FROM maxent_drift('by_plan', 'weeks', 'week')"
    assert fetch(trained, query) == [(False, []), (True, ["plan=team"])]


def test_one_period_or_none(trained):
    model = MODELS / "format_1_multi_label.parquet"
    create(trained, "inbox", [("refund", "May")], "text, period")
    [row] = records(trained, f"FROM maxent_drift('{model}', 'inbox', 'period')")
    assert (row["documents"], row["label_shift"], row["q_value"]) == (1, 0, 1)
    assert fetch(trained, "FROM maxent_drift('model', 'nothing', 'label')") == []


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("'model', 'fresh', 'week'", 'no column "week"; check period_column'),
        ("'model', 'fresh', 'id', reference := 'May'", "no row has the period 'May'.*such as '0'"),
        ("'fresh', 'fresh', 'id'", "fresh is not a model"),
    ],
)
def test_bad_input_is_named(trained, arguments, message):
    with refused(message):
        fetch(trained, f"FROM maxent_drift({arguments})")
