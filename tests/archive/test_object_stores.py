"""S3 is moto's server on 127.0.0.1, with dummy keys."""

import json
import time
from uuid import uuid4

import pytest
from archive.archives import leftovers, outputs, predicted, scored, statuses, write_texts
from pyarrow import fs
from support import in_full
from typer.testing import CliRunner

import maxent_duckdb as mx
from maxent_duckdb._cli import app

REGION = "us-east-1"


@pytest.fixture(scope="module")
def endpoint():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_ACCESS_KEY_ID", "dummy")
        patch.setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret")
        server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, False)
        server.start()
        yield f"127.0.0.1:{server.get_host_and_port()[1]}"
        server.stop()


@pytest.fixture
def s3(endpoint):
    return fs.S3FileSystem(
        access_key="dummy",
        secret_key="dummy-secret",
        endpoint_override=endpoint,
        scheme="http",
        region=REGION,
        allow_bucket_creation=True,
    )


@pytest.fixture
def bucket(s3, archive):
    name = uuid4().hex
    s3.create_dir(name)
    for file in outputs(archive):
        upload(s3, archive / file, f"{name}/archive/{file}")
    return name


@pytest.fixture
def score(model, s3, bucket):
    def run(**options):
        return mx.score_archive(
            model, f"{bucket}/archive", f"s3://{bucket}/scored", filesystem=s3, **options
        )

    return run


@pytest.fixture
def download(s3, bucket, tmp_path):
    def run():
        copy = tmp_path / uuid4().hex
        copy.mkdir()
        fs.copy_files(f"{bucket}/scored", str(copy), source_filesystem=s3)
        return copy

    return run


def upload(s3, file, key):
    with s3.open_output_stream(key) as stream:
        stream.write(file.read_bytes())


@pytest.mark.slow
def test_rerun_on_s3(con, model, archive, s3, bucket, score, download):
    first = score().set_index("file")["scored_at"]
    assert scored(download()) == predicted(con, model, archive)

    write_texts(archive / "year=2024/b.parquet", 100, 3)
    upload(s3, archive / "year=2024/b.parquet", f"{bucket}/archive/year=2024/b.parquet")
    (archive / "year=2025/c.parquet").unlink()
    s3.delete_file(f"{bucket}/archive/year=2025/c.parquet")
    second = score(prune=True).set_index("file")["scored_at"]
    assert [second[name] == first[name] for name in second.index] == [True, False]
    copy = download()
    assert scored(copy) == predicted(con, model, archive)
    assert leftovers(copy) == set()


def test_command_takes_urls_and_shows_no_secret(
    con, model, archive, endpoint, s3, bucket, download
):
    def url(path):
        options = f"endpoint_override={endpoint}&scheme=http&region={REGION}"
        return f"s3://dummy:dummy-secret@{bucket}/{path}?{options}"

    upload(s3, model, f"{bucket}/model.parquet")
    with s3.open_output_stream(f"{bucket}/archive/year=2025/bad.parquet") as stream:
        stream.write(b"oops")
    arguments = ["score", url("model.parquet"), url("archive/*/*.parquet"), "-o", url("scored")]
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code == 3
    copy = download()
    assert scored(copy) == predicted(con, model, archive)
    assert statuses(copy)["year=2025/bad.parquet"] == "failed"
    assert "dummy-secret" not in result.output + (copy / "_manifest.jsonl").read_text()


@pytest.mark.slow
def test_keys_that_are_limited_to_a_prefix(con, model, archive, bucket, score, download):
    from moto.s3.exceptions import S3AccessDeniedError
    from moto.s3.responses import S3Response

    def limited(respond):
        def checked(self, request, url):
            asked = request.args.get("prefix") or request.path.removeprefix(f"/{bucket}/")
            if not asked.startswith(("archive/", "scored/")):
                raise S3AccessDeniedError
            return respond(self, request, url)

        return checked

    with pytest.MonkeyPatch.context() as patch:
        for name in ("_bucket_response", "_key_response"):
            patch.setattr(S3Response, name, limited(getattr(S3Response, name)))
        assert score().equals(score())
    assert scored(download()) == predicted(con, model, archive)


