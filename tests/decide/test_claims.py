"""What is said of a model is true: on templates, on short texts, and on rows that it has seen."""

import random
import re
from pathlib import Path

import numpy as np
import pytest
from support import (
    column,
    command,
    corpus,
    create,
    error_of,
    fetch,
    inbox,
    info,
    records,
    refused,
    scalar,
    store,
    train,
)

import maxent_duckdb as mx

DATA = Path(__file__).parents[2] / "data"
TICKETS = f"(SELECT *, body AS text, team AS label FROM '{DATA / 'tickets.parquet'}')"


def name_of(chance):
    return "".join(chance.choices("bdfgklmnprst", k=3) + chance.choices("aeiou", k=4)).title()


@pytest.mark.slow
@pytest.mark.parametrize("trainer", [{}, {"method": "inequality"}])
@pytest.mark.parametrize(
    "ending", [lambda chance: f"Order {chance.randrange(10**6, 10**7)}", name_of]
)
def test_near_copies_leave_together(con, ending, trainer):
    chance, rows = random.Random(0), corpus(600, words=12, vocabulary=600, signal=0.3)
    templated = [
        (f"{text} {ending(chance)}", label) for text, label in rows[:300] for _ in range(5)
    ]
    create(con, "docs", templated)
    create(con, "fresh", [(f"{text} {ending(chance)}", label) for text, label in rows[300:]])
    mx.train(con, "docs", "temp.model", **trainer)
    truth = scalar(con, "SELECT accuracy FROM maxent_evaluate('model', 'fresh')")
    held_out = mx.cross_validate(con, "docs", 3, **trainer)
    assert truth < 0.8
    assert info(con)["held_out_accuracy"] < truth + 0.08
    assert (
        held_out.aggregate("avg((label = predicted_label)::INTEGER)").fetchall()[0][0]
        < truth + 0.08
    )


@pytest.mark.slow
def test_a_template_counts_once_in_self_training_and_in_suggestions(con):
    chance = random.Random(0)
    reply = "Thank you {}, I am out of the office until Monday and will answer your message then"
    create(con, "replies", [reply.format(name_of(chance)) for _ in range(1500)], "text")
    store(con, "english", f"{TICKETS} WHERE language = 'en'")
    store(con, "pool", "(SELECT text FROM english ORDER BY id LIMIT 300)")
    store(con, "later", "(FROM english ORDER BY id OFFSET 300)")
    store(con, "flooded", "pool UNION ALL FROM replies")
    accuracies = []
    for docs in ("pool", "flooded"):
        store(con, "model", f"maxent_train('{docs}', keywords := '{DATA / 'keywords.csv'}')")
        accuracies += column(con, "SELECT accuracy FROM maxent_evaluate('model', 'later')")
    assert accuracies[1] > accuracies[0] - 0.04 > 0.6
    suggested = column(con, "SELECT text FROM maxent_suggest('model', 'flooded', top := 60)")
    assert len(suggested) == 60
    assert sum("out of the office" in text for text in suggested) <= 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "served", ["router", "maxent_compact('router')", "_maxent_served_rows('router')"]
)
def test_a_text_with_far_less_in_it_than_the_training_rows_is_not_routed(con, served):
    train(con, fetch(con, f"SELECT text, label FROM {TICKETS} WHERE split = 'train' ORDER BY id"))
    store(con, "cuts", "(SELECT NULL AS label, 0.3 AS threshold)")
    store(con, "router", "maxent_with_thresholds('model', 'cuts')")
    store(con, "served", served)
    inbox(con, ["hello", "ok", "thank you", "I was charged twice and would like a refund"])
    expected = [None, None, None, "billing"]
    assert (
        column(con, "SELECT routed_label FROM maxent_route('served', 'inbox') ORDER BY id")
        == expected
    )
    assert (
        list(mx.predict(con, "served", "inbox").to_arrow_table()["routed_label"].to_pylist())
        == expected
    )


@pytest.mark.slow
def test_short_texts_are_routed_where_many_training_rows_are_short(con):
    rows = corpus(200, words=120, signal=0.5) + [(f"w{word}", "l00") for word in range(13)] * 3
    train(con, rows + [(f"w{word}", "l01") for word in range(13, 26)])
    store(con, "cuts", "(SELECT NULL AS label, 0.0 AS threshold)")
    inbox(con, ["w3"])
    assert scalar(con, "SELECT routed_label FROM maxent_route('model', 'inbox', 'cuts')") == "l00"


ROWS = corpus(900, signal=0.5)


