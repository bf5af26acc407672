"""Write small archives, and read what was scored."""

import json

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import corpus, records

# The command, for a process of its own: python -c COMMAND score …
COMMAND = "from maxent_duckdb._cli import main; main()"
PROBABILITIES = {"probability", "probabilities"}


def write(path, row_group_size=None, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path, row_group_size=row_group_size)


def write_texts(path, first_id, rows, **options):
    texts = [text for text, _ in corpus(rows, seed=first_id)]
    write(path, id=range(first_id, first_id + rows), text=texts, **options)


def scored(folder):
    """The rows, as the manual tells users to read them."""
    with duckdb.connect() as con:
        return records(con, f"FROM '{folder}/**/*.parquet' ORDER BY id")


def predicted(con, model, archive, macro="maxent_predict", options=""):
    """The oracle: one SQL statement over the whole archive."""
    rows = records(con, f"FROM {macro}('{model}', '{archive}/**/*.parquet'{options}) ORDER BY id")
    return [
        row | {name: pytest.approx(row[name], abs=1e-8) for name in row.keys() & PROBABILITIES}
        for row in rows
    ]


def manifest(folder):
    lines = (folder / "_manifest.jsonl").read_text("utf-8").splitlines()
    return {record["file"]: record for record in map(json.loads, lines)}


def statuses(folder):
    return {name: record["status"] for name, record in manifest(folder).items()}


def outputs(folder):
    """Each output file, with what changes when it is written again."""
    return {
        path.relative_to(folder).as_posix(): (path.stat().st_ino, path.stat().st_mtime_ns)
        for path in folder.rglob("*.parquet")
    }


def leftovers(folder):
    names = {path.name for path in folder.rglob("*") if path.is_file()}
    return {name for name in names if not name.endswith(".parquet")} - {"_manifest.jsonl", "_lock"}
