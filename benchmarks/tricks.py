"""What each planner trick gains over its plain twin, as a ratio of time in one run."""

import argparse
import tempfile
import timeit
from pathlib import Path

import duckdb
from grown import grow
from measuring import connect, print_header, print_row

TWINS = (Path(__file__).parents[1] / "tests/plain_twins.sql").read_text("utf-8").split(";")
TRAIN = "SELECT sum(weight) FROM maxent_train('docs')"
SCORE_A_FEW = "SELECT max(probability) FROM maxent_predict('model', 'few')"
SCORE_ALL = "SELECT max(probability) FROM maxent_predict('model', 'docs')"
# The work that each trick is for.
TRICKS = {
    "_maxent_streamed": TRAIN,
    "_maxent_hashed": TRAIN,
    "_maxent_shared_out": TRAIN,
    "_maxent_in_small_batches": TRAIN,
    "_maxent_is_short": SCORE_A_FEW,
    "_maxent_tied_to": SCORE_ALL,
    "_maxent_waits_for": SCORE_ALL,
    "_maxent_as_filter": TRAIN,
    "_maxent_rows_for_all_threads": TRAIN,
}


def least_seconds(query: str, *connections: duckdb.DuckDBPyConnection) -> list[float]:
    """Of three runs on each, in turn."""

    def seconds(con: duckdb.DuckDBPyConnection) -> float:
        return timeit.timeit(lambda: con.execute(query).fetchall(), number=1)

    rounds = [list(map(seconds, connections)) for _ in range(3)]
    return list(map(min, zip(*rounds, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a Parquet file with text and label")
    parser.add_argument("tricks", nargs="*", help="only these")
    parser.add_argument("--megabytes", type=float, default=20)
    given = parser.parse_args()
    con = connect()
    with tempfile.TemporaryDirectory() as folder:
        grow(given.corpus, given.megabytes, f"{folder}/docs.parquet")
        con.read_parquet(f"{folder}/docs.parquet").create("docs")
        con.execute("CREATE TABLE few AS FROM docs LIMIT 100")
        con.execute("CREATE TABLE model AS FROM maxent_train('docs')")
        print_header("Trick", "Seconds", "Without it", "Ratio")
        for trick in given.tricks or TRICKS:
            with con.cursor() as other:
                other.execute(next(twin for twin in TWINS if f" {trick}(" in twin))
                ours, plain = least_seconds(TRICKS[trick], con, other)
            print_row(trick, f"{ours:.2f}", f"{plain:.2f}", f"{plain / ours:.2f}")


if __name__ == "__main__":
    main()
