"""What each planner trick gains over its plain twin, as a ratio of time in one run."""

import argparse
import tempfile
import timeit
from pathlib import Path

import duckdb
from grown import grow
from measuring import connect, print_header, print_row

TWINS = (Path(__file__).parents[1] / "tests/plain_twins.sql").read_text("utf-8").split(";")
OPTIONS = "{'text_column': 'text', 'label_column': 'label', 'group_column': NULL}"
COUNT = f"""
    WITH
        settings AS MATERIALIZED (FROM _maxent_training_settings('docs', {OPTIONS})),
        documents AS MATERIALIZED (FROM _maxent_training_rows('docs', {OPTIONS}, 'settings')),
        labels AS MATERIALIZED (FROM _maxent_label_dictionary('documents'))
    SELECT sum(mass) FROM _maxent_count_pairs('documents', 'labels', 'settings')
"""
SCORE = "SELECT max(probability) FROM maxent_predict('model', 'docs')"
SCORE_A_FEW = "SELECT max(probability) FROM maxent_predict('model', 'few')"
# The work that each trick is for.
TRICKS = {
    "_maxent_streamed": SCORE,
    "_maxent_on_all_threads": COUNT,
    "_maxent_in_small_batches": COUNT,
    "_maxent_label_by_label": COUNT,
    "_maxent_is_short": SCORE_A_FEW,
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
        con.read_parquet(f"{folder}/docs.parquet").create_view("docs")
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
