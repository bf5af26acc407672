"""A label for the rest, keywords with a *, names as keywords, and labels that nothing matches."""

import random

import pyarrow as pa
import pytest
from support import column, command, create, error_of, evaluate, fetch, info, refused, store

import maxent_duckdb as mx

TOPICS = {
    "card_arrival": "card arrived arrives post waiting week letter",
    "CardLinking": "card link linked app add connect screen",
    "lost/stolen card": "card lost stolen thief wallet police block",
    "my_refund": "refunds refunded money back shop return seller",
    "weather": "rain sun cloud wind storm cold snow",
    "cooking": "oven salt flour pan boil onion soup",
}
NAMES = list(TOPICS)[:4]


def drawn(rows, seed):
    chance = random.Random(seed)
    common = ["my", "the", "a", "is", "it", "please", "today", "and"]
    return [
        (" ".join(chance.sample(TOPICS[topic].split(), 3) + chance.sample(common, 4)), topic)
        for topic in chance.choices(list(TOPICS), k=rows)
    ]


POOL, FRESH = drawn(600, 0), drawn(200, 1)


def only(labels, rows):
    return [row for row in rows if row[1] in labels]


def or_other(labels, rows):
    return [(text, label if label in labels else "other") for text, label in rows]


def texts(rows):
    return pa.table({"text": [text for text, _ in rows]})


@pytest.mark.slow
def test_the_rest_takes_what_belongs_to_no_topic(con):
    """Fewer than half of a topic's rows hold its keyword, and most rows are of neither topic."""
    words = [("weather", "rain"), ("weather", None), ("cooking", "oven"), ("other", "\u3000")]
    create(con, "words", words, "label, keyword")
    create(con, "docs", [text for text, _ in POOL], "text")
    store(con, "model", "maxent_train('docs', keywords := 'words')")
    assert evaluate(con, or_other(["weather", "cooking"], FRESH))["accuracy"] > 0.95
    assert (info(con)["labelled_documents"], info(con)["warnings"]) == (0, [])


@pytest.mark.slow
def test_the_rest_beside_labelled_rows_is_the_same_in_any_order(con):
    rows = [
        (text, label if at < 30 else None)
        for at, (text, label) in enumerate(or_other(["weather"], POOL))
    ]
    for name, order in (("model", rows), ("again", rows[::-1])):
        create(con, "docs", order)
        mx.train(con, "docs", f"temp.{name}", keywords={"weather": "rain", "other": None})
    assert evaluate(con, or_other(["weather"], FRESH))["accuracy"] > 0.95
    assert info(con)["labelled_documents"] == 30
    assert info(con)["fingerprint"] == info(con, "again")["fingerprint"]


@pytest.mark.slow
@pytest.mark.parametrize(("split", "blank"), [(str, []), (str.split, "")], ids=["text", "tokens"])
def test_a_star_stands_for_any_ending(con, split, blank):
    docs = pa.table({"text": [split(text) for text, _ in POOL]})
    keywords = {"my_refund": ["refund*", "refund", "efund*"], "other": blank}
    with pytest.warns(UserWarning, match="No row holds"):
        mx.train(con, docs, "temp.model", keywords=keywords)
    assert info(con)["warnings"] == [
        f'No row holds the keyword "{word}", so it was left out.' for word in ("efund*", "refund")
    ]
    fresh = pa.table({"text": [split(text) for text in ("refunds", "refunded", "seller", "rain")]})
    found = mx.predict(con, "model", fresh).df()["predicted_label"]
    assert found.tolist() == ["my_refund"] * 3 + ["other"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("card_arrival", {"card*", "arri*"}),
        ("ATMSupport", {"atm", "supp*", "atmsupp*"}),
        ("Sci/Tech", {"sci", "tech*"}),
        ("C++ or C#?", {"c++", "or", "c#"}),
        ("Überweisung", {"überweis*"}),
        ("银行卡", {"银行", "行卡"}),
        ("カードの紛失", {"カード", "の", "紛失"}),
    ],
)
def test_the_keywords_of_a_name(con, name, words):
    assert set(con.execute("SELECT _maxent_name_keywords(?)", [name]).fetchone()[0]) == words


