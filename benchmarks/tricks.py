"""What each trick of sql/1_plan gains over its plain twin, as a ratio of time in one run."""

import argparse
import tempfile
import timeit
from pathlib import Path

import duckdb
from grown import grow
from measuring import connect, print_header, print_row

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
    "_maxent_in_small_chunks": COUNT,
    "_maxent_label_by_label": COUNT,
    "_maxent_is_short": SCORE_A_FEW,
    "_maxent_common_features": SCORE,
}


def make_plain(con: duckdb.DuckDBPyConnection, trick: str) -> None:
    """Hide the trick behind a temporary macro that calls its twin."""
    query = "SELECT parameters, function_type FROM duckdb_functions() WHERE function_name = ?"
    [(parameters, kind)] = con.execute(query, [f"{trick}_plain"]).fetchall()
    call = f"({', '.join(parameters)})"
    body = "TABLE FROM" if kind == "table_macro" else ""
    con.execute(f"CREATE TEMP MACRO {trick}{call} AS {body} {trick}_plain{call}")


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
        print_header("Trick", "Tuned, s", "Plain, s", "Ratio")
        for trick in given.tricks or TRICKS:
            with con.cursor() as other:
                make_plain(other, trick)
                ours, plain = least_seconds(TRICKS[trick], con, other)
            print_row(trick, f"{ours:.2f}", f"{plain:.2f}", f"{plain / ours:.2f}")


if __name__ == "__main__":
    main()
