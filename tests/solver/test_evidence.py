"""Subwords, other columns and vectors as features of the fit."""

import random

import duckdb
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from support import column, corpus, create, fetch, info, predictions, scalar, store, tagged_corpus

import maxent_duckdb as mx

OTHERS = {"feature_columns": ["plan", "amount", "tags"], "vector_column": "vector"}
EXACT = {"guided": False, "calibrate": False, "width": 0.05, "l2": 0.3}


@pytest.fixture(autouse=True)
def no_model_is_left(con):
    yield
    con.execute("DROP TABLE IF EXISTS model")


def mixed(con, labelled, seed=0):
    """Make `docs`, in an order that `seed` gives. Every column tells a little, and has NULLs."""
    chance, rows = random.Random(0), []
    for text, label in labelled:
        hint = ord(max(label)[-1] if isinstance(label, list) else label[-1]) % 3
        cells = [
            f"{text} {text.split()[0]} stem{hint}x{chance.randrange(99)}",
            chance.choice(["free", "pro", f"plan{hint}"]),
            chance.gauss(hint, 1),
            chance.sample(["a", "b", f"tag{hint}"], chance.randrange(1, 3)),
            [7.0, *(chance.gauss(50 + 3 * (place == hint), 3) for place in range(3))],
        ]
        gap = chance.randrange(12)
        rows.append((*(None if at == gap else cell for at, cell in enumerate(cells)), label))
    random.Random(seed).shuffle(rows)
    create(con, "docs", rows, "text, plan, amount, tags, vector, label")


def train(con, method="inequality", **options):
    mx.train(con, "docs", "model", method=method, **options)
    return info(con)


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (corpus(150), {"min_count": 3}),
        (tagged_corpus(150), {"method": "gaussian", "values": "relative", "guided": True}),
        (corpus(150), {"widths": "bayes", "values": "binary", "text_column": ["text", "plan"]}),
    ],
)
def test_sql_gives_the_solvers_probabilities_for_every_kind(con, agreeing, rows, options):
    mixed(con, rows)
    agreeing(subwords=True, **OTHERS, **options)
    weighed = "SELECT DISTINCT kind FROM model WHERE label_id > 0 AND weight != 0"
    assert set(column(con, weighed)) == {"label", "pair", "subword", "column", "vector"}
    shares = info(con)["contributions"]
    assert min(shares[name] for name in ("subwords", "column amount", "vector vector")) > 0
    assert sum(shares.values()) == pytest.approx(1, abs=0.01)


def test_rows_with_no_text_are_learnt(con, agreeing):
    mixed(con, corpus(150))
    store(con, "docs", "(SELECT * EXCLUDE (text) FROM docs)")
    agreeing(text_column=[], **OTHERS)
    assert info(con)["held_out_accuracy"] > 0.6


def test_the_exact_model_of_a_category_and_a_vector_matches_scikit_learn(con):
    mixed(con, corpus(150))
    store(con, "docs", "(SELECT *, row_number() OVER () AS id FROM docs WHERE vector IS NOT null)")
    train(con, text_column=[], feature_columns=["plan"], vector_column="vector", **EXACT)
    rows = fetch(con, "SELECT plan, vector, label FROM docs ORDER BY id")
    plans, vectors, labels = zip(*rows, strict=True)
    vectors = np.array(vectors) - np.mean(vectors, axis=0)
    flags = [[plan == name for name in set(plans) - {None}] for plan in plans]
    values = np.hstack([flags, vectors / np.sqrt(vectors.var(axis=0).sum())])
    peer = LogisticRegression(C=1 / 0.35, l1_ratio=1 / 7, solver="saga", tol=1e-9, max_iter=9999)
    query = """SELECT list(probability ORDER BY candidate_label)
        FROM maxent_probabilities('model', 'docs') GROUP BY id ORDER BY id"""
    expected = peer.fit(values, labels).predict_proba(values)
    np.testing.assert_allclose(column(con, query), expected, atol=1e-3)


