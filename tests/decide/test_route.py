"""maxent_route."""

from pathlib import Path

import pytest
from support import create, fetch, records, refused, scalar, store

MODELS = Path(__file__).parents[1] / "models"


def rules(con, rows):
    store(con, "rules", f"(VALUES {rows}) AS given (label, threshold)")


def test_it_routes_the_rows_that_maxent_threshold_counted(trained):
    store(trained, "judged", "maxent_predict('model', 'fresh')")
    for per_label in ("false", "true"):
        store(trained, "rules", f"maxent_threshold('judged', 0.8, per_label := {per_label})")
        [(routed, right)] = fetch(
            trained,
            """SELECT count(routed_label), count_if(routed_label = label)
            FROM maxent_route('model', 'fresh', 'rules', min_known_share := 0)""",
        )
        promised = "SELECT sum(documents), round(sum(documents * precision)) FROM rules"
        assert [(routed, right)] == fetch(trained, promised)
        assert 0 < routed < 600


def test_each_row_comes_back_with_its_reason(trained):
    texts = ["w1 w2 w3", "w14 w15 w16", "w27 w28 w29", "w1 who is the king of spain", "", None]
    rows = [(n, text, "mine", "old") for n, text in enumerate(texts)]
    create(trained, "inbox", rows, "id, text, known_features, Reason")
    rules(trained, "(NULL, 0), ('l01', 1), ('l02', NULL)")
    routed = records(trained, "FROM maxent_route('model', 'inbox', 'rules') ORDER BY id")
    added = ["predicted_label", "probability", "routed_label", "reason"]
    assert list(routed[0]) == ["id", "text", "known_features", *added]
    assert {row["known_features"] for row in routed} == {"mine"}
    assert [(row["routed_label"], row["reason"]) for row in routed] == [
        ("l00", None),
        (None, "below the threshold"),
        (None, "no threshold"),
        (None, "unlike the training rows"),
        *[(None, "no known feature")] * 2,
    ]


@pytest.mark.matrix
@pytest.mark.parametrize("table", ["maxent_threshold('judged', 1)", "rules LIMIT 0"])
def test_no_threshold_routes_nothing(trained, table):
    store(
        trained, "judged", "(SELECT label, label AS predicted_label, 1 AS probability FROM fresh)"
    )
    rules(trained, "(NULL, 0)")
    store(trained, "none", table)
    query = "SELECT count(*), count(routed_label) FROM maxent_route('model', 'fresh', 'none')"
    assert fetch(trained, query) == [(600, 0)]


def test_the_usual_known_share_is_that_of_left_out_rows(trained):
    store(trained, "stored", "(FROM model WHERE kind = 'feature')")
    counts = [count for (count,) in fetch(trained, "SELECT documents FROM stored")]
    usual = scalar(trained, "FROM _maxent_usual_known_share('model')")
    assert usual == pytest.approx(1 - counts.count(1) / sum(counts))
    unseen = (
        "SELECT sum(known_features) / sum(total_features) FROM maxent_predict('model', 'fresh')"
    )
    assert usual == pytest.approx(scalar(trained, unseen), abs=0.03)


@pytest.mark.slow
def test_a_model_that_leaves_features_out_allows_for_them(trained):
    store(trained, "small", "maxent_train('docs', max_features := 300)")
    store(trained, "shipped", "small WHERE kind != 'rare'")
    rules(trained, "(NULL, 0)")
    routed = "SELECT count(routed_label) FROM maxent_route('{}', 'fresh', 'rules')"
    assert scalar(trained, routed.format("small")) > 0.9 * 600
    with refused("or give min_known_share"):
        fetch(trained, routed.format("shipped"))
    store(trained, "compacted", "maxent_compact('small')")
    assert scalar(trained, routed.format("compacted")) > 0.9 * 600


@pytest.mark.parametrize(
    ("kind", "text"), [("inequality", "refund the invoice"), ("multi_label", "a1 a2 w3")]
)
def test_models_of_format_1_route(trained, kind, text):
    """The first was trained on two copies of each row."""
    rules(trained, "(NULL, 0)")
    create(trained, "inbox", [text, "zzz"], "text")
    query = f"FROM maxent_route('{MODELS}/format_1_{kind}.parquet', 'inbox', 'rules')"
    reasons = fetch(trained, f"SELECT reason {query} ORDER BY text")
    assert reasons == [(None,), ("no known feature",)]


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("rows", "arguments", "message"),
    [
        ("('L00', 0.5)", "'model', 'fresh', 'rules'", "'L00', which the model lacks"),
        ("(NULL, 0.5), (NULL, 0.6)", "'model', 'fresh', 'rules'", "NULL twice"),
        ("(NULL, 95)", "'model', 'fresh', 'rules'", "from 0 to 1, not 95"),
        ("(NULL, 0.5)", "'model', 'fresh', 'nothing'", 'no column "threshold"'),
        ("('l00', 0.5)", "'fresh', 'fresh', 'rules'", "fresh is not a model"),
        ("(NULL, 0.5)", "'model', 'fresh', 'rules', 2", "min_known_share must be"),
    ],
)
def test_bad_input_is_named(trained, rows, arguments, message):
    rules(trained, rows)
    with refused(message):
        fetch(trained, f"FROM maxent_route({arguments})")


def test_no_rows_give_no_rows(trained):
    rules(trained, "(NULL, 0)")
    assert fetch(trained, "FROM maxent_route('model', 'nothing', 'rules')") == []
