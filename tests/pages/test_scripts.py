"""Thai and Chinese on both pages, and the comparison's own parts."""

import random
from pathlib import Path
from unicodedata import category

import pytest
from support import create

from maxent_duckdb._pages.cutting import may_cut

WORDS = {
    "th_food": ["ก๋วยเตี๋ยว", "ร้านอาหาร"],
    "th_bank": ["บัตรเครดิต", "ดอกเบี้ย"],
    "zh_sport": ["足球世界杯", "奥林匹克"],
    "zh_money_" + "and_a_very_long_name" * 4: ["证券交易所", "人民币汇率"],
}
FILLERS = {
    "th": ["ที่", "นี่", "มาก", "วัน", "ฉัน", "คุณ", "ดี", "แล้ว", "ไป", "ซื้อ", "ของ", "ผม"],
    "zh": list("我你他的了在是有和不这那"),
}
MARKUP = "<img src=x onerror=alert(1)>"

# Each piece of text that begins within a grapheme of the passage that it is in.
SPLIT_GRAPHEMES = """() => [...document.querySelectorAll('blockquote, .context, .run, .chip')]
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
        assert sorted(chips.locator(".features .chip").all_inner_texts()[:2]) == sorted(words)
    reasons = page.locator(".reasons .chip:first-child bdi").all_inner_texts()
    assert {word for words in WORDS.values() for word in words} >= set(reasons[:4])
    assert page.locator("#mistakes blockquote mark").count() > 50
    assert page.evaluate(SPLIT_GRAPHEMES) == []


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
    assert "แล้ว" in page.locator(".features .chip").all_inner_texts()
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
        runs = collection.locator(".run").all_inner_texts()
        assert runs[0] in words
        assert len(set(runs)) == len(runs)
        assert collection.locator(".context mark").first.inner_text() == runs[0]
    assert page.evaluate(SPLIT_GRAPHEMES) == []
    assert MARKUP in page.inner_text("#markers")
    assert "topic" in page.inner_text(".note").lower()
    assert page.locator(".pair").count() == 10
    assert page.locator(".matrix td[data-name]:not(.mirror):visible").count() == 10
    assert "q is the share of flukes" in page.inner_text("#pairs")
    assert "z is how far" in page.inner_text("#markers")


@pytest.mark.parametrize(
    "graphemes",
    [
        ["น้ำ", "ที่", "เก", "ม"],
        ["👍🏽", "👨\u200d👩\u200d👧", "🇹🇭", "🇨🇳", "❤\ufe0f"],
        ["e\u0301", "ｶﾞ", "\u1112\u1161\u11ab", "ខ្មែ", "क्षि", "語"],
    ],
)
def test_where_a_text_may_be_cut(graphemes):
    text = "".join(graphemes)
    cuts = [len("".join(graphemes[:count])) for count in range(len(graphemes) + 1)]
    assert [at for at in range(len(text) + 1) if may_cut(text, at)] == cuts
