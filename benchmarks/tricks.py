"""What each planner trick gains over its plain twin, as ratios of time and memory in one run.

CORPORA holds 20newsgroups.parquet and banking77.parquet, which are grown to each size.
"""

import argparse
import re
import tempfile
import timeit
from contextlib import suppress
from pathlib import Path

import duckdb
from grown import grow
from measuring import connect, measure, print_header, print_row

import maxent_duckdb as mx

TWINS = (Path(__file__).parents[1] / "tests/plain_twins.sql").read_text("utf-8").split(";")
POSTS, SHORT = "20newsgroups", "banking77"
MOST_SCRATCH = "10GB"
TRAIN = "SELECT sum(weight) FROM maxent_train('docs')"
SCORE = "SELECT max(COLUMNS(*)) FROM maxent_predict('model', '{}')"
DEPLOYED = "SELECT max(COLUMNS(*)) FROM deployed_predict('docs')"
WORKS = {
    "Training": ("8GB", TRAIN),
    "Scoring": ("8GB", SCORE.format("docs")),
    "Scoring, deployed": ("8GB", DEPLOYED),
    "Scoring under 400MB": ("400MB", SCORE.format("docs")),
    "Scoring as 2,000 texts under 2GB": ("2GB", SCORE.format("long")),
    "Scoring only 100 rows": ("8GB", SCORE.format("few")),
}
# The work that each trick is for, with its corpus and megabytes.
TRICKS = {
    "_maxent_streamed": ("Scoring", POSTS, 100),
    "_maxent_hashed": ("Training", SHORT, 100),
    "_maxent_shared_out": ("Training", POSTS, 100),
    "_maxent_rows_for_all_threads": ("Training", POSTS, 100),
    "_maxent_is_short": ("Scoring only 100 rows", POSTS, 100),
    "_maxent_tied_to": ("Scoring, deployed", SHORT, 20),
    "_maxent_waits_for": ("Scoring under 400MB", POSTS, 100),
    "_maxent_in_small_batches": ("Scoring as 2,000 texts under 2GB", POSTS, 100),
}


def deploy_with(con: duckdb.DuckDBPyConnection, twin: str) -> None:
    """A deployed model calls its own copy of a trick, so the twin replaces that copy."""
    mx.deploy(con, "model", "deployed")
    for trick in (trick for trick in TRICKS if f" {trick}(" in twin):
        names = con.table_function("duckdb_functions").select("function_name").fetchall()
        ending = trick.removeprefix("_maxent")
        [copy] = [name for (name,) in names if re.fullmatch(f"_deployed_.+{ending}", name)]
        con.execute(twin.replace(f"TEMP MACRO {trick}", f"MACRO _maxent.{copy}"))


def least_seconds(folder: Path, twin: str, limit: str, query: str) -> float | None:
    """Of two runs. It is None if they run out of memory or of scratch."""
    with connect() as con, suppress(duckdb.OutOfMemoryException):
        con.execute(f"SET memory_limit = '{limit}'; SET temp_directory = '{folder}/spill'")
        con.execute(f"SET max_temp_directory_size = '{MOST_SCRATCH}'; {twin}")
        for name in ("docs", "few", "long", "model"):
            con.read_parquet(f"{folder}/{name}.parquet").create_view(name)
        if query == DEPLOYED:
            deploy_with(con, twin)
        return min(timeit.repeat(lambda: con.execute(query).fetchall(), number=1, repeat=2))
    return None


def prepare(folder: Path, corpus: Path, megabytes: int) -> None:
    folder.mkdir()
    grow(corpus, megabytes, folder / "grown.parquet")
    con = connect()
    con.read_parquet(f"{folder}/grown.parquet").create("docs")
    for name, query in {
        "docs": "FROM docs",
        "few": "FROM docs LIMIT 100",
        "long": "SELECT string_agg(text, ' ') AS text FROM docs GROUP BY id % 2000",
        "model": f"FROM maxent_train('{corpus}')",
    }.items():
        con.sql(query).to_parquet(f"{folder}/{name}.parquet")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--tricks", nargs="+", choices=TRICKS, default=TRICKS)
    given = parser.parse_args()
    print_header("Trick", "Work", "Time without it", "Memory without it", "Scratch without it, GB")
    with tempfile.TemporaryDirectory() as scratch:
        for trick in given.tricks:
            work, corpus, megabytes = TRICKS[trick]
            folder = Path(scratch, f"{corpus} {megabytes}")
            if not folder.exists():
                prepare(folder, given.corpora / f"{corpus}.parquet", megabytes)
            twin = next(twin for twin in TWINS if f" {trick}(" in twin)
            ours, plain = (measure(least_seconds, folder, one, *WORKS[work]) for one in ("", twin))
            print_row(
                f"`{trick}`",
                f"{work}, {megabytes} MB of {corpus}",
                f"{plain.result / ours.result:.2f}×"
                if plain.result
                else plain.stopped or "Out of memory",
                f"{plain.gigabytes / ours.gigabytes:.2f}×",
                f"{plain.disk_gigabytes - ours.disk_gigabytes:+.1f}",
            )


if __name__ == "__main__":
    main()
