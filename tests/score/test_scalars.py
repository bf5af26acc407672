"""The scalars, deployed or not, read what their caller gives and answer only what they know."""

import re

import duckdb
import pyarrow as pa
import pytest
from support import TWO_TEAMS, column, create, fetch, refused, scalar, store

import maxent_duckdb as mx
from maxent_duckdb._core.quoting import identifier
from maxent_duckdb._score import weights

CALLS = {
    "team({})": "tech",
    "maxent_classify('model', {})": "tech",
    "maxent_label_probability('model', {}, 'tech') > 0.5": True,
}
TAGGED = [("refund", ["billing"]), ("crash", ["tech"]), ("thanks a lot", [])] * 8


@pytest.fixture(scope="module")
def teams():
    with duckdb.connect() as con:
        create(con, "docs", TWO_TEAMS)
        mx.train(con, "docs", "temp.model")
        mx.deploy(con, "model", "team")
        yield con


def deploy_rows(con, rows, **options):
    mx.train(con, rows, "temp.model", **options)
    mx.deploy(con, "model", "scalar_test")
    return "scalar_test({0}), maxent_classify('model', {0})"


@pytest.fixture
def con(con):
    """Takes back what a test deploys in the shared database."""
    con.begin()
    yield con
    con.rollback()


@pytest.mark.slow
@pytest.mark.parametrize("call", CALLS)
def test_no_name_in_our_macros_captures_a_callers_column(teams, call):
    """Every column holds a word for tech. If one is taken for ours, the texts differ."""
    bodies = "SELECT string_agg(macro_definition) FROM duckdb_functions() WHERE NOT internal"
    aliases = set(re.findall(r' AS "?([a-z][a-z_0-9]*)', scalar(teams, bodies)))
    names = sorted(aliases | {"id", "content", "cells", "given_type", "text", "model", "item"})
    create(teams, "mail", [("crash",) * len(names)], ", ".join(names))
    every = ", ".join(map(identifier, names))
    text = f"CASE WHEN list_distinct([{every}]) = ['crash'] THEN 'crash' ELSE 'refund' END"
    teams.execute("ALTER TABLE mail ADD _guess VARCHAR")
    teams.execute(f"UPDATE mail SET _guess = {call.format(text)}")
    assert scalar(teams, "SELECT _guess FROM mail") == str(CALLS[call]).lower()


@pytest.mark.matrix
@pytest.mark.parametrize("name", ["id", "content", "cells", "given_type"])
@pytest.mark.parametrize("call", CALLS)
def test_a_column_is_read_in_any_clause(teams, call, name):
    create(teams, "mail", [(1, "refund", ""), (2, "crash", "")], f"n, {name}, guess")
    answer = call.format(name)
    is_tech = f"({answer}) = '{CALLS[call]}'"
    teams.execute(f"UPDATE mail SET guess = {is_tech}")
    assert column(teams, "SELECT guess FROM mail ORDER BY n") == ["false", "true"]
    for query in (
        f"SELECT n FROM mail WHERE {is_tech}",
        f"SELECT n FROM mail ORDER BY {answer} DESC LIMIT 1",
        f"SELECT max(n) FROM mail GROUP BY {answer} HAVING min(n) > 1",
        f"SELECT n FROM mail JOIN range(3) ON range = n AND {is_tech}",
        f"DELETE FROM mail WHERE {is_tech} RETURNING n",
    ):
        assert column(teams, query) == [2], query


def test_a_callers_column_is_not_taken_for_ours(con):
    create(con, "docs", TAGGED)
    both = deploy_rows(con, "docs")
    create(con, "mail", [("crash", 7, 0.0, 0)], "text, rank, probability, known_features")
    assert fetch(con, f"SELECT {both.format('text')} FROM mail") == [("tech", "tech")]


def test_the_other_arguments_may_be_any_column(teams):
    create(teams, "mail", [("crash", "tech", 0.5)], "label, labels, likely")
    query = """FROM mail WHERE maxent_label_probability('model', label, labels) > likely
        AND maxent_classify('model', label, likely) = labels"""
    assert len(fetch(teams, query)) == 1


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    "text",
    [
        "(SELECT text FROM docs WHERE label = 'tech' LIMIT 1)",
        "string_agg(text, ' ')",
        "max(encode(text))",
        "'crash ' || random()",
    ],
)
def test_a_text_may_be_a_subquery_an_aggregate_or_random(teams, call, text):
    query = f"SELECT {call.format(text)}, maxent_tokens({text}) FROM docs WHERE label = 'tech'"
    answer, tokens = fetch(teams, query)[0]
    assert (answer, "crash" in tokens) == (CALLS[call], True)


@pytest.mark.matrix
@pytest.mark.parametrize("form", ["wide", "rows"])
def test_a_text_with_nothing_known_has_no_label(con, monkeypatch, form):
    monkeypatch.setattr(weights, "_form", lambda _: form)
    create(con, "docs", TWO_TEAMS)
    both = deploy_rows(con, "docs")
    create(con, "inbox", list(enumerate([None, "", " ", "xqzvk", "crash"])), "id, text")
    found = fetch(con, f"SELECT {both.format('text')} FROM inbox ORDER BY id")
    assert found == [(None, None)] * 4 + [("tech", "tech")]
    assert fetch(con, f"SELECT {both.format('NULL')}") == [(None, None)]


@pytest.mark.slow
@pytest.mark.parametrize("form", ["wide", "rows"])
def test_a_row_with_no_tag_has_no_label(con, monkeypatch, form):
    monkeypatch.setattr(weights, "_form", lambda _: form)
    create(con, "docs", TAGGED)
    both = deploy_rows(con, "docs")
    found = fetch(con, f"SELECT DISTINCT {both.format('text')} FROM docs ORDER BY ALL")
    assert found == [("billing", "billing"), ("tech", "tech"), (None, None)]
    assert scalar(con, "SELECT maxent_classify('model', 'thanks a lot', 0)") is not None


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["Describe the problem\n(in your own words)", 'a\r\n\r\n "b";\n', "{0}\u2028\\1"]
)
def test_a_columns_name_is_left_as_it_is(con, name):
    rows = pa.table(
        {name: ["refund", "crash"], "text": ["crash", "refund"], "label": ["billing", "tech"]}
    )
    both = deploy_rows(con, rows, text_column=name)
    con.register("inbox", rows)
    con.register("python", mx.predict(con, "model", "inbox").to_arrow_table())
    for source in ("python", "scalar_test_predict('inbox')"):
        query = f"SELECT predicted_label, {both.format('t')} FROM {source} AS t ORDER BY label"
        assert fetch(con, query) == [("billing",) * 3, ("tech",) * 3]


@pytest.mark.parametrize("call", ["team_predict({})", "maxent_predict('model', {})"])
def test_a_view_of_predictions_is_scored_again_through_a_cte(teams, call):
    teams.execute(f"CREATE OR REPLACE TEMP VIEW scored AS FROM {call.format(repr('docs'))}")
    store(teams, "again", f"(WITH once AS (FROM scored) FROM {call.format(repr('once'))})")
    assert sorted(fetch(teams, "SELECT text, predicted_label FROM again")) == sorted(TWO_TEAMS)


def test_a_blob_that_is_no_text_is_still_refused(teams):
    with refused("not UTF-8"):
        fetch(teams, r"SELECT team((SELECT '\xE4\xE0'::BLOB))")
