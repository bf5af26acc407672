"""A deployed model, and the thresholds that travel inside a model."""

import os
import warnings
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from support import (
    PAPER_OPTIONS,
    TWO_TEAMS,
    column,
    command,
    corpus,
    create,
    error_of,
    fetch,
    info,
    records,
    refused,
    run,
    saved_script,
    scalar,
    store,
)

import maxent_duckdb as mx

ROWS = pd.DataFrame(corpus(500, signal=0.5), columns=["text", "label"])
ANSWERS = "SELECT text, predicted_label, round(probability, 8), routed_label, reason"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With `routing.parquet`, which carries thresholds, and `plain.parquet`, which does not."""
    folder = tmp_path_factory.mktemp("deploying")
    ROWS[:400].to_parquet(folder / "docs.parquet")
    ROWS[400:].to_parquet(folder / "inbox.parquet")
    command("train", folder / "docs.parquet", "-o", folder / "plain.parquet")
    goal = "--min-precision", 0.95
    command("train", folder / "docs.parquet", "-o", folder / "routing.parquet", *goal)
    return folder


@pytest.fixture
def routed(con, folder):
    """The answers of maxent_route, by thresholds that were found apart from the model."""
    for name in ("docs", "inbox", "plain", "routing"):
        store(con, name, f"'{folder}/{name}.parquet'")
    store(con, "held_out", "maxent_cross_validate('docs')")
    store(con, "cuts", "maxent_threshold('held_out', min_precision := 0.95)")
    rows = fetch(con, f"{ANSWERS} FROM maxent_route('plain', 'inbox', 'cuts') ORDER BY text")
    assert 10 < sum(row[3] is None for row in rows) < 90
    return rows


@pytest.mark.slow
def test_one_artefact_routes_alike_everywhere(con, folder, routed, tmp_path):
    models, inbox = tmp_path / "models", folder / "inbox.parquet"
    command("publish", folder / "routing.parquet", models)
    command("publish", models / "0001.parquet", models)
    command("deploy", models, tmp_path / "served.duckdb", "--name", "team")
    command("score", models, inbox, "-o", tmp_path / "scored")
    for name in ("predict", "route"):
        command(name, models, inbox, "-o", tmp_path / f"{name}.parquet")
    store(con, "carrying", "maxent_with_thresholds('plain', 'cuts')")
    con.register("python", mx.predict(con, models, "inbox"))
    for source in (
        "maxent_route('routing', 'inbox')",
        "maxent_route('carrying', 'inbox')",
        f"maxent_route('{models}/0002.parquet', 'inbox')",
        "python",
        *(f"'{tmp_path}/{name}.parquet'" for name in ("predict", "route", "scored/inbox")),
    ):
        assert fetch(con, f"{ANSWERS} FROM {source} ORDER BY text") == routed, source
    with duckdb.connect(tmp_path / "served.duckdb", read_only=True) as served:
        assert fetch(served, f"{ANSWERS} FROM team_predict('{inbox}') ORDER BY text") == routed
    store(con, "small", "maxent_compact('routing')")
    assert info(con, "small")["thresholds"] == info(con, "routing")["thresholds"]


@pytest.mark.slow
def test_a_model_without_thresholds_cannot_route_nor_replace_one_that_can(con, folder, tmp_path):
    with refused("carries no thresholds"):
        fetch(con, f"FROM maxent_route('{folder}/plain.parquet', '{folder}/inbox.parquet')")
    command("publish", folder / "routing.parquet", tmp_path)
    assert "carries thresholds" in error_of("publish", folder / "plain.parquet", tmp_path)
    assert not (tmp_path / "0002.parquet").exists()


def test_an_update_drops_the_thresholds_and_says_so(con, routed):
    store(con, "model", "maxent_update('routing', 'inbox')")
    assert info(con)["thresholds"] is None
    assert "thresholds were dropped" in info(con)["warnings"][0]
    store(con, "model", "maxent_with_thresholds('model', 'cuts')")
    assert info(con)["warnings"] == []


@pytest.mark.slow
def test_an_unreachable_precision_is_a_warning_and_routes_nothing(con):
    create(con, "docs", TWO_TEAMS)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        mx.train(con, "docs", "temp.model", min_precision=0.99)
    assert "No threshold proves" in str(caught[0].message)
    assert set(column(con, "SELECT reason FROM maxent_route('model', 'docs')")) == {"no threshold"}


@pytest.mark.matrix
@pytest.mark.parametrize(
    "python", [one for one in os.environ.get("MAXENT_OTHER_PYTHONS", "").split(os.pathsep) if one]
    or [pytest.param("", marks=pytest.mark.skip("set MAXENT_OTHER_PYTHONS"))],
)  # fmt: skip
def test_an_older_duckdb_runs_it_read_only_without_our_macros(folder, routed, tmp_path, python):
    command("deploy", folder / "routing.parquet", tmp_path / "served.duckdb", "--name", "team")
    script = f"""import duckdb
