"""A folder of model versions, and a view that follows the live one while readers have it open.

    0001.parquet, 0002.parquet   the versions, never changed once written
    _live/2-1767225600000        an empty marker: version 2 is live from that millisecond
    _columns                     Parquet that gives the view its columns; never pruned

Stored views depend on this layout. Nothing is overwritten, because DuckDB opens a file several
times in one query, and would mix the old one with the new.
"""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from glob import escape
from pathlib import Path

from duckdb import DuckDBPyConnection
from filelock import FileLock, Timeout

from .._core.errors import MaxentError
from .._core.files import MODEL_PARQUET, replacing
from .._core.quoting import call, exact_path, identifier, literal
from .._score.predicting import model_settings

VIEW_MARK = "_maxent_live"
# The time that a marker may take to appear, and the time that a query may take to be planned.
_LEAD_SECONDS = 0.1
_SETTLE_SECONDS = 1.0
_LOCK_SECONDS = 600


def publish(
    con: DuckDBPyConnection,
    model: Path,
    folder: Path,
    keep: int | None = None,
    review: Callable[[str, str], None] = lambda new, live: None,
) -> int:
    """Make `model` the folder's live version, keep the newest `keep`, and return its number.

    Before a switch, `review` gets views of the new and the live model. It may raise to stop it.
    """
    _prepare(folder)
    with _locked(folder):
        live, kept = live_version(folder), versions(folder)
        number = max([live or 0, *kept]) + 1
        # The copy is what gets checked, so the source may change meanwhile.
        with replacing(version_path(folder, number)) as copy:
            _write_arranged(con, model, copy)
            _check_whole(con, copy, shown_as=model)
            if live in kept:
                _check_same_kind(con, copy, version_path(folder, live))
                review(
                    _show(con, copy, "_maxent_new"),
                    _show(con, version_path(folder, live), "_maxent_compared"),
                )
            else:
                _write_columns(con, copy, folder)
            with copy.open("r+b") as written:
                os.fsync(written.fileno())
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
    if live_version(folder) is None:
        raise MaxentError(f"{folder} has no published model; run maxent-duckdb publish first.")
    root = os.path.join(folder.resolve(), "")
    files = [escape(root) + "_columns", escape(root) + "[0-9]*.parquet"]
    return f"""
CREATE OR REPLACE {"TEMPORARY " if temporary else ""}VIEW {identifier(name)} AS
WITH _maxent_markers AS (
    SELECT string_split(parse_filename(file), '-') AS parts
    FROM glob({literal(os.path.join(escape(root), "_live", "[0-9]*-*[0-9]"))})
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


def version_path(folder: Path, number: int) -> Path:
    return folder / f"{number:04}.parquet"


def versions(folder: Path) -> list[int]:
    names = (re.fullmatch(r"([0-9]{4,})\.parquet", path.name) for path in folder.iterdir())
    return sorted(int(name[1]) for name in names if name)


def live_version(folder: Path) -> int | None:
    return max(_markers(folder).values(), default=None)


def _markers(folder: Path) -> dict[Path, int]:
    return {path: int(path.name.split("-")[0]) for path in folder.glob("_live/[0-9]*-*[0-9]")}


def _prepare(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise MaxentError(f"{folder} is a file; name a folder for the model's versions.")
    if folder.exists() and not (folder / "_live").is_dir() and versions(folder):
        raise MaxentError(
            f"{folder} has numbered Parquet files that publish did not write; name a new folder."
        )
    (folder / "_live").mkdir(parents=True, exist_ok=True)


def _show(con: DuckDBPyConnection, path: Path, view: str) -> str:
    con.execute(f"""
        CREATE OR REPLACE TEMP VIEW {view} AS
        FROM read_parquet({exact_path(path)}, hive_partitioning = false)
    """)
    return view


def _write_arranged(con: DuckDBPyConnection, model: Path, copy: Path) -> None:
    """Every row, with the counts that only an update reads last, where scoring passes over them."""
    view = _show(con, model, "_maxent_new")
    rows = (
        f"FROM {view} WHERE kind IS DISTINCT FROM 'rare' UNION ALL FROM {view} WHERE kind = 'rare'"
    )
    con.execute(f"COPY ({rows}) TO {literal(copy)} ({MODEL_PARQUET})")


def _check_whole(con: DuckDBPyConnection, path: Path, shown_as: Path) -> None:
    """Read every row, so that a damaged file fails here and not in the dashboard."""
    view = _show(con, path, "_maxent_new")
    checked = call("_maxent_model_settings", view, shown_as)
    info = call("_maxent_model_info", view, "_maxent_checked", True)
    con.execute(f"WITH _maxent_checked AS MATERIALIZED (FROM {checked}) FROM {info}").fetchall()


def _check_same_kind(con: DuckDBPyConnection, path: Path, live: Path) -> None:
    """Queries written for one kind of model fail, or mislead, on another."""
    new, old = _kind(con, path), _kind(con, live)
    if new != old:
        raise MaxentError(
            f"This model gives {new}, but queries on {live.parent} expect {old}; "
            "publish it to a new folder."
        )


def _kind(con: DuckDBPyConnection, path: Path) -> str:
    view = _show(con, path, "_maxent_compared")
    settings = model_settings(con, view)
    [label_type] = con.sql(f"SELECT label FROM {view}").types
    answer = (
        f"several {label_type} labels" if settings["multi_label"] else f"one {label_type} label"
    )
    return f"{answer} for {'a list of tokens' if settings['own_tokens'] else 'a text'}"


def _write_columns(con: DuckDBPyConnection, model: Path, folder: Path) -> None:
    """DuckDB plans by the first file's row count, hence a million rows of NULL (a few kB).

    Told that the versions are small, it would read them all before it looks at the markers.
    """
    view = _show(con, model, "_maxent_new")
    rows = f"SELECT none.* FROM (FROM {view} LIMIT 0) AS none POSITIONAL JOIN range(1000000)"
    with replacing(folder / "_columns") as scratch:
        con.sql(rows).write_parquet(str(scratch))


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
    for marker, number in _markers(folder).items():
        if number < previous:
            marker.unlink()
    for number in versions(folder)[:-keep] if keep else []:
        if number != previous:
            version_path(folder, number).unlink()
