"""maxent-duckdb train, with an iterative method."""

import json

import pytest
from support import corpus, create, info
from typer.testing import CliRunner

from maxent_duckdb._cli import app
from maxent_duckdb._solver import training


@pytest.fixture
def train(con, tmp_path):
    create(con, "docs", corpus(120))
    con.table("docs").write_csv(str(tmp_path / "docs.csv"))

    def run(options):
        paths = [str(tmp_path / "docs.csv"), "-o", str(tmp_path / "model.parquet")]
        return CliRunner().invoke(app, ["train", *paths, *options.split()])

    return run


@pytest.mark.slow
def test_the_command_makes_the_model_that_python_makes(con, fit, train, tmp_path):
    result = train(
        "--method inequality --width 0.5 --widths bayes --l2 0.1 --values binary --no-guided "
        "--selection isfs --max-features 30 --companions 2 --chi-weight 2 --mi-weight 1 "
        "--format json"
    )
    assert result.exit_code == 0, result.output
    options = {"width": 0.5, "widths": "bayes", "l2": 0.1, "values": "binary", "guided": False}
    options |= {"selection": "isfs", "max_features": 30, "companions": 2}
    options |= {"chi_weight": 2, "mi_weight": 1}
    fit(corpus(120), **options)
    assert info(con, tmp_path / "model.parquet")["fingerprint"] == info(con)["fingerprint"]
    assert options.items() <= json.loads(result.stdout.strip().strip("[]")).items()


def test_lack_of_convergence_is_one_plain_line(train, monkeypatch):
    monkeypatch.setattr(training, "_MOST_STEPS", 2)
    result = train("--method standard")
    assert result.exit_code == 0
    assert "Warning: The fit had not converged after 2 iterations" in result.stderr
    assert ".py" not in result.stderr


@pytest.mark.slow
def test_a_failure_leaves_the_old_model(train, tmp_path):
    assert train("--method gaussian").exit_code == 0
    before = (tmp_path / "model.parquet").read_bytes()
    result = train("--method inequality --widths wide")
    assert result.exit_code == 1
    assert "widths must be 'single' or 'bayes', not 'wide'." in result.stderr
    assert (tmp_path / "model.parquet").read_bytes() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["docs.csv", "model.parquet"]
