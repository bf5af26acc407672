"""A database and a folder that release 0.1 set up serve models of every format."""

import json
from pathlib import Path

import duckdb
import pytest
from support import TWO_TEAMS, command, fetch, probabilities, train
from typer.testing import CliRunner

from maxent_duckdb._cli import app
from maxent_duckdb._publish import versions

OLD_MODEL = Path(__file__).parents[1] / "models/format_1_multinomial.parquet"
OLD_VIEW = """
    CREATE VIEW model AS
    WITH _maxent_markers AS (
        SELECT string_split(parse_filename(file), '-') AS parts
        FROM glob('{0}/_live/[0-9]*-*[0-9]')
    ),
    _maxent_live AS (
        SELECT concat('{0}/', printf('%04d.parquet', max(parts[1]::BIGINT))) AS filename
        FROM _maxent_markers
        WHERE parts[2]::BIGINT <= epoch_ms(now())
    )
    SELECT * EXCLUDE (filename)
    FROM _maxent_live
    INNER JOIN read_parquet(
        ['{0}/_columns', '{0}/[0-9]*.parquet'], filename = true, hive_partitioning = false
    ) USING (filename)
"""


@pytest.mark.slow
def test_the_stored_view_serves_old_and_new_formats(con, tmp_path, monkeypatch):
    folder, database, new = tmp_path / "models", tmp_path / "old.duckdb", tmp_path / "new.parquet"
    saved = json.loads(OLD_MODEL.with_suffix(".json").read_text("utf-8"))
    train(con, TWO_TEAMS)
    con.execute(f"COPY model TO '{new}'")
    command("publish", OLD_MODEL, folder)
    with duckdb.connect(database) as old:
        old.execute(OLD_VIEW.format(folder))
    command("install", database)

    def publish(model):
        result = CliRunner().invoke(app, ["publish", str(model), str(folder)])
        assert result.exit_code == 0, result.stderr
        return result.stderr

    with duckdb.connect(database, read_only=True) as reader:

        def serves(format_version, expected):
            live = fetch(reader, "SELECT format_version FROM maxent_info('model')")
            assert live == [(format_version,)]
            assert probabilities(reader, saved["texts"]) == list(map(pytest.approx, expected))

        serves(1, saved["probabilities"])
        assert "run maxent-duckdb install on each database" in publish(new)
        serves(4, probabilities(con, saved["texts"]))
        assert "format" not in publish(folder / "0001.parquet").replace(str(folder), "")
        serves(1, saved["probabilities"])

    def full_disk(*_):
        raise OSError("the switch failed")

    monkeypatch.setattr(versions, "_go_live", full_disk)
    before_the_switch = CliRunner().invoke(app, ["publish", str(new), str(folder)]).stderr
    assert "this model has format 4, and the live one has 1" in before_the_switch
