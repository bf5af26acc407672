import pytest
from archive.archives import write_texts
from mixed_rows import COLUMNS, mixed_rows
from support import corpus, create

import maxent_duckdb as mx


@pytest.fixture(scope="session")
def save_model(database, tmp_path_factory):
    def save(rows, options="", columns="text, label"):
        path = tmp_path_factory.mktemp("model") / "model.parquet"
        with database.cursor() as con:
            create(con, "docs", rows, columns)
            con.execute(f"COPY (FROM maxent_train('docs'{options})) TO '{path}'")
        return path

    return save


@pytest.fixture(scope="session")
def model(save_model):
    return save_model(corpus(60))


@pytest.fixture(scope="session")
def other_model(save_model):
    return save_model(corpus(60, seed=1))


@pytest.fixture(scope="session")
def row_model(database, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.parquet"
    with database.cursor() as con:
        mx.train(con, mixed_rows(120), "temp.model", **COLUMNS).write_parquet(str(path))
    return path


@pytest.fixture
def archive(tmp_path):
    folder = tmp_path / "archive"
    write_texts(folder / "year=2024/a.parquet", 0, 30)
    write_texts(folder / "year=2024/b.parquet", 100, 600, row_group_size=250)
    write_texts(folder / "year=2025/c.parquet", 1000, 20)
    return folder


@pytest.fixture
def output(tmp_path):
    return tmp_path / "scored"
