"""Thai and Chinese on both pages, and the comparison's own parts."""

import json
import random
from pathlib import Path
from unicodedata import category

import pytest
from support import command, create, records

from maxent_duckdb._pages.words import Boundaries, split_words

WORDS = {
    "th_food": ["ก๋วยเตี๋ยว", "อาหาร"],
    "th_bank": ["เครดิต", "ดอกเบี้ย"],
    "zh_sport": ["足球", "奥林匹克"],
    "zh_money_" + "and_a_very_long_name" * 4: ["交易所", "汇率"],
}
# Some share letters with the words above. Each is one word, however they are strung together.
FILLERS = {
    "th": ["มาก", "ฉัน", "แล้ว", "ซื้อ", "ผม", "ดอกไม้", "อากาศ", "เครื่อง"],
    "zh": ["我们", "今天", "已经", "因为", "交通", "地球", "效率", "非常"],
}
VOCABULARY = {word for words in (WORDS | FILLERS).values() for word in words}
MARKUP = "<img src=x onerror=alert(1)>"

# Each piece of text that begins within a grapheme of the passage that it is in.
SPLIT_GRAPHEMES = """() => [...document.querySelectorAll('blockquote, .context, .feature, .chip')]
    .flatMap(passage => {
        const whole = new Intl.Segmenter().segment(' ' + passage.textContent);
        const texts = document.createTreeWalker(passage, NodeFilter.SHOW_TEXT), split = [];
        for (let at = 1; texts.nextNode(); at += texts.currentNode.length)
            if (whole.containing(at).index != at) split.push(texts.currentNode.data);
        return split.concat(passage.textContent.match(/\\s\\p{M}/u) ?? []);
    })"""


def sentences(count, seed, mislabelled=0):
    chance, labels, rows = random.Random(seed), list(WORDS), []
    for number in range(count):
        label = labels[number % 4]
        left, right = (
            "".join(chance.choices(FILLERS[label[:2]], k=chance.choice([3, 8, 90]))) for _ in "lr"
        )
        text = left + chance.choice(WORDS[label]) + right
        rows.append((text, labels[number % 4 ^ (number < mislabelled)]))
    return rows


@pytest.fixture(scope="module")
def report(draw):
    return draw(sentences(160, 1, mislabelled=8), sentences(240, 0))


def test_the_report_shows_whole_words(read, report):
    page = read(report)
    for label, words in WORDS.items():
        chips = page.locator("#labels tr", has=page.locator("th", has_text=label))
        telling = chips.locator(".features .chip").all_inner_texts()
        assert telling[0] in words
        assert {*words} <= {*telling}
    reasons = page.locator(".reasons .chip:first-child bdi").all_inner_texts()
    assert {word for words in WORDS.values() for word in words} >= set(reasons[:4])
    marks = page.locator("#mistakes blockquote mark").all_inner_texts()
    assert len(marks) > 50
    assert {*marks, *page.locator(".reasons bdi").all_inner_texts()} <= VOCABULARY
    assert page.evaluate(SPLIT_GRAPHEMES) == []


def test_a_words_reason_is_the_sum_of_its_highlights_and_they_reach_the_total(read, report):
    cards = read(report).locator("#mistakes article:not(:has(details))").all()
    assert cards
    for card in cards:
        marks = card.locator("mark").evaluate_all("all => all.map(m => [m.innerText, +m.title])")
        chips = dict(
            text.rsplit(" ", 1) for text in card.locator(".reasons .chip").all_inner_texts()
        )
        for word in card.locator(".reasons bdi").all_inner_texts():
            own = sum(size for marked, size in marks if marked == word)
            assert float(chips[word]) == pytest.approx(own, abs=0.02)
        reached = sum(size for _, size in marks) + float(chips["baseline"])
        assert reached == pytest.approx(float(card.locator(".total b").inner_text()), abs=0.05)


@pytest.fixture(scope="module")
def old_report(draw, database, tmp_path_factory):
    """A model of format 1, whose tokens part a Thai letter from its marks."""
    model = tmp_path_factory.mktemp("old") / "model.parquet"
    old = Path(__file__).parents[1] / "models" / "format_1_analytic.parquet"
    with database.cursor() as con:
        create(con, "docs", sentences(240, 0))
        con.execute(f"COPY (FROM maxent_update('{old}', 'docs')) TO '{model}'")
        features = con.execute(f"SELECT feature FROM '{model}' WHERE feature != ''").fetchall()
    assert any(category(feature[0]) == "Mn" for (feature,) in features)
    return draw(sentences(160, 1, mislabelled=8), model=model)


def test_a_model_of_format_1_splits_no_grapheme(read, old_report):
    page = read(old_report)
    assert {*page.locator("#mistakes blockquote mark").all_inner_texts()} <= VOCABULARY
    assert page.locator("#mistakes blockquote mark").count() > 50
    assert page.evaluate(SPLIT_GRAPHEMES) == []


@pytest.fixture(scope="module")
def comparison(draw):
    marked = [(f"{MARKUP} n{number}", "</svg><script>") for number in range(20)]
    return draw(sentences(240, 0) + marked)


