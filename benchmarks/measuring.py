"""What the benchmarks share: a connection, a fresh process to measure, and table rows."""

import multiprocessing
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import psutil

import maxent_duckdb as mx


def connect(corpus: Path | None = None) -> duckdb.DuckDBPyConnection:
    """With the macros; for a corpus, also the views `train` and `test` of its text and label."""
    con = duckdb.connect()
    con.execute("SET enable_progress_bar = false")
    mx.install(con)
    if corpus:
        rows = con.read_parquet(str(corpus)).select("text, COLUMNS('^labels?$') AS label, split")
        for split in ("train", "test"):
            rows.filter(f"split = '{split}'").create_view(split)
    return con


@dataclass(frozen=True)
class Run:
    seconds: float
    gigabytes: float
    disk_gigabytes: float
    """The most by which the disk of TMPDIR was fuller than at the start."""
    result: Any = None
    stopped: str | None = None
    """Why the work did not finish."""


def measure(
    work: Callable[..., Any], *arguments: Any, most_seconds: float = 3600, most_gb: float = 16
) -> Run:
    """Call `work` in a new process. Time leaves out its start; memory includes its children."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_timed, args=(theirs, work, arguments))
    process.start()
    theirs.close()
    root, started, peak = psutil.Process(process.pid), time.perf_counter(), 0.0
    disk_before, disk = _disk_gigabytes(), 0.0
    while not ours.poll(0.05):
        disk = max(disk, _disk_gigabytes() - disk_before)
        family, waited = [root, *root.children(recursive=True)], time.perf_counter() - started
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(member.memory_info().rss for member in family) / 1e9)
        if waited > most_seconds or peak > most_gb:
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            process.join()
            reason = f"over {most_gb:g} GB" if peak > most_gb else f"over {most_seconds:g} s"
            return Run(waited, peak, disk, stopped=reason)
    try:
        seconds, result = ours.recv()
    except EOFError:
        return Run(time.perf_counter() - started, peak, disk, stopped="failed")
    finally:
        process.join()
    return Run(seconds, peak, disk, result)


def _disk_gigabytes() -> float:
    return shutil.disk_usage(tempfile.gettempdir()).used / 1e9


def _timed(pipe: Any, work: Callable[..., Any], arguments: tuple) -> None:
    started = time.perf_counter()
    result = work(*arguments)
    pipe.send((time.perf_counter() - started, result))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print_row(*["---"] * len(names))
