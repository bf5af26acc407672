"""What a second run does, and what it refuses to destroy."""

import os
import re
import shutil
from itertools import product

import pytest
from archive.archives import (
    manifest,
    outputs,
    predicted,
    scored,
    statuses,
    write,
    write_texts,
)
from support import in_full

import maxent_duckdb as mx

A, B, C = "year=2024/a.parquet", "year=2024/b.parquet", "year=2025/c.parquet"


def rewritten(model, archive, output, **options):
    before = outputs(output)
    mx.score_archive(model, archive, output, **options)
    return {name for name, _ in outputs(output).items() - before.items()}


def test_only_new_changed_and_failed_files_are_scored(con, model, archive, output):
    broken, new = "year=2024/broken.parquet", "year=2026/new.parquet"
    (archive / broken).write_bytes(b"PAR1")
    assert rewritten(model, archive, output) == {A, B, C}
    assert rewritten(model, archive, output) == set()
    assert statuses(output)[broken] == "failed"

    write_texts(archive / broken, 2000, 5)
    write_texts(archive / new, 3000, 5)
    write_texts(archive / B, 100, 3)
    (archive / A).unlink()
    assert rewritten(model, archive, output) == {broken, new, B}
    assert scored(output) == predicted(con, model, archive)
    assert statuses(output) == dict.fromkeys([B, C, broken, new], "scored")


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("lost", "cause"),
    [
        ([C], "year=2025 is gone or empty"),
        ([A, B, C], "archive is gone or empty"),
    ],
)
@pytest.mark.parametrize("left", in_full(["nothing", "the folder", "a note"], ["a note"]))
def test_an_empty_mount_point_costs_no_scores(
    model, archive, output, scored_before, lost, cause, left
):
    folder = archive / os.path.commonpath(map(os.path.dirname, lost))
    shutil.rmtree(folder)
    if left != "nothing":
        folder.mkdir()
    if left == "a note":
        (folder / "NOT_MOUNTED.txt").touch()
    before = outputs(output)
    mx.score_archive(model, archive, output)
    assert outputs(output) == before
    for name in lost:
        assert statuses(output)[name] == "failed"
        assert re.search(f"{cause}.*--prune", manifest(output)[name]["error"])

    mx.score_archive(model, archive, output, prune=True)
    assert outputs(output).keys() == {A, B, C} - {*lost}
    assert "failed" not in statuses(output).values()
    assert not (output / "year=2025").exists()


@pytest.mark.slow
def test_most_of_an_archive_stays_however_many_files_arrive(model, archive, output, scored_before):
    away = {name: (archive / name).rename(archive.parent / name[-9:]) for name in (A, C)}
    for night, cause in enumerate(["Most of the archive is gone", "still missing"]):
        write_texts(archive / f"year=2025/new{night}.parquet", 5000 + night, 1)
        mx.score_archive(model, archive, output)
        assert outputs(output).keys() > {A, B, C}
        assert cause in manifest(output)[A]["error"]
    for name, file in away.items():
        file.rename(archive / name)
    assert rewritten(model, archive, output) == set()
    assert set(statuses(output).values()) == {"scored"}


@pytest.mark.slow
def test_a_file_that_goes_in_mid_run_keeps_its_scores(other_model, archive, output, scored_before):
    def unmount(stage, _):
        if stage == "Scoring":
            (archive / C).unlink()

    mx.score_archive(other_model, archive, output, progress=unmount)
    assert (outputs(output).keys(), statuses(output)[C]) == ({A, B, C}, "failed")


@pytest.mark.slow
def test_a_change_that_keeps_size_and_time_is_seen(model, tmp_path, output):
    file = tmp_path / "archive/a.parquet"
    write(file, id=[1], text=["w10"])
    before = file.stat()
    mx.score_archive(model, file.parent, output)
    write(file, id=[1], text=["w30"])
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size
    mx.score_archive(model, file.parent, output)
    assert [row["text"] for row in scored(output)] == ["w30"]


@pytest.mark.slow
def test_another_model_or_option_redoes_everything(
    con, model, other_model, archive, output, scored_before
):
    assert rewritten(other_model, archive, output) == {A, B, C}
    assert scored(output) == predicted(con, other_model, archive)
    assert rewritten(other_model, archive, output, keep="id") == {A, B, C}
    assert rewritten(other_model, archive, output, keep="id", min_probability=0.9) == {A, B, C}