@pytest.mark.slow
def test_names_alone_give_a_model_that_is_ready_for_the_unmatched(con):
    """Four names share "card", and "my" is in one name and in half the rows."""
    names = [*NAMES, "weather", "???", "CardSwallowed"]
    with pytest.warns(UserWarning, match="No row matches"):
        mx.train(con, texts(only(NAMES, POOL)), "temp.model", keywords=names)
    [warning] = info(con)["warnings"]
    assert warning.endswith('of them: "???", "CardSwallowed", "weather".')
    assert info(con)["labelled_documents"] == 0
    assert evaluate(con, only(NAMES, FRESH))["accuracy"] > 0.95
    create(con, "answers", only(["weather"], POOL)[:5])
    store(con, "updated", "maxent_update('model', 'answers', new_labels := false)")
    store(con, "model", "updated")
    assert evaluate(con, only([*NAMES, "weather"], FRESH))["accuracy"] > 0.95


@pytest.mark.slow
def test_the_estimator_takes_names():
    fitted = mx.MaxentClassifier(keywords=NAMES).fit([text for text, _ in only(NAMES, POOL)])
    assert fitted.classes_.tolist() == sorted(NAMES)
    assert fitted.score(*zip(*only(NAMES, FRESH), strict=True)) > 0.95


@pytest.mark.parametrize("keywords", [{"a": ["x", 1]}, ["a", 1], [("a", "x"), ("b", "y")]])
def test_keywords_of_another_shape_are_refused(con, keywords):
    with pytest.raises(mx.MaxentError, match="a list of the labels' names"):
        mx.train(con, texts(POOL), "temp.model", keywords=keywords)


@pytest.mark.slow
def test_keywords_under_another_heading_are_not_passed_over(con):
    create(con, "words", [("weather", "rain"), ("weather", "sun"), ("card", "post")], "label, cue")
    create(con, "docs", POOL[:20])
    with refused('no column "keyword"'):
        fetch(con, "FROM maxent_train('docs', keywords := 'words')")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "labels"),
    [
        ("Label\ncard_arrival\nmy_refund\n", ["card_arrival", "my_refund"]),
        ("label,Keyword \nweather,rain*\nother,\n", ["other", "weather"]),
    ],
    ids=["names", "rest"],
)
def test_the_command_takes_such_files(con, tmp_path, content, labels):
    def write(name, content):
        (tmp_path / name).write_text(content)
        return tmp_path / name

    source = write("a.csv", "\n".join(["text", *(text for text, _ in POOL)]))
    model = tmp_path / "model.parquet"
    command("train", source, "--keywords", write("words.csv", content), "-o", model)
    assert column(con, f"SELECT label FROM '{model}' WHERE kind = 'label' ORDER BY 1") == labels
    misnamed = write("words.csv", "label,keywords\nweather,rain\ncooking,oven\n")
    assert 'no column "keyword"' in error_of("train", source, "--keywords", misnamed, "-o", model)


@pytest.mark.slow
def test_cross_validation_judges_a_label_as_it_was_learnt(con):
    codes = {"weather": 10, "cooking": 20}
    rows = [(text, codes[label]) for text, label in only(codes, POOL)[:40]]
    create(con, "docs", rows, "text, code")
    create(con, "words", [("010", "rain"), ("020", "oven")], "label, keyword")
    options = "folds := 2, label_column := 'code', keywords := 'words'"
    found = fetch(
        con, f"SELECT code, predicted_label FROM maxent_cross_validate('docs', {options})"
    )
    assert sorted(found) == sorted((f"0{code}",) * 2 for _, code in rows)
