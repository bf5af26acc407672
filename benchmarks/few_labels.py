"""Test accuracy from ten labelled rows a label, from keywords, and from suggested rows.

CORPORA is as for accuracy.py. The training rows that are not drawn are given without their labels.
"""

import argparse
import time
from pathlib import Path

import duckdb
import numpy as np
from accuracy import kind_of
from measuring import connect, print_header, print_row

DRAWS = 3
NEWS_KEYWORDS = {
    "World": ["minister", "war", "election"],
    "Sports": ["game", "coach", "team"],
    "Business": ["profit", "stocks", "company"],
    "Sci/Tech": ["software", "internet", "space"],
}
BATCHES, BATCH_ROWS = 8, 240


def judged(con: duckdb.DuckDBPyConnection, call: str) -> tuple[float, float, float]:
    """The accuracy in %, the calibration error and the seconds of training."""
    started = time.perf_counter()
    con.execute(f"CREATE OR REPLACE TABLE model AS FROM maxent_train({call})")
    seconds = time.perf_counter() - started
    query = "SELECT 100 * accuracy, calibration_error FROM maxent_evaluate('model', 'test')"
    return (*con.sql(query).fetchall()[0], seconds)


def draw(con: duckdb.DuckDBPyConnection, seed: int, rows: int) -> None:
    """Make the table `few`, in which so many rows of each label keep it."""
    con.execute(f"""
        CREATE OR REPLACE TABLE few AS
        SELECT text, label AS truth, CASE
            WHEN row_number() OVER (PARTITION BY label ORDER BY md5(text || {seed})) <= {rows}
                THEN label
        END AS label
        FROM train
    """)


def self_training(corpus: Path) -> list[float]:
    con, runs = connect(corpus), []
    whole, _, whole_seconds = judged(con, "'train'")
    for seed in range(DRAWS):
        draw(con, seed, 10)
        alone, _, _ = judged(con, "'few'")
        accuracy, error, seconds = judged(con, "'few', self_training := true")
        [(kept,)] = con.sql("SELECT adopted_documents > 0 FROM maxent_info('model')").fetchall()
        runs.append([alone, accuracy, whole, kept * DRAWS, error, seconds / whole_seconds])
    return list(np.mean(runs, axis=0))


def keywords(corpus: Path) -> None:
    con = connect(corpus)
    rows = [(label, word) for label, words in NEWS_KEYWORDS.items() for word in words]
    con.execute("CREATE TABLE words (label VARCHAR, keyword VARCHAR)")
    con.executemany("INSERT INTO words VALUES (?, ?)", rows)
    con.execute("CREATE TABLE texts AS SELECT text FROM train")
    accuracy, error, _ = judged(con, "'texts', keywords := 'words'")
    print(
        f"\n{corpus.stem} from {len(rows)} keywords: {accuracy:.1f}%, with an error of {error:.3f}"
    )


def suggestions(corpus: Path) -> None:
    """From five rows a label, label one batch after another."""
    con = connect(corpus)
    batches = {
        "suggested": f"SELECT text FROM maxent_suggest('model', 'few', top := {BATCH_ROWS})",
        "drawn by lot": f"""SELECT text FROM few WHERE label IS NULL
            ORDER BY md5(text) LIMIT {BATCH_ROWS}""",
    }
    for name, batch in batches.items():
        draw(con, 0, 5)
        accuracy, _, _ = judged(con, "'few'")
        for _ in range(BATCHES):
            con.execute(f"CREATE OR REPLACE TABLE batch AS {batch}")
            con.execute("UPDATE few SET label = truth WHERE text IN (FROM batch)")
            accuracy, _, _ = judged(con, "'few'")
        [(labels,)] = con.sql("SELECT count(label) FROM few").fetchall()
        print(f"{corpus.stem} with {labels:,} labels, {name}: {accuracy:.1f}%", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("names", nargs="*", help="only these corpora")
    given = parser.parse_args()
    corpora = {
        path.stem: path
        for path in sorted(given.corpora.glob("*.parquet"), key=lambda path: path.stat().st_size)
        if path.stem in (given.names or [path.stem]) and kind_of(path) == "Even"
    }
    forms = [".1f", ".1f", ".1f", ".0f", ".3f", ".1f"]
    print_header(
        "Corpus", "Ten alone", "Self-trained", "Every label", "Draws kept", "Error", "Time"
    )
    rows = []
    for name, corpus in corpora.items():
        rows.append(self_training(corpus))
        print_row(name, *map(format, rows[-1], forms))
    print_row("Mean", *map(format, np.mean(rows, axis=0), forms))
    for name, part in {"ag_news_7600": keywords, "banking77": suggestions}.items():
        if name in corpora:
            part(corpora[name])


if __name__ == "__main__":
    main()
