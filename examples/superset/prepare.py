"""Fill support.duckdb, which has the macros, or train the first model. Both keep what is there.

python prepare.py tables | python prepare.py model FILE.parquet
"""

import sys
from pathlib import Path

import duckdb

SAMPLE = Path(__file__).parents[2] / "data" / "tickets.parquet"
# December is left out, so that the dashboard has drift to show.
TRAINING = "WITH training AS (FROM tickets WHERE split = 'train' AND created_at < '2026-12-01')"
COLUMNS = "text_column := 'body', label_column := 'team', feature_columns := ['page', 'amount']"


def create_tables(con: duckdb.DuckDBPyConnection) -> None:
    con.execute("CREATE TABLE IF NOT EXISTS tickets AS FROM read_parquet(?)", [str(SAMPLE)])
    con.execute("CREATE VIEW IF NOT EXISTS held_back AS FROM tickets WHERE split = 'test'")
    # The threshold never sees the held-back tickets, so the dashboard is a fair test of it.
    con.execute(f"""
        CREATE TABLE IF NOT EXISTS thresholds AS
        {TRAINING}, held_out AS MATERIALIZED (FROM maxent_cross_validate('training', {COLUMNS}))
        FROM maxent_threshold('held_out', min_precision := 0.98, label_column := 'team')
    """)


def train(con: duckdb.DuckDBPyConnection, path: str) -> None:
    con.sql(f"{TRAINING} FROM maxent_train('training', {COLUMNS})").write_parquet(path)


if __name__ == "__main__":
    with duckdb.connect("support.duckdb") as connection:
        match sys.argv[1:]:
            case ["tables"]:
                create_tables(connection)
            case ["model", target]:
                train(connection, target)
            case _:
                sys.exit(__doc__)