@pytest.mark.slow
def test_a_challenger_with_merged_labels_is_refused_by_name(con):
    merged = [(text, label.replace("l02", "l01")) for text, label in ROWS]
    train(con, ROWS[:400])
    train(con, merged[:100], name="challenger")
    create(con, "fresh", merged[400:])
    with refused(r"lacks the labels \[l02\]"):
        fetch(con, "FROM maxent_challenge('model', 'challenger', 'fresh')")


@pytest.mark.slow
def test_rows_of_a_label_that_only_the_challenger_has_are_no_gain(con):
    train(con, [row for row in ROWS[:400] if row[1] != "l02"])
    train(con, ROWS[:400], name="challenger")
    create(con, "fresh", ROWS[400:])
    [found] = records(con, "FROM maxent_challenge('model', 'challenger', 'fresh')")
    assert found["documents"] == sum(label != "l02" for _, label in ROWS[400:])
    assert found["gain_low"] < 0


SERVED = ["maxent_compact('model')", "_maxent_served_rows('model')"]


@pytest.mark.slow
@pytest.mark.parametrize("served", SERVED)
def test_a_served_model_is_not_judged_on_its_training_rows(con, served, tmp_path):
    train(con, ROWS[:400])
    train(con, ROWS[400:600], name="challenger")
    store(con, "served", served)
    create(con, "own", ROWS[:400])
    create(con, "fresh", ROWS[600:])
    with refused("about 400 of these 400 rows"):
        fetch(con, "FROM maxent_challenge('served', 'challenger', 'own')")
    assert (
        scalar(con, "SELECT documents FROM maxent_challenge('served', 'challenger', 'fresh')")
        == 300
    )

    for name in ("served", "own", "fresh", "model"):
        con.table(name).to_parquet(str(tmp_path / f"{name}.parquet"))
    small, full = tmp_path / "served.parquet", tmp_path / "model.parquet"
    goal, router = ["--min-precision", 0.7], tmp_path / "router.parquet"
    assert "prove nothing" in error_of(
        "threshold", small, tmp_path / "own.parquet", *goal, "-o", router
    )
    command("threshold", small, tmp_path / "fresh.parquet", *goal, "-o", router)
    before = full.read_bytes()
    assert "would be lost" in error_of(
        "threshold", small, tmp_path / "fresh.parquet", *goal, "-o", full
    )
    assert full.read_bytes() == before


@pytest.mark.slow
def test_a_sketch_tells_how_many_rows_were_seen_and_raises_no_false_alarm(con):
    train(con, ROWS[:400])
    store(con, "small", "maxent_compact('model')")
    seen = "SELECT seen FROM _maxent_seen_in('small', 'given_rows', NULL, 0.5)"
    for seed in range(1, 9):
        create(con, "given_rows", corpus(25 * seed, seed=seed, vocabulary=400) * 3)
        assert scalar(con, seen) == 0
    create(con, "given_rows", ROWS[200:800])
    assert scalar(con, seen) == pytest.approx(200, abs=25)


@pytest.fixture
def keyword_model(con):
    create(con, "words", [("l00", "w1"), ("l01", "w15"), ("l02", "w30")], "label, keyword")
    create(con, "pool", [text for text, _ in ROWS[:300]], "text")
    create(con, "truth", ROWS[:300])
    store(con, "started", "maxent_train('pool', keywords := 'words')")
    return con


@pytest.mark.slow
def test_a_keyword_model_has_no_shares_and_cannot_forget_what_it_adopted(keyword_model):
    with refused("label a random sample"):
        fetch(keyword_model, "FROM maxent_shares('started', 'pool')")
    with refused("self-training adopted .* train again without them"):
        fetch(keyword_model, "FROM maxent_forget('started', 'truth')")
    store(keyword_model, "blank", "(SELECT text, NULL::VARCHAR AS label FROM pool LIMIT 20)")
    with refused("self-training adopted"):
        fetch(keyword_model, "FROM maxent_forget('started', 'blank')")


@pytest.mark.slow
def test_merging_with_a_keyword_model_adds_no_labelled_rows(keyword_model):
    train(keyword_model, ROWS[300:370])
    adopted = info(keyword_model, "started")["adopted_documents"]
    for pair in ("'model', 'started'", "'started', 'model'"):
        store(keyword_model, "merged", f"maxent_merge({pair})")
        found = info(keyword_model, "merged")
        assert (found["labelled_documents"], found["adopted_documents"]) == (70, adopted)


