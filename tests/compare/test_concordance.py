"""maxent_concordance."""

import os
import re

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import create, fetch, records, refused, scalar

import maxent_duckdb as mx

EXAMPLES = 25 if os.environ.get("MAXENT_FULL_TESTS") else 8


def lines(con, texts, feature, options=""):
    create(con, "docs", list(enumerate(texts)), "id, text")
    query = f"""SELECT position, left_context, keyword, right_context
        FROM maxent_concordance('docs', ?{options and ", "}{options}) ORDER BY id, position"""
    return con.execute(query, [feature]).fetchall()


def keywords(con, text, feature, options=""):
    return [line[2] for line in lines(con, [text], feature, options)]


def test_a_phrase_in_its_original_spelling(con):
    assert lines(con, ["Tax cuts work", None, "", "tax"], "tax cuts") == [
        (1, "", "Tax cuts", " work")
    ]


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("text", "feature", "expected"),
    [
        ("Taxi, TAX; syntax tax", "tax", ["TAX", "tax"]),
        ("tax,\n cuts", "Tax Cuts", ["tax,\n cuts"]),
        ("ha ha ha", "ha ha", ["ha ha", "ha ha"]),
        ("Tax, TAX, tax.", "[start] tax", ["Tax"]),
        ("Tax, TAX, tax.", "tax [end]", ["tax"]),
        ("No tax here", "[start] tax", []),
        ("ที่นี่ ทน", "ที่", ["ที่"]),
        ("Don't pay $5!", "don t", ["Don't"]),
        ("Don't pay $5!", "$ 5 !", ["$5!"]),
        ("a.b a+b axb", "a.b", ["a.b", "a+b"]),
        ("型番ＡＢＣ１２３です", "abc123", ["ＡＢＣ１２３"]),
        ("都市ｶﾞｽとガス", "ガ ス", ["ｶﾞｽ", "ガス"]),
        ("東京都と京都", "京都", ["京都", "京都"]),
        ("我们支持减税。", "减 税", ["减税"]),
        ("Cafe\u0301 CAFÉ cafe", "café", ["Cafe\u0301", "CAFÉ"]),
        ("İİİ co\u00adoperate", "cooperate", ["co\u00adoperate"]),
        ("👍🏽 good", "👍 good", ["👍🏽 good"]),
        ("Cuts in the TAX rate", "cuts & tax", ["Cuts in the TAX"]),
        ("tax tax cuts and tax", "cuts & tax", ["tax cuts", "cuts and tax"]),
        ("税金を大きく削減", "削減 & 税金", ["税金を大きく削減"]),
    ],
)
def test_what_a_feature_finds(con, text, feature, expected):
    assert keywords(con, text, feature) == expected


def test_cooccurrence_is_the_reach_and_stop_words_are_stepped_over(con):
    text = "cuts in the tax"
    assert keywords(con, text, "cuts & tax", "cooccurrence := 2") == []
    assert keywords(con, text, "cuts & tax", "cooccurrence := 3") == [text]
    assert keywords(con, text, "cuts tax") == []
    assert keywords(con, text, "cuts tax", "stop_words := ['In', 'the']") == [text]


def test_own_tokens_are_matched_as_they_are(con):
    tokens = ["in", "New York", None, "new", "york"]
    assert lines(con, [tokens], "New York") == [(4, "in ", "New York", " new york")]
    assert keywords(con, tokens, "in New York") == ["in New York"]
    assert keywords(con, tokens, "in & york") == ["in New York new york"]
    assert keywords(con, tokens, "York") == []


@pytest.mark.parametrize("width", [0, 1, 30, 99, 100, 250, 10**9])
def test_contexts_are_the_characters_on_either_side(con, width):
    text = "".join(f"{'é語' * (n % 9)}\nkey " for n in range(60)) + "key"
    assert lines(con, [text], "key", f"width := {width}") == [
        (at + 1, text[max(at - width, 0) : at], "key", text[at + 3 : at + 3 + width])
        for at in (match.start() for match in re.finditer("key", text))
    ]


@pytest.mark.slow
def test_it_finds_what_maxent_features_counts(con):
    pieces = [
        *"ab ,!？ßİΣ語ｶﾞカーｰ한ก่Ａ\u0301\u3099\u00ad\u3000\u200d😀",
        "ab",
        "\u1112\u1161\u11ab",
    ]

    @settings(max_examples=EXAMPLES)
    @given(st.lists(st.sampled_from(pieces), min_size=4, max_size=14).map("".join), st.data())
    def check(text, data):
        create(con, "docs", [f"{text} end"], "text")
        counts = fetch(con, "SELECT feature, count FROM maxent_features('docs') ORDER BY feature")
        feature, count = data.draw(st.sampled_from(counts))
        assert len(lines(con, [f"{text} end"], feature)) == count

    check()


def test_input_columns_and_copies_are_kept_and_clashes_replaced(con):
    create(con, "docs", [("a b", "f", 7, "old")] * 2, "body, feature, width, Keyword")
    row = {"body": "a b", "feature": "f", "width": 7, "position": 3}
    row |= {"left_context": " ", "keyword": "b", "right_context": ""}
    assert (
        records(con, "FROM maxent_concordance('docs', 'b', 1, text_column := 'body')") == [row] * 2
    )


def test_a_long_text_with_many_matches_fits_in_little_memory():
    with duckdb.connect(
        config={"memory_limit": "300MB", "temp_directory": "", "threads": 1}
    ) as con:
        mx.install(con)
        con.execute("CREATE TABLE book AS SELECT repeat('Tax cuts wörk well. ', 20000) AS text")
        query = "SELECT count(right_context) FROM maxent_concordance('book', 'tax cuts')"
        assert scalar(con, query) == 20000


@pytest.mark.parametrize("rows", ["true", "false"])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("'...'", "has no word"),
        ("NULL", "has no word"),
        ("'a', width := -1", "width must be"),
        ("'a', width := NULL", "width must be"),
        ("'a & b', cooccurrence := 101", "cooccurrence must be"),
    ],
)
def test_bad_arguments_are_refused_even_with_no_rows(con, rows, arguments, message):
    con.execute(f"CREATE TEMP TABLE docs AS SELECT 'a b' AS text WHERE {rows}")
    with refused(message):
        fetch(con, f"FROM maxent_concordance('docs', {arguments})")
