"""No trick for the planner changes a result."""

import pytest
from support import column, corpus, create, fetch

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
