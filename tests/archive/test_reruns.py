"""What a second run does, and what it refuses to destroy."""

import os
import shutil

import pytest
from archive.archives import manifest, outputs, predicted, scored, statuses, write, write_texts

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
    (archive / C).unlink()
    assert rewritten(model, archive, output) == {broken, new, B}
    assert scored(output) == predicted(con, model, archive)
    assert statuses(output) == dict.fromkeys([A, B, broken, new], "scored")
    assert not (output / "year=2025").exists()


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


def test_another_model_or_option_redoes_everything(con, model, other_model, archive, output):
    mx.score_archive(model, archive, output)
    assert rewritten(other_model, archive, output) == {A, B, C}
    assert scored(output) == predicted(con, other_model, archive)
    assert rewritten(other_model, archive, output, keep="id") == {A, B, C}
    assert rewritten(other_model, archive, output, keep="id", min_probability=0.9) == {A, B, C}


def test_an_input_that_turns_bad_leaves_no_stale_rows(model, archive, output):
    mx.score_archive(model, archive, output)
    (archive / A).write_bytes(b"PAR1")
    write(archive / B, id=[1], text=[b"\xff"])
    mx.score_archive(model, archive, output)
    assert outputs(output).keys() == {C}
    assert statuses(output) == {A: "failed", B: "failed", C: "scored"}


@pytest.mark.parametrize("pattern", ["", "*/*.parquet", "**/*.parquet"])
@pytest.mark.parametrize(("link", "lost"), [("year=2024", {A, B}), (A, {A}), (".", {A, B, C})])
def test_a_volume_that_has_gone_costs_no_scores(model, archive, output, link, lost, pattern):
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


def test_a_folder_that_cannot_be_listed_costs_no_scores(model, archive, output, monkeypatch):
    def listdir(path, listdir=os.listdir):
        if str(path).endswith("archive/year=2024"):
            raise PermissionError("Permission denied")
        return listdir(path)

    mx.score_archive(model, archive, output)
    monkeypatch.setattr(os, "listdir", listdir)
    mx.score_archive(model, archive, output)
    assert outputs(output).keys() == {A, B, C}
    assert "Permission denied" in manifest(output)[B]["error"]


def test_a_link_in_a_circle_adds_no_rows(model, archive, output):
    (archive / "year=2024/again").symlink_to(archive)
    assert rewritten(model, archive, output) == {A, B, C}


def test_an_input_that_changes_while_it_is_read_fails(model, archive, output, small_pieces):
    def touch(_, done):
        if done:
            os.utime(archive / B, (0, 0))

    result = mx.score_archive(model, archive, output, progress=touch).set_index("file")
    assert "changed while it was read" in result["error"][B]
    assert outputs(output).keys() == {A, C}


def test_damaged_outputs_and_manifests_are_mended(con, model, archive, output):
    mx.score_archive(model, archive, output)
    (output / A).unlink()
    (output / B).write_bytes(b"PAR1")
    assert rewritten(model, archive, output) == {A, B}
    (output / "_manifest.jsonl").write_text("{")
    assert rewritten(model, archive, output) == set()
    assert scored(output) == predicted(con, model, archive)
    assert set(statuses(output).values()) == {"scored"}


def test_a_moved_archive_is_not_scored_again(model, archive, output, tmp_path):
    mx.score_archive(model, archive, output)
    assert rewritten(model, archive.rename(tmp_path / "moved"), output) == set()


def test_a_run_that_would_lose_files_is_refused(model, archive, output, tmp_path):
    def refused(source, message, **options):
        before = outputs(output)
        with pytest.raises(mx.MaxentError, match=message):
            mx.score_archive(model, source, output, **options)
        assert outputs(output) == before

    mx.score_archive(model, archive, output)
    refused(archive, "no column 'txt'", text_column="txt")
    refused(archive / "*/a.parquet", "also holds the scores of .*b.parquet")
    write_texts(tmp_path / "another" / A, 5000, 3)
    refused(tmp_path / "another", "holds the scores of .*archive")
    (output / "_manifest.jsonl").unlink()
    refused(tmp_path / "another", "holds the scores of another archive")
    shutil.copy(archive / A, output / "mine.parquet")
    refused(archive, "mine.parquet was not written by this scorer")
