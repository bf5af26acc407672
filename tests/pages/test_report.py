"""The report's figures, its order, and its warning."""

import html
import json
import os
import random
import re
from collections import Counter
from math import log
from unicodedata import normalize

import pytest
from support import command, corpus, create, tagged_corpus, train

from maxent_duckdb._pages.wording import name

MARKUP = "<img src=x onerror=alert(1)>"
MANY = 500 if os.environ.get("MAXENT_FULL_TESTS") else 60
LONG = "</svg><script>" + "VeryLongLabelWithNoSpace" * 4


def rows_of(folder, action, *options):
    files = folder / "model.parquet", folder / "rows.parquet"
    return json.loads(command(action, *files, *options, "--format", "json"))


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
    assert "All of these rows are new to it" in page.inner_text("header")


@pytest.fixture(scope="module")
def leaked(draw, four, four_rows):
    training, fresh = four_rows
    return draw(training[:60] + fresh[:140], model=four / "model.parquet")


def test_training_rows_among_new_ones_bring_the_warning(read, leaked):
    assert "trained on 60 of these rows" in read(leaked).inner_text("#trained-on")


def test_a_compact_model_says_that_it_cannot_tell(read, compacted):
    page = read(compacted)
    assert "does not list its training rows" in page.inner_text("header")
    assert "Make sure that it was not trained" in page.inner_text("#next")


@pytest.fixture(scope="module")
def compacted(draw, four, four_rows):
    command("compact", four / "model.parquet", "-o", four / "compact.parquet")
    return draw(four_rows[1][:50], model=four / "compact.parquet")


@pytest.fixture(scope="module")
def many(draw):
    """Many labels with a word each. The rows of three mostly have another label's."""
    astray = {41: 5, 33: 4, 25: 3}

    def rows(age, each, strays):
        return [
            (f"w{label + (copy < strays.get(label, 0))} {age}{label}x{copy}", f"label_{label}")
            for label in range(MANY)
            for copy in range(each)
        ]

    return draw(rows("new", 5, astray), rows("old", 3, {}))


def test_the_weakest_of_many_labels_lead_with_rivals_and_examples(read, many):
    page = read(many)
    assert check_weakest(page, many)[0]["label"] == "label_41"
    card = page.locator("#weakest article").first
    assert card.locator(".lost .chip").all_inner_texts() == ["label_42 5"]
    assert [text[:9] for text in card.locator("blockquote").all_inner_texts()] == ["w42 new41"] * 2
    assert page.locator("#labels th[scope=row]").count() == MANY


def test_the_folded_parts_are_printed(on_paper, many):
    printed = "".join(on_paper(many))
    listed = re.findall(
        r"^ *label_(\d+) +5 ", printed.partition("Lowest F1 first. Average")[2], re.M
    )
    assert sorted(map(int, listed)) == list(range(MANY))
    assert re.search(r"Stated +Labels +Mean +Right", printed)


def test_each_row_of_a_partial_matrix_holds_all_of_its_labels_rows(read, confused):
    page = read(confused)
    supports = Counter(row["label"] for row in rows_of(confused, "predict"))
    rows = page.locator(".matrix tbody tr").all()
    assert 0 < len(rows) < len(supports)
    for row in rows:
        counts = map(int, row.locator("td b").all_text_contents())
        assert sum(counts) == supports[row.locator("th bdi").text_content()]
    assert page.locator(".matrix td[data-name=others]").count() > 0


@pytest.fixture(scope="module")
def confused(draw):
    """So weak a model of 30 labels that the true label is seldom its runner-up."""
    rows = corpus(900, labels=30, vocabulary=120, words=14, signal=0.25)
    return draw(rows[600:], rows[:600])


def figures(card):
    """A card's reasons, with the rest and the baseline, and the total that it states."""
    chips = [text.rsplit(" ", 1) for text in card.locator(".reasons .chip").all_inner_texts()]
    return {reason: float(size) for reason, size in chips}, float(
        card.locator(".total b").inner_text()
    )


def test_reasons_add_up_to_the_log_odds_over_the_true_label(read, confused, con):
    files = f"'{confused / 'model.parquet'}', '{confused / 'rows.parquet'}'"
    query = f"SELECT text, candidate_label, probability, rank FROM maxent_probabilities({files})"
    answers = {(text, label): rest for text, label, *rest in con.execute(query).fetchall()}
    ranks = []
    for card in read(confused).locator("#mistakes article").all():
        text = card.locator("blockquote").inner_text()
        given, truth = (card.locator(f".{kind} bdi").inner_text() for kind in ("wrong", "missed"))
        (given_probability, _), (true_probability, rank) = (
            answers[text, given],
            answers[text, truth],
        )
        reasons, total = figures(card)
        assert total == pytest.approx(log(given_probability / true_probability), abs=0.006)
        assert sum(reasons.values()) == pytest.approx(total, abs=0.04)
        assert f"for {given} over {truth}." in card.locator(".total").inner_text()
        ranks.append(rank)
    assert max(ranks) > 2


@pytest.fixture(scope="module")
def columns(draw):
    """Two text columns, a category and a number. One row's label ends in a space."""

    def rows(count, flipped):
        return [
            (
                f"{('invoice', 'crash')[n % 2]} query",
                f"{MARKUP} about my {('refund', 'login')[n % 2]} " + "please " * (n % 5),
                ("pro", "free")[n % 2] if n % 7 else "trial",
                100 * (n % 2) + n % 9,
                ("Billing", "Tech")[(n + (n < flipped)) % 2],
            )
            for n in range(count)
        ]

    fresh = [*rows(12, flipped=2), ("invoice", None, "pro", None, "Billing ")]
    flags = "--text-column subject --text-column body --feature-columns plan,seats"
    return draw(fresh, rows(80, flipped=0), None, "subject, body, plan, seats, label", flags)