def test_an_input_that_turns_bad_leaves_no_stale_rows(model, archive, output, scored_before):
    (archive / A).write_bytes(b"PAR1")
    write(archive / B, id=[1], text=[b"\xff"])
    mx.score_archive(model, archive, output)
    assert outputs(output).keys() == {C}
    assert statuses(output) == {A: "failed", B: "failed", C: "scored"}


LINKS = {"year=2024": {A, B}, A: {A}, ".": {A, B, C}}
PATTERNS = ["*/*.parquet", "**/*.parquet", ""]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("link", "pattern"), [*in_full(product(LINKS, PATTERNS), zip(LINKS, PATTERNS, strict=True))]
)
def test_a_volume_that_has_gone_costs_no_scores(model, archive, output, link, pattern):
    lost = LINKS[link]
    volume = (archive / link).rename(archive.with_name("volume"))
    (archive / link).symlink_to(volume)
    mx.score_archive(model, archive / pattern, output)
    before = outputs(output)
    away = volume.rename(volume.with_name("away"))
    for _ in range(2):
        mx.score_archive(model, archive / pattern, output)
        assert outputs(output) == before
        assert {name for name, s in statuses(output).items() if s == "failed"} == {link, *lost}
    away.rename(volume)
    assert rewritten(model, archive / pattern, output) == set()
    assert statuses(output) == dict.fromkeys([A, B, C], "scored")


@pytest.mark.slow
def test_a_folder_that_cannot_be_listed_costs_no_scores(
    model, archive, output, scored_before, monkeypatch
):
    def listdir(path, listdir=os.listdir):
        if str(path).endswith("archive/year=2024"):
            raise PermissionError("Permission denied")
        return listdir(path)

    monkeypatch.setattr(os, "listdir", listdir)
    mx.score_archive(model, archive, output)
    assert outputs(output).keys() == {A, B, C}
    assert "Permission denied" in manifest(output)[B]["error"]


@pytest.mark.slow
def test_a_link_in_a_circle_adds_no_rows(model, archive, output):
    (archive / "year=2024/again").symlink_to(archive)
    assert rewritten(model, archive, output) == {A, B, C}


@pytest.mark.slow
def test_an_input_that_changes_while_it_is_read_fails(model, archive, output, small_pieces):
    def touch(_, done):
        if done:
            os.utime(archive / B, (0, 0))

    result = mx.score_archive(model, archive, output, progress=touch).set_index("file")
    assert "changed while it was read" in result["error"][B]
    assert outputs(output).keys() == {A, C}


@pytest.mark.slow
def test_damaged_outputs_and_manifests_are_mended(con, model, archive, output, scored_before):
    (output / A).unlink()
    (output / B).write_bytes(b"PAR1")
    assert rewritten(model, archive, output) == {A, B}
    (output / "_manifest.jsonl").write_text("{")
    assert rewritten(model, archive, output) == set()
    assert scored(output) == predicted(con, model, archive)
    assert set(statuses(output).values()) == {"scored"}


def test_a_moved_archive_is_not_scored_again(model, archive, output, tmp_path, scored_before):
    assert rewritten(model, archive.rename(tmp_path / "moved"), output) == set()


@pytest.mark.slow
def test_a_run_that_would_lose_files_is_refused(model, archive, output, scored_before, tmp_path):
    def refused(source, message, **options):
        before = outputs(output)
        with pytest.raises(mx.MaxentError, match=message):
            mx.score_archive(model, source, output, **options)
        assert outputs(output) == before

    refused(archive, "no column 'txt'", text_column="txt")
    refused(archive / "*/a.parquet", "also holds the scores of .*b.parquet")
    write_texts(tmp_path / "another" / A, 5000, 3)
    refused(tmp_path / "another", "holds the scores of .*archive")
    (output / "_manifest.jsonl").unlink()
    refused(tmp_path / "another", "holds the scores of another archive")
    shutil.copy(archive / A, output / "mine.parquet")
    refused(archive, "mine.parquet was not written by this scorer")
