"""The report's figures, its order, and its warning."""

import html
import json
import random
from collections import Counter

import pytest
from support import command, corpus, create, tagged_corpus, train

MARKUP = "<img src=x onerror=alert(1)>"
LONG = "</svg><script>" + "VeryLongLabelWithNoSpace" * 4


def rows_of(folder, name, *options):
    files = folder / "model.parquet", folder / "rows.parquet"
    return json.loads(command(name, *files, *options, "--format", "json"))


def check_weakest(page, folder):
    """The page leads with the printed table's lowest F1."""
    printed = json.loads((folder / "printed.json").read_text("utf-8"))
    printed.sort(key=lambda row: (row["f1"], -row["support"]))
    cards = page.locator("section").first.locator("article h3").all_text_contents()
    assert cards[:3] == [f"{row['label']} F1 {row['f1']:.0%}" for row in printed[:3]]
    return printed


@pytest.fixture(scope="module")
def four_rows():
    """Half to train on. Long labels, markup, and a long text with the wrong label."""
    rows = [
        (f"{text} {MARKUP}", label + LONG)
        for text, label in corpus(9600, 4, vocabulary=400, words=12, signal=0.65)
    ]
    others = " ".join(text for text, label in rows[:200] if label.startswith("l01"))
    rows[-1] = (f"{others} {'x' * 300} finale".replace(MARKUP, ""), "l00" + LONG)
    return rows[:4800], rows[4800:]


@pytest.fixture(scope="module")
def four(draw, four_rows):
    training, fresh = four_rows
    return draw(fresh, training)


@pytest.fixture(scope="module")
def four_predicted(four):
    return rows_of(four, "predict")


def test_four_long_labels_and_large_counts(read, four, four_predicted):
    page = read(four)
    check_weakest(page, four)
    counts = Counter((row["label"], row["predicted_label"]) for row in four_predicted)
    right = sum(count for (truth, given), count in counts.items() if truth == given)
    assert f"{right / 4800:.1%}" == page.inner_text("#headline b")
    assert max(counts.values()) > 1000
    cells = page.locator(".matrix td:visible b").all_inner_texts()
    assert cells == [f"{count:,}" for _, count in sorted(counts.items())]
    assert MARKUP in page.inner_text("#mistakes")
    assert "finale" in page.inner_text("#mistakes details")
    assert "words" in page.inner_text("#evidence")
    assert page.locator("#recall .legend > span").count() == 4


def test_a_floor_keeps_the_rows_that_the_page_says(read, four, four_predicted):
    row = read(four).locator("#floors tr").last
    aim, floor, precision, coverage = row.locator("td").all_inner_texts()
    kept = [one for one in four_predicted if one["probability"] >= float(floor)]
    right = sum(one["label"] == one["predicted_label"] for one in kept) / len(kept)
    assert (aim, precision, coverage) == ("99%", f"{right:.1%}", f"{len(kept) / 4800:.1%}")
    assert len(kept) < 4800


def test_as_many_new_rows_as_it_was_trained_on_bring_no_warning(read, four):
    page = read(four)
    assert page.locator("#trained-on").count() == 0
    assert "of these are new to it" in page.inner_text("header")


@pytest.fixture(scope="module")
def leaked(draw, four, four_rows):
    training, fresh = four_rows
    return draw(training[:60] + fresh[:140], model=four / "model.parquet")


def test_training_rows_among_new_ones_bring_the_warning(read, leaked):
    found = read(leaked).inner_text("#trained-on").partition("at least ")[2].split()[0]
    assert 50 <= int(found) <= 60


@pytest.fixture(scope="module")
def many(draw):
    """500 labels with a word each. The rows of three mostly have another label's."""
    astray = {417: 5, 33: 4, 250: 3}

    def rows(name, each, strays):
        return [
            (f"w{label + (copy < strays.get(label, 0))} {name}{label}x{copy}", f"label_{label}")
            for label in range(500)
            for copy in range(each)
        ]

    return draw(rows("new", 5, astray), rows("old", 3, {}))


