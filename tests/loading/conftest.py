from dataclasses import dataclass

import duckdb
import pytest

import maxent_duckdb as mx


@dataclass
class Loaded:
    columns: list
    rows: list
    summary: object

    def __getitem__(self, column):
        return [row[self.columns.index(column)] for row in self.rows]


@pytest.fixture
def con():
    """Loading needs no macros."""
    with duckdb.connect() as connection:
        yield connection


@pytest.fixture
def with_macros(database):
    with database.cursor() as cursor:
        yield cursor


@pytest.fixture
def load(con):
    def run(source, **options):
        summary = mx.load_corpus(con, source, "docs", **options)
        return Loaded(con.table("docs").columns, con.table("docs").fetchall(), summary)

    return run


@pytest.fixture
def write(tmp_path):
    def run(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return run