def test_a_store_that_cannot_move(con, model, archive, output):
    class Unmoving(fs.FSSpecHandler):
        def move(self, source, target):
            raise NotImplementedError

    memory = pytest.importorskip("fsspec").filesystem("memory")
    target = f"/{uuid4().hex}"
    mx.score_archive(model, archive, target, output_filesystem=fs.PyFileSystem(Unmoving(memory)))
    memory.get(target, str(output), recursive=True)
    assert scored(output) == predicted(con, model, archive)
    assert leftovers(output) == set()


@pytest.mark.slow
def test_empty_objects_that_mark_folders(con, model, archive, s3, bucket, score, download):
    for folder in ("archive", "archive/year=2024", "scored"):
        s3.open_output_stream(f"{bucket}/{folder}").close()
    assert list(score()["status"]) == ["scored"] * 3
    s3.delete_file(f"{bucket}/scored")
    assert scored(download()) == predicted(con, model, archive)


def views_of(folder):
    dirfs = pytest.importorskip("fsspec.implementations.dirfs")
    local = pytest.importorskip("fsspec").filesystem("file")
    return {
        "subtree": fs.SubTreeFileSystem(str(folder), fs.LocalFileSystem()),
        "dir": dirfs.DirFileSystem(str(folder), local),
    }


@pytest.mark.slow
@pytest.mark.parametrize("view", ["subtree", "dir"])
@pytest.mark.parametrize("root", in_full(["/", "", ".", "*/*.parquet"], ["/"]))
def test_an_archive_at_the_root_of_a_file_system(con, model, archive, output, view, root):
    systems = {"filesystem": views_of(archive)[view], "output_filesystem": views_of(output)[view]}
    mx.score_archive(model, root, "/", **systems)
    assert scored(output) == predicted(con, model, archive)


@pytest.mark.parametrize("table", ["", "archive/", "archive/year=2025/"])
@pytest.mark.parametrize("log", ["_delta_log/0.json", "metadata/v1.metadata.json"])
def test_a_table_format_is_refused(s3, bucket, score, table, log):
    s3.open_output_stream(f"{bucket}/{table}{log}").close()
    with pytest.raises(mx.MaxentError, match="table, with old rows"):
        score()


@pytest.mark.slow
def test_a_second_run_gives_way(score):
    refusals = []

    def start_rival(stage, _):
        if stage == "Scoring":
            with pytest.raises(mx.MaxentError, match="Another run is writing") as refusal:
                score()
            refusals.append(refusal)

    assert set(score(progress=start_rival)["status"]) == {"scored"}
    assert len(refusals) == 1


@pytest.mark.slow
def test_a_dead_runs_lease_expires(s3, bucket, score):
    def leave_lease(age):
        holder = {"host": "elsewhere", "pid": 1, "renewed": time.time() - age}
        with s3.open_output_stream(f"{bucket}/scored/_leases/theirs") as stream:
            stream.write(json.dumps(holder).encode())

    leave_lease(10)
    with pytest.raises(mx.MaxentError, match="Another run is writing"):
        score()
    leave_lease(130)
    assert set(score()["status"]) == {"scored"}


@pytest.mark.slow
def test_a_run_that_lost_its_lease_publishes_nothing(s3, bucket, score, download):
    def take_over(stage, _):
        if stage == "Scoring":
            s3.delete_dir_contents(f"{bucket}/scored/_leases")

    with pytest.raises(mx.MaxentError, match="taken over"):
        score(progress=take_over)
    assert outputs(download()) == {}


@pytest.mark.slow
def test_from_disk_to_an_fsspec_file_system(con, model, archive, output):
    memory = pytest.importorskip("fsspec").filesystem("memory")
    target = f"memory://{uuid4().hex}"
    first = mx.score_archive(model, archive, target, output_filesystem=memory)
    assert first.equals(mx.score_archive(model, archive, target, output_filesystem=memory))
    memory.get(target, str(output), recursive=True)
    assert scored(output) == predicted(con, model, archive)
