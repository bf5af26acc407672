"""No figure is better than what new rows would show."""

import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support
from sklearn.preprocessing import MultiLabelBinarizer
from support import (
    column,
    command,
    corpus,
    create,
    evaluate,
    fetch,
    in_full,
    inbox,
    info,
    records,
    refused,
    scalar,
    store,
    tagged_corpus,
    train,
)

import maxent_duckdb as mx

ACCIDENTS = Path(__file__).parents[2] / "shared/corpora/mine_accidents.parquet"
COPIES = {
    "none": lambda text: [],
    "exact": lambda text: [text],
    "near": lambda text: [text + " ", text.replace(" ", "\n", 1), text.upper() + "!"],
}


def by_lot(count, copies, seed=0):
    """Texts with rare words, each with a label drawn by lot, which its copies share."""
    chance, rows = random.Random(seed), []
    for _ in range(count):
        text = " ".join(f"w{chance.randrange(1500)}x" for _ in range(10))
        label = chance.choice("ab")
        rows += [(one, label, "web", chance.random()) for one in [text, *COPIES[copies](text)]]
    frame = pd.DataFrame(rows, columns=["text", "label", "channel", "noise"])
    return frame.assign(customer=range(len(frame)), day=[chance.random() for _ in rows])


def assert_chance(con, rows, **options):
    """300 texts give a standard error of 0.03."""
    timed = {"time_column": options.pop("time_column", None)}
    mx.train(con, rows, "temp.model", **options)
    assert info(con)["held_out_accuracy"] < 0.61
    con.register("held_out", mx.cross_validate(con, rows, 3, **timed, **options))
    assert scalar(con, "SELECT avg((label = predicted_label)::INTEGER) FROM held_out") < 0.61
    [proved] = records(con, "FROM maxent_threshold('held_out', min_precision := 0.8)")
    assert proved["coverage"] < 0.05


@pytest.mark.slow
@pytest.mark.parametrize(
    ("copies", "options"),
    [
        ("near", {}),
        ("exact", {"feature_columns": ["channel"]}),
        ("exact", {"feature_columns": ["noise"]}),
        ("none", {"max_features": 1500}),
        ("none", {"max_features": 800, "method": "analytic"}),
        ("near", {"method": "inequality", "feature_columns": ["noise"]}),
        ("none", {"method": "inequality", "max_features": 500}),
    ],
    ids=str,
)
def test_labels_drawn_by_lot_show_chance(con, copies, options):
    assert_chance(con, by_lot(300, copies), **options)


@pytest.mark.slow
@settings(max_examples=in_full(8, 2))
@given(
    copies=st.sampled_from(list(COPIES)),
    options=st.fixed_dictionaries(
        {},
        optional={
            "method": st.sampled_from(["analytic", "multinomial", "gaussian"]),
            "feature_columns": st.sampled_from([["channel"], ["noise", "channel"]]),
            "max_features": st.integers(500, 4000),
            "min_count": st.just(2),
            "ngrams": st.integers(1, 3),
            "subwords": st.just(True),
            "group_column": st.just("customer"),
            "time_column": st.just("day"),
        },
    ),
)
def test_so_they_do_under_any_options(database, copies, options):
    with database.cursor() as con:
        assert_chance(con, by_lot(300, copies), **options)


@pytest.mark.slow
def test_a_label_with_one_row_is_found_by_its_own_words_alone_and_is_never_sure(con):
    rows = corpus(1500, labels=3, vocabulary=300, words=12)
    train(con, [*rows, ("w1 w2 w150 w250 okapi zebra", "rare")])
    inbox(con, ["okapi zebra w150 w250", "w1 w2 w3 w4 w5 w150"])
    query = "SELECT predicted_label, probability FROM maxent_predict('model', 'inbox') ORDER BY id"
    (rare, sureness), (common, _) = fetch(con, query)
    assert (rare, common) == ("rare", "l00")
    assert sureness <= 2 / 3 + 1e-9


@pytest.mark.slow
@pytest.mark.skipif(not ACCIDENTS.exists(), reason="the shared corpora are absent")
def test_an_ordinary_accident_gets_an_ordinary_label(con):
    store(con, "docs", f"'{ACCIDENTS}' WHERE split = 'train'")
    store(con, "model", "maxent_train('docs')")
    text = "Employee cut his finger while performing maintenance work on the jaw crusher."
    assert "finger" in scalar(con, f"SELECT maxent_classify('model', '{text}')").lower()


@pytest.mark.slow
def test_whole_sets_of_labels_are_cross_validated(con, tmp_path):
    create(con, "docs", tagged_corpus(200))
    store(con, "held_out", "maxent_cross_validate_labels('docs')")
    sets = zip(*fetch(con, "SELECT label, predicted_labels FROM held_out"), strict=True)
    truth, chosen = (MultiLabelBinarizer(classes=list("abc")).fit_transform(one) for one in sets)
    _, recall, _, _ = precision_recall_fscore_support(truth, chosen)
    assert recall.min() > 0.85
    con.execute(f"COPY docs TO '{tmp_path}/docs.parquet'")
    printed = command("cross-validate", tmp_path / "docs.parquet", "--format", "csv")
    assert [float(line.split(",")[2]) for line in printed.split()[1:]] == pytest.approx(recall)
    [proved] = records(con, "FROM maxent_threshold('held_out', min_precision := 0.9)")
    assert proved["documents"] > 200


def test_tags_drawn_by_lot_prove_no_threshold(con):
    texts, tags = zip(*tagged_corpus(300), strict=True)
    create(con, "docs", list(zip(texts, tags[::-1], strict=True)))
    store(con, "held_out", "maxent_cross_validate_labels('docs')")
    assert scalar(con, "SELECT coverage FROM maxent_threshold('held_out', 0.7)") == 0


