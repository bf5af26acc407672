"""The engine that hands pieces to Dask, which schedules them and redoes a dead worker's."""

import asyncio
import logging
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pyarrow as pa

from .._core.connection import resources
from .._core.errors import MaxentError
from . import task
from .engine import Answer

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 120
_SILENT_SECONDS = 60
_LOOPBACK = "127.0.0.1"


@contextmanager
def cluster(address: Any, con: duckdb.DuckDBPyConnection) -> Iterator["DaskEngine"]:
    """`address` is a scheduler's, a distributed.Client, or "local".

    A local cluster has a worker process for each of `con`'s threads, and they share its memory.
    """
    if find_spec("distributed") is None:
        raise MaxentError("--dask needs Dask; run pip install 'maxent-duckdb[dask]'.")
    import dask
    from distributed import Client

    memory, threads = resources(con)
    with ExitStack() as stack:
        if isinstance(address, Client):
            client = address
        elif address == "local":
            # A worker that is stopped in mid-piece cannot clear its own files.
            scratch = stack.enter_context(TemporaryDirectory(prefix="maxent-"))
            with dask.config.set({"temporary-directory": scratch}):
                processes = stack.enter_context(_local_cluster(threads, env={"TMPDIR": scratch}))
            client = stack.enter_context(Client(processes, set_as_default=False))
            memory //= threads
        else:
            client = _connected(address)
            stack.callback(_leave, client)
        # An adaptive cluster starts a worker only for a task, and keeps one for its result.
        with _cluster_errors(client):
            first_task = client.submit(int, pure=False)
        stack.callback(first_task.release)
        _require_workers(client)
        yield DaskEngine(client, memory)


class DaskEngine:
    def __init__(self, client: Any, memory: int) -> None:
        self._client = client
        self._files: dict[str, Any] = {}
        self._sql = task.sql_digest()
        # Dask pauses a worker at 80% of its limit, and DuckDB counts only part of what it uses.
        workers = _ask(client, lambda: client.scheduler.identity())["workers"].values()
        halves = [worker["memory_limit"] // (2 * worker["nthreads"]) for worker in workers]
        self.memory = min([memory, *filter(None, halves)])

    def slots(self) -> int:
        """One more than the threads, so that the next piece is there when one ends."""
        return sum(_ask(self._client, self._client.nthreads).values()) + 1

    def share(self, name: str, parquet_file: str) -> None:
        # As a task's result, unlike scattered data, it outlives the worker that holds it.
        self._files[name] = self._submit(bytes, Path(parquet_file).read_bytes())

    def submit(self, query: str, tables: dict[str, pa.Table]) -> Answer:
        sent = {name: task.packed(table) for name, table in tables.items()}
        future = self._submit(task.answer, query, sent, self._files, self.memory, self._sql)
        return lambda: task.unpacked(_ask(self._client, future.result))

    def _submit(self, function: Any, *arguments: Any) -> Any:
        with _cluster_errors(self._client), warnings.catch_warnings():
            # The scheduler keeps each piece on purpose: that is how it can be run again.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(function, *arguments, pure=False)


def _local_cluster(processes: int, **options: Any) -> Any:
    from distributed import LocalCluster

    try:
        return LocalCluster(
            n_workers=processes,
            threads_per_worker=1,
            host=_LOOPBACK,
            # Dask serves HTTP even without a dashboard.
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},
            # DuckDB keeps to its own limit, by spilling.
            memory_limit=0,
            silence_logs=logging.CRITICAL,
            **options,
        )
    except RuntimeError as error:
        raise MaxentError(
            f"The local Dask cluster did not start ({error}); in a script, "
            'put the call under if __name__ == "__main__".'
        ) from error


def _connected(address: Any) -> Any:
    from distributed import Client

    fix = "give a scheduler's address, such as tcp://10.0.0.5:8786, or local"
    # Given no host, Dask would start a cluster or pick an address by itself.
    if not isinstance(address, str) or not address.rpartition("://")[2].rpartition(":")[0]:
        raise MaxentError(f"{address!r} is no value for --dask; {fix}.")
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise MaxentError(f"No Dask scheduler answers at {address}; {fix}.") from error


def _leave(client: Any) -> None:
    # A scheduler that is lost does not answer the farewell either.
    with suppress(OSError):
        client.close(timeout=_CONNECT_SECONDS)


def _require_workers(client: Any) -> None:
    _ask(client, lambda: client.wait_for_workers(1), _WORKER_SECONDS)
    found = _ask(client, lambda: client.run(find_spec, "maxent_duckdb"))
    found["the scheduler"] = _ask(
        client, lambda: client.run_on_scheduler(find_spec, "maxent_duckdb")
    )
    if missing := [where for where, package in found.items() if package is None]:
        raise MaxentError(
            f"maxent-duckdb is not installed on {missing[0]}; "
            "install it on the Dask scheduler and every worker."
        )


def _ask(client: Any, question: Callable[[], Any], seconds: float | None = None) -> Any:
    """Wait for a call to the client, but only while some worker shows signs of life.

    Dask itself waits for ever. On the client's own loop, its methods return awaitables.
    """
    patience = seconds or _SILENT_SECONDS

    async def watch() -> Any:
        answer = asyncio.ensure_future(question())
        heard, deadline = 0, time.monotonic() + patience
        try:
            while not (await asyncio.wait([answer], timeout=1))[0]:
                with suppress(TimeoutError):
                    state = await asyncio.wait_for(client.scheduler.identity(), _CONNECT_SECONDS)
                    able = [w for w in state["workers"].values() if w["status"] == "running"]
                    if (latest := max((w["last_seen"] for w in able), default=0)) > heard:
                        heard, deadline = latest, time.monotonic() + patience
                if time.monotonic() > deadline:
                    raise MaxentError(
                        f"The Dask cluster has had no workers that answer for {patience} s; "
                        "check the scheduler, start some, and run again."
                    )
            return answer.result()
        finally:
            answer.cancel()

    with _cluster_errors(client):
        return client.sync(watch)


@contextmanager
def _cluster_errors(client: Any) -> Iterator[None]:
    from distributed import KilledWorker

    try:
        yield
    except KilledWorker as error:
        raise MaxentError(
            "Several Dask workers died on one piece; give them more memory, "
            "or lower --memory-limit."
        ) from error
    except Exception as error:
        # A client without its scheduler fails in many ways.
        if client.status == "running" and not isinstance(error, CancelledError | OSError):
            raise
        cause = " ".join(str(error).split())
        raise MaxentError(f"Lost the Dask cluster ({cause}); run again when it is up.") from error
