"""maxent_compare."""

import random
from collections import Counter
from itertools import combinations
from math import log, sqrt
from statistics import mean

import pytest
from scipy import stats
from support import corpus, create, fetch, records, scalar, tagged_corpus


def compare(con, rows, options="", columns="text, label"):
    create(con, "docs", rows, columns)
    return records(con, f"FROM maxent_compare('docs'{options and ', '}{options})")


def by_speaker(con, rows):
    return compare(con, rows, "group_column := 'speaker'", "text, label, speaker")


def refitted_accuracy(rows, folds, a, b):
    """Balanced accuracy of one pair on single words, with a model counted afresh for each fold."""
    docs = [(set(text.split()), label, folds[text]) for text, label in rows if label in (a, b)]

    def margin(words, fold):
        masses = {a: Counter(), b: Counter()}
        for others, label, other_fold in docs:
            if other_fold != fold:
                masses[label].update(dict.fromkeys(others, 1 / sqrt(len(others))))
        shares = [
            {word: (masses[label][word] + 0.02) / masses[label].total() for word in words}
            for label in (a, b)
        ]
        known = [word for word in words if masses[a][word] or masses[b][word]]
        return mean(log(shares[0][word] / shares[1][word]) for word in known)

    judged = [(margin(words, fold), label, fold) for words, label, fold in docs]
    right = {a: [], b: []}
    for score, label, fold in judged:
        line = mean(mean(s for s, one, f in judged if one == side and f != fold) for side in (a, b))
        right[label].append((score > line) == (label == a))
    return mean(map(mean, right.values()))


def test_accuracies_match_models_refitted_for_each_pair_and_fold(con):
    distinct = {frozenset(row[0].split()): row for row in corpus(150, signal=0.3)}
    rows = [row for place, row in enumerate(distinct.values()) if row[1] != "l02" or place % 2]
    pairs = compare(con, rows, "ngrams := 1")
    dealt = fetch(con, "SELECT text FROM docs ORDER BY label, md5_number_lower(' ' || text || ' ')")
    folds = {text: place % 5 for place, (text,) in enumerate(dealt)}
    sizes = Counter(label for _, label in rows)
    assert [tuple(pair.values())[:5] for pair in pairs] == [
        (a, b, sizes[a], sizes[b], pytest.approx(refitted_accuracy(rows, folds, a, b)))
        for a, b in combinations(sorted(sizes), 2)
    ]


def test_intervals_are_wilsons_at_half_the_size_and_q_is_benjamini_hochbergs(con):
    pairs = compare(con, corpus(400, labels=4, signal=0.25))
    p_values = []
    for pair in pairs:
        right = round(200 * pair["balanced_accuracy"])
        share, z, n = right / 200, stats.norm.ppf(0.975), 100
        half = z * sqrt(share * (1 - share) / n + z**2 / (4 * n**2))
        low, high = ((share + z**2 / (2 * n) + side) / (1 + z**2 / n) for side in (-half, half))
        assert low - 0.001 <= pair["accuracy_low"] <= low
        assert high <= pair["accuracy_high"] <= high + 0.001
        p_values.append(min(2 * stats.norm.sf((pair["balanced_accuracy"] - 0.5) * 20), 1))
    expected = stats.false_discovery_control(p_values)
    assert [pair["q_value"] for pair in pairs] == pytest.approx(expected, rel=1e-6)
    assert min(expected) < 0.05


@pytest.mark.parametrize("z", [0.5, 2.99, 3, 8, 30])
def test_the_normal_tail_keeps_its_digits(con, z):
    tail = scalar(con, f"SELECT _maxent_normal_tail({z}::DOUBLE)")
    assert tail == pytest.approx(stats.norm.sf(z), rel=1e-9, abs=0)


def test_collections_of_one_source_are_rarely_significant(con):
    # One call gives 66 pairs of 100 texts each.
    pairs = compare(con, corpus(1200, labels=12, signal=0, words=30, vocabulary=400))
    assert mean(p["accuracy_low"] <= 0.5 <= p["accuracy_high"] for p in pairs) >= 0.92
    assert mean(p["balanced_accuracy"] for p in pairs) == pytest.approx(0.5, abs=0.02)
    assert min(p["q_value"] for p in pairs) > 0.05


def speeches(speakers, party_word=False):
    """Each speaker has pet words; the parties differ only if `party_word`."""
    chance = random.Random(1)
    return [
        (
            " ".join(f"w{chance.randrange(200)}" for _ in range(8))
            + f" pet{speaker} phrase{speaker}"
            + f" party{speaker % 2}" * party_word,
            f"party{speaker % 2}",
            speaker,
        )
        for speaker in range(speakers)
        for _ in range(10)
    ]


