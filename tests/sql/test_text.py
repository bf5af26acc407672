"""Tokens and features."""

import re
import unicodedata
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import column, create, fetch, inbox, records, refused


def tokens(con, text):
    return con.execute("SELECT maxent_tokens(?)", [text]).fetchall()[0][0]


def features(con, text, options=""):
    inbox(con, [text])
    return dict(fetch(con, f"SELECT feature, count FROM maxent_features('inbox', {options})"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tax cuts, now!", "tax cuts now !"),
        ("Why?! $5 or €4", "why ? ! $ 5 or € 4"),
        ("don't e-mail a_b", "don t e mail a b"),
        ("ＡＢＣ１２３", "abc123"),
        ("ｶﾞｽ", "ガ ス"),
        ("コーヒー", "コ ー ヒ ー"),
        ("one\u3000two\u00a0three", "one two three"),
        ("東京tower本当？", "東 京 tower 本 当 ?"),
        ("한국 ไทย", "한 국 ไ ท ย"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("Cafe\u0301 CAFÉ", "café café"),
        ("Привет, мир", "привет мир"),
        ("good👍🏽day❤\ufe0f", "good 👍 day ❤"),
        ("soft\u00adhyphen", "softhyphen"),
        ("C++, C# and C; order#7", "c++ c# and c order 7"),
        ("ที่น้ำ", "ที่ น้ำ"),
        ("sí si don´t", "sí si don t"),
        ("", ""),
        (" \t\n.", ""),
        ("。、", ""),
    ],
)
def test_tokens(con, text, expected):
    assert tokens(con, text) == expected.split()


def test_null_has_no_tokens(con):
    assert tokens(con, None) is None


@given(st.text(st.characters(max_codepoint=127), max_size=60))
def test_ascii_tokens_match_a_plain_pattern(database, text):
    assert tokens(database, text) == re.findall(r"[a-z](?:\+\+|#)|[a-z0-9]+|[?!$]", text.lower())


@given(st.text(st.characters(max_codepoint=127), max_size=60))
def test_one_foreign_letter_changes_no_other_token(database, text):
    assert tokens(database, f"{text} é") == [*tokens(database, text), "é"]


@pytest.mark.slow
@given(st.lists(st.sampled_from([*"cSP#+_1 .", "++", " c", "\n"]), max_size=14).map("".join))
@settings(max_examples=300)
def test_sharps_and_pluses_are_read_alike_in_ascii_and_beyond(database, text):
    assert tokens(database, f"{text} é") == [*tokens(database, text), "é"]


@given(st.text("ａＺ９ｶｷﾊﾞﾟｰﾝ東のa ！＄", max_size=20))
def test_folding_widths_agrees_with_nfkc(database, text):
    assert tokens(database, text) == tokens(database, unicodedata.normalize("NFKC", text))


@given(st.text("東京のカー한ไ่👍🏽❤\ufe0f、。！?$€aé1हि \n", max_size=30))
def test_tokens_do_not_depend_on_the_main_script(database, text):
    among_han = tokens(database, f"{text} {'語' * 90}")[:-90]
    among_latin = tokens(database, f"{text} {'é' * 90}")[:-1]
    assert among_han == among_latin


@pytest.mark.parametrize(
    "spellings",
    [
        *["λογαριασμος ΛΟΓΑΡΙΑΣΜΟΣ", "arıza ARIZA", "iptal İPTAL i\u0307ptal", "bußgeld BUSSGELD"],
        *["certificate certiﬁcate", "free 𝐅𝐑𝐄𝐄 ⓕⓡⓔⓔ fr\u200bee", "فاتورة فاتـــورة", "شكرا شُكْرًا"],
        *["שלום שָׁלוֹם", "کیفیت كيفيت", "2026 ٢٠٢٦ २०२६ ๒๐๒๖", "ශ්\u200dරී ශ්රී", "замок замо\u0301к"],
        *["น้ำ น\u0e4d\u0e49\u0e32 น\u0e49\u0e4d\u0e32", "C# c＃"],
    ],
)
def test_one_word_in_several_spellings_is_one_token(con, spellings):
    first, *others = (tokens(con, spelling) for spelling in spellings.split())
    assert len(first) == 1
    assert others == [first] * len(others)


def test_every_character_has_the_tokens_of_its_caseless_compatible_form(con):
    def plain(text):
        return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())

    characters = (chr(code) for code in range(0x80, 0x30000) if not 0xD800 <= code < 0xE000)
    assigned = (each for each in characters if unicodedata.ucd_3_2_0.category(each) != "Cn")
    # A spacing accent's form is a space and a mark, and parts words as a space does.
    pairs = [(f"b{each}b", f"b{plain(each)}b") for each in assigned if plain(each)[0] != " "]
    create(con, "pairs", [pair for pair in pairs if pair[0] != pair[1]], "written, plain")
    query = "SELECT written FROM pairs WHERE maxent_tokens(written) != maxent_tokens(plain)"
    assert column(con, query) == []
    assert column(con, "SELECT count(*) > 4000 FROM pairs") == [True]


