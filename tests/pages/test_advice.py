"""What the report says of keywords, of rules, and of rows in which it knows no word."""

import pandas as pd
import pytest
from support import command

TRAINING = [
    (f"{words} {filler}?", label)
    for label, words in {"billing": "refund invoice", "tech": "crash error"}.items()
    for filler in ("please", "today", "again", "now", "hello", "thanks", "sorry", "help")
] + [("refund invoice money?", "billing")]
FRESH = [("my refund", "billing"), ("an invoice", "billing"), ("a crash", "tech")]


@pytest.fixture(scope="module")
def foreign(draw):
    """The model knows the question mark, and nothing else, of four rows."""
    unread = [(f"{word}?", "tech") for word in ("ошибка", "сбой", "зависло")]
    return draw([*FRESH * 4, *unread, ("", "billing")], TRAINING)


def test_rows_with_no_known_word_are_named_first_and_are_no_confusion(read, foreign):
    page = read(foreign)
    assert page.inner_text("#unread") == (
        "The model knows no word in 4 of these 16 rows. "
        "They account for 3 of the 3 rows with a mistake."
    )
    first = page.locator("#next li").first
    assert first.locator("blockquote").all_inner_texts() == ["зависло?", "ошибка?", "сбой?"]
    assert "merge" not in page.inner_text("#next")


@pytest.fixture(scope="module")
def mislabelled(draw, foreign):
    rows = [(f"refund {word}", "tech") for word in ("please", "today", "again")]
    return draw(rows, model=foreign / "model.parquet")


def test_rows_that_it_can_read_are_a_confusion_that_more_rows_would_not_cure(read, mislabelled):
    page = read(mislabelled)
    assert "3 rows of tech were given billing. If you cannot" in page.inner_text("#next")
    assert page.locator("#unread, #origin, #suggest, #rules").count() == 0
    assert page.locator(".unproved").all_inner_texts() == ["not reached on these rows"] * 3


@pytest.fixture(scope="module")
def ruled(draw, foreign):
    rules = pd.DataFrame(
        [("app", "tech", "always"), ("gift", "billing", "never"), ("card", "tech", "never")],
        columns=["keyword", "label", "action"],
    )
    rules.to_csv(foreign / "rules.csv", index=False)
    model = foreign / "ruled.parquet"
    command("edit", foreign / "model.parquet", "--rules", foreign / "rules.csv", "-o", model)
    wrong = ["refund in the app", "app invoice", "gift refund", "gift card refund"]
    return draw([*FRESH, ("app crash", "tech"), *((one, "billing") for one in wrong)], model=model)


def test_a_mistake_that_a_rule_made_is_put_down_to_it(read, ruled):
    page = read(ruled)
    assert "its 3 rules" in page.inner_text("header")
    assert page.inner_text("#headline b") == "50.0%"
    assert page.locator("#rules .chip").all_inner_texts() == [
        'always tech for "app" 2 rows',
        'never billing for "gift" 2 rows',
    ]
    assert "merge" not in page.inner_text("#next")
    assert "Check the data" not in page.inner_text("#next")
    card = page.locator("#mistakes article", has_text="app invoice")
    assert card.locator(".rule dd").inner_text() == 'always tech for "app"'
    assert card.locator(".total").inner_text().startswith("Without the rules, -")
    # Two rules forbid both labels of one row.
    assert "3 of 4 rows with a mistake" in page.inner_text("#mistakes")
    assert page.locator(".matrix td[data-name=none]").all_text_contents() == ["1"]


@pytest.fixture(scope="module")
def from_keywords(draw, tmp_path_factory):
    keywords = tmp_path_factory.mktemp("keywords") / "keywords.csv"
    keywords.write_text("label,keyword\nbilling,refund\ntech,crash\n")
    rows = [*FRESH, ("refund now", "tech"), ("refund today", "tech")]
    return draw(rows, [(text, None) for text, _ in TRAINING], flags=f"--keywords {keywords}")


def test_a_keyword_model_says_how_it_began_and_advises_suggest(read, from_keywords, con):
    page = read(from_keywords)
    model = from_keywords / "model.parquet"
    [(adopted,)] = con.sql(f"SELECT adopted_documents FROM maxent_info('{model}')").fetchall()
    assert page.inner_text("#origin") == (
        "It began from keywords for its labels and no labelled row, "
        f"and chose the labels of {adopted} rows itself."
    )
    assert page.inner_text("#suggest code").startswith("maxent-duckdb suggest MODEL SOURCE")
    for wrong in ("Trained on", "Check the data", "merge", "held out in training"):
        assert wrong not in page.inner_text("main")