def test_a_speakers_habits_do_not_make_parties_distinguishable(con):
    [leaking] = compare(con, speeches(20), columns="text, label, speaker")
    [grouped] = by_speaker(con, speeches(20))
    assert leaking["accuracy_low"] > 0.85
    assert grouped["accuracy_low"] < 0.5 < grouped["accuracy_high"]


@pytest.mark.parametrize(("speakers", "significant"), [(6, False), (8, True)])
def test_perfect_accuracy_needs_eight_groups_to_be_significant(con, speakers, significant):
    rows = [(f"{label} {text[:3]}", label, who) for text, label, who in speeches(speakers)]
    rows = [(f"{text} s{who}", label, who) for text, label, who in rows]
    [pair] = by_speaker(con, rows)
    assert (pair["balanced_accuracy"], pair["q_value"] < 0.05) == (1, significant)


@pytest.mark.parametrize("grouped", [False, True])
def test_copies_neither_leak_nor_narrow_the_interval(con, grouped):
    texts = corpus(120, labels=2, signal=0, words=20, vocabulary=300)
    spellings = (str, str.upper, lambda text: text.replace(" ", ", "))
    rows = [
        (spell(text), label, f"{place}/{copy}")
        for place, (text, label) in enumerate(texts)
        for copy, spell in enumerate(spellings)
    ]
    [once] = compare(con, texts)
    [thrice] = by_speaker(con, rows) if grouped else compare(con, [row[:2] for row in rows])
    assert thrice["documents_a"] == 180
    assert thrice["accuracy_low"] < 0.5 < thrice["accuracy_high"]
    widths = [pair["accuracy_high"] - pair["accuracy_low"] for pair in (once, thrice)]
    assert widths[1] > 0.75 * widths[0]


def test_a_small_collection_is_not_drowned_by_a_large_one(con):
    rows = corpus(1000, labels=2, signal=0.5)
    [pair] = compare(con, rows[::2] + rows[1:60:2])
    assert (pair["documents_a"], pair["documents_b"]) == (500, 30)
    assert pair["balanced_accuracy"] > 0.8


def test_feature_options_decide_what_can_be_told_apart(con):
    rows = [(f"x y n{n}", "a") for n in range(30)] + [(f"y x m{n}", "b") for n in range(30)]
    apart = [(f"p{n} x f{n} {'yz'[n % 2]} q{n} r{n} {'zy'[n % 2]}", n % 2) for n in range(60)]

    def accuracy(rows, options):
        return compare(con, rows, options)[0]["balanced_accuracy"]

    assert accuracy(rows, "ngrams := 1") == 0.5
    assert accuracy(rows, "ngrams := 2") == 1
    assert accuracy(rows, "stop_words := ['x']") == 0.5
    assert accuracy(apart, "ngrams := 1") == 0.5
    assert accuracy(apart, "ngrams := 1, cooccurrence := 2") == 1


@pytest.mark.parametrize("words", [("減税します", "増税します"), ("支持减税", "支持增税")])
def test_japanese_and_chinese(con, words):
    [pair] = compare(con, [(f"{n}番、{words[n % 2]}。", n % 2) for n in range(40)])
    assert (pair["label_a"], pair["label_b"], pair["balanced_accuracy"]) == (0, 1, 1)


def test_lists_of_tokens_and_of_labels(con):
    rows = [(text.split(), tags) for text, tags in tagged_corpus(200)]
    pairs = compare(con, rows)
    sizes = Counter(tag for _, tags in rows for tag in tags)
    assert [tuple(pair.values())[:4] for pair in pairs] == [
        (a, b, sizes[a], sizes[b]) for a, b in combinations("abc", 2)
    ]
    assert max(pair["q_value"] for pair in pairs) < 0.05


def test_empty_texts_count_as_guesses_and_nulls_are_left_out(con):
    rows = [(f"{'xy'[n % 2]} n{n}", "ab"[n % 2]) for n in range(20)]
    [pair] = compare(con, [*rows, *[("", "a")] * 10, (None, "a"), ("x", None)])
    assert (pair["documents_a"], pair["balanced_accuracy"]) == (20, (0.75 + 1) / 2)


def test_the_texts_are_tokenised_once(con):
    create(con, "docs", corpus(60, labels=6))
    for macro in ("maxent_compare", "maxent_markers"):
        [(_, plan)] = fetch(con, f"EXPLAIN (FORMAT json) FROM {macro}('docs')")
        assert plan.count("(feature_bytes = 0)") == 1


def test_long_tokens_that_duckdb_hashes_alike_are_told_apart(con):
    codes = ["2026030220260402", "2026030520260409"]
    [pair] = compare(con, [(f"{codes[n % 2]} n{n}", n % 2) for n in range(60)])
    assert pair["balanced_accuracy"] == 1
    assert pair["q_value"] < 0.001
