"""Publishing a model version, and a view that follows the live one while readers have it open.

Nothing is overwritten, because DuckDB opens a file several times in one query, and would mix the
old one with the new.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from glob import escape
from pathlib import Path

from filelock import FileLock, Timeout

from .._core.errors import MaxentError
from .._core.files import MODEL_PARQUET, replacing
from .._core.published import MARKER, live_file, live_version, markers, version_name, versions
from .._core.quoting import call, identifier, literal
from .._score.changes import refuse_to_break_readers
from .._score.model import Model, open_model

VIEW_MARK = "_maxent_live"
# The time that a marker may take to appear, and the time that a query may take to be planned.
_LEAD_SECONDS = 0.1
_SETTLE_SECONDS = 1.0
_LOCK_SECONDS = 600


def publish(model: Model, folder: Path, keep: int | None, review: Callable[[Model], None]) -> int:
    """Make `model` the folder's live version, keep the newest `keep`, and return its number.

    Before a switch, `review` gets the live model. It may raise to stop it.
    """
    _prepare(folder)
    with _locked(folder):
        live, kept = live_version(folder), versions(folder)
        number = max([live or 0, *kept]) + 1
        with replacing(folder / version_name(number)) as copy:
            served = call("_maxent_served_rows", model.rows)
            model.con.execute(f"COPY (FROM {served}) TO {literal(copy)} ({MODEL_PARQUET})")
            # The copy is read whole, so that a damaged file fails here and not in the dashboard.
            written = open_model(model.con, copy, model.shown_as)
            written.info().fetchall()
            if live in kept:
                current = open_model(model.con, folder)
                refuse_to_break_readers(written, current, folder)
                review(current)
            else:
                _write_columns(written, folder)
            with copy.open("r+b") as file:
                os.fsync(file.fileno())
        _go_live(folder, number)
        _prune(folder, keep, previous=live or number)
    return number


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    try:
        with FileLock(folder / "_lock", timeout=_LOCK_SECONDS):
            yield
    except Timeout:
        raise MaxentError(
            f"Another publish has held {folder} for {_LOCK_SECONDS} s; end it, and run again."
        ) from None


def view_statement(folder: Path, name: str, temporary: bool = False) -> str:
    """SQL for a view of the live version. It opens no other version, so those can be pruned."""
    live_file(folder)
    root = os.path.join(folder.resolve(), "")
    files = [escape(root) + "_columns", escape(root) + "[0-9]*.parquet"]
    return f"""
CREATE OR REPLACE {"TEMPORARY " if temporary else ""}VIEW {identifier(name)} AS
WITH _maxent_markers AS (
    SELECT string_split(parse_filename(file), '-') AS parts
    FROM glob({literal(os.path.join(escape(root), "_live", MARKER))})
),
{VIEW_MARK} AS (
    SELECT concat({literal(root)}, printf('%04d.parquet', max(parts[1]::BIGINT))) AS filename
    FROM _maxent_markers
    WHERE parts[2]::BIGINT <= epoch_ms(now())
)
SELECT * EXCLUDE (filename)
FROM {VIEW_MARK}
INNER JOIN read_parquet({literal(files)}, filename = true, hive_partitioning = false)
    USING (filename);
"""


def _prepare(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise MaxentError(f"{folder} is a file; name a folder for the model's versions.")
    if folder.exists() and not (folder / "_live").is_dir() and versions(folder):
        raise MaxentError(
            f"{folder} has numbered Parquet files that publish did not write; name a new folder."
        )
    (folder / "_live").mkdir(parents=True, exist_ok=True)


def _write_columns(model: Model, folder: Path) -> None:
    """DuckDB plans by the first file's row count, hence a million rows of NULL (a few kB).

    Told that the versions are small, it would read them all before it looks at the markers.
    """
    rows = f"SELECT none.* FROM (FROM {model.rows} LIMIT 0) AS none POSITIONAL JOIN range(1000000)"
    with replacing(folder / "_columns") as scratch:
        model.con.sql(rows).write_parquet(str(scratch))


def _go_live(folder: Path, number: int) -> None:
    """Switch at one instant for every macro of a query, though each lists the folder itself.

    They all compare the marker with now(), the start of the transaction. A second marker, once the
    queries from before that instant are planned, reaches clients that keep a transaction open.
    """
    instant = time.time() + _LEAD_SECONDS
    (folder / "_live" / f"{number}-{instant * 1000:.0f}").touch()
    time.sleep(_LEAD_SECONDS + _SETTLE_SECONDS)
    (folder / "_live" / f"{number}-0").touch()


def _prune(folder: Path, keep: int | None, previous: int) -> None:
    """Running queries may still be reading the `previous` live version, so that one stays."""
    for marker, number in markers(folder).items():
        if number < previous:
            marker.unlink()
    for number in versions(folder)[:-keep] if keep else []:
        if number != previous:
            (folder / version_name(number)).unlink()