@pytest.mark.slow
def test_a_report_says_that_a_keyword_model_learnt_from_the_rows(keyword_model, tmp_path):
    model, rows, page = (tmp_path / name for name in ("m.parquet", "rows.parquet", "page.html"))
    keyword_model.table("truth").to_parquet(str(rows))
    for served in ("started", "maxent_compact('started')"):
        keyword_model.sql(f"FROM {served}").to_parquet(str(model))
        command("report", model, rows, "-o", page)
        assert "The model was trained on" in page.read_text()


@pytest.mark.matrix
@pytest.mark.parametrize("trainer", [{}, {"method": "inequality"}])
def test_a_column_that_says_nothing_earns_a_warning(con, trainer):
    labels = np.random.default_rng(0).choice(["a", "b", "c"], 400, p=[0.6, 0.3, 0.1]).tolist()
    create(con, "docs", [(text, label) for (text, _), label in zip(ROWS, labels, strict=False)])
    with pytest.warns(UserWarning, match="no better than always giving the commonest label"):
        mx.train(con, "docs", "temp.model", **trainer)
    train(con, ROWS[:400])
    assert info(con)["warnings"] == []


@pytest.mark.slow
def test_the_commands_say_what_could_be_proved(con, tmp_path):
    train(con, corpus(400, signal=0.9))
    create(con, "sample", corpus(30, seed=1, signal=0.9, words=16) * 20)
    for name in ("model", "sample"):
        con.table(name).to_parquet(str(tmp_path / f"{name}.parquet"))
    files = tmp_path / "model.parquet", tmp_path / "sample.parquet", "-o", tmp_path / "r.parquet"
    advice = (
        r"These [23]\d distinct rows could prove 0\.8\d\. About 1\d0 such rows would prove 0\.95"
    )
    assert re.search(advice, error_of("threshold", *files))
    with pytest.warns(UserWarning, match="No threshold proves .* [23]. distinct rows"):
        mx.train(con, "sample", "temp.router", min_precision=0.95)


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("rows", "trainer"), [(1100, {}), (200, {}), (1100, {"method": "inequality"})]
)
def test_what_only_one_row_has_is_not_served(con, rows, trainer):
    private = [("my card 4111222233334444 w1 w2", "l00")] * 2 + [("pin 9077X3", "l00")] * 12
    private += [("booking AB12CD w15", "l01"), ("this is Przybylski w30", "l02")]
    create(con, "docs", corpus(rows) + private)
    mx.train(con, "docs", "temp.model", **trainer)
    served = "|".join(
        column(con, "SELECT DISTINCT concat(feature) FROM _maxent_served_rows('model')")
    )
    assert "w15" in served
    assert not any(secret in served for secret in ("4111", "ab12", "12cd", "9077"))
    assert ("przybylski" in served) == (rows < 1000)


@pytest.mark.slow
def test_training_rows_with_a_word_in_front_prove_nothing(con, tmp_path):
    letters = str.maketrans("0123456789", "abcdefghij")
    rows = corpus(400, vocabulary=3000, words=16, signal=0.3)
    rows = [(text.translate(letters), label) for text, label in rows]
    train(con, rows)
    create(con, "replies", [(f"RE: {text}", label) for text, label in rows])
    for name in ("model", "replies"):
        con.table(name).to_parquet(str(tmp_path / f"{name}.parquet"))
    files = tmp_path / "model.parquet", tmp_path / "replies.parquet", "-o", tmp_path / "r.parquet"
    assert "prove nothing" in error_of("threshold", *files)


@pytest.mark.slow
def test_a_model_that_proved_nothing_does_not_replace_a_router(con, tmp_path):
    train(con, ROWS[:400])
    for name, cut in (("proved", 0.5), ("unproved", "NULL")):
        store(con, "cuts", f"(SELECT NULL AS label, {cut} AS threshold)")
        path = str(tmp_path / f"{name}.parquet")
        con.sql("FROM maxent_with_thresholds('model', 'cuts')").to_parquet(path)
    command("publish", tmp_path / "proved.parquet", tmp_path / "live")
    assert "route nothing" in error_of("publish", tmp_path / "unproved.parquet", tmp_path / "live")


@pytest.mark.slow
def test_a_keyword_that_no_row_holds_is_no_skipped_row(con):
    words = [("l00", "w1"), ("l00", "absent"), ("l01", "w15"), ("l02", "missing")]
    create(con, "words", words, "label, keyword")
    create(con, "pool", [text for text, _ in ROWS[:100]], "text")
    store(con, "model", "maxent_train('pool', keywords := 'words')")
    found = info(con)
    assert found["documents"] + found["skipped_documents"] == 100
    assert "absent" in str(found["warnings"])
