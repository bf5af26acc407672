"""cross-validate, route, drift and publish --check."""

import json

import pytest
from support import PAPER, command, error_of, fetch, store
from typer.testing import CliRunner

from maxent_duckdb._cli import app
from maxent_duckdb._publish import versions


@pytest.fixture(autouse=True)
def files(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trained.execute("COPY model TO 'model.parquet'")
    dated = "SELECT *, DATE '2026-01-01' + (id // 10)::INTEGER AS day FROM fresh"
    trained.execute(f"COPY ({dated}) TO 'fresh.csv'")


def messages(*arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stderr


@pytest.mark.slow
def test_thresholds_go_from_cross_validate_to_route(trained):
    goal = ["--min-precision", 0.8, "--per-label", "--thresholds", "cuts.csv"]
    printed = command(
        "cross-validate", "fresh.csv", *goal, "-o", "held.parquet", "--format", "json"
    )
    cuts = {row["label"]: row["threshold"] for row in json.loads(printed)}
    again = "SELECT label, threshold FROM maxent_threshold('held.parquet', 0.8, per_label := true)"
    assert cuts == dict(fetch(trained, again))
    route = ["route", "model.parquet", "fresh.csv", "--thresholds", "cuts.csv"]
    rows = json.loads(command(*route, "--min-known-share", 0, "--format", "json"))
    assert [int(row["id"]) for row in rows] == list(range(600))
    for row in rows:
        is_sure = row["probability"] >= cuts[row["predicted_label"]]
        assert row["routed_label"] == (row["predicted_label"] if is_sure else None)
    assert "part of this command's input" in error_of(*route, "-o", "cuts.csv")


@pytest.mark.slow
def test_cross_validate_takes_the_options_of_train():
    rows = ["fresh.csv", "--where", "day < '2026-01-07'", "--text-column", ""]
    options = ["--feature-column", "id", "--folds", 2, "--method", "gaussian", "--l2", 1]
    labels = json.loads(command("cross-validate", *rows, *options, "--format", "json"))
    assert [(row["label"], row["support"]) for row in labels] == [(f"l0{n}", 20) for n in range(3)]


@pytest.mark.slow
def test_drift_makes_periods_from_dates():
    drift = ["drift", "model.parquet", "fresh.csv", "--every", "month", "--period-column"]
    rows = json.loads(command(*drift, "day", "--reference", "2026-02-01", "--format", "json"))
    found = [(row["period"], row["documents"], row["label_shift"] == 0) for row in rows]
    assert found == [
        ("2026-01-01", 310, False),
        ("2026-02-01", 280, True),
        ("2026-03-01", 10, False),
    ]
    assert "--every needs dates" in error_of(*drift, "label")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("cross-validate fresh.csv --per-label", "--min-precision"),
        ("cross-validate fresh.csv --min-precision 1 --thresholds fresh.csv", "another path"),
        ("route model.parquet fresh.csv --thresholds none.csv", "cross-validate --thresholds"),
        ("publish model.parquet models --where true", "add --check"),
    ],
)
def test_bad_options_are_named(arguments, message):
    assert message in error_of(*arguments.split())


@pytest.mark.slow
def test_only_a_clearly_worse_model_is_not_published(trained, tmp_path):
    store(trained, "mix", "(VALUES ('l00', 1), ('l01', 0), ('l02', 0)) AS given (label, share)")
    trained.execute("COPY (FROM maxent_rebalance('model', 'mix')) TO 'worse.parquet'")
    store(trained, "odd", "(SELECT 'hello' AS text, 'l03' AS label)")
    trained.execute("COPY (FROM maxent_update('model', 'odd')) TO 'more.parquet'")
    check = ["models", "--check", "fresh.csv"]
    assert "no live model" in messages("publish", "model.parquet", *check)
    before = set(tmp_path.rglob("*"))
    assert "Not published: on 600 rows" in error_of("publish", "worse.parquet", *check)
    assert set(tmp_path.rglob("*")) == before
    assert "this model adds 'l03'" in messages("publish", "more.parquet", *check)
    assert versions.live_version(tmp_path / "models") == 2


def test_a_year_of_two_digits_is_refused(trained):
    trained.execute("COPY (SELECT text, '01/06/26' AS day FROM fresh LIMIT 5) TO 'short.csv'")
    drift = ["drift", "model.parquet", "short.csv", "--period-column", "day"]
    assert "'01/06/26', which may mean" in error_of(*drift, "--every", "month")


@pytest.mark.slow
def test_numbered_periods_in_a_csv_file_keep_their_order(trained):
    trained.execute("COPY (SELECT text, 9 + id // 200 AS week FROM fresh) TO 'weeks.csv'")
    drift = ["drift", "model.parquet", "weeks.csv", "--period-column", "week"]
    assert "differ from 9 (rows: 200)" in messages(*drift)
    assert "no rows" in error_of(*drift, "--where", "false")


@pytest.mark.slow
def test_drift_warns_of_a_reference_that_was_trained_on(trained):
    rows = "SELECT text, 1 AS week FROM docs UNION ALL SELECT text, 2 FROM fresh"
    trained.execute(f"COPY ({rows}) TO 'both.csv'")
    assert "leave them out" in messages(
        "drift", "model.parquet", "both.csv", "--period-column", "week"
    )


@pytest.mark.slow
def test_thresholds_come_back_from_a_spreadsheet(trained, tmp_path):
    store(trained, "signed", "(SELECT text, '+' || label AS label FROM docs)")
    trained.execute(f"COPY (FROM maxent_train('signed', {PAPER})) TO 'signed.parquet'")
    (tmp_path / "cuts.csv").write_text("Label;Threshold\n'+l00;0,25\n;\n;\n")
    route = ["route", "signed.parquet", "fresh.csv", "--thresholds", "cuts.csv"]
    rows = json.loads(command(*route, "--min-known-share", 0, "--format", "json"))
    assert {row["routed_label"] for row in rows} == {"+l00", None}
    (tmp_path / "cuts.csv").write_text("label,threshold\nother,0.5\n")
    assert "cuts.csv has the label 'other'" in error_of(*route)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["evaluate", "report"])
def test_figures_of_training_rows_bring_a_warning(trained, name):
    trained.execute("COPY docs TO 'seen.parquet'")
    trained.execute("COPY (FROM maxent_compact('./model.parquet')) TO 'compact.parquet'")
    for model, warning in [("model", "trained on 300 of these"), ("compact", "about 300 of these")]:
        assert warning in messages(name, f"{model}.parquet", "seen.parquet")
        assert warning not in messages(name, f"{model}.parquet", "fresh.csv")
