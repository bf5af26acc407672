"""maxent_estimate, and its command."""

import json

import pytest
from support import command, create, error_of, fetch, records, refused, scalar, store

SAMPLED = "CASE WHEN id % 5 = 0 THEN label END"


def estimate(con, rows, model="model", options=""):
    store(con, "counted", f"({rows})")
    return records(con, f"FROM maxent_estimate('{model}', 'counted'{options})")


def coverage(con, rows, size, model="model", confidence=0.95):
    """Over 150 samples of `rows`, the share of intervals that hold the truth, and their width."""
    store(con, "population", f"({rows})")
    found = estimate(
        con,
        f"""SELECT text, range AS draw, CASE WHEN row_number() OVER (
            PARTITION BY range ORDER BY md5(range || ' ' || id)
        ) <= {size} THEN label END AS label FROM population CROSS JOIN range(150)""",
        model,
        f", 'draw', {confidence}",
    )
    truths = dict(
        fetch(
            con,
            """SELECT one, count(*) / (SELECT count(*) FROM population)
            FROM (SELECT unnest([label], recursive := true) AS one FROM population) GROUP BY one""",
        )
    )
    assert len(found) == 150 * len(truths)
    held = sum(row["share_low"] <= truths[row["label"]] <= row["share_high"] for row in found)
    return held / len(found), sum(r["share_high"] - r["share_low"] for r in found) / len(found)


@pytest.mark.matrix
@pytest.mark.parametrize(("size", "confidence"), [(100, 0.95), (100, 0.8), (5, 0.95)])
def test_intervals_hold_a_mix_unlike_the_models(trained, size, confidence):
    rows = "FROM fresh WHERE label = 'l00' OR id % 4 = 0"
    held, _ = coverage(trained, rows, size, confidence=confidence)
    assert held >= confidence - 0.02
    assert size == 5 or held < (1 + confidence) / 2 + 0.02


@pytest.mark.slow
def test_random_labels_cost_no_more_than_the_sample_alone(trained):
    rows = "SELECT id, text, 'l0' || md5_number(text) % 3 AS label FROM fresh WHERE id < 300"
    held, width = coverage(trained, rows, 100)
    assert held >= 0.93
    assert width == pytest.approx(2 * 1.96 * (2 / 9 / 100 * (1 - 100 / 300)) ** 0.5, rel=0.1)


@pytest.mark.slow
def test_a_rare_label_that_the_model_lacks(trained):
    rows = "SELECT id, text, if(id % 40 = 0, 'new', label) AS label FROM fresh WHERE id < 300"
    assert coverage(trained, rows, 40)[0] >= 0.93


def test_tags_are_counted_more_closely_than_by_the_sample_alone(trained):
    held, width = coverage(trained, "FROM tagged", 80, "tagger")
    assert held >= 0.93
    assert width < 0.6 * 2 * 1.96 * (1 / 4 / 80 * (1 - 80 / 200)) ** 0.5


def test_segments_with_every_label_with_some_and_with_none(trained):
    part = "CASE WHEN id < 90 THEN 'all' WHEN id < 300 THEN 'none' END"
    label = f"CASE WHEN id < 90 THEN label WHEN id >= 300 THEN {SAMPLED} END"
    rows = f"SELECT text AS body, {part} AS part, {label} AS team FROM fresh"
    found = estimate(
        trained, rows, "model", ", 'part', text_column := 'body', label_column := 'team'"
    )
    assert [row["segment"] for row in found] == ["all"] * 3 + ["none"] * 3 + [None] * 3
    assert {(r["share_low"], r["share"], r["share_high"]) for r in found[:3]} == {(1 / 3,) * 3}
    assert {(row["share_low"], row["share_high"]) for row in found[3:6]} == {(0, 1)}
    assert [row["share"] for row in found] == pytest.approx([1 / 3] * 9, abs=0.1)
    assert sum(row["share"] for row in found[6:]) == pytest.approx(1)
    assert [(row["label"], row["counted_share"]) for row in found[6:]] == fetch(
        trained,
        """SELECT predicted_label, count(*) / 300 FROM maxent_predict('model', 'fresh')
        WHERE id >= 300 GROUP BY ALL ORDER BY ALL""",
    )


