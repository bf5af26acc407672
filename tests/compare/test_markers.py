"""maxent_markers."""

import os
import random
from collections import Counter
from itertools import pairwise
from math import log, sqrt

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from support import TWO_TEAMS, corpus, create, records, tagged_corpus

EXAMPLES = 25 if os.environ.get("MAXENT_FULL_TESTS") else 6


def markers(con, rows, options="top := NULL", columns="text, label"):
    create(con, "docs", rows, columns)
    return records(con, f"FROM maxent_markers('docs', {options})")


def words_and_phrases(text):
    words = text.split()
    return frozenset([*words, *map(" ".join, pairwise(words))])


def without_copies(rows):
    return list({words_and_phrases(row[0]): row for row in rows}.values())


def by_scipy(rows):
    """Every marker of texts without copies, from its two-by-two table."""
    docs = [(words_and_phrases(text), [tag] if isinstance(tag, str) else tag) for text, tag in rows]
    holders = Counter(feature for features, _ in docs for feature in features)
    expected, p_values, tests = {}, {}, {}
    for label in {label for _, labels in docs for label in labels}:
        own = [features for features, labels in docs if label in labels]
        hits = Counter(feature for features in own for feature in features)
        for feature in holders:
            a, b = hits[feature], holders[feature] - hits[feature]
            c, d = len(own) - a, len(docs) - len(own) - b
            p_values[label, feature] = 1
            if a * d <= b * c:
                continue
            if (table := ((a, b), (c, d))) not in tests:
                g = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood")
                tests[table] = g.statistic, stats.fisher_exact(table, "greater").pvalue
            g_squared, p_values[label, feature] = tests[table]
            ratio = log((a + 0.5) * (d + 0.5) / ((b + 0.5) * (c + 0.5)))
            expected[label, feature] = [a, b, ratio, sqrt(g_squared)]
    q_values = stats.false_discovery_control(list(p_values.values()))
    return {
        key: [*expected[key], q]
        for key, q in zip(p_values, q_values, strict=True)
        if key in expected
    }


def assert_as_scipy(con, rows):
    found = {(row["label"], row["feature"]): list(row.values())[3:] for row in markers(con, rows)}
    assert found == {key: pytest.approx(row, rel=1e-6) for key, row in by_scipy(rows).items()}


@pytest.mark.parametrize("rows", [corpus(300), tagged_corpus(120)], ids=["one label", "lists"])
def test_markers_match_scipy(con, rows):
    assert_as_scipy(con, without_copies(rows))


@pytest.mark.slow
def test_small_corpora_match_scipy(con):
    text = st.lists(st.sampled_from("abcd"), min_size=1, max_size=4).map(" ".join)

    @settings(max_examples=EXAMPLES)
    @given(st.lists(text, min_size=3, max_size=12, unique_by=words_and_phrases))
    def check(texts):
        assert_as_scipy(con, [(text, "xyz"[place % 3]) for place, text in enumerate(texts)])

    check()


def test_top_keeps_each_labels_strongest_in_order(con):
    every = markers(con, corpus(200))
    for label in ("l00", "l01", "l02"):
        own = [row for row in every if row["label"] == label]
        assert own == sorted(own, key=lambda row: (-row["z"], row["feature"]))
        assert [row["rank"] for row in own] == list(range(1, len(own) + 1))
    assert markers(con, corpus(200), "top := 3") == [row for row in every if row["rank"] <= 3]


@pytest.mark.slow
def test_shuffled_labels_have_no_significant_markers(con):
    texts, labels = map(list, zip(*corpus(200, labels=2, words=30, signal=0.6), strict=True))

    def significant():
        found = markers(con, list(zip(texts, labels, strict=True)), "top := 50")
        return sum(row["q_value"] < 0.05 for row in found)

    assert significant() > 0
    passed = 0
    for seed in range(10):
        random.Random(seed).shuffle(labels)
        passed += significant()
    assert passed <= 1


def test_copies_are_counted_but_add_no_evidence(con):
    rows = without_copies(corpus(90))
    once, thrice = markers(con, rows), markers(con, rows * 3)
    assert [(row["feature"], row["documents"], row["z"], row["q_value"]) for row in thrice] == [
        (row["feature"], 3 * row["documents"], row["z"], row["q_value"]) for row in once
    ]


def test_texts_that_duckdb_hashes_alike_are_no_copies(con):
    rows = [(f"version{a} module{b}", "xy"[a % 2]) for a in range(10) for b in range(10)]
    assert_as_scipy(con, [*rows, ("2026030220260402", "x"), ("2026030520260409", "x")])


def test_one_speakers_word_is_no_marker_of_the_party(con):
    rows = [
        (f"n{who}x{n}" + " pet" * (who == 0) + " policy" * (who % 2 == 0 and n < 10), who % 2, who)
        for who in range(20)
        for n in range(30)
    ]

    def q_values(options):
        found = markers(con, rows, f"ngrams := 1, top := 2{options}", "text, label, who")
        return {row["feature"]: row["q_value"] for row in found if row["label"] == 0}

    assert q_values("")["pet"] < 0.001
    grouped = q_values(", min_count := 2, group_column := 'who'")
    assert grouped["pet"] > 0.05 > grouped["policy"]


def test_grouped_z_matches_the_design_effect_summed_group_by_group(con):
    chance = random.Random(3)
    rows = [
        (
            f"n{who}x{n}" + " word" * (chance.random() < (who % 4) / 4),
            chance.random() < who % 4 / 3,
            who,
        )
        for who in range(12)
        for n in range(5 + who)
    ]
    cells = [("word" in text, label, who) for text, label, who in rows]
    rate, share = (sum(cell[side] for cell in cells) / len(cells) for side in (0, 1))
    grouped = 0
    for who in range(12):
        own = [cell for cell in cells if cell[2] == who]
        size, used, members = len(own), sum(c[0] for c in own), sum(c[1] for c in own)
        grouped += ((members - share * size) * (used / size - rate)) ** 2
        grouped += stats.hypergeom.var(size, used, members)
    effect = grouped / sum(((used - rate) * (label - share)) ** 2 for used, label, _ in cells)
    assert effect > 1

    def z(options):
        [row] = markers(con, rows, f"min_count := 2{options}", "text, label, who")
        return row["z"]

    assert z(", group_column := 'who'") == pytest.approx(z("") / sqrt(effect), rel=1e-5)


def test_feature_options(con):
    def features(options):
        return {
            row["feature"] for row in markers(con, TWO_TEAMS, options) if row["label"] == "billing"
        }

    assert features("ngrams := 1") == {"refund", "my", "invoice"}
    assert features("stop_words := ['My']") == {"refund", "invoice", "refund invoice"}
    assert "invoice & refund" in features("cooccurrence := 2")


def test_japanese_characters_and_own_tokens(con):
    rows = [("減税", "甲"), ("増税", "乙")]
    assert [row["feature"] for row in markers(con, rows) if row["label"] == "甲"] == ["減", "減 税"]
    rows = [(["減税", "する"], "甲"), (["増税", "する"], "乙")]
    assert [row["feature"] for row in markers(con, rows)] == ["増税", "減税"]
