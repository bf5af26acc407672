"""Clients with no Python package of ours in the loop get Python's answers."""

import json
import shutil
import sys
from pathlib import Path

import duckdb
import pytest
from adbc_driver_duckdb import dbapi as adbc
from support import command, fetch, run, saved_script, scalar

import maxent_duckdb as mx

SHELL = Path(sys.executable).with_name("duckdb")
MODELS = ["closed_form", "inequality"]
POOL = """if True:
    import json, sys
    from concurrent.futures import ThreadPoolExecutor
    from sqlalchemy import create_engine, text
    locked_down = {"enable_external_access": False, "autoload_known_extensions": False}
    engine = create_engine(
        f"duckdb:///{sys.argv[1]}", connect_args={"read_only": True, "config": locked_down}
    )
    def rows(query):
        with engine.connect() as connection:
            return [list(row) for row in connection.execute(text(query))]
    with ThreadPoolExecutor(3) as threads:
        print(json.dumps(list(threads.map(rows, sys.argv[2:]))))
"""


@pytest.fixture
def ask_pool(python, dashboard_database, tmp_path):
    script = saved_script(tmp_path, POOL)
    return lambda *queries: json.loads(run(python, script, dashboard_database, *queries))


def scored(model):
    return f"""SELECT predicted_label, probability
        FROM maxent_predict('{model}', 'tickets') ORDER BY id"""


def assert_same(rows, database, model):
    with duckdb.connect(database, read_only=True) as con:
        expected = mx.predict(con, model, "tickets").order("id")
        labels, chances = zip(
            *expected.select("predicted_label, probability").fetchall(), strict=True
        )
    assert len(set(labels)) == 4
    assert tuple(row[0] for row in rows) == labels
    assert [row[1] for row in rows] == pytest.approx(chances, abs=1e-8, rel=0)


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS)
def test_a_read_only_sqlalchemy_pool(ask_pool, dashboard_database, model):
    scalars = f"""
        SELECT maxent_classify('{model}', text),
            maxent_label_probability('{model}', text, predicted_label)
        FROM maxent_predict('{model}', 'tickets') ORDER BY id"""
    reasons = f"SELECT count(*) FROM maxent_explain('{model}', 'tickets', top := 1)"
    from_table, from_scalars, explained = ask_pool(scored(model), scalars, reasons)
    assert_same(from_table, dashboard_database, model)
    assert_same(from_scalars, dashboard_database, model)
    assert explained == [[1191]]


@pytest.mark.slow
def test_every_version_trains_and_compares_alike_from_stored_macros(ask_pool, dashboard_database):
    queries = [
        "SELECT form, held_out_accuracy FROM maxent_info('trained')",
        "SELECT feature, z FROM maxent_markers('tickets', top := 1) ORDER BY label",
        "SELECT label_a, balanced_accuracy FROM maxent_compare('tickets')",
        "SELECT min(keyword), count(*) FROM maxent_concordance('tickets', 'refund')",
    ]
    queries[0] = f"WITH trained AS MATERIALIZED (FROM maxent_train('tickets')) {queries[0]}"
    found = ask_pool(*queries)
    with duckdb.connect(dashboard_database, read_only=True) as con:
        for query, rows in zip(queries, found, strict=True):
            expected = [[text, pytest.approx(n, abs=1e-8)] for text, n in fetch(con, query)]
            assert expected
            assert rows == expected


@pytest.mark.slow
def test_every_version_decides_alike_from_stored_macros(ask_pool, dashboard_database):
    given = """WITH cuts AS (SELECT NULL AS label, 0.99 AS threshold),
        mix AS (SELECT DISTINCT label, 0.25 AS share FROM tickets),
        even AS MATERIALIZED (FROM maxent_rebalance('closed_form', 'mix')),
        unseen AS (SELECT subject AS text, label FROM tickets),
        chances AS (FROM maxent_probabilities('closed_form', 'tickets'))"""
    queries = [
        f"{given} SELECT {figure} FROM {source}"
        for figure, source in [
            ("count(routed_label)", "maxent_route('inequality', 'tickets', 'cuts')"),
            ("max(share)", "maxent_shares('inequality', 'tickets')"),
            ("min(q_value)", "maxent_drift('closed_form', 'tickets', 'language', 'ja')"),
            ("gain_low", "maxent_challenge('inequality', 'even', 'unseen')"),
            ("min(roc_auc)", "maxent_ranking('chances')"),
        ]
    ]
    with duckdb.connect(dashboard_database, read_only=True) as con:
        expected = [[[pytest.approx(scalar(con, query), abs=1e-8)]] for query in queries]
    assert ask_pool(*queries) == expected


@pytest.mark.slow
def test_adbc(dashboard_database, tmp_path):
    copy = shutil.copy(dashboard_database, tmp_path)
    with adbc.connect(str(copy)) as connection, connection.cursor() as cursor:
        cursor.execute(scored("inequality"))
        rows = cursor.fetchall()
    assert_same(rows, dashboard_database, "inequality")


@pytest.mark.slow
def test_the_shell_reads_the_script_and_trains(dashboard_database, tmp_path):
    (tmp_path / "maxent.sql").write_text(command("sql"), "utf-8")
    printed = run(
        *(SHELL, "-json", ":memory:", f".read '{tmp_path / 'maxent.sql'}'"),
        f"ATTACH '{dashboard_database}' AS given (READ_ONLY)",
        "CREATE TABLE tickets AS FROM given.tickets",
        "CREATE TABLE model AS FROM maxent_train('tickets')",
        scored("model"),
    )
    rows = [list(row.values()) for row in json.loads(printed)]
    assert_same(rows, dashboard_database, "closed_form")


def test_an_attached_file_needs_only_the_search_path(dashboard_database):
    with duckdb.connect() as con:
        con.execute(f"ATTACH '{dashboard_database}' AS support (READ_ONLY)")
        con.execute("SET search_path = 'memory,support'")
        rows = fetch(con, scored("closed_form"))
    assert_same(rows, dashboard_database, "closed_form")


def test_installing_again_upgrades_the_macros_alone(dashboard_database, tmp_path):
    copy = shutil.copy(dashboard_database, tmp_path)
    with duckdb.connect(copy) as con:
        con.execute(f"""
            CREATE VIEW routed AS {scored("closed_form")};
            CREATE MACRO mine() AS 7;
            CREATE MACRO _maxent_retired() AS 1;
            CREATE OR REPLACE MACRO maxent_version() AS 'old';
        """)
    command("install", copy)
    with duckdb.connect(copy, read_only=True) as con:
        assert fetch(con, "SELECT mine(), maxent_version() = 'old'") == [(7, False)]
        assert not fetch(con, "FROM duckdb_functions() WHERE function_name = '_maxent_retired'")
        rows = fetch(con, "FROM routed")
    assert_same(rows, dashboard_database, "closed_form")
