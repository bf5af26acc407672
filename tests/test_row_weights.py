"""A row with a weight counts as that many copies of itself would."""

import json
import random
from contextlib import nullcontext

import numpy as np
import pyarrow as pa
import pytest
from mixed_rows import COLUMNS, mixed_rows
from sklearn.linear_model import LogisticRegression
from support import column, command, corpus, error_of, fetch, info, refused, store, tagged_corpus

import maxent_duckdb as mx
from maxent_duckdb._cluster.engine import LocalEngine
from maxent_duckdb._core.connection import connect
from maxent_duckdb._core.quoting import call
from maxent_duckdb._train import fitting

WHOLE, FRACTIONS = (0, 1, 1, 2, 3, 7), (0, 0.1, 0.5, 1, 2, 2.5)


def table_of(rows):
    return pa.Table.from_pylist([{"text": text, "label": label} for text, label in rows])


TEXTS, TAGGED, MIXED = table_of(corpus(150)), table_of(tagged_corpus(150)), mixed_rows(150)


def weigh(con, rows, weights=WHOLE):
    """Makes `docs`, with a `place` and a weight `w`, and the same rows `repeated`."""
    drawn = random.Random(0).choices(weights, k=len(rows))
    con.register(
        "given", rows.append_column("w", [drawn]).append_column("place", [np.arange(len(rows))])
    )
    store(con, "docs", "given")
    store(con, "repeated", "docs, LATERAL (FROM range(w::BIGINT))")


def rows_of(con, query):
    return fetch(con, f"FROM {query} ORDER BY ALL")


def chances(con, model):
    query = f"SELECT probability FROM maxent_probabilities('{model}', 'docs')"
    return column(con, f"{query} ORDER BY place, candidate_label")


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (TEXTS, {}),
        (TEXTS, {"method": "analytic"}),
        (TEXTS, {"form": "ratio", "min_count": 3, "max_features": 90}),
        (TAGGED, {}),
        (MIXED, COLUMNS),
    ],
)
def test_whole_weights_give_the_model_of_the_repeated_rows(con, rows, options):
    weigh(con, rows)
    weighted = rows_of(con, call("maxent_train", "docs", weight_column="W", **options))
    assert weighted == rows_of(con, call("maxent_train", "repeated", **options))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (TEXTS, {"method": "inequality"}),
        (TEXTS, {"method": "inequality", "widths": "bayes", "selection": "cutoff", "min_count": 4}),
        (TEXTS, {"method": "gaussian", "selection": "isfs", "max_features": 12, "l2": 0.1}),
        (TAGGED, {"method": "gaussian"}),
        (MIXED, {"method": "inequality", "width": 0.1, "l2": 0.3, "guided": False, **COLUMNS}),
    ],
)
def test_the_solver_fits_the_repeated_rows(con, rows, options):
    weigh(con, rows)
    mx.train(con, "docs", "temp.weighted", weight_column="w", **options)
    mx.train(con, "repeated", "temp.plain", **options)
    assert chances(con, "weighted") == pytest.approx(chances(con, "plain"), abs=0.01)
    counts = "(SELECT setting, feature, documents FROM {} WHERE kind IN ('label', 'feature'))"
    assert rows_of(con, counts.format("weighted")) == rows_of(con, counts.format("plain"))


