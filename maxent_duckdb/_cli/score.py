"""maxent-duckdb score"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from .output import Format, emit, say
from .session import MemoryLimit, Threads, working

if TYPE_CHECKING:
    import pandas as pd

_SOME_FILES_FAILED = 3
_LOG_SECONDS = 10
_FAILURES_SHOWN = 10


def score(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL", help="A file written by train or a published folder; also s3://…"
        ),
    ],
    archive: Annotated[
        str,
        typer.Argument(
            metavar="ARCHIVE", help="A folder, quoted glob or file of Parquet; also s3://…"
        ),
    ],
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FOLDER", help="Where the scores go.")
    ],
    text_column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="The text; repeat it to join columns [default: the model's]."
        ),
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES",
            help="Input columns to carry, separated by commas; may repeat; '' for none "
            "[default: all].",
        ),
    ] = None,
    min_probability: Annotated[
        float | None, typer.Option(metavar="P", help="Give no label below this probability.")
    ] = None,
    prune: Annotated[
        bool,
        typer.Option(
            "--prune",
            help="Remove the scores of a folder that is gone or empty, or of most of the archive.",
        ),
    ] = False,
    memory_limit: MemoryLimit = None,
    threads: Threads = None,
    dask: Annotated[
        str | None, typer.Option(metavar="ADDRESS|local", help="Score on a Dask cluster.")
    ] = None,
    format: Annotated[
        Format | None, typer.Option("--format", help="Also print the manifest.")
    ] = None,
) -> None:
    """Score a Parquet archive of any size into a folder that mirrors it.

    A rerun does only what is new, changed or failed. Files that fail are named in
    FOLDER/_manifest.jsonl; the rest are scored, and the exit status is 3.

    Example: maxent-duckdb score model.parquet archive/ -o scored/ --keep id --memory-limit 1GB
    """
    import duckdb

    from .._archive import score_archive
    from .._archive.records import MANIFEST_NAME
    from .._core.storage import locate

    started = time.monotonic()
    with _progress() as progress:
        manifest = score_archive(
            model,
            archive,
            output,
            text_column=text_column,
            keep=keep,
            min_probability=min_probability,
            prune=prune,
            memory_limit=memory_limit,
            threads=threads,
            dask=dask,
            progress=progress,
        )
    if format:
        with duckdb.connect() as con:
            emit(con.from_df(manifest), format)
    say(_summary(manifest, time.monotonic() - started))
    failed = manifest[manifest["status"] == "failed"]
    if len(failed):
        # One file for each cause, so that a folder that is gone hides no other failure.
        for entry in failed.drop_duplicates("error").head(_FAILURES_SHOWN).itertuples():
            say(f"Failed: {entry.file!r}: {entry.error}")
        if kept := failed["fingerprint"].notna().sum():
            say(f"Failed files that keep their earlier scores: {kept:,}.")
        say(f"Every failure is in {locate(output) / MANIFEST_NAME}; the next run tries them again.")
        raise typer.Exit(_SOME_FILES_FAILED)


@contextmanager
def _progress() -> Iterator[Callable[[str, float | None], None]]:
    """A bar on a terminal; in a log, a line now and then."""
    next_line = 0.0

    def log(stage: str, done: float | None) -> None:
        nonlocal next_line
        if done is not None and time.monotonic() >= next_line:
            say(f"{done:.0%}: {stage}")
            next_line = time.monotonic() + _LOG_SECONDS

    with working("Starting") as bar:
        yield bar if sys.stderr.isatty() else log


def _summary(manifest: "pd.DataFrame", seconds: float) -> str:
    statuses = list(manifest["status"])
    is_new = manifest["file"].isin(manifest.attrs["attempted"]) & (manifest["status"] == "scored")
    rows = manifest["rows"][is_new].sum()
    counts = {
        "scored": is_new.sum(),
        "up to date": statuses.count("scored") - is_new.sum(),
        "failed": statuses.count("failed"),
        "ignored as not Parquet": statuses.count("ignored"),
        "removed as stale": manifest.attrs["removed"],
    }
    files = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    return (
        f"Scored {rows:,} rows in {seconds:,.1f} s ({rows / seconds:,.0f} rows/s). Files: {files}."
    )