def test_a_format_1_model_keeps_its_tokens(con):
    query = "SELECT _maxent_tokens_by(?, 1)"
    assert con.execute(query, ["C++ ßﬁ ｶﾞ ที่！"]).fetchall() == [([*["c", "ßﬁ", "ガ"], *"ที่!"],)]


def test_the_characters_that_skip_nfc_do_not_need_it(con):
    skipping = column(
        con,
        """SELECT chr(code::INTEGER)
        FROM range(131072) AS codes (code)
        WHERE CASE WHEN code NOT BETWEEN 55296 AND 57343 THEN
            regexp_matches(chr(code::INTEGER), '[' || _maxent_composed_characters() || ']')
        END""",
    )
    everything = map(chr, range(0x20000))
    decomposed = (unicodedata.normalize("NFD", character) for character in everything)
    attaching = {part for parts in decomposed for part in parts[1:]}
    assert {"a", "é", "東", "한"} <= set(skipping)
    for folded in filter(None, skipping):
        assert unicodedata.is_normalized("NFC", folded)
        assert folded not in attaching
        assert not unicodedata.combining(folded)


def by_hand(words, ngrams, reach):
    found = [
        " ".join(words[start : start + size])
        for size in range(1, ngrams + 1)
        for start in range(len(words) - size + 1)
    ]
    for place, word in enumerate(words):
        near = words[place + 1 : place + 1 + reach]
        found += [" & ".join(sorted([word, other])) for other in near if other != word]
    return Counter(found)


@given(
    st.lists(st.sampled_from(["a", "bb", "c", "the", "好"]), max_size=9),
    st.integers(1, 5),
    st.integers(0, 4),
    st.booleans(),
)
def test_features_match_a_plain_loop(database, words, ngrams, reach, stop):
    options = f"ngrams := {ngrams}, cooccurrence := {reach}, stop_words := {['The'] * stop}"
    kept = [word for word in words if not (stop and word == "the")]
    with database.cursor() as con:
        assert features(con, " ".join(words), options) == by_hand(kept, ngrams, reach)


@given(
    st.lists(st.sampled_from(["a", "b", "c", "a b", "&"]), max_size=7),
    st.integers(1, 3),
    st.integers(0, 1),
    st.booleans(),
)
def test_distinct_features_are_each_listed_once(database, words, ngrams, reach, own_tokens):
    document = words if own_tokens else " ".join(words)
    found = words if own_tokens else re.findall("[abc]", document)
    with database.cursor() as con:
        [(distinct,)] = con.execute(
            f"""WITH docs AS (
                SELECT ?::VARCHAR{"[]" * own_tokens}::VARCHAR AS content, false AS counts_repeats
            ),
            settings AS (SELECT _maxent_feature_options(
                MAP {{'ngrams': '{ngrams}', 'cooccurrence': '{reach}'}}, {own_tokens}
            ) AS features)
            SELECT features FROM _maxent_with_counted_features('docs', 'settings', false)""",
            [document],
        ).fetchall()
    assert sorted(distinct) == sorted(by_hand(found, ngrams, reach))


def test_a_stop_word_may_be_several_tokens(con):
    options = "ngrams := 1, stop_words := ['don''t', 'です']"
    assert features(con, "Don't, don: 猫です で", options) == {"don": 1, "猫": 1, "で": 1}


def test_own_tokens_are_unchanged_and_single_by_default(con):
    assert features(con, ["Channel=Email", "東京 都", None], "min_count := 1") == {
        "Channel=Email": 1,
        "東京 都": 1,
    }
    assert features(con, ["A", "b", "C"], "ngrams := 2, stop_words := ['b']") == {
        "A": 1,
        "C": 1,
        "A C": 1,
    }


def test_min_count_counts_documents(con):
    inbox(con, ["a a a b", "b c"])
    query = "SELECT DISTINCT feature FROM maxent_features('inbox', min_count := 2)"
    assert column(con, query) == ["b"]


def test_features_carry_the_other_columns(con):
    create(con, "docs", [(7, "hi hi", "old")], "id, body, count")
    query = "FROM maxent_features('docs', text_column := 'body', ngrams := 1)"
    assert records(con, query) == [{"id": 7, "feature": "hi", "count": 2}]


def test_a_document_over_the_limit_is_refused(con):
    con.execute("CREATE TEMP TABLE docs AS SELECT repeat('word ', 4000001) AS text")
    with refused("limit of 20 MB"):
        fetch(con, "FROM maxent_features('docs')")