def test_the_weakest_of_500_labels_lead_with_rivals_and_examples(read, many):
    page = read(many)
    assert check_weakest(page, many)[0]["label"] == "label_417"
    card = page.locator("#weakest article").first
    assert card.locator(".lost .chip").all_inner_texts() == ["label_418 5"]
    assert [text[:11] for text in card.locator("blockquote").all_inner_texts()] == [
        "w418 new417"
    ] * 2
    assert page.locator("#labels th[scope=row]").count() == 500


@pytest.fixture(scope="module")
def tagged(draw):
    """Some rows lose a label's words, and some gain another's."""
    chance, rows = random.Random(0), []
    for number, (text, tags) in enumerate(tagged_corpus(1200)):
        words = [word for word in text.split() if chance.random() < 0.6]
        words += [f"{chance.choice('abc')}{chance.randrange(5)}"] * (chance.random() < 0.5)
        rows.append((" ".join([*words, f"n{number}"]), tags))
    return draw(rows[600:], rows[:600])


@pytest.fixture(scope="module")
def tagged_answers(tagged):
    """What `predict` gives at a floor, asked once."""
    answers = {}

    def at(floor):
        if floor not in answers:
            answers[floor] = rows_of(tagged, "predict", *["--min-probability", floor] * bool(floor))
        return answers[floor]

    return at


def test_multi_label_floors_give_what_predict_gives(read, tagged, tagged_answers):
    page = read(tagged)
    for place in (1, 3):
        row = page.locator("#floors tr").nth(place)
        _, floor, *figures = row.locator("td").all_inner_texts()
        answers = tagged_answers(None if floor == "none" else floor)
        given = [one["predicted_labels"] for one in answers]
        hits = sum(len({*one["predicted_labels"]} & {*one["label"]}) for one in answers)
        truths = sum(len(one["label"]) for one in answers)
        shares = hits / sum(map(len, given)), sum(map(bool, given)) / 600, hits / truths
        assert figures == [f"{share:.1%}" for share in shares]
    assert shares[0] >= 0.95
    assert f"--min-probability {floor}" in page.inner_text("#next")


def test_a_rows_right_missed_and_wrong_labels_are_told_apart(read, tagged, tagged_answers):
    answers, kinds = {one["text"]: one for one in tagged_answers(None)}, Counter()
    for card in read(tagged).locator("#mistakes article, .example").all():
        answer = answers[card.locator("blockquote").inner_text()]
        truths, given = set(answer["label"]), set(answer["predicted_labels"])
        expected = {"right": truths & given, "missed": truths - given, "wrong": given - truths}
        for kind, names in expected.items():
            assert set(card.locator(f".{kind} bdi").all_inner_texts()) == names
            kinds[kind] += len(names)
    assert min(kinds.values()) > 0


@pytest.fixture(scope="module")
def retraced(draw):
    """So few words that no feature gives a single row away."""
    rows = [("refund please", "billing"), ("app crash", "tech")] * 5
    return draw(rows, rows)


def test_the_training_rows_themselves_bring_the_warning_and_no_floor(read, retraced):
    page = read(retraced)
    assert "trained on these rows" in page.inner_text("#trained-on")
    assert "Judge it on new rows" in page.inner_text("#next")
    assert "no mistake" in page.inner_text("#weakest")


def test_the_command_on_the_page_reads_the_column_that_was_judged(con, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = corpus(1500, signal=0.4)
    train(con, rows[:300])
    create(con, "fresh", rows[300:], "subject, label")
    (tmp_path / "my models").mkdir()
    con.execute("COPY model TO 'my models/m.parquet'; COPY fresh TO 'fresh.parquet'")
    command(
        "report", "my models/m.parquet", "fresh.parquet", "--text-column", "subject", "-o", "p.html"
    )
    typed = "predict 'my models/m.parquet' SOURCE --text-column subject"
    assert typed in html.unescape((tmp_path / "p.html").read_text("utf-8"))
