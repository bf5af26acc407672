"""Dask clusters of two worker processes on 127.0.0.1."""

import os
import socket
from contextlib import contextmanager
from functools import partial

import pytest
from archive.archives import predicted, scored, statuses, write, write_texts
from mixed_rows import COLUMNS, mixed_rows
from support import corpus, create, fetch, in_full, info, tagged_corpus
from typer.testing import CliRunner

import maxent_duckdb as mx
from maxent_duckdb._cli import app
from maxent_duckdb._cluster import task, workers

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")


@contextmanager
def two_workers():
    with workers._local_cluster(2) as cluster, distributed.Client(cluster) as client:
        client.wait_for_workers(2, timeout=120)
        yield client


@pytest.fixture(scope="module")
def client():
    with two_workers() as client:
        yield client


@pytest.fixture
def doomed():
    """A cluster for one test, so that no other waits for Dask to replace a killed worker."""
    with two_workers() as client:
        yield client


class Killer:
    """A progress callback that kills a worker that still has work, once some work is done."""

    def __init__(self, client):
        self.client, self.killed_at = client, None
        self.pids = client.run(os.getpid)

    def __call__(self, _, done):
        if done and self.killed_at is None:
            busy = [worker for worker, tasks in self.client.processing().items() if tasks]
            if busy:
                psutil.Process(self.pids[busy[0]]).kill()
                self.killed_at = done


def model_rows(con, source):
    return fetch(con, f"FROM {source} ORDER BY ALL")


@pytest.mark.slow
def test_training_survives_a_killed_worker(con, doomed, small_pieces):
    create(con, "docs", [*corpus(1000), (None, "l00"), ("w1", None)])
    killer = Killer(doomed)
    mx.train(con, "docs", "temp.counted", dask=doomed, progress=killer)
    assert 0 < killer.killed_at < 1
    assert model_rows(con, "counted") == model_rows(con, "maxent_train('docs')")


@pytest.mark.slow
def test_scoring_survives_a_killed_worker(con, doomed, model, archive, output, small_pieces):
    write_texts(archive / "year=2025/d.parquet", 2000, 600)
    killer = Killer(doomed)
    mx.score_archive(model, archive, output, dask=doomed, progress=killer)
    assert 0 < killer.killed_at < 1
    assert scored(output) == predicted(con, model, archive)


LOSSES = [
    ("score", "workers", "no workers that answer for 3 s"),
    ("train", "frozen", "no workers that answer for 3 s"),
    ("score", "scheduler", "Lost the Dask cluster"),
]


@pytest.mark.slow
@pytest.mark.parametrize(("job", "loss", "message"), in_full(LOSSES, LOSSES[:1]))
def test_a_lost_cluster_is_an_error(
    con, doomed, model, archive, output, small_pieces, monkeypatch, job, loss, message
):
    processes = list(map(psutil.Process, doomed.run(os.getpid).values()))
    lost = []

    def lose(_, done):
        if done and not lost:
            lost.append(done)
            monkeypatch.setattr(workers, "_SILENT_SECONDS", 3, raising=False)
            if loss == "workers":
                doomed.sync(close_workers)
            elif loss == "scheduler":
                doomed.close()
                doomed.cluster.close()
            else:
                for process in processes:
                    process.suspend()

    async def close_workers():
        for nanny in list(doomed.cluster.workers.values()):
            await nanny.close()

    create(con, "docs", corpus(3000))
    write_texts(archive / "year=2025/d.parquet", 2000, 3000)
    jobs = {
        "score": partial(mx.score_archive, model, archive, output),
        "train": partial(mx.train, con, "docs", "temp.counted"),
    }
    try:
        with pytest.raises(mx.MaxentError, match=message):
            jobs[job](dask=doomed.scheduler.address, progress=lose)
    finally:
        for process in processes if loss == "frozen" else ():
            process.resume()
    assert set(mx.score_archive(model, archive, output)["status"]) == {"scored"}


@pytest.mark.slow
def test_training_options_reach_the_workers(con, client, small_pieces):
    rows = [(text.split(), tags, n % 9) for n, (text, tags) in enumerate(tagged_corpus(200))]
    create(con, "docs", rows, "tokens, tags, author")
    options = {"text_column": "tokens", "label_column": "tags", "group_column": "author"}
    options |= {"ngrams": 2, "cooccurrence": 2, "stop_words": ["w1"], "min_count": 3}
    mx.train(con, "docs", "temp.counted", dask=client.scheduler.address, **options)
    mx.train(con, "docs", "temp.alone", **options)
    assert model_rows(con, "counted") == model_rows(con, "alone")


@pytest.mark.slow
def test_columns_and_vectors_reach_the_workers(
    con, client, row_model, tmp_path, output, small_pieces
):
    rows, shares = mixed_rows(120), []
    options = COLUMNS | {"dask": client, "progress": lambda _, done: shares.append(done)}
    mx.train(con, rows, "temp.counted", **options)
    assert len(list(filter(None, shares))) > 1
    assert model_rows(con, "counted") == model_rows(con, f"'{row_model}'")
    write(tmp_path / "archive/a.parquet", **rows.to_pydict())
    mx.score_archive(row_model, tmp_path / "archive", output, dask=client)
    assert scored(output) == predicted(con, row_model, tmp_path / "archive")


@pytest.mark.slow
def test_a_file_that_a_worker_refuses_fails_alone(client, model, tmp_path, output):
    write_texts(tmp_path / "archive/a.parquet", 0, 5)
    write(tmp_path / "archive/long.parquet", id=[9], text=["x" * 20_000_001])
    mx.score_archive(model, tmp_path / "archive", output, dask=client)
    assert statuses(output) == {"a.parquet": "scored", "long.parquet": "failed"}


@pytest.mark.slow
def test_workers_with_other_sql_are_refused(client, model, archive, output, monkeypatch):
    monkeypatch.setattr(task, "script", lambda: "an older release")
    with pytest.raises(mx.MaxentError, match="another version"):
        mx.score_archive(model, archive, output, dask=client)


def test_a_local_cluster_listens_on_loopback_only(client):
    ours = psutil.Process()
    listening = {
        connection.laddr.ip
        for process in [ours, *map(psutil.Process, client.run(os.getpid).values())]
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    }
    assert listening == {"127.0.0.1"}


@pytest.mark.slow
def test_commands_start_their_own_cluster(con, archive, output, tmp_path):
    create(con, "docs", corpus(60))
    con.execute(f"COPY docs TO '{tmp_path}/docs.parquet'")
    model = tmp_path / "model.parquet"
    for command in (
        ["train", tmp_path / "docs.parquet", "-o", model],
        ["score", model, archive, "-o", output],
    ):
        result = CliRunner().invoke(app, [*map(str, command), "--dask", "local", "--threads", "1"])
        assert result.exit_code == 0, result.output
    mx.train(con, "docs", "temp.alone")
    assert info(con, model)["fingerprint"] == info(con, "alone")["fingerprint"]
    assert scored(output) == predicted(con, "alone", archive)


def test_a_wrong_address_is_one_error(con, monkeypatch):
    create(con, "docs", corpus(9))
    with pytest.raises(mx.MaxentError, match="no value for --dask"):
        mx.train(con, "docs", "temp.counted", dask="locla")
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(mx.MaxentError, match="No Dask scheduler answers"):
            mx.train(con, "docs", "temp.counted", dask=f"tcp://127.0.0.1:{ours.getsockname()[1]}")