@pytest.mark.slow
def test_labelled_training_rows_are_counted_but_are_no_sample(trained):
    fresh = f"SELECT text, {SAMPLED} AS label FROM fresh"
    alone = estimate(trained, fresh)
    both = estimate(trained, f"{fresh} UNION ALL FROM docs WHERE label = 'l00'")
    for before, after, added in zip(alone, both, [100, 0, 0], strict=True):
        for name in ("share", "share_low", "share_high"):
            assert after[name] * 700 == pytest.approx(before[name] * 600 + added)


@pytest.mark.slow
def test_a_sample_that_the_model_learnt_is_refused(trained):
    store(trained, "small", "maxent_compact('model')")
    for model in ("model", "small"):
        with refused("trained on the labelled rows"):
            estimate(trained, "FROM docs UNION ALL SELECT text, NULL FROM fresh", model)
    assert [row["share_low"] for row in estimate(trained, "FROM docs")] == [1 / 3] * 3
    # Here the sample is random, and has no more of the training rows than the rest has.
    sampled = "CASE WHEN md5(text) < '4' THEN label END"
    rows = (
        f"SELECT text, {sampled} AS label FROM (FROM docs UNION ALL SELECT text, label FROM fresh)"
    )
    found = estimate(trained, rows, "small")
    assert [row["share_low"] < 1 / 3 < row["share_high"] for row in found] == [True] * 3


@pytest.mark.slow
def test_a_keyword_model_counts_the_rows_that_it_adopted(trained):
    create(trained, "words", [("l00", "w1"), ("l01", "w14"), ("l02", "w27")], "label, keyword")
    store(trained, "pool", "(SELECT text, NULL::VARCHAR AS label FROM fresh WHERE id < 300)")
    store(trained, "guessed", "maxent_train('pool', keywords := 'words')")
    assert scalar(trained, "SELECT adopted_documents FROM maxent_info('guessed')") > 100
    assert coverage(trained, "FROM fresh WHERE id < 300", 100, "guessed")[0] >= 0.93
    with refused("maxent_estimate"):
        fetch(trained, "FROM maxent_shares('guessed', 'pool')")


@pytest.mark.slow
def test_labels_keep_the_models_type(trained):
    store(trained, "numbered", "(SELECT text, label[3]::INTEGER AS label FROM docs)")
    store(
        trained, "by_number", "maxent_train('numbered', method := 'analytic', calibrate := false)"
    )
    rows = f"SELECT text, if(id = 1, '{{}}', ({SAMPLED})[3] || '.0') AS label FROM fresh"
    assert [row["label"] for row in estimate(trained, rows.format(7), "by_number")] == [0, 1, 2, 7]
    with refused("'7.5' is not of the type"):
        estimate(trained, rows.format(7.5), "by_number")


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("SELECT text, NULL AS label FROM fresh", "", "label a random sample"),
        ("SELECT text FROM fresh", "", "label a random sample"),
        ("FROM fresh", ", label_column := 'team'", "check label_column"),
        ("FROM nothing", "", "no rows"),
        ("FROM fresh", ", 'weak'", "check segment_column"),
        ("FROM fresh", ", confidence := 95", "confidence must be"),
        ("FROM tagged", "", "holds lists"),
    ],
)
def test_bad_input(trained, rows, options, message):
    with refused(message):
        estimate(trained, rows, options=options)


@pytest.mark.slow
@pytest.mark.parametrize(("model", "table"), [("model", "fresh"), ("tagger", "tagged")])
def test_the_command_gives_the_macros_rows(trained, tmp_path, monkeypatch, model, table):
    monkeypatch.chdir(tmp_path)
    day = "DATE '2026-01-01' + (id % 59)::INTEGER"
    rows = f"SELECT text, {SAMPLED} AS label, {day} AS day, strftime(day, '%Y-%m-01') AS month"
    expected = estimate(trained, f"{rows} FROM {table}", model, ", 'month', 0.9")
    trained.execute(f"COPY {model} TO 'model.parquet'; COPY counted TO 'inbox.json'")
    options = ["--segment-column", "day", "--every", "month", "--confidence", 0.9]
    printed = command("estimate", "model.parquet", "inbox.json", *options, "--format", "json")
    assert json.loads(printed) == expected
    trained.execute("COPY (SELECT text FROM counted) TO 'bare.csv'")
    assert "label a random sample" in error_of("estimate", "model.parquet", "bare.csv")
