"""Fill support.duckdb, which has the macros, in the dashboard's folder.

python prepare.py tickets | python prepare.py views
"""

import sys
from glob import escape
from pathlib import Path

import duckdb

SAMPLE = Path(__file__).parents[2] / "data" / "tickets.parquet"


def load_tickets(con: duckdb.DuckDBPyConnection) -> None:
    con.execute("CREATE TABLE IF NOT EXISTS tickets AS FROM read_parquet(?)", [str(SAMPLE)])
    # These are the tickets that start.sh leaves out of training.
    con.execute("""
        CREATE VIEW IF NOT EXISTS held_back AS
        FROM tickets WHERE split = 'test' OR created_at >= '2026-12-01'
    """)
    Path("inbox").mkdir(exist_ok=True)
    con.execute("COPY (FROM held_back) TO 'inbox/held_back.parquet'")


def create_views(con: duckdb.DuckDBPyConnection) -> None:
    """The paths are absolute, so that a program in any folder can read the views."""
    here = escape(str(Path.cwd())).replace("'", "''")
    con.execute(f"""
        CREATE OR REPLACE VIEW stored_routes AS
        FROM read_parquet(
            '{here}/routes/**/*.parquet', union_by_name := true, filename := 'route_file'
        );

        -- The fingerprint of the model that made each file of routes.
        CREATE OR REPLACE VIEW route_files AS
        SELECT file_name AS route_file, decode(value) AS fingerprint
        FROM parquet_kv_metadata('{here}/routes/**/*.parquet')
        WHERE key = 'maxent_fingerprint';

        CREATE OR REPLACE VIEW model_versions AS
        FROM read_parquet('{here}/models/[0-9]*.parquet', filename := 'model_file');

        CREATE OR REPLACE VIEW scored_files AS
        FROM read_json(
            '{here}/routes/_manifest.jsonl',
            columns := {{file: 'VARCHAR', status: 'VARCHAR', fingerprint: 'VARCHAR'}}
        );

        -- publish marks the live version with a file whose name starts with its number.
        CREATE OR REPLACE VIEW live_version AS
        SELECT max(split_part(parse_filename(file), '-', 1)::INTEGER) AS version
        FROM glob('{here}/models/_live/[0-9]*');
    """)


if __name__ == "__main__":
    with duckdb.connect("support.duckdb") as connection:
        match sys.argv[1:]:
            case ["tickets"]:
                load_tickets(connection)
            case ["views"]:
                create_views(connection)
            case _:
                sys.exit(__doc__)
