"""Each model's size and accuracy, and how long the scalars take.

python benchmarks/latency.py CORPUS, a Parquet file such as 20newsgroups.parquet
"""

import statistics
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import duckdb
from measuring import connect, print_header, print_row

import maxent_duckdb as mx

TEXT = "Which graphics card should I buy for my new computer, and does it need a driver?"
Work = Callable[[], object]


def compare(title: str, works: dict[str, Work], calls: int) -> None:
    """The works take turns, so that a slow spell of the machine falls on all alike."""
    rounds = [[timeit.timeit(work, number=1) for work in works.values()] for _ in range(calls)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    print_header(title, "Milliseconds", "Times as long as the first row")
    for name, seconds in zip(works, medians, strict=True):
        print_row(name, f"{1000 * seconds:,.0f}", f"{seconds / medians[0]:.1f}")


def describe(con: duckdb.DuckDBPyConnection, name: str, rows: str) -> None:
    con.execute(f"CREATE TABLE {name}_model AS FROM {rows}")
    evaluated = f"SELECT accuracy FROM maxent_evaluate('{name}_model', 'test')"
    [(accuracy,)] = con.sql(evaluated).fetchall()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model.parquet")
        con.execute(f"COPY {name}_model TO '{file}' (COMPRESSION zstd)")
        print_row(name.capitalize(), f"{file.stat().st_size / 1e6:.1f}", f"{accuracy:.1%}")


def main(corpus: Path) -> None:
    con = connect(corpus)
    rows = con.sql("FROM train").df()
    estimator = mx.MaxentClassifier(max_features=300_000).fit(rows["text"], rows["label"])
    con.register("selected", estimator.model_)
    print_header("Model", "MB as zstd Parquet", "Test accuracy")
    describe(con, "default", "maxent_train('train')")
    describe(con, "compact", "maxent_compact('selected')")
    mx.deploy(con, "compact_model", "deployed")

    def select(query: str, *values: str) -> Work:
        return lambda: con.execute(f"SELECT {query}", values).fetchall()

    scalars = {
        "Deployed": "deployed(?)",
        "`maxent_classify`": "maxent_classify('compact_model', ?)",
    }
    works = {name: select(scalar, TEXT) for name, scalar in scalars.items()}
    works["`maxent_classify`, default model"] = select("maxent_classify('default_model', ?)", TEXT)
    works["The estimator's `predict`"] = lambda: estimator.predict([TEXT])
    compare("One short text", works, 21)

    posts = " ".join(rows["text"][:500])
    for name, scalar in scalars.items():
        compare(name, {f"{kB} kB": select(scalar, posts[: 1000 * kB]) for kB in (2, 20, 200)}, 7)

    con.execute("CREATE TABLE posts AS FROM test")
    works = {
        "`maxent_predict`": "max(predicted_label) FROM maxent_predict('compact_model', 'posts')",
        "The deployed table macro": "max(predicted_label) FROM deployed_predict('posts')",
        "The deployed scalar": "max(deployed(text)) FROM posts",
    }
    compare("All test rows", {name: select(query) for name, query in works.items()}, 3)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