def test_each_column_is_named_and_has_the_figure_that_explain_gives(read, columns):
    page = read(columns)
    assert "the columns subject and body, with plan and seats." in page.inner_text("header")
    card = page.locator("#mistakes article", has_text="crash query")
    assert card.locator(".column").all_inner_texts() == ["subject", "body"]
    subject, body = card.locator("blockquote").all_inner_texts()
    assert (subject, body.strip()) == ("crash query", f"{MARKUP} about my login please")
    explained = {
        row["feature"] or "baseline": row["contribution"]
        for row in rows_of(columns, "explain", "--top", 0)
        if (row["label"], row["subject"]) == ("Billing", "crash query")
    }
    reasons, total = figures(card)
    of_cells = [float(size) for size in card.locator(".cell small").all_inner_texts()]
    assert sum([*reasons.values(), *of_cells]) == pytest.approx(total, abs=0.05)
    reasons.pop("the rest", None)
    assert not [reason for reason in reasons if "=" in reason]
    assert reasons == pytest.approx({reason: explained[reason] for reason in reasons}, abs=0.006)
    assert total == pytest.approx(sum(explained.values()), abs=0.006)
    [seats] = [size for reason, size in explained.items() if reason.startswith("seats=")]
    assert card.locator(".cell dd").all_inner_texts() == [
        f"free {explained['plan=free']:+z.2f}",
        f"101.0 {seats:+z.2f}",
    ]


def test_a_blank_cell_is_shown(read, columns):
    card = read(columns).locator("#mistakes article", has_text="Billing␣")
    assert card.locator(".cell", has_text="seats").locator("dd").inner_text() == "(blank) +0.00"


def test_a_label_with_a_trailing_space_looks_different(read, columns):
    page = read(columns)
    card = page.locator("#mistakes article", has_text="Billing␣")
    assert card.locator(".missed bdi, .wrong bdi").all_inner_texts() == ["Billing␣", "Billing"]
    assert "the model lacks the true label" in card.inner_text()
    assert "knows Billing, so Billing␣ counts as wrong in 1 row" in page.inner_text("#next")


def test_labels_that_differ_invisibly_get_different_names():
    labels = ["a é", "a é ", " a é", "a  é", "a\té", "a\xa0é", "a é\n", "a é\u200b", "a e\u0301"]
    names = [name(label) for label in labels]
    assert names[0] == "a é"
    assert len({normalize("NFKC", " ".join(one.split())) for one in names}) == len(labels)
    assert all(one.isprintable() for one in names)
    assert [name(one) for one in ("น้ำ", "می\u200cرود")] == ["น้ำ", "می\u200cرود"]


def test_a_true_label_of_2_0_is_the_models_2(read, numbered):
    page = read(numbered)
    assert page.inner_text("#headline b") == "100.0%"
    assert "no mistake" in page.inner_text("#weakest")
    assert page.locator("#mistakes article, .matrix .orange").count() == 0


def test_an_aim_without_a_floor_says_whether_more_rows_would_prove_it(read, numbered):
    page = read(numbered)
    unproved = page.locator("#floors .unproved").all_inner_texts()
    assert unproved == ["more rows are needed to prove it"] * 3
    assert "Judge it on more rows" in page.inner_text("#next")


@pytest.fixture(scope="module")
def numbered(draw):
    rows = [(f"{('refund', 'crash')[n % 2]} n{n}", n % 2 + 1) for n in range(30)]
    return draw([(text, float(label)) for text, label in rows[20:]], rows[:20])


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
        _, floor, *stated = row.locator("td").all_inner_texts()
        answers = tagged_answers(None if floor == "none" else floor)
        given = [one["predicted_labels"] for one in answers]
        hits = sum(len({*one["predicted_labels"]} & {*one["label"]}) for one in answers)
        truths = sum(len(one["label"]) for one in answers)
        shares = hits / sum(map(len, given)), sum(map(bool, given)) / 600, hits / truths
        assert stated == [f"{share:.1%}" for share in shares]
    assert shares[0] >= 0.95
    assert f"--min-probability {floor}" in page.inner_text("#next")


def test_the_commonest_miss_and_its_advice_are_what_predict_gives(read, tagged, tagged_answers):
    def misses(floor):
        return Counter(
            tag
            for one in tagged_answers(floor)
            for tag in {*one["label"]} - {*one["predicted_labels"]}
        )

    advice = read(tagged).locator("#most-missed")
    tag, floor = advice.locator(".chip").inner_text(), advice.inner_text().split()[-1]
    assert misses(None)[tag] == max(misses(None).values()) > misses(floor)[tag]
    assert f"miss. {misses(None)[tag]} of the" in advice.inner_text()
    assert f"with this one, {misses(floor)[tag]} miss it" in advice.inner_text()


def test_a_tags_reasons_add_up_to_its_log_odds(read, tagged, tagged_answers):
    answers = {one["text"]: one for one in tagged_answers(None)}
    cards = read(tagged).locator("#mistakes article").all()
    assert cards
    for card in cards:
        answer = answers[card.locator("blockquote").inner_text()]
        tag = card.locator(".total bdi").inner_text()
        probability = answer["probabilities"][answer["predicted_labels"].index(tag)]
        reasons, total = figures(card)
        assert total == pytest.approx(log(probability / (1 - probability)), abs=0.006)
        assert sum(reasons.values()) == pytest.approx(total, abs=0.04)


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


@pytest.mark.slow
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
