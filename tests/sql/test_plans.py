"""No trick for the planner changes a result."""

import re
from pathlib import Path

import pytest
from support import column, corpus, create, fetch

QUERIES = [
    "CREATE OR REPLACE TEMP TABLE model AS FROM maxent_train('docs')",
    "FROM model ORDER BY ALL",
    "FROM maxent_probabilities('model', 'docs') ORDER BY ALL",
    "FROM maxent_predict('model', 'docs') ORDER BY ALL",
]


def test_every_trick_equals_its_plain_twin(con):
    create(con, "docs", corpus(150, labels=11, vocabulary=66, words=60))
    tuned = [fetch(con, query) for query in QUERIES]
    plain = (Path(__file__).parents[1] / "plain_twins.sql").read_text("utf-8")
    tricks = (Path(__file__).parents[2] / "sql/00_basics/70_planner.sql").read_text("utf-8")
    named = r"MACRO (\w+)\(\w"
    assert re.findall(named, plain) == re.findall(named, tricks) != []
    con.execute(plain)
    assert [fetch(con, query) for query in QUERIES] == tuned


@pytest.mark.parametrize("kind", ["macro", "table_macro"])
def test_every_public_macro_describes_itself(con, kind):
    query = f"""SELECT comment FROM duckdb_functions()
        WHERE prefix(function_name, 'maxent_') AND function_type = '{kind}'"""
    comments = column(con, query)
    assert comments
    assert all(comments)


def test_no_aggregate_has_an_empty_window(con):
    """It is too rare a crash to catch by running (docs/architecture.md)."""
    query = """SELECT function_name FROM duckdb_functions()
        WHERE contains(function_name, 'maxent_')
        AND contains(replace(lower(macro_definition), 'row_number() over ()', ''), 'over ()')"""
    con.execute("CREATE TEMP MACRO _maxent_racing() AS TABLE SELECT count(*) OVER ()")
    assert con.execute(query).fetchall() == [("_maxent_racing",)]
