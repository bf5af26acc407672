import shutil

import pytest
from archive.archives import write_texts
from mixed_rows import COLUMNS, mixed_rows
from support import corpus, create, tagged_corpus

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
def tagging_model(save_model):
    return save_model(tagged_corpus(60))


@pytest.fixture(scope="session")
def row_model(database, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.parquet"
    with database.cursor() as con:
        mx.train(con, mixed_rows(120), "temp.model", **COLUMNS).write_parquet(str(path))
    return path


@pytest.fixture(scope="session")
def first_night(model, tmp_path_factory):
    """An archive and its scores, for tests to copy."""
    folder = tmp_path_factory.mktemp("night")
    write_texts(folder / "archive/year=2024/a.parquet", 0, 30)
    write_texts(folder / "archive/year=2024/b.parquet", 100, 600, row_group_size=250)
    write_texts(folder / "archive/year=2025/c.parquet", 1000, 20)
    mx.score_archive(model, folder / "archive", folder / "scored")
    return folder


@pytest.fixture
def archive(first_night, tmp_path):
    return shutil.copytree(first_night / "archive", tmp_path / "archive")


@pytest.fixture
def scored_before(first_night, archive, output):
    """As if `model` had scored `archive` into `output`."""
    manifest = shutil.copytree(first_night / "scored", output) / "_manifest.jsonl"
    old, new = (folder.as_posix() for folder in (first_night / "archive", archive))
    manifest.write_text(manifest.read_text().replace(old, new))


@pytest.fixture
def output(tmp_path):
    return tmp_path / "scored"
