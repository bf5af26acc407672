"""Our ways to train and score, and the floor, each given the documents' file and the model's.

They stand apart from the peers so that their peak memory holds none of the peers' libraries.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

import maxent_duckdb as mx
from maxent_duckdb._core.macros import script

MEMORY_LIMIT = "4GB"
_ZSTD = "(FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1)"
_SCORES = "SELECT id, predicted_label, probability"
_MACROS = script()


def _in_duckdb(setup: str, query: str, output: Path, limit: str = MEMORY_LIMIT) -> None:
    with (
        TemporaryDirectory() as spill,
        duckdb.connect(config={"memory_limit": limit, "temp_directory": spill}) as con,
    ):
        con.execute(f"SET enable_progress_bar = false; {setup}")
        con.execute(f"COPY ({query}) TO '{output}.parquet' {_ZSTD}")


def train_analytic(docs: Path, model: Path) -> None:
    options = "method := 'analytic', delta := 0.5, epsilon := 0.5, calibrate := false"
    _in_duckdb(_MACROS, f"FROM maxent_train('{docs}', ngrams := 1, {options})", model)


def train_default(docs: Path, model: Path, limit: str = MEMORY_LIMIT) -> None:
    _in_duckdb(_MACROS, f"FROM maxent_train('{docs}')", model, limit)


def train_compact(docs: Path, model: Path) -> None:
    """Also deploys it, as `label`, in a database beside the model's file."""
    selected = model.with_name("selected")
    _in_duckdb(_MACROS, f"FROM maxent_train('{docs}', max_features := 300000)", selected)
    _in_duckdb(_MACROS, f"FROM maxent_compact('{selected}.parquet')", model)
    with duckdb.connect(f"{model}.duckdb") as con:
        mx.deploy(con, f"{model}.parquet", "label")


def score(docs: Path, model: Path, limit: str = MEMORY_LIMIT) -> None:
    query = f"{_SCORES} FROM maxent_predict('{model}.parquet', '{docs}')"
    _in_duckdb(_MACROS, query, docs.with_name("scores"), limit)


def score_deployed(docs: Path, model: Path) -> None:
    setup = f"ATTACH '{model}.duckdb' AS served (READ_ONLY); USE served"
    _in_duckdb(setup, f"{_SCORES} FROM label_predict('{docs}')", docs.with_name("scores"))


def floor(docs: Path, model: Path) -> None:
    words = f"SELECT label, unnest(list_distinct(string_split(text, ' '))) AS word FROM '{docs}'"
    _in_duckdb("", f"SELECT label, word, count(*) FROM ({words}) GROUP BY ALL", model)
