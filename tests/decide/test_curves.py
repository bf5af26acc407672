"""maxent_curves and maxent_ranking, against scikit-learn."""

import numpy as np
import pytest
from sklearn import metrics
from support import fetch, refused, store


@pytest.mark.parametrize("table", ["chances", "tag_chances"])
@pytest.mark.parametrize("digits", [1, 15])
def test_they_equal_scikit_learns_with_ties(trained, table, digits):
    rounded = f"round(probability, {digits}) AS probability"
    store(trained, "judged", f"(SELECT * REPLACE ({rounded}) FROM {table})")
    rows = fetch(trained, "SELECT candidate_label, label, probability FROM judged")
    curves = fetch(trained, "FROM maxent_curves('judged')")
    ranking = fetch(trained, "FROM maxent_ranking('judged')")
    assert len(ranking) == 3
    for label, support, average_precision, roc_auc in ranking:
        truth = [label in np.atleast_1d(true) for name, true, _ in rows if name == label]
        scores = [score for name, _, score in rows if name == label]
        precision, recall, cuts = metrics.precision_recall_curve(truth, scores)
        false_rate = metrics.roc_curve(truth, scores, drop_intermediate=False)[0]
        expected = np.c_[cuts[::-1], precision[-2::-1], recall[-2::-1], false_rate[1:]]
        assert np.array([row[1:] for row in curves if row[0] == label]) == pytest.approx(expected)
        assert support == sum(truth)
        assert average_precision == pytest.approx(metrics.average_precision_score(truth, scores))
        assert roc_auc == pytest.approx(metrics.roc_auc_score(truth, scores))


def test_what_is_undefined_is_null(trained):
    store(trained, "judged", "(FROM chances WHERE label = 'l00' AND candidate_label < 'l02')")
    ranking = fetch(trained, "FROM maxent_ranking('judged')")
    assert ranking == [("l00", 200, 1, None), ("l01", 0, None, None)]
    store(trained, "judged", "chances LIMIT 0")
    assert fetch(trained, "FROM maxent_curves('judged')") == []


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("chances WHERE rank <= 2", "without top"),
        ("fresh", 'no column "candidate_label"'),
        ("(SELECT * EXCLUDE (label) FROM chances)", 'no column "label"'),
        ("(SELECT * REPLACE ('nan'::DOUBLE AS probability) FROM chances)", "is missing"),
    ],
)
def test_bad_input_is_named(trained, table, message):
    store(trained, "judged", table)
    for macro in ("maxent_curves", "maxent_ranking"):
        with refused(message):
            fetch(trained, f"FROM {macro}('judged')")
