import json
import re

import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from maxent_duckdb._cli import app


def score(*arguments):
    return CliRunner().invoke(app, ["score", *map(str, arguments)])


def test_progress_and_summary_go_to_standard_error(model, archive, output):
    limits = ["--memory-limit", "200MB", "--threads", "1"]
    result = score(model, archive, "-o", output, "--keep", "text,id", *limits)
    assert (result.exit_code, result.stdout) == (0, "")
    assert re.search(r"650 of 650 rows, [\d,]+ rows/s, 0:00:00 left", result.stderr)
    assert "Files: 3 scored." in result.stderr
    assert pq.read_schema(output / "year=2024/a.parquet").names[:2] == ["text", "id"]


def test_failed_files_give_status_3(model, archive, output):
    (archive / "bad.parquet").write_bytes(b"oops")
    result = score(model, archive, "-o", output, "--keep", "", "--format", "json")
    assert result.exit_code == 3
    assert "Files: 3 scored, 1 failed." in result.stderr
    assert "Failed: 'bad.parquet'" in result.stderr
    assert [row["rows"] for row in json.loads(result.stdout)] == [None, 30, 600, 20]
    written = pq.ParquetFile(output / "year=2024/a.parquet").read()
    assert (written.column_names[0], len(written)) == ("predicted_label", 30)


@pytest.mark.slow
def test_a_folder_that_is_gone_gives_status_3_until_it_is_pruned(
    model, archive, output, scored_before
):
    (archive / "year=2025/c.parquet").unlink()
    result = score(model, archive, "-o", output)
    assert result.exit_code == 3
    assert re.search("year=2025 is gone or empty.*--prune", result.stderr)
    result = score(model, archive, "-o", output, "--prune")
    assert result.exit_code == 0
    assert "Files: 2 up to date, 1 removed as stale." in result.stderr


def test_a_slip_is_one_sentence(model, tmp_path, output):
    result = score(model, tmp_path / "missing", "-o", output)
    assert result.exit_code == 1
    assert re.fullmatch(r"Error: There are no files at .*missing; .*\.\n", result.stderr)
