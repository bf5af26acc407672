"""A deployment keeps to itself: among other schemas and databases, in backups, and over time."""

import gzip
import json
import warnings
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest
from mixed_rows import COLUMNS, mixed_rows
from support import PAPER_OPTIONS, column, command, fetch, records, refused, scalar

import maxent_duckdb as mx
from maxent_duckdb._core.macros import definitions
from maxent_duckdb._score import weights

SAVED = Path(__file__).parents[1] / "models"
ROUTING = SAVED / "format_3_compact_with_thresholds.parquet"
OBJECTS = """SELECT name FROM (
    SELECT function_name AS name, database_name, schema_name FROM duckdb_functions()
    UNION SELECT table_name, database_name, schema_name FROM duckdb_tables()
) WHERE database_name = current_database() AND schema_name = '{}' ORDER BY name"""


@pytest.fixture(scope="module")
def models(database):
    """Each gives a label of its own for a refund."""

    def trained(label, other="tech", **options):
        rows = pa.table({"text": ["refund", "crash"], "plan": ["a", "b"], "label": [label, other]})
        with database.cursor() as con:
            mx.train(con, rows, "temp.model", **PAPER_OPTIONS, **options)
            return con.sql("FROM model").to_arrow_table()

    return {
        "billing": trained("billing"),
        "money": trained("money"),
        "wider": trained("billing", feature_columns=["plan"]),
        "numbers": trained(1, 2),
        "routing": ROUTING,
    }


@pytest.mark.slow
def test_the_users_schema_gets_two_names_and_each_schema_its_own_model(models):
    with duckdb.connect() as con:
        mx.deploy(con, models["billing"], "team")
        parts = column(con, OBJECTS.format("_maxent"))
        con.execute("CREATE SCHEMA staging; USE staging")
        mx.deploy(con, models["billing"], "team")
        with pytest.warns(UserWarning, match="labels change"):
            mx.deploy(con, models["money"], "team")
        assert len(column(con, OBJECTS.format("_maxent"))) == 2 * len(parts)
        con.execute("CREATE TABLE main.inbox AS SELECT 'refund' AS text")
        for current in ("main", "staging"):
            con.execute(f"USE memory.{current}")
            assert column(con, OBJECTS.format("staging")) == ["team", "team_predict"]
            for schema, label in (("main", "billing"), ("staging", "money")):
                query = f"SELECT predicted_label, memory.{schema}.team(text) FROM memory.{schema}."
                assert fetch(con, query + "team_predict('main.inbox')") == [(label, label)]


@pytest.mark.slow
def test_another_databases_model_never_answers(models, tmp_path):
    with duckdb.connect(tmp_path / "live.duckdb") as con:
        mx.deploy(con, models["money"], "team")
        con.execute("CREATE VIEW labelled AS SELECT team('refund')")
    staging = (tmp_path / "live.duckdb").rename(tmp_path / "staging.duckdb")
    with duckdb.connect(tmp_path / "live.duckdb") as con:
        con.execute(
            f"ATTACH '{staging}' (READ_ONLY); CREATE TABLE inbox AS SELECT 'refund' AS text"
        )
        mx.deploy(con, models["billing"], "team")
        for query in ("SELECT staging.team('refund')", "FROM staging.team_predict('inbox')"):
            with refused("does not exist"):
                fetch(con, query)
        assert fetch(con, "SELECT team('refund'), * FROM staging.labelled") == [
            ("billing", "money")
        ]
        con.execute("SET search_path = 'live,staging,live._maxent,staging._maxent'")
        assert fetch(con, "SELECT team('refund'), staging.team('refund')") == [("billing", "money")]
        con.execute("USE staging")
        assert scalar(con, "SELECT team('refund')") == "money"


@pytest.mark.slow
def test_a_macro_that_the_user_put_in_its_place_is_not_replaced(models):
    with duckdb.connect() as con:
        mx.deploy(con, models["billing"], "team")
        con.execute("CREATE OR REPLACE MACRO team(text) AS 'mine'")
        with pytest.raises(mx.MaxentError, match="deploy under another name"):
            mx.deploy(con, models["billing"], "team")


