"""A threshold holds with its stated confidence, and copies add no certainty."""

import random

import numpy as np
import pyarrow as pa
import pytest
from scipy.stats import beta, binom
from support import column, create, fetch, in_full, records, refused, scalar, store

DRAWS = in_full(120, 40)
# The chance that the row at this share of the ranking is right.
CURVES = {
    "flat": lambda place: np.full_like(place, 0.949),
    "gentle": lambda place: 0.96 - 0.04 * place,
    "steep": lambda place: np.clip(1.6 - 1.2 * place, 0, 0.995),
}


def scored(con, curve, rows, seed, labels=1, digits=12):
    """The truth is known: a row's probability is 1 less its place."""
    chance = np.random.default_rng(seed)
    place = chance.random(rows)
    predicted = chance.integers(labels, size=rows)
    label = np.where(chance.random(rows) < curve(place), predicted, -1)
    probability = np.round(1 - place, digits)
    table = pa.table({"label": label, "predicted_label": predicted, "probability": probability})
    con.register("scored", table)


def true_precision(curve, threshold, digits=12):
    reach = min(1 - threshold + 0.5 * 10**-digits, 1)
    return curve(np.linspace(0, reach, 2001)).mean()


def is_at_most_5_in_100(mistakes, draws):
    return binom.sf(mistakes - 1, draws, 0.05) > 0.02


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "digits", "labels"),
    [("flat", 12, 1), ("gentle", 12, 1), ("steep", 12, 1), ("gentle", 1, 1), ("flat", 12, 4)],
)
def test_a_threshold_is_false_in_at_most_one_draw_in_twenty(con, shape, digits, labels):
    curve, false = CURVES[shape], 0
    for seed in range(DRAWS):
        scored(con, curve, 1500 * labels, seed, labels, digits)
        call = f"maxent_threshold('scored', 0.95, per_label := {labels > 1})"
        cuts = column(con, f"SELECT threshold FROM {call} WHERE threshold IS NOT NULL")
        false += any(true_precision(curve, cut, digits) < 0.95 for cut in cuts)
    assert is_at_most_5_in_100(false, DRAWS)


@pytest.mark.parametrize("per_label", [False, True])
def test_it_gives_up_little_where_precision_falls_steeply(con, per_label):
    scored(con, CURVES["steep"], 9000, 0, labels=3)
    best = max(
        reach
        for reach in np.arange(0.01, 1, 0.01)
        if true_precision(CURVES["steep"], 1 - reach) >= 0.95
    )
    call = f"maxent_threshold('scored', per_label := {per_label})"
    found = column(con, f"SELECT coverage FROM {call}")
    assert best - 0.05 < min(found) <= max(found) < best + 0.01


def test_the_bound_is_clopper_and_pearsons(con):
    scored(con, CURVES["steep"], 2000, 1)
    [found] = records(con, "FROM maxent_threshold('scored', 0.9, confidence := 0.99)")
    passed = f"FROM scored WHERE probability >= {found['threshold']!r}::VARCHAR::DOUBLE"
    [(rows, hits)] = fetch(con, f"SELECT count(*), count(*) FILTER (label = 0) {passed}")
    assert (found["documents"], found["precision"]) == (rows, hits / rows)
    assert found["precision_low"] == pytest.approx(beta.ppf(0.01, hits, rows - hits + 1))


@pytest.mark.parametrize(
    ("hits", "trials", "chance"), [(59, 59, 0.95), (9560, 10**4, 0.95), (3, 9, 0.1)]
)
def test_the_binomial_tail_is_scipys(con, hits, trials, chance):
    tail = scalar(con, f"SELECT _maxent_binomial_tail({hits}, {trials}, {chance}e0)")
    assert tail == pytest.approx(binom.sf(hits - 1, trials, chance))


@pytest.mark.parametrize(("rows", "coverage"), [(58, 0), (59, 1)])
def test_59_right_answers_are_the_fewest_that_prove_95_percent(con, rows, coverage):
    scored(con, lambda place: np.ones_like(place), rows, 0)
    assert scalar(con, "SELECT coverage FROM maxent_threshold('scored')") == coverage


def answers(texts, copies, name="{}"):
    chance = random.Random(0)
    words = [" ".join(f"w{chance.randrange(5000)}" for _ in range(9)) for _ in range(texts)]
    return [
        (name.format(text, chance.randrange(10**7)), "a", "a", 0.9 + place / 10**4, 9, 20)
        for place, text in enumerate(words)
        for _ in range(copies)
    ]


ANSWER = "label, predicted_label, probability, known_features, total_features"


@pytest.mark.parametrize("name", ["{}", "{} Order {}"])
@pytest.mark.parametrize(
    ("text", "option"), [("text", ""), ("body", ""), ("Body", ", text_column := ['body']")]
)
def test_copies_add_no_certainty(con, name, text, option):
    coverage = f"SELECT coverage FROM maxent_threshold('scored'{option})"
    create(con, "scored", answers(30, 20, name), f"{text}, {ANSWER}")
    assert scalar(con, coverage) == 0
    create(con, "scored", answers(100, 6, name), f"{text}, {ANSWER}")
    assert scalar(con, coverage) == 1


def test_a_common_mistake_counts_as_much_as_it_costs(con):
    wrong = [("please find my parcel today", "b", "a", 0.99, 9, 20)] * 100
    create(con, "scored", answers(400, 1) + wrong, f"text, {ANSWER}")
    assert scalar(con, "SELECT coverage FROM maxent_threshold('scored')") == 0


def test_what_is_said_to_be_provable_is_proved(con):
    scored(con, lambda place: np.full_like(place, 0.97), 150, 3)
    advice = "_maxent_threshold_advice('scored', 0.95, 'label', NULL)"
    [(rows, provable, needed)] = fetch(con, f"FROM {advice}")
    assert (rows, scalar(con, "SELECT coverage FROM maxent_threshold('scored')")) == (150, 0)
    assert provable > 0.85
    assert 150 < needed < 2000
    store(con, "cut", f"maxent_threshold('scored', {provable})")
    assert scalar(con, "SELECT coverage FROM cut") > 0


def test_a_text_column_that_is_not_there_is_refused(con):
    scored(con, CURVES["flat"], 10, 0)
    with refused('no column "body"'):
        fetch(con, "FROM maxent_threshold('scored', text_column := 'body')")