@pytest.mark.slow
def test_a_hard_set_of_tags_gets_a_lower_cut_and_a_better_f1(con):
    chance = random.Random(0)
    rows = [(text, [label if chance.random() < 0.6 else f"l0{chance.randrange(6)}"])
            for text, label in corpus(1000, labels=6, vocabulary=120, signal=0.3)]  # fmt: skip
    train(con, rows[:600] + [(f"{text} w0", []) for text, _ in rows[:100]])
    tuned = evaluate(con, rows[600:])["micro_f1"]
    store(con, "halves", "maxent_predict_labels('model', 'fresh', min_probability := 0.5)")
    query = """SELECT 2 * sum(len(list_intersect(label, predicted_labels)))
        / sum(len(label) + len(predicted_labels)) FROM halves"""
    assert info(con)["cut"] < 0.3
    assert tuned > scalar(con, query) + 0.1


class TestTime:
    @pytest.fixture(scope="class")
    @classmethod
    def rows(cls):
        """Each month has project names of its own, which give its rows' labels away."""
        chance = random.Random(0)
        frame = pd.DataFrame(corpus(240, labels=2, signal=0.1), columns=["text", "label"])
        frame["month"] = [f"2026-{1 + at // 60:02}-01" for at in frame.index]
        frame["text"] += [
            f" project{at // 60}x{at % 2}y{chance.randrange(3)}" for at in frame.index
        ]
        return frame.sample(frac=1, random_state=0)

    @pytest.mark.slow
    @pytest.mark.parametrize("method", ["auto", "gaussian"])
    def test_each_stretch_is_scored_by_a_model_of_the_earlier_rows(self, con, rows, method):
        options = {"method": method, "subwords": False}
        found = mx.cross_validate(con, rows, 3, time_column="month", **options).df()
        assert len(found) == 180
        for fold, month in enumerate(sorted(set(rows["month"]))[1:], 1):
            mx.train(con, rows[rows["month"] < month], "temp.model", **options)
            expected = mx.predict(con, "model", rows[rows["month"] == month]).df()
            stretch = found[found["fold"] == fold]
            assert stretch["text"].tolist() == expected["text"].tolist()
            np.testing.assert_allclose(stretch["probability"], expected["probability"], atol=1e-4)
        drawn = mx.cross_validate(con, rows, 3, **options).df()
        right = [(one["label"] == one["predicted_label"]).mean() for one in (found, drawn)]
        assert right[0] < 0.75 < 0.9 < right[1]

    @pytest.mark.matrix
    @pytest.mark.parametrize(
        ("month", "message"),
        [("NULL", "has NULL"), ("'31/31/2026'", "no date such as"), ("'2026-01-01'", "one time")],
    )
    def test_a_row_without_a_place_in_time_is_refused(self, con, month, message):
        create(con, "plain", corpus(20))
        store(con, "docs", f"(SELECT *, {month}::VARCHAR AS month FROM plain)")
        with refused(message):
            fetch(con, "FROM maxent_cross_validate('docs', time_column := 'month')")


@pytest.mark.slow
def test_shares_from_a_few_training_rows_are_no_worse_than_counting(con):
    counted, estimated = 0, 0
    for seed in range(6):
        rows = corpus(524, labels=4, vocabulary=80, seed=seed, signal=0.4)
        train(con, rows[:24])
        skewed = [row for at, row in enumerate(rows[24:]) if (at % 4 == 0 and at < 160) or at < 24]
        create(con, "fresh", skewed)
        truth = pd.Series([label for _, label in skewed]).value_counts(normalize=True).sort_index()
        shares = con.sql("FROM maxent_shares('model', 'fresh')").df()
        counted += abs(shares["counted_share"] - truth.to_numpy()).sum()
        estimated += abs(shares["share"] - truth.to_numpy()).sum()
    assert estimated <= counted


class TestPaths:
    @pytest.fixture(scope="class")
    @classmethod
    def con(cls, database):
        words = {
            "tools > saws > hand": "tool saw hand", "tools > saws > power": "tool saw power",
            "tools > drills": "tool drill", "toys": "toy doll",
        }  # fmt: skip
        rows = [(f"{text} w{at}", path) for path, text in words.items() for at in range(60)]
        with database.cursor() as con:
            train(con, rows)
            inbox(con, ["tool saw power", "tool saw", "tool", "doll", "unknown"])
            yield con

    def test_the_deepest_sure_node_has_the_sum_of_its_labels(self, con):
        found = records(con, "FROM maxent_predict_path('model', 'inbox') ORDER BY id")
        assert [(row["predicted_path"], row["depth"]) for row in found] == [
            ("tools > saws > power", 3), ("tools > saws", 2), ("tools", 1), ("toys", 1), (None, 0),
        ]  # fmt: skip
        for row in found[:4]:
            query = f"""SELECT sum(probability) FROM maxent_probabilities('model', 'inbox')
                WHERE id = {row["id"]} AND prefix(candidate_label, '{row["predicted_path"]}')"""
            assert row["probability"] == pytest.approx(scalar(con, query))

    def test_a_floor_of_zero_gives_a_leaf(self, con):
        query = "SELECT depth FROM maxent_predict_path('model', 'inbox', 0) WHERE id = 1"
        assert column(con, query) == [3]

    def test_a_separator_that_no_label_has_is_refused(self, con):
        with refused("no label holds the separator"):
            fetch(con, "FROM maxent_predict_path('model', 'inbox', separator := '/')")
