"""New models reach a dashboard that never closes its database."""

import json
import subprocess
import sys

import duckdb
import pytest
from filelock import FileLock
from support import column, command, corpus, create, error_of, fetch, saved_script, scalar, train

from maxent_duckdb._publish import versions
from maxent_duckdb._score.model import open_model

# Version n answers `billing n`. Labels and weights that came from two versions would disagree.
READER = """if True:
    import json, pathlib, sys, duckdb
    con = duckdb.connect(sys.argv[1], read_only=True)
    query = '''
        WITH inbox AS (SELECT 'refund invoice' AS text)
        SELECT predicted_label, probability, (SELECT documents FROM maxent_info('model'))
        FROM maxent_predict('model', 'inbox')'''
    while not pathlib.Path(sys.argv[2]).exists():
        print(json.dumps(con.execute(query).fetchall()), flush=True)
"""


def save(con, path, number):
    rows = [("refund my invoice", f"billing {number}"), ("app crash", f"tech {number}")]
    create(con, "docs", rows * (number + 1))
    options = "method := 'analytic', delta := 0.5, epsilon := 0.5, calibrate := false"
    con.execute(f"COPY (FROM maxent_train('docs', {options})) TO '{path}'")
    return path


@pytest.fixture
def published(con, tmp_path, monkeypatch):
    """A database whose view follows the folder `models`, where version 1 is live."""
    monkeypatch.chdir(tmp_path)
    command("publish", save(con, "1.parquet", 1), "models")
    command("install", "support.duckdb", "--models", "models")
    return tmp_path / "support.duckdb"


def answer(database):
    with duckdb.connect(database, read_only=True) as con:
        return scalar(con, "SELECT maxent_classify('model', 'refund invoice')")


@pytest.mark.slow
def test_queries_across_20_publishes_never_fail_or_mix(con, published, python, tmp_path):
    files = {number: save(con, tmp_path / f"{number}.parquet", number) for number in range(1, 22)}
    chance = "SELECT maxent_label_probability('{}', 'refund invoice', 'billing {}')"
    chances = {number: scalar(con, chance.format(file, number)) for number, file in files.items()}
    # Planning a query takes half a second, so the older drivers get fewer.
    between = 10 if python == sys.executable else 3
    stop, log, script = tmp_path / "stop", tmp_path / "log", saved_script(tmp_path, READER)
    with (
        log.open("w") as stream,
        subprocess.Popen([python, script, published, stop], stdout=stream) as reader,
    ):
        try:
            for number in range(2, 22):
                seen = log.read_text().count("\n")
                versions.publish(open_model(con, files[number]), tmp_path / "models", 2, id)
                while reader.poll() is None and log.read_text().count("\n") < seen + between:
                    with pytest.raises(subprocess.TimeoutExpired):
                        reader.wait(0.05)
        finally:
            stop.touch()
    assert reader.returncode == 0
    numbers = []
    for [[label, probability, documents]] in map(json.loads, log.read_text().splitlines()):
        numbers.append(number := int(label.removeprefix("billing ")))
        assert probability == pytest.approx(chances[number], abs=1e-8)
        assert documents == 2 * (number + 1)
    assert len(numbers) >= 20 * between
    assert numbers == sorted(numbers)
    assert set(numbers) >= set(range(2, 22))


@pytest.mark.slow
def test_rolling_back_and_pruning(con, published, tmp_path):
    command("publish", save(con, "2.parquet", 2), "models")
    assert answer(published) == "billing 2"
    command("publish", "models/0001.parquet", "models", "--keep", 2)
    assert answer(published) == "billing 1"
    assert versions.versions(tmp_path / "models") == [2, 3]


@pytest.mark.slow
def test_a_version_holds_only_what_scoring_needs(con, tmp_path):
    source, version = tmp_path / "model.parquet", tmp_path / "models" / "0001.parquet"
    train(con, corpus(60), "min_count := 3")
    con.execute(f"COPY (FROM model ORDER BY feature) TO '{source}'")
    command("publish", source, version.parent)
    kinds = [set(column(con, f"SELECT kind FROM '{file}'")) for file in (source, version)]
    assert kinds[0] - kinds[1] == {"rare", "document"}
    for rows in ("maxent_weights('{}')", "maxent_predict('{}', 'docs')"):
        query = f"FROM {rows} ORDER BY ALL"
        assert fetch(con, query.format(version)) == fetch(con, query.format(source))


def test_the_view_works_from_another_folder(published, monkeypatch):
    monkeypatch.chdir(published.parents[1])
    assert answer(published) == "billing 1"


@pytest.mark.slow
def test_what_would_break_the_dashboard_is_not_published(con, published, tmp_path):
    create(con, "docs", [("refund", 1), ("crash", 2)])
    con.execute("COPY docs TO 'docs.parquet'; COPY (FROM maxent_train('docs')) TO 'other.parquet'")
    assert "is not a model" in error_of("publish", "docs.parquet", "models")
    assert "publish it to a new folder" in error_of("publish", "other.parquet", "models")
    assert versions.versions(tmp_path / "models") == [1]
    assert answer(published) == "billing 1"


@pytest.mark.slow
def test_a_publish_that_waits_too_long_for_another_says_so(con, published, tmp_path, monkeypatch):
    monkeypatch.setattr(versions, "_LOCK_SECONDS", 0.05)
    second = save(con, tmp_path / "2.parquet", 2)
    with FileLock(tmp_path / "models" / "_lock"):
        assert "Another pub" in error_of("publish", second, "models")
    assert answer(published) == "billing 1"
