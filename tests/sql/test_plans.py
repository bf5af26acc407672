"""No trick for the planner changes a result."""

import pytest
from support import column, corpus, create, fetch, store

QUERIES = [
    "CREATE OR REPLACE TEMP TABLE model AS FROM maxent_train('docs')",
    "FROM model ORDER BY ALL",
    "FROM maxent_probabilities('model', 'docs') ORDER BY ALL",
]


def test_every_trick_equals_its_plain_twin(con):
    create(con, "docs", corpus(150, labels=11, vocabulary=66, words=60))
    tuned = [fetch(con, query) for query in QUERIES]
    twins = fetch(
        con,
        """SELECT function_name, array_to_string(parameters, ', '), function_type
        FROM duckdb_functions() WHERE function_name SIMILAR TO '_maxent_.*_plain'""",
    )
    assert len(twins) >= 4
    for twin, parameters, kind in twins:
        body = f"{'TABLE FROM' * (kind == 'table_macro')} {twin}({parameters})"
        con.execute(f"CREATE TEMP MACRO {twin.removesuffix('_plain')}({parameters}) AS {body}")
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


@pytest.mark.parametrize("options", ["", ", method := 'analytic'", ", subwords := true"])
def test_the_room_for_blocks_changes_nothing(con, options):
    """The usual memory limit has room for all of a small model's."""
    create(con, "docs", corpus(150, labels=30, vocabulary=90))
    store(con, "model", f"maxent_train('docs'{options})")
    query = "FROM maxent_predict('model', 'docs') ORDER BY ALL"
    expected = fetch(con, query)
    for room in (0, 50):
        con.execute(f"CREATE OR REPLACE TEMP MACRO _maxent_room_for_blocks() AS {room}")
        assert fetch(con, query) == expected
