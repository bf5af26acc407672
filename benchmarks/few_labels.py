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
NEWS_KEYWORDS: dict[str, list[str | None]] = {
    "World": ["minister", "war", "election"],
    "Sports": ["game", "coach", "team"],
    "Business": ["profit", "stocks", "company"],
    "Sci/Tech": ["software", "internet", "space"],
}
REST = "the rest"
NAMED = ("banking77", "20newsgroups")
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


def keyword_starts(corpus: Path) -> dict[str, dict[str, list[str | None]] | None]:
    """The keywords of each label, by the name of the trial. None stands for the labels' names."""
    if corpus.stem != "ag_news_7600":
        return {"The labels' names": None} if corpus.stem in NAMED else {}
    starts: dict[str, dict[str, list[str | None]] | None] = {"Twelve keywords": {**NEWS_KEYWORDS}}
    for topics in (["Sports"], ["Sports", "Business"]):
        words = {topic: NEWS_KEYWORDS[topic] for topic in topics}
        starts[f"{', '.join(topics)} and the rest"] = words | {REST: [None]}
    return starts | {"The labels' names": None}


def keywords(corpus: Path) -> None:
    """No training row has a label. A test row of a topic without keywords is the rest."""
    con = connect(corpus)
    con.execute("CREATE TABLE texts AS SELECT text FROM train")
    con.execute("CREATE TABLE truth AS SELECT text, label FROM test")
    for name, start in keyword_starts(corpus).items():
        if start:
            rows = [(label, word) for label, words in start.items() for word in words]
            con.execute("CREATE OR REPLACE TABLE words (label VARCHAR, keyword VARCHAR)")
            con.executemany("INSERT INTO words VALUES (?, ?)", rows)
        else:
            con.execute("CREATE OR REPLACE TABLE words AS SELECT DISTINCT label FROM train")
        con.execute(f"""
            CREATE OR REPLACE VIEW test AS
            SELECT text, if(label IN (SELECT label FROM words), label, '{REST}') AS label FROM truth
        """)
        accuracy, error, _ = judged(con, "'texts', keywords := 'words'")
        query = "SELECT 100 * avg(probability) FROM maxent_predict('model', 'test')"
        [(sure,)] = con.sql(query).fetchall()
        print_row(corpus.stem, name, f"{accuracy:.1f}", f"{sure:.1f}", f"{error:.3f}")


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
    parser.add_argument("--keywords", action="store_true", help="only the trials of keywords")
    given = parser.parse_args()
    corpora = {
        path.stem: path
        for path in sorted(given.corpora.glob("*.parquet"), key=lambda path: path.stat().st_size)
        if path.stem in (given.names or [path.stem]) and kind_of(path) == "Even"
    }
    print_header("Corpus", "Start", "Accuracy", "Mean probability", "Calibration error")
    for corpus in filter(keyword_starts, corpora.values()):
        keywords(corpus)
    if given.keywords:
        return
    forms = [".1f", ".1f", ".1f", ".0f", ".3f", ".1f"]
    print_header(
        "Corpus", "Ten alone", "Self-trained", "Every label", "Draws kept", "Error", "Time"
    )
    rows = []
    for name, corpus in corpora.items():
        rows.append(self_training(corpus))
        print_row(name, *map(format, rows[-1], forms))
    print_row("Mean", *map(format, np.mean(rows, axis=0), forms))
    if "banking77" in corpora:
        print()
        suggestions(corpora["banking77"])


if __name__ == "__main__":
    main()
