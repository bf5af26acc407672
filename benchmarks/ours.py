"""Our ways to train and score, and the floor, each given the documents' file and the model's.

They stand apart from the peers so that their peak memory holds none of the peers' libraries.
"""

from pathlib import Path

import duckdb

from maxent_duckdb._core.connection import connect

MEMORY_LIMIT = "4GB"
_ZSTD = "(FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1)"


def _in_duckdb(query: str, output: Path) -> None:
    with connect(MEMORY_LIMIT) as con:
        con.execute(f"COPY ({query}) TO '{output}.parquet' {_ZSTD}")


def train_analytic(docs: Path, model: Path) -> None:
    options = "method := 'analytic', delta := 0.5, epsilon := 0.5, calibrate := false"
    _in_duckdb(f"FROM maxent_train('{docs}', ngrams := 1, {options})", model)


def train_default(docs: Path, model: Path) -> None:
    _in_duckdb(f"FROM maxent_train('{docs}')", model)


def score(docs: Path, model: Path) -> None:
    scored = f"maxent_predict('{model}.parquet', '{docs}')"
    _in_duckdb(f"SELECT id, predicted_label, probability FROM {scored}", docs.with_name("scores"))


def floor(docs: Path, model: Path) -> None:
    con = duckdb.connect(config={"memory_limit": MEMORY_LIMIT, "temp_directory": f"{model}.tmp"})
    con.execute("SET enable_progress_bar = false")
    con.execute(f"""
        COPY (
            SELECT label, word, count(*)
            FROM (
                SELECT label, unnest(list_distinct(string_split(text, ' '))) AS word FROM '{docs}'
            )
            GROUP BY ALL
        ) TO '{model}.parquet' {_ZSTD}
    """)