con = duckdb.connect("{tmp_path}/served.duckdb", read_only=True)
print(con.sql("{ANSWERS} FROM team_predict('{folder}/inbox.parquet') ORDER BY text").fetchall())
print(con.sql("SELECT team(text) FROM '{folder}/inbox.parquet' ORDER BY text").fetchall())
"""
    printed = run(python, saved_script(tmp_path, script))
    assert printed.splitlines() == [str(routed), str([row[1:2] for row in routed])]


@pytest.fixture
def own():
    """A database of the test's own, since deploying stores tables and macros."""
    with duckdb.connect() as con:
        create(con, "docs", TWO_TEAMS)
        mx.train(con, "docs", "temp.model", **PAPER_OPTIONS)
        yield con


def test_deploying_again_replaces_all_or_nothing(own):
    def objects():
        return column(own, "SELECT table_name FROM duckdb_tables() WHERE NOT temporary ORDER BY 1")

    mx.deploy(own, "model", "team")
    own.execute("CREATE VIEW routed AS SELECT team('refund') AS label")
    before = objects()
    store(own, "cut_short", "(FROM model WHERE kind != 'pair')")
    with pytest.raises(mx.MaxentError, match="not a whole model"):
        mx.deploy(own, "cut_short", "team")
    assert (scalar(own, "FROM routed"), objects()) == ("billing", before)
    store(own, "shouted", "(SELECT text, upper(label) AS label FROM docs)")
    with pytest.warns(UserWarning, match="labels change"):
        mx.deploy(own, mx.train(own, "shouted", "temp.other", **PAPER_OPTIONS), "TEAM")
    assert (scalar(own, "FROM routed"), len(objects())) == ("BILLING", len(before))
    assert not set(objects()) & set(before)


@pytest.mark.matrix
@pytest.mark.parametrize("name", ["lower", "maxent_classify", "mine"])
def test_no_other_function_is_replaced(own, name):
    own.execute("CREATE MACRO mine_predict() AS TABLE SELECT 1")
    with pytest.raises(mx.MaxentError, match="deploy under another name"):
        mx.deploy(own, "model", name)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:This model reads columns")
def test_names_and_labels_stay_text(own):
    name, label = 'it\'s "odd"; DROP TABLE docs --', "x'); DROP TABLE docs; -- _maxent_fail("
    rows = pa.table({label: ["refund", "crash"], "a'b": ["p", "q"], "label": [label, "{0}"]})
    for fields in ([], ["a'b"]):
        mx.train(own, rows, "temp.model", text_column=label, feature_columns=fields)
        mx.deploy(own, "model", name)
        own.register("inbox", rows)
        macro = name.replace('"', '""')
        assert column(own, f'SELECT "{macro}"(inbox) FROM inbox') == [label, "{0}"]
        found = records(own, f"FROM \"{macro}_predict\"('inbox')")
        assert sorted(row["predicted_label"] for row in found) == [label, "{0}"]


@pytest.mark.slow
def test_a_filter_on_a_view_scores_only_the_rows_that_pass_it(own):
    """Scoring the second row would be an error."""
    mx.deploy(own, "model", "team")
    create(own, "inbox", [(1, "refund"), (2, "x " * 600_000)], "id, text")
    own.execute("CREATE TEMP VIEW routed AS SELECT id, team(text) AS label FROM inbox")
    assert fetch(own, "FROM routed WHERE id = 1") == [(1, "billing")]
    with refused("limit of 1 MB"):
        fetch(own, "FROM routed")


@pytest.mark.slow
def test_replacing_a_model_that_routes_by_one_that_cannot_warns():
    saved = Path(__file__).parents[1] / "models"
    with duckdb.connect() as con:
        mx.deploy(con, saved / "format_3_compact_with_thresholds.parquet", "team")
        with pytest.warns(UserWarning, match="no longer gives routed_label"):
            mx.deploy(con, saved / "format_3_blend.parquet", "team")
