"""Stored models, and tables that are not models."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import (
    PAPER,
    TWO_TEAMS,
    column,
    corpus,
    create,
    fetch,
    inbox,
    info,
    probabilities,
    refused,
    store,
    train,
)

SAVED = Path(__file__).parents[1] / "models"
READERS = [
    "FROM maxent_predict('model', 'docs')",
    "SELECT count(*) FROM maxent_predict('model', 'docs') WHERE probability > 0.5",
    "FROM maxent_probabilities('model', 'docs')",
    "FROM maxent_predict_labels('model', 'docs')",
    "FROM maxent_explain('model', 'docs')",
    "FROM maxent_evaluate('model', 'docs')",
    "FROM maxent_weights('model')",
    "FROM maxent_weights('model', top := 3)",
    "SELECT labels FROM maxent_info('model')",
    "FROM maxent_update('model', 'docs')",
    "FROM maxent_merge('model', 'model')",
    "SELECT maxent_classify('model', text) FROM docs",
    "SELECT maxent_label_probability('model', 'app', 'tech')",
]


@pytest.fixture(scope="module")
def trained(database):
    with database.cursor() as con:
        train(con, TWO_TEAMS, PAPER, name="good")
        yield con


@pytest.fixture(scope="module")
def blended(database):
    with database.cursor() as con:
        train(con, TWO_TEAMS, name="saved")
        yield con


@pytest.mark.matrix
@pytest.mark.parametrize("query", READERS)
@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("docs", "model is not a model"),
        ("(SELECT * REPLACE (format_version + 1 AS format_version) FROM good)", "upgrade"),
        ("good UNION ALL FROM good", "holds 2 models"),
    ],
    ids=["documents", "newer", "doubled"],
)
def test_every_reader_refuses_what_it_cannot_read(trained, table, message, query):
    store(trained, "model", table)
    with refused(message):
        fetch(trained, query)


COLUMNS = "kind format_version setting value label label_id feature documents mass weight scale"
SETTINGS = "own_tokens ngrams cooccurrence stop_words min_count multi_label method values documents"


def changed(setting, value):
    return f"SELECT * REPLACE (if(setting = '{setting}', '{value}', value) AS value) FROM saved"


DAMAGE = [
    "FROM saved WHERE kind != 'pair'",
    "FROM saved WHERE kind != 'feature'",
    "FROM saved WHERE kind != 'label' OR label_id != 1",
    "FROM saved WHERE label_id IS DISTINCT FROM 1",
    *[f"FROM saved UNION ALL FROM saved WHERE kind = '{kind}'" for kind in ("label", "setting")],
    "FROM saved UNION ALL (FROM saved WHERE kind = 'pair' LIMIT 1)",
    "FROM saved UNION ALL FROM saved WHERE feature IS NOT NULL",
    "FROM saved UNION ALL BY NAME SELECT 'stem' AS kind",
    "SELECT * REPLACE (if(kind = 'pair', 'nan'::DOUBLE, weight) AS weight) FROM saved",
    "SELECT * REPLACE (if(kind = 'label', min(label) OVER (), NULL) AS label) FROM saved",
    *[f"SELECT * EXCLUDE ({name}) FROM saved" for name in f"{COLUMNS} unseen slope bias".split()],
    *[f"FROM saved WHERE setting IS DISTINCT FROM '{name}'" for name in SETTINGS.split()],
    *[changed(name, "bm25") for name in SETTINGS.split()],
    changed("ngrams", 0),
]


@pytest.mark.matrix
@pytest.mark.parametrize(
    "name", ["1_multinomial", "1_inequality", "1_multi_label", "2_blend", "3_blend"]
)
def test_a_damaged_model_is_refused(con, name):
    store(con, "saved", f"'{SAVED}/format_{name}.parquet'")
    for damage in DAMAGE:
        store(con, "model", f"({damage})")
        with refused("model is not a (whole )?model"):
            fetch(con, "FROM _maxent_model_settings('model', 'model')")


@pytest.mark.matrix
@pytest.mark.parametrize("query", READERS)
def test_every_reader_refuses_a_model_that_was_cut_short(trained, query):
    store(trained, "model", "(FROM good ORDER BY feature NULLS FIRST LIMIT 45)")
    with refused("some of its rows are missing"):
        fetch(trained, query)


@pytest.mark.parametrize(
    "damage",
    [
        "SELECT * REPLACE (if(feature = 'app', weight + 0.01, weight) AS weight) FROM saved",
        """SELECT * REPLACE (if(label_id > 0 AND label IS NULL, 3 - label_id, label_id) AS label_id)
        FROM saved""",
        "SELECT * REPLACE (if(label = 'tech', 'sales', label) AS label) FROM saved",
        "SELECT * REPLACE (bias + label_id AS bias) FROM saved",
        "FROM saved WHERE kind != 'subword'",
        "FROM saved WHERE setting IS DISTINCT FROM 'edges'",
        "FROM saved UNION ALL BY NAME SELECT 'setting' AS kind, 'stem' AS setting, 'yes' AS value",
        changed("ngrams", 3),
    ],
)
def test_the_checksums_prove_that_nothing_was_changed(blended, damage):
    store(blended, "model", f"({damage})")
    with refused("not a whole model"):
        fetch(blended, "SELECT maxent_classify('model', 'app')")


def test_an_option_that_these_macros_lack_is_refused(blended):
    store(blended, "model", f"({changed('needs', '[ngrams, stemmer]')})")
    with refused("do not know needs = .*stemmer"):
        info(blended)


def test_every_feature_option_is_one_that_a_model_may_need(con):
    [(options, names)] = fetch(
        con, "SELECT _maxent_parsed_options(map(['ngrams'], ['2']), false), _maxent_option_names()"
    )
    assert list(options) == names.split("|")


@pytest.mark.slow
def test_changed_rare_counts_stop_an_update_and_no_prediction(con):
    train(con, corpus(60), "min_count := 3", name="whole")
    store(con, "model", "(SELECT * REPLACE (mass + (kind = 'rare')::INT AS mass) FROM whole)")
    assert probabilities(con, ["w1 w2"]) == probabilities(con, ["w1 w2"], "whole")
    for call in ("info('model')", "update('model', 'docs')", "merge('whole', 'model')"):
        with refused("missing or changed"):
            fetch(con, f"FROM maxent_{call}")


def test_info_notices_a_respelt_feature(blended):
    store(
        blended, "model", "(SELECT * REPLACE (replace(feature, 'sh', 'ss') AS feature) FROM saved)"
    )
    with refused("features were changed"):
        info(blended)


def test_a_model_survives_pandas_and_takes_notes(con, tmp_path):
    train(con, [(text, len(label)) for text, label in TWO_TEAMS], PAPER, name="saved")
    con.execute(
        "INSERT INTO saved BY NAME SELECT 'setting' AS kind, 'note' AS setting, 'x' AS value"
    )
    con.execute(f"COPY saved TO '{tmp_path}/m.parquet'")
    con.register("model", pa.Table.from_pandas(pd.read_parquet(tmp_path / "m.parquet")))
    assert info(con)["fingerprint"] == info(con, "saved")["fingerprint"]


def test_an_update_never_guesses_the_form(con):
    store(con, "saved", f"'{SAVED / 'format_1_multinomial.parquet'}'")
    for setting in ("form", "alpha"):
        store(con, "model", f"({changed(setting, 'other')})")
        with refused("form or smoothing"):
            fetch(con, "FROM maxent_merge('model', 'saved')")


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.parquet")), ids=lambda path: path.stem)
def test_saved_models_score_as_when_they_were_saved(con, path):
    expected = json.loads(path.with_suffix(".json").read_text("utf-8"))
    assert info(con, path)["fingerprint"] == expected["fingerprint"]
    rows = expected.get("rows") or [{"text": text} for text in expected["texts"]]
    con.register("inbox", pa.Table.from_pylist([row | {"id": n} for n, row in enumerate(rows)]))
    found = column(
        con,
        f"""SELECT list(probability ORDER BY candidate_label)
        FROM maxent_probabilities('{path}', 'inbox') GROUP BY id ORDER BY id""",
    )
    np.testing.assert_allclose(found, expected["probabilities"], atol=1e-8, rtol=0)


def test_a_saved_model_keeps_its_rules_and_thresholds(con):
    path = SAVED / "format_4_rules.parquet"
    inbox(con, ["refund the invoice", "a lawyer for the crash", "refund the invoice HR", "zzz"])
    query = f"SELECT routed_label, reason FROM maxent_route('{path}', 'inbox') ORDER BY id"
    assert fetch(con, query) == [
        ("billing", None),
        ("billing", None),
        (None, "rule"),
        (None, "no known feature"),
    ]


def test_a_saved_model_can_be_updated(con):
    path = SAVED / "format_1_analytic.parquet"
    create(con, "more", [("a new request", "sales")])
    store(con, "model", f"maxent_update('{path}', 'more')")
    assert info(con)["labels"] == info(con, path)["labels"] + 1
    assert info(con)["format_version"] == 1
    store(con, "model", "(WITH larger AS (FROM model) FROM maxent_forget('larger', 'more'))")
    assert info(con)["fingerprint"] == info(con, path)["fingerprint"]


def test_the_current_format_has_a_saved_model(trained):
    assert list(SAVED.glob(f"format_{info(trained, 'good')['format_version']}_*.parquet"))
