import os
import shutil
from tempfile import TemporaryDirectory

import duckdb
import pytest
from hypothesis import settings
from support import in_full

import maxent_duckdb as mx
from maxent_duckdb._cluster import engine
from maxent_duckdb._core import connection

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=in_full(25, 6), database=None
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def database():
    """Installing takes a while, so tests share one database."""
    with duckdb.connect() as shared:
        shared.execute("SET enable_progress_bar = false")
        mx.install(shared)
        yield shared


@pytest.fixture(scope="session", autouse=True)
def _copied_macros(tmp_path_factory):
    """Each command, archive and estimator opens a database of its own and installs the macros.

    Copying them is ten times as quick. Tests that start a process still install them.
    """
    installed = tmp_path_factory.mktemp("macros") / "macros.duckdb"
    with duckdb.connect(installed) as con:
        mx.install(con)

    def copy_macros(con):
        with TemporaryDirectory(dir=installed.parent) as folder:
            con.execute(f"ATTACH '{shutil.copy(installed, folder)}' AS macros (READ_ONLY)")
            con.execute("COPY FROM DATABASE macros TO memory; DETACH macros")

    with pytest.MonkeyPatch.context() as patch:
        # The macros that DuckDB 1.4 copies run far slower than those that it creates.
        if not duckdb.__version__.startswith("1."):
            patch.setattr(connection, "install", copy_macros)
        yield


@pytest.fixture
def con(database):
    """A connection with the macros, whose temporary tables are its own."""
    with database.cursor() as cursor:
        yield cursor


@pytest.fixture
def small_pieces(monkeypatch):
    """A few hundred short texts then span several pieces."""
    monkeypatch.setattr(engine, "_LARGEST_PIECE", 20_000)


def pytest_collection_modifyitems(config, items):
    """The README's command is quick. CI runs the rest, and so does naming a test's file."""
    if in_full(True, any(".py" in argument for argument in config.args)):
        return
    kept, left_out, begun = [], [], set()
    for item in items:
        is_later_case = item.get_closest_marker("matrix") and item.function in begun
        is_slow = item.get_closest_marker("slow") or "browser" in item.fixturenames
        (left_out if is_later_case or is_slow else kept).append(item)
        begun.add(item.function)
    config.hook.pytest_deselected(items=left_out)
    items[:] = kept


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _strict((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _strict((yield))


def _strict(report):
    """CI installs every optional tool, so there only the public corpora may be missing."""
    strict = os.environ.get("MAXENT_FULL_TESTS")
    if strict and report.skipped and "corpora" not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"Skipped under MAXENT_FULL_TESTS: {report.longrepr}"
    return report