def test_the_comparison_shows_whole_words_in_context_and_explains_z_and_q(read, comparison):
    page = read(comparison)
    for label, words in WORDS.items():
        collection = page.locator(".collection", has_text=label)
        markers = collection.locator(".feature").all_inner_texts()
        assert markers[0] in words
        assert {*words} <= {*markers}
    assert page.evaluate(SPLIT_GRAPHEMES) == []
    assert MARKUP in page.inner_text("#markers")
    assert "topic" in page.inner_text(".note").lower()
    assert page.locator(".pair").count() == 10
    assert page.locator(".matrix td[data-name]:not(.mirror):visible").count() == 10
    assert "q is the share of flukes" in page.inner_text("#pairs")
    assert "z is how far" in page.inner_text("#markers")


def test_a_markers_figures_and_contexts_are_its_own(read, comparison):
    page, rows = read(comparison), sentences(240, 0)
    printed = json.loads((comparison / "printed.json").read_text("utf-8"))
    for label in WORDS:
        own = [text for text, one in rows if one == label]
        markers = page.locator(".collection", has_text=label).locator(".marker").all()
        rows_printed = [row for row in printed if row["label"] == label]
        for marker, row in zip(markers, rows_printed, strict=True):
            word = marker.locator(".feature").inner_text()
            inside = sum(word in text for text in own)
            outside = sum(word in text for text, _ in rows) - inside
            assert {*row["feature"].split()} <= VOCABULARY
            assert (row["documents"], row["other_documents"]) == (inside, outside)
            shares = [f"{inside / 60:.1%}", f"{outside / 200:.1%}"]
            assert marker.locator(".number").all_inner_texts() == shares
            assert marker.locator("mark").all_inner_texts() == [word] * min(inside, 2)


@pytest.fixture(scope="module")
def nested(draw):
    """The word for "come" is also the start of the word for "very"."""
    rows = [(f"{'ฉันซื้อมากแล้วผมมา' if n % 2 else 'ฉันซื้อมาก'} n{n}", n % 2) for n in range(20)]
    return draw(rows)


def test_a_word_within_a_longer_one_is_neither_counted_nor_quoted(read, nested):
    page = read(nested)
    marker = page.locator(".marker", has=page.locator(".feature").get_by_text("มา", exact=True))
    assert marker.locator(".number").all_inner_texts() == ["100.0%", "0.0%"]
    before = marker.locator("mark").evaluate_all("all => all.map(m => m.previousSibling.data)")
    assert before == ["ฉันซื้อมากแล้วผม"] * 2


def test_other_scripts_markers_and_the_options_are_as_in_sql(con, tmp_path):
    rows = [
        (
            f"Don't {('refund', 'crash')[n % 2]} my ＡＰＰ n{n} {('我们退款', '我们地球')[n % 2]}",
            n % 2,
        )
        for n in range(12)
    ]
    create(con, "docs", [*rows, (None, 0), ("my refund", 0)])
    con.execute(f"COPY docs TO '{tmp_path / 'docs.parquet'}'")
    flags = ["--only", "markers", "--top", 0, "--format", "json", "--stop-words", "don't,我们"]
    printed = json.loads(command("compare", tmp_path / "docs.parquet", *flags))
    in_sql = records(con, "FROM maxent_markers('docs', NULL, stop_words := ['don''t', '我们'])")

    def latin(rows):
        return {
            (row["feature"], row["documents"], row["z"]) for row in rows if row["feature"].isascii()
        }

    assert latin(printed) == latin(in_sql)
    words = {word for row in printed for word in row["feature"].split() if not word.isascii()}
    assert words == {"退款", "地球"}


@pytest.fixture(scope="module")
def two_columns(draw):
    rows = [(f"Re {('refund', 'crash')[n % 2]}", f"body n{n}", n % 2) for n in range(20)]
    return draw(
        rows, columns="subject, body, label", flags="--text-column subject --text-column body"
    )


def test_a_context_names_its_column_and_stays_within_it(read, two_columns):
    page = read(two_columns)
    assert "The texts are in the columns subject and body." in page.inner_text("header")
    marker = page.locator(".marker", has=page.get_by_text("re refund", exact=True)).first
    assert marker.locator(".context").all_inner_texts() == ["subject Re refund"] * 2


@pytest.mark.parametrize(
    "graphemes",
    [
        ["👍🏽", "👨\u200d👩\u200d👧", "🇹🇭", "🇨🇳", "❤\ufe0f"],
        ["น้ำ", "e\u0301", "ｶﾞ", "\u1112\u1161\u11ab", "ខ្មែ", "क्षि", "語"],
    ],
)
def test_no_cut_is_within_a_grapheme(graphemes):
    text = "".join(graphemes)
    cuts = {len("".join(graphemes[:count])) for count in range(len(graphemes) + 1)}
    assert {cut for at in range(len(text)) for cut in Boundaries(text).widen(at, at)} <= cuts


def test_a_number_or_a_latin_word_is_no_part_of_a_thai_word():
    assert list(split_words("ปี2548 iphoneใหม่")) == ["ปี", "2548", " ", "iphone", "ใหม่"]
