"""The comparison on a phone and on paper."""

import re

import pytest

LINES = """one => {
    const range = document.createRange();
    range.selectNodeContents(one);
    return range.getClientRects().length;
}"""


def collections(draw, count):
    return draw([(f"see topic{n % count} here n{n}", f"set{n % count}") for n in range(12 * count)])


@pytest.fixture(scope="module")
def two(draw):
    return collections(draw, 2)


def test_the_result_is_a_whole_word_and_the_line_of_chance_has_a_label(read, two):
    page = read(two)
    result = page.locator("#headline b").first
    assert (result.inner_text(), result.evaluate(LINES)) == ("Distinguishable", 1)
    label = page.locator(".scale small")
    assert label.inner_text() == "50%, a guess"
    assert label.bounding_box()["x"] + 50 < page.locator(".pair .number b").evaluate(
        "one => one.getBoundingClientRect().left"
    )


def test_the_result_is_a_whole_word_on_paper(on_paper, two):
    assert re.search(r"Distinguishable +100.0%", on_paper(two)[0])


def test_every_collection_and_pair_is_printed_with_each_marker_beside_its_contexts(on_paper, draw):
    printed = "".join(on_paper(collections(draw, 7)))
    beside = re.findall(r"^ *(topic\d) +(?:100.0% +)?see \1 here n\d+", printed, re.M)
    assert beside == [f"topic{n}" for n in range(7)]
    assert len(re.findall(r"set\d against set\d .* distinguishable", printed)) == 21
