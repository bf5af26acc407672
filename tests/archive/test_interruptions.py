"""Runs that are killed, cannot write, or meet another run."""

import random
import signal
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from archive.archives import (
    COMMAND,
    leftovers,
    manifest,
    outputs,
    predicted,
    scored,
    statuses,
    write,
    write_texts,
)

import maxent_duckdb as mx

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and rlimits")


@pytest.fixture
def score_with_fault(model, archive, output, tmp_path, monkeypatch):
    # A killed process leaves its temporary folder behind.
    monkeypatch.setenv("TMPDIR", str(tmp_path))

    def run(fault, number):
        script = Path(__file__).with_name("failing_scorer.py")
        command = [sys.executable, "-B", script, fault, str(number)]
        return subprocess.run(
            [*command, "score", model, archive, "-o", output], capture_output=True, text=True
        )

    return run


@pytest.fixture
def check_rerun(con, model, archive, output):
    def check():
        mx.score_archive(model, archive, output)
        assert scored(output) == predicted(con, model, archive)
        assert statuses(output) == dict.fromkeys(outputs(archive), "scored")
        assert leftovers(output) == set()

    return check


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("step", "number", "finished"),
    [
        pytest.param("rename", 1, 0, id="before the first manifest"),
        pytest.param("write", 3, 1, id="inside a file"),
        pytest.param("rename", 4, 2, id="before a whole file appears"),
        pytest.param("rename", 5, 3, id="before the last manifest"),
    ],
)
def test_killed(archive, output, score_with_fault, check_rerun, step, number, finished):
    assert score_with_fault(step, number).returncode == -signal.SIGKILL
    survivors = outputs(output)
    assert len(survivors) == finished
    assert leftovers(output)
    for name in survivors:
        assert pq.read_table(output / name)["id"] == pq.read_table(archive / name)["id"]
    check_rerun()
    assert survivors.items() <= outputs(output).items()


@pytest.mark.slow
@pytest.mark.parametrize(("step", "number"), [("remove", 1), ("write", 3)])
def test_killed_while_replacing_another_models_scores(
    other_model, archive, output, score_with_fault, check_rerun, step, number
):
    write_texts(archive / "year=2024/gone.parquet", 5000, 3)
    mx.score_archive(other_model, archive, output)
    (archive / "year=2024/gone.parquet").unlink()
    assert score_with_fault(step, number).returncode == -signal.SIGKILL
    assert {row["id"] for row in scored(output)} >= {0, 699, 1019}
    check_rerun()


@pytest.mark.slow
def test_a_file_that_cannot_be_written_fails_alone(archive, output, score_with_fault, check_rerun):
    noise = [random.Random(seed).randbytes(500).hex() for seed in range(100)]
    write(archive / "year=2024/big.parquet", id=range(5000, 5100), text=noise)
    result = score_with_fault("size", 40_000)
    assert result.returncode == 3
    assert "Traceback" not in result.stderr
    assert "File too large" in manifest(output)["year=2024/big.parquet"]["error"]
    assert len(outputs(output)) == 3
    assert leftovers(output) == set()
    check_rerun()


@pytest.mark.slow
def test_no_room_at_all_is_one_sentence(score_with_fault, check_rerun):
    result = score_with_fault("size", 100)
    assert result.returncode == 1
    [message] = result.stderr.splitlines()
    assert "File too large" in message
    check_rerun()


@pytest.mark.slow
def test_ctrl_c_keeps_finished_files(model, archive, output, small_pieces, check_rerun):
    def interrupt(_, done):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mx.score_archive(model, archive, output, progress=interrupt)
    assert list(statuses(output).values()) == ["scored", "pending", "pending"]
    assert leftovers(output) == set()
    check_rerun()


@pytest.mark.slow
def test_a_second_run_gives_way(con, model, other_model, archive, output, small_pieces):
    rivals = []

    def start_rival(_, done):
        if done and not rivals:
            command = [sys.executable, "-c", COMMAND, "score", other_model, archive, "-o", output]
            rivals.append(subprocess.run(command, capture_output=True, text=True))

    mx.score_archive(model, archive, output, progress=start_rival)
    assert rivals[0].returncode == 1
    assert "Another run is writing" in rivals[0].stderr
    assert scored(output) == predicted(con, model, archive)
