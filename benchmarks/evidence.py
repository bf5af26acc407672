"""Accuracy on misspelt, glued, few and mixed rows, and with sentence vectors, beside peers.

CORPORA is as for accuracy.py. VECTORS holds banking77, trec and ag_news_7600 with a column
`vector`, as examples/embed.py writes them.
"""

import argparse
from pathlib import Path
from typing import Any

import duckdb
import made_up
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from measuring import connect, print_header, print_row
from peers import character_svm

import maxent_duckdb as mx

SMALL = ("banking77", "trec", "ag_news_7600")
TEN_A_LABEL = "QUALIFY row_number() OVER (PARTITION BY label ORDER BY md5(id::VARCHAR)) <= 10"


def splits(rows: pa.Table, training: str = "") -> tuple[pa.Table, pa.Table]:
    train = duckdb.sql(f"FROM rows WHERE split = 'train' {training}").to_arrow_table()
    return train, duckdb.sql("FROM rows WHERE split = 'test'").to_arrow_table()


def ours(con: duckdb.DuckDBPyConnection, train: pa.Table, test: pa.Table, **options: Any) -> float:
    mx.train(con, train, "model", **options)
    predicted = mx.predict(con, "model", test)
    return 100 * predicted.aggregate("avg((predicted_label = label)::INTEGER)").fetchall()[0][0]


def svm(train: pa.Table, test: pa.Table) -> float:
    model = character_svm().fit(train["text"].to_pylist(), train["label"].to_pylist())
    return 100 * model.score(test["text"].to_pylist(), test["label"].to_pylist())


def linear_head(train: pa.Table, test: pa.Table) -> float:
    from sklearn.linear_model import LogisticRegression

    def arrays(rows: pa.Table) -> tuple[np.ndarray, list[Any]]:
        return np.stack(rows["vector"].to_numpy()), rows["label"].to_pylist()

    return 100 * LogisticRegression(C=30, max_iter=300).fit(*arrays(train)).score(*arrays(test))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--vectors", type=Path)
    parser.add_argument("--methods", nargs="+", default=["auto", "inequality"])
    given = parser.parse_args()
    con = connect()

    def row(name: str, peer: Any, *rows: pa.Table, **options: Any) -> list[float]:
        scores = [ours(con, *rows, method=method, **options) for method in given.methods]
        scores.append(peer(*rows))
        print_row(name, *(f"{score:.1f}" for score in scores))
        return scores

    print_header("Rows", *given.methods, "SVM on characters")
    train, test = splits(pq.read_table(given.corpora / "banking77.parquet"))
    misspelt = {"text": made_up.with_slips(test["text"].to_pylist()), "label": test["label"]}
    row("banking77, with slips", svm, train, pa.table(misspelt))
    row("Bank lines", svm, *splits(made_up.bank_lines()))
    row("Ruled tickets", svm, *splits(made_up.ruled_tickets()), feature_columns=["plan", "amount"])
    for name in SMALL:
        corpus = pq.read_table(given.corpora / f"{name}.parquet")
        row(f"{name}, ten a label", svm, *splits(corpus, TEN_A_LABEL))
    if given.vectors:
        print_header("With vectors", *given.methods, "Linear head")
        for size, training in [("ten a label", TEN_A_LABEL), ("all rows", "")]:
            scores = [
                row(
                    f"{name}, {size}",
                    linear_head,
                    *splits(pq.read_table(given.vectors / f"{name}.parquet"), training),
                    vector_column="vector",
                )
                for name in SMALL
            ]
            print_row(f"Mean, {size}", *(f"{mean:.1f}" for mean in np.mean(scores, axis=0)))


if __name__ == "__main__":
    main()
