"""A model of suggested rows is judged, and given its threshold, by a random sample."""

import json

import pandas as pd
import pytest
from support import command, corpus, error_of, info, records, store
from typer.testing import CliRunner

from maxent_duckdb._cli import app

ROWS = corpus(400, signal=0.6)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A quarter of the training labels are wrong, so held-out rows are harder than the sample."""
    folder = tmp_path_factory.mktemp("proving")
    hard = [(text, label if at % 4 else ROWS[at + 1][1]) for at, (text, label) in enumerate(ROWS)]
    for name, rows in {"hard": hard[:200], "sample": ROWS[200:]}.items():
        pd.DataFrame(rows, columns=["text", "label"]).to_parquet(folder / f"{name}.parquet")
    command("train", folder / "hard.parquet", "-o", folder / "model.parquet")
    return folder


def test_the_command_stores_the_threshold_of_sql(con, folder):
    model, sample, router = (folder / f"{name}.parquet" for name in ("model", "sample", "router"))
    goal = "--min-precision", 0.8
    [printed] = json.loads(
        command("threshold", model, sample, *goal, "-o", router, "--format=json")
    )
    store(con, "scored", f"maxent_predict('{model}', '{sample}')")
    [proved] = records(con, "FROM maxent_threshold('scored', min_precision := 0.8)")
    assert printed["threshold"] == pytest.approx(proved["threshold"])
    assert set(info(con, router)["thresholds"].values()) == {proved["threshold"]}


@pytest.mark.slow
def test_training_rows_and_too_few_rows_prove_nothing(folder):
    start = "threshold", folder / "model.parquet", "-o", folder / "no.parquet"
    assert "was trained on 200 of these" in error_of(*start, folder / "hard.parquet")
    assert "prove no threshold" in error_of(*start, folder / "sample.parquet", "--min-precision", 1)
    assert not (folder / "no.parquet").exists()


def test_rows_that_are_easier_than_the_training_rows_are_not_taken_for_them(folder):
    arguments = ["evaluate", str(folder / "model.parquet"), str(folder / "sample.parquet")]
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code == 0
    assert "Warning" not in result.stderr