@pytest.mark.slow
def test_the_solver_takes_fractions_as_scikit_learn_does():
    texts, labels = TEXTS["text"].to_pylist(), TEXTS["label"].to_pylist()
    weights = random.Random(0).choices(FRACTIONS, k=len(texts))
    exact = {"guided": False, "calibrate": False, "subwords": False, "values": "binary"}
    ours = mx.MaxentClassifier("gaussian", l2=1, ngrams=1, **exact)
    ours.fit(texts, labels, sample_weight=np.array(weights))
    words = sorted({word for text in texts for word in text.split()})
    marks = [[word in text.split() for word in words] for text in texts]
    theirs = LogisticRegression(tol=1e-9).fit(marks, labels, sample_weight=weights)
    assert ours.predict_proba(texts) == pytest.approx(theirs.predict_proba(marks), abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "options"),
    [(MIXED, COLUMNS | {"feature_columns": ["plan", "tags"]}), (TAGGED, {"subwords": False})],
)
def test_two_halves_of_a_row_count_as_the_row(con, rows, options):
    weigh(con, rows, [1])
    halved = "label::VARCHAR = (SELECT min(label::VARCHAR) FROM docs) OR place % 3 = 0"
    store(
        con,
        "halves",
        f"""(
        SELECT * REPLACE (0.5 AS w) FROM docs, range(2) WHERE {halved}
        UNION ALL SELECT *, 0 FROM docs WHERE NOT ({halved})
    )""",
    )
    store(con, "weighted", call("maxent_train", "halves", weight_column="w", **options))
    store(con, "plain", call("maxent_train", "docs", **options))
    assert chances(con, "weighted") == pytest.approx(chances(con, "plain"), abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "options"), [(MIXED, COLUMNS), (TAGGED, {})])
def test_forgetting_what_an_update_added_gives_the_model_back(con, rows, options):
    weigh(con, rows, FRACTIONS)
    store(con, "early", "(FROM docs WHERE place < 100)")
    store(con, "late", "(FROM docs WHERE place >= 100)")
    store(con, "model", call("maxent_train", "early", weight_column="w", **options))
    store(con, "larger", "maxent_update('model', 'late', weight_column := 'w')")
    assert [info(con, "larger")["documents"]] == column(con, "SELECT sum(ceil(w)) FROM docs")
    store(con, "back", "maxent_forget('larger', 'late', weight_column := 'w')")
    body = "(FROM {} WHERE kind != 'setting')"
    assert rows_of(con, body.format("back")) == rows_of(con, body.format("model"))
    store(con, "late", "(SELECT * REPLACE (ceil(w) AS w) FROM late)")
    with refused("the same text, label and weight"):
        fetch(con, "FROM maxent_forget('larger', 'late', weight_column := 'w')")


@pytest.mark.slow
def test_an_update_counts_the_repeated_rows(con):
    weigh(con, TEXTS)
    store(con, "model", "maxent_train('docs', form := 'own', alpha := 0.1)")
    weighted = rows_of(con, "maxent_update('model', 'docs', weight_column := 'w')")
    assert weighted == rows_of(con, "maxent_update('model', 'repeated')")
    with refused('there is no column "worth"; check weight_column'):
        fetch(con, "FROM maxent_update('model', 'docs', weight_column := 'worth')")
    weigh(con, TEXTS, FRACTIONS)
    with refused("a fixed form counts whole rows"):
        fetch(con, "FROM maxent_update('model', 'docs', weight_column := 'w')")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (TEXTS, {}),
        (TAGGED, {}),
        (TEXTS, {"time_column": "place"}),
        (TEXTS, {"method": "gaussian", "l2": 1, "guided": False, "calibrate": False}),
    ],
)
def test_cross_validation_answers_as_for_the_repeated_rows(con, rows, options):
    weigh(con, rows)
    weighted = mx.cross_validate(con, "docs", 3, weight_column="w", **options)
    plain = mx.cross_validate(con, "repeated", 3, **options)
    assert len(weighted) == len(rows) or "time_column" in options
    shown = "place, fold, COLUMNS('^predicted'), COLUMNS('^probabilit')"
    ours, theirs = (one.filter("w > 0").select(shown).distinct() for one in (weighted, plain))
    assert len(ours) > 0
    for one, other in zip(sorted(ours.fetchall()), sorted(theirs.fetchall()), strict=True):
        assert one[:-1] == other[:-1]
        assert one[-1] == pytest.approx(other[-1], abs=1e-4)


@pytest.mark.slow
def test_self_training_learns_as_from_the_repeated_rows(con):
    rows = corpus(300, signal=0.7)
    weigh(con, table_of(rows[:40] + [(text, None) for text, _ in rows[40:]]))
    store(con, "weighted", "maxent_train('docs', self_training := true, weight_column := 'w')")
    store(con, "plain", "maxent_train('repeated', self_training := true)")
    assert info(con, "weighted")["adopted_documents"] > 0
    assert chances(con, "weighted") == chances(con, "plain")