def answers(con):
    rows = con.sql("FROM scored ORDER BY id").to_arrow_table().to_pylist()
    return rows, column(con, "SELECT label FROM labelled ORDER BY id")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "form"),
    [
        ("format_3_compact_with_thresholds", "wide"),
        ("format_4_multi_label", "blocks"),
        ("format_4_blend", "rows"),
        (None, "wide"),
    ],
)
def test_a_backup_restores_and_so_does_its_backup(tmp_path, monkeypatch, model, form):
    monkeypatch.setattr(weights, "_form", lambda _: form)
    with duckdb.connect(tmp_path / "0.duckdb") as con:
        if model:
            saved = json.loads((SAVED / f"{model}.json").read_text("utf-8"))["rows"]
            rows = pa.Table.from_pylist([row | {"id": at} for at, row in enumerate(saved)])
            mx.deploy(con, SAVED / f"{model}.parquet", "team")
        else:
            rows = mixed_rows(60)
            mx.deploy(con, mx.train(con, rows, "temp.model", **COLUMNS), "team")
        con.register("given", rows)
        con.execute("""CREATE TABLE inbox AS FROM given;
            CREATE VIEW scored AS FROM team_predict('inbox');
            CREATE VIEW labelled AS SELECT id, team(inbox) AS label FROM inbox""")
        expected, labels = answers(con)
        assert any(labels)
    for step, way in enumerate(["csv", "copy", "parquet"]):
        with duckdb.connect(tmp_path / f"{step + 1}.duckdb") as con:
            con.execute(f"ATTACH '{tmp_path}/{step}.duckdb' AS old (READ_ONLY)")
            if way == "copy":
                con.execute(f'COPY FROM DATABASE old TO "{step + 1}"')
            else:
                con.execute(f"EXPORT DATABASE old TO '{tmp_path / way}' (FORMAT {way})")
                con.execute(f"IMPORT DATABASE '{tmp_path / way}'")
            con.execute("DETACH old")
            found, found_labels = answers(con)
        assert found_labels == labels
        for ours, theirs in zip(found, expected, strict=True):
            for name, value in theirs.items():
                assert ours[name] == (pytest.approx(value) if "probab" in name else value)


@pytest.mark.slow
def test_installed_macros_restore_while_the_connection_has_temporary_ones(tmp_path):
    command("install", tmp_path / "old.duckdb")
    with duckdb.connect(tmp_path / "old.duckdb") as con:
        con.execute(f"EXPORT DATABASE '{tmp_path}/backup'")
    with duckdb.connect(tmp_path / "new.duckdb") as con:
        con.execute(command("sql", "--temporary"))
        con.execute(f"IMPORT DATABASE '{tmp_path}/backup'")
    with duckdb.connect(tmp_path / "new.duckdb") as con:
        assert scalar(con, f"SELECT maxent_classify('{ROUTING}', 'refund invoice')") == "billing"


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("new", "warning"),
    [
        ("wider", "reads columns that the live one does not: 'plan'"),
        ("routing", "now gives the columns of maxent_route"),
        ("numbers", "gives one BIGINT label for a text, but queries on team expect one VARCHAR"),
        ("money", "adds 'money' and drops 'billing'"),
    ],
)
def test_a_change_that_views_will_notice_is_announced(con, models, new, warning):
    con.begin()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(2):
            mx.deploy(con, models["billing"], "team")
        assert not caught
        mx.deploy(con, models[new], "team")
    con.rollback()
    assert any(warning in str(one.message) for one in caught)


@pytest.mark.slow
def test_a_deployment_of_release_0_3_outlasts_install_and_makes_way_for_the_next(tmp_path):
    """The file has ROUTING as maxent_team, the table `inbox`, and two views."""
    path = tmp_path / "old.duckdb"
    path.write_bytes(gzip.decompress((SAVED / "deployed_0_3.duckdb.gz").read_bytes()))
    query = "SELECT label, routed_label FROM labelled, routed"
    for arguments in (["install", path], ["deploy", ROUTING, path, "--name", "maxent_team"]) * 2:
        command(*arguments)
        with duckdb.connect(path, read_only=True) as con:
            assert fetch(con, query) == [("billing", "billing")]
            names = [name for name in column(con, OBJECTS.format("main")) if "team" in name]
    assert names == ["maxent_team", "maxent_team_predict"]


def test_a_deployment_of_release_0_4_answers_as_it_did_and_makes_way_for_the_next(tmp_path):
    """The file has the model with rules as `team`, its rows as `inbox`, and two views."""
    path, model = tmp_path / "old.duckdb", SAVED / "format_4_rules.parquet"
    path.write_bytes(gzip.decompress((SAVED / "deployed_0_4.duckdb.gz").read_bytes()))
    saved = json.loads((SAVED / "deployed_0_4.json").read_text("utf-8"))

    def assert_answers():
        with duckdb.connect(path, read_only=True) as con:
            found = records(con, "FROM labelled INNER JOIN routed USING (id) ORDER BY id")
        assert found == [pytest.approx(row, abs=1e-8) for row in saved]

    assert_answers()
    command("install", path)
    assert_answers()
    command("deploy", model, path, "--name", "team")
    assert_answers()


def test_every_macro_can_be_copied_into_a_deployment(con):
    query = (
        "SELECT DISTINCT function_name FROM duckdb_functions() WHERE function_name ~ '_?maxent_.*'"
    )
    assert set(definitions()) == set(column(con, query))
