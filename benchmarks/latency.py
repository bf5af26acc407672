"""Each model's size and accuracy, and how long one text takes, beside release 0.1.

python benchmarks/latency.py CORPUS, a Parquet file such as 20newsgroups.parquet
"""

import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
from measuring import connect, macros_of_release_0_1, print_header, print_row

import maxent_duckdb as mx

TEXT = "Which graphics card should I buy for my new computer, and does it need a driver?"
Works = dict[str, Callable[[], object]]


def compare(works: Works) -> None:
    """The works take turns, so that a slow spell of the machine falls on all alike."""
    rounds = [[timeit.timeit(work, number=1) for work in works.values()] for _ in range(21)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    print_header("Work", "ms", "The first's time over it")
    for name, seconds in zip(works, medians, strict=True):
        print_row(name, f"{1000 * seconds:.0f}", f"{medians[0] / seconds:.2f}×")


def described(con: duckdb.DuckDBPyConnection, name: str, rows: str) -> Works:
    """Print the model's size and accuracy, and return its classifying of one text."""
    con.execute(f"CREATE TABLE model AS FROM {rows}")
    [(accuracy,)] = con.sql("SELECT accuracy FROM maxent_evaluate('model', 'test')").fetchall()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model.parquet")
        con.execute(f"COPY model TO '{file}' (COMPRESSION zstd)")
        print_row(name, f"{file.stat().st_size / 1e6:.1f}", f"{accuracy:.1%}")
    query = f"SELECT maxent_classify('model', '{TEXT}')"
    return {f"`maxent_classify`, {name.lower()}": lambda: con.execute(query).fetchall()}


def main(corpus: Path) -> None:
    earlier, full, small = (connect(corpus) for _ in range(3))
    earlier.execute(macros_of_release_0_1())
    rows = small.sql("FROM train").df()
    estimator = mx.MaxentClassifier(max_features=300_000).fit(rows["text"], rows["label"])
    small.register("selected", estimator.model_)

    print_header("Model", "MB as zstd Parquet", "Test accuracy")
    works = described(earlier, "Release 0.1", "maxent_train('train')")
    works |= described(full, "Default", "maxent_train('train')")
    works |= described(small, "Compact", "maxent_compact('selected')")
    plain = f"""
        WITH tokens AS (SELECT maxent_tokens('{TEXT}') AS words)
        SELECT label_id, sum(weight) FROM model
        WHERE feature IN (SELECT unnest(words || _maxent_bigrams(words)) FROM tokens) GROUP BY ALL
    """
    works["The estimator's `predict`, with `max_features`"] = lambda: estimator.predict([TEXT])
    works["Floor: tokens and one join, compact"] = lambda: small.execute(plain).fetchall()
    compare(works)

    program = Path(sys.executable).with_name("maxent-duckdb")
    commands = {
        '`python -c "import duckdb"`': [sys.executable, "-c", "import duckdb"],
        "`maxent-duckdb --help`": [program, "--help"],
    }
    compare({name: partial(subprocess.check_output, line) for name, line in commands.items()})


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