@pytest.mark.slow
def test_past_the_budget_every_weight_counts_here_and_on_a_cluster(con, monkeypatch, small_pieces):
    con.execute("CREATE TEMP MACRO _maxent_budget_rows() AS 400")
    con.execute("CREATE TEMP MACRO _maxent_one_turn_bytes() AS 1000")
    weigh(con, table_of(corpus(1200) * 2), FRACTIONS)
    store(con, "model", "maxent_train('docs', weight_column := 'w')")
    assert column(con, "SELECT value FROM model WHERE setting = 'bounded'") == ["true"]
    counted = """(
        SELECT label, sum(ceil(w)) FROM docs
        WHERE list_contains(string_split(text, ' '), 'w1') GROUP BY label
    )"""
    stored = "SELECT documents FROM model WHERE kind = 'pair' AND feature = 'w1' ORDER BY label_id"
    assert column(con, stored) == [row[1] for row in rows_of(con, counted)]
    with connect() as worker:
        monkeypatch.setattr(fitting, "cluster", lambda *_: nullcontext(LocalEngine(worker)))
        mx.train(con, "docs", "temp.spread", weight_column="w", dask="an address")
    assert rows_of(con, "spread") == rows_of(con, "model")


@pytest.mark.matrix
@pytest.mark.parametrize(("weight", "subwords"), [(9, True), (1e5, False)])
def test_a_weight_serves_no_code(con, weight, subwords):
    weigh(con, TEXTS, [1])
    con.execute(
        "UPDATE docs SET text = 'my card 4929123456781234', w = ? WHERE place = 0", [weight]
    )
    store(con, "model", call("maxent_train", "docs", weight_column="w", subwords=subwords))
    served = column(con, "SELECT feature FROM model WHERE feature != '' AND weight IS NOT null")
    assert "card" in served
    assert not [feature for feature in served if "929" in feature]


@pytest.mark.matrix
@pytest.mark.parametrize("weight", ["null", "'nan'::DOUBLE", "'heavy'", "-1", "100001", "[1]"])
def test_what_is_no_weight_is_refused(con, weight):
    weigh(con, TEXTS)
    store(con, "docs", f"(SELECT * REPLACE ({weight} AS w) FROM docs)")
    with refused("which is no weight; give each row a number from 0 to 100,000"):
        fetch(con, "FROM maxent_train('docs', weight_column := 'w')")


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("1 AS x FROM range(9)", "", 'there is no column "w"; check weight_column'),
        ("0 AS w FROM range(9)", "", "there are no rows to train on"),
        ("0.5 AS w FROM range(9)", ", method := 'analytic'", "a fixed form counts whole rows"),
        ("1e5 AS w FROM range(200000)", "", "over the limit of a billion"),
    ],
)
def test_weights_that_cannot_be_counted_are_refused(con, rows, options, message):
    store(con, "docs", f"(SELECT 'a' AS text, range % 2 AS label, {rows})")
    with refused(message):
        fetch(con, f"FROM maxent_train('docs', weight_column := 'w'{options})")


@pytest.mark.slow
def test_the_commands_read_weights_as_people_type_them(con, tmp_path):
    weigh(con, TEXTS, FRACTIONS)
    source, model = tmp_path / "rows.csv", tmp_path / "model.parquet"
    typed = "SELECT text, label, replace(w::VARCHAR, '.', ',') AS \"How much\" FROM docs"
    con.execute(f"COPY ({typed}) TO '{source}' (DELIMITER ';')")
    command("train", source, "--weight-column", "how much", "-o", model)
    store(con, "plain", "maxent_train('docs', weight_column := 'w')")
    assert chances(con, model) == chances(con, "plain")
    assert "with --weight-column" in error_of("train", source, "--weight-column", "w", "-o", model)
    printed = command("cross-validate", source, "--weight-column", "how much", "--format", "json")
    supports = [row["support"] for row in json.loads(printed)]
    assert supports == column(
        con, "SELECT count(*) FROM docs WHERE w > 0 GROUP BY label ORDER BY label"
    )
