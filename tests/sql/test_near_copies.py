"""Families of near copies, against a comparison of every pair."""

import hashlib
import itertools
import random
from collections import defaultdict

import pytest
from support import fetch

WORDS = [f"{chr(97 + number % 26)}{'o' * (number % 7)}{number}" for number in range(3000)]
ZIPF = list(itertools.accumulate(1 / (rank + 1) for rank in range(len(WORDS))))
NAMES = ["maria", "john", "wei", "fatima", "olga"]


def key_of(text):
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "big")


def texts_of(count, shortest, longest, seed=0):
    chance = random.Random(seed)
    return [
        " ".join(chance.choices(WORDS, cum_weights=ZIPF, k=chance.randint(shortest, longest)))
        for _ in range(count)
    ]


def families(con, texts):
    con.execute(
        """CREATE OR REPLACE TEMP TABLE spelt AS
        SELECT unnest($1::UBIGINT[]) AS copy_key, unnest($2::VARCHAR[]) AS content""",
        [[key_of(text) for text in texts], [f" {text} " for text in texts]],
    )
    rows = fetch(con, "SELECT copy_key, family FROM _maxent_families('spelt')")
    spelling = {key_of(text): text for text in texts}
    assert sorted(key for key, _ in rows) == sorted(spelling)
    members = defaultdict(set)
    for key, family in rows:
        members[family].add(key)
    assert all(family == min(keys) for family, keys in members.items())
    return {frozenset(spelling[key] for key in keys) for keys in members.values()}


def by_brute_force(texts):
    """For each text, those that share 70% of their words with it."""
    words = {text: set(text.split()) for text in texts}
    return {
        frozenset(
            text for text, other in words.items() if len(own & other) >= 0.7 * len(own | other)
        )
        for own in words.values()
    }


@pytest.mark.parametrize(
    "ending",
    [lambda row, copy: f"order {1000000 + 5 * row + copy}", lambda row, copy: NAMES[copy]],
    ids=["numbers", "names"],
)
def test_families_are_those_of_brute_force(con, ending):
    questions = texts_of(100, 10, 16)
    texts = [f"{text} {ending(row, n)}" for row, text in enumerate(questions) for n in range(5)]
    texts += texts_of(200, 10, 16, seed=1)
    assert families(con, texts) == by_brute_force(texts)


def test_short_questions_go_by_their_subject_and_not_by_who_asks(con):
    questions = [f"who was {word}" for word in WORDS[-10:]] + texts_of(100, 10, 16)
    asked = {frozenset(f"{question} {name}" for name in NAMES) for question in questions}
    assert families(con, [text for copies in asked for text in copies]) == asked


@pytest.mark.parametrize("words", [14, 60, 400])
def test_automatic_replies_are_one_family(con, words):
    (body,) = texts_of(1, words, words, seed=2)
    replies = [f"dear {'a' * (1 + n % 20)} {'b' * (1 + n // 20)} {body}" for n in range(300)]
    others = texts_of(100, words, words)
    expected = {frozenset(replies), *(frozenset([text]) for text in others)}
    assert families(con, replies + others) == expected


def test_a_script_without_spaces_goes_by_pairs_of_characters(con):
    chance = random.Random(0)
    letters = [chr(0xE01 + number) for number in range(30)]
    body, *others = (" ".join(chance.choices(letters, k=90)) for _ in range(60))
    replies = [f"{chr(20000 + n)} {chr(21000 + n)} {body}" for n in range(50)]
    expected = {frozenset(replies), *(frozenset([text]) for text in others)}
    assert families(con, replies + others) == expected


def test_small_steps_do_not_chain(con):
    texts = [" ".join(WORDS[start : start + 12]) for start in range(100)]
    found, near = families(con, texts), by_brute_force(texts)
    assert len(found) < len(texts)
    assert all(any(family <= neighbours for neighbours in near) for family in found)


def test_the_order_and_repeats_of_rows_do_not_matter(con):
    chance = random.Random(0)
    texts = [" ".join(chance.sample(WORDS[:14], 7)) for _ in range(400)]
    found = families(con, texts)
    assert 1 < len(found) < 300
    assert families(con, texts[::-1] + texts[:50]) == found


def test_texts_without_words_stay_apart(con):
    assert len(families(con, ["", "?", "! !", "yes", "no"])) == 5