def test_a_rule_on_the_text_and_a_number_is_learnt(con):
    chance = random.Random(0)
    cells = [(chance.choice(["bill", "crash"]), chance.uniform(0, 200)) for _ in range(600)]
    rows = [(*row, "finance" if row[0] == "bill" and row[1] > 90 else row[0]) for row in cells]
    create(con, "docs", rows, "text, amount, label")
    train(con, feature_columns=["amount"])
    fresh = [("bill", -5), ("bill", 70), ("bill", 110), ("bill", 9999), ("crash", 110)]
    create(con, "fresh", fresh, "text, amount")
    query = "SELECT predicted_label FROM maxent_predict('model', 'fresh') ORDER BY text, amount"
    assert column(con, query) == ["bill", "bill", "finance", "finance", "crash"]


GLUED = [(f"{name}{n}", name[0]) for name in ("bakery", "garage") for n in range(100, 130)]


def test_subwords_are_kept_where_they_help(con, fit):
    fit(GLUED)
    assert info(con)["subwords"]
    assert predictions(con, ["xbakery9", "xgarage9"]) == ["b", "g"]


def test_subwords_that_mislead_leave_the_model(con, fit):
    words = [f"{'abcdefgh'[: 4 + n % 5]}{n // 5}ijklmnop" for n in range(60)]
    chance = random.Random(0)
    fit([(f"{word} {chance.randrange(9)}", at % 2) for at, word in enumerate(words * 3)])
    assert not info(con)["subwords"]
    assert "subwords" not in info(con)["contributions"]
    assert scalar(con, "SELECT count(*) FROM model WHERE kind = 'subword'") == 0


@pytest.mark.matrix
@pytest.mark.parametrize(
    "options", [{"guided": False}, {"method": "gaussian", "guided": True}, {"selection": "cutoff"}]
)
def test_the_papers_models_have_no_subwords_unless_asked(con, fit, options):
    fit(GLUED, **options)
    assert not info(con)["subwords"]


@pytest.mark.matrix
@pytest.mark.parametrize("selection", ["isfs", None])
def test_max_features_bounds_the_weights_of_every_kind(con, selection):
    mixed(con, corpus(150))
    found = train(con, selection=selection, max_features=25, subwords=True, **OTHERS)
    assert 15 <= found["weights"] <= 25
    assert found["contributions"]["vector vector"] > 0


@pytest.mark.slow
def test_row_order_threads_and_label_names_change_no_weight(con):
    weights = []
    for threads, name in [(1, "label"), (3, "translate(label, '012', '987')")]:
        mixed(con, corpus(100), seed=threads)
        store(con, "docs", f"(SELECT * REPLACE ({name} AS label) FROM docs)")
        con.execute(f"SET threads = {threads}")
        train(con, **OTHERS)
        con.execute("RESET threads")
        weights.append(fetch(con, "SELECT kind, feature, weight FROM model ORDER BY ALL"))
    assert weights[0] == weights[1]


@pytest.mark.slow
def test_suspect_columns_get_the_closed_forms_warnings(con):
    create(con, "docs", [(n, n % 2, "ab"[n % 2]) for n in range(40)], "id, twin, label")
    options = {"text_column": [], "feature_columns": ["id", "twin"]}
    warnings = train(con, **options)["warnings"]
    assert len(warnings) == 2
    assert warnings == train(con, "auto", **options)["warnings"]


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("vectors", "options", "message"),
    [
        ([[1.0], [1.0, 2.0]], {}, "differ in length"),
        ([[1.0], [float("nan")]], {}, "holds NaN"),
        ([None, None], {}, "every vector is NULL"),
        ([[1.0], [2.0]], {"max_features": 2}, "above the number of labels"),
    ],
)
def test_bad_vectors_get_one_clear_error(con, vectors, options, message):
    create(con, "docs", list(zip("ab", vectors, "xy", strict=True)), "text, vector, label")
    with pytest.raises(mx.MaxentError, match=message):
        train(con, vector_column="vector", **options)


@pytest.mark.slow
def test_vectors_count_towards_the_memory_needed():
    with duckdb.connect(config={"memory_limit": "150MB"}) as con:
        vector = "list_transform(range(1000), lambda at_: (at_ * n % 7)::FLOAT)"
        store(con, "docs", f"(SELECT {vector} AS v, n % 2 AS label FROM range(3000) AS t (n))")
        with pytest.raises(mx.MaxentError, match="features for 2 labels needs"):
            train(con, text_column=[], vector_column="v")
