"""Our ways to train and score, and the floor, each given the documents' file and the model's.

They stand apart from the peers so that their peak memory holds none of the peers' libraries.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from measuring import macros_of_release_0_1

from maxent_duckdb._core.macros import script

MEMORY_LIMIT = "4GB"
_ZSTD = "(FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1)"
_MACROS, _MACROS_0_1 = script(), macros_of_release_0_1()


def _in_duckdb(macros: str, query: str, output: Path, limit: str = MEMORY_LIMIT) -> None:
    with (
        TemporaryDirectory() as spill,
        duckdb.connect(config={"memory_limit": limit, "temp_directory": spill}) as con,
    ):
        con.execute(f"SET enable_progress_bar = false; {macros}")
        con.execute(f"COPY ({query}) TO '{output}.parquet' {_ZSTD}")


def train_analytic(docs: Path, model: Path) -> None:
    options = "method := 'analytic', delta := 0.5, epsilon := 0.5, calibrate := false"
    _in_duckdb(_MACROS, f"FROM maxent_train('{docs}', ngrams := 1, {options})", model)


def train_default(docs: Path, model: Path, macros: str = _MACROS) -> None:
    _in_duckdb(macros, f"FROM maxent_train('{docs}')", model)


def train_0_1(docs: Path, model: Path) -> None:
    train_default(docs, model, _MACROS_0_1)


def train_compact(docs: Path, model: Path) -> None:
    selected = model.with_name("selected")
    _in_duckdb(_MACROS, f"FROM maxent_train('{docs}', max_features := 300000)", selected)
    _in_duckdb(_MACROS, f"FROM maxent_compact('{selected}.parquet')", model)


def score(docs: Path, model: Path, limit: str = MEMORY_LIMIT, macros: str = _MACROS) -> None:
    scored = f"maxent_predict('{model}.parquet', '{docs}')"
    query = f"SELECT id, predicted_label, probability FROM {scored}"
    _in_duckdb(macros, query, docs.with_name("scores"), limit)


def score_0_1(docs: Path, model: Path) -> None:
    score(docs, model, macros=_MACROS_0_1)


def floor(docs: Path, model: Path) -> None:
    words = f"SELECT label, unnest(list_distinct(string_split(text, ' '))) AS word FROM '{docs}'"
    _in_duckdb("", f"SELECT label, word, count(*) FROM ({words}) GROUP BY ALL", model)
