"""No trick for the planner changes a result, and training stays within the planner's sight."""

import json
import re
from pathlib import Path

import pytest
from support import column, corpus, create, fetch, refused

PLAIN = (Path(__file__).parents[1] / "plain_twins.sql").read_text("utf-8")
QUERIES = [
    "CREATE OR REPLACE TEMP TABLE model AS FROM maxent_train('docs')",
    "FROM model ORDER BY ALL",
    "FROM maxent_probabilities('model', 'docs') ORDER BY ALL",
    "FROM maxent_predict('model', 'docs') ORDER BY ALL",
]


def test_every_trick_equals_its_plain_twin(con):
    create(con, "docs", corpus(150, labels=11, vocabulary=66, words=60))
    tuned = [fetch(con, query) for query in QUERIES]
    tricks = (Path(__file__).parents[2] / "sql/00_basics/70_planner.sql").read_text("utf-8")
    named = r"MACRO (\w+)\(\w"
    assert re.findall(named, PLAIN) == re.findall(named, tricks) != []
    con.execute(PLAIN)
    assert [fetch(con, query) for query in QUERIES] == tuned


@pytest.mark.matrix
@pytest.mark.parametrize("twin", re.findall(r"MACRO (\w+\(.*?\)) AS", PLAIN))
def test_those_queries_reach_every_twin(con, twin):
    create(con, "docs", corpus(30))
    table = "TABLE" if f"{twin} AS TABLE" in PLAIN else ""
    body = "FROM query(error('reached ' || row_table))" if table else "error('reached')::BIGINT"
    con.execute(f"CREATE TEMP MACRO {twin} AS {table} {body}")
    with refused("reached"):
        [fetch(con, query) for query in QUERIES]


def steps_of(step):
    yield step
    for child in step["children"]:
        yield from steps_of(child)


@pytest.mark.parametrize(
    "option",
    [
        "text_column := 'text'",
        "text_column := ['text']",
        "text_column := ['title', 'text']",
        "feature_columns := ['title']",
        "weight_column := 'weight'",
    ],
)
def test_the_planner_takes_the_counts_for_large(con, option):
    """If counting nests too deeply, DuckDB takes it for empty and hashes it in every join."""
    create(con, "docs", corpus(30))
    con.execute("CREATE TEMP VIEW titled AS SELECT *, text[:4] AS title, 2 AS weight FROM docs")
    [(_, plan)] = fetch(con, f"EXPLAIN (FORMAT json) FROM maxent_train('titled', {option})")
    facts = [step["extra_info"] for step in steps_of(json.loads(plan)[0])]
    [pairs] = [fact["Table Index"] for fact in facts if fact.get("CTE Name") == "_maxent_pairs"]
    sizes = [int(fact["Estimated Cardinality"]) for fact in facts if fact.get("CTE Index") == pairs]
    assert min(sizes) > 1e6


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
