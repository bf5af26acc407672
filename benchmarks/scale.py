"""Time, peak memory and scratch as texts, labels and vocabularies grow, under a memory limit.

CORPORA holds 20newsgroups.parquet and banking77.parquet, which are grown to each size.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import ours
import pyarrow.parquet as pq
from grown import grow
from measuring import Run, connect, measure, print_header, print_row

LIMIT = ["--memory-limit", "1GB"]


def command(*arguments: object) -> None:
    program = Path(sys.executable).with_name("maxent-duckdb")
    done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)


def show(work: str, size: str, run: Run) -> None:
    seconds = run.stopped or f"{run.seconds:.1f}"
    print_row(work, size, seconds, f"{run.gigabytes:.2f}", f"{run.disk_gigabytes:.1f}")


def timed(work: str, megabytes: int, *arguments: object) -> None:
    show(work, f"{megabytes:,} MB", measure(command, *arguments, *LIMIT))


def short(given: argparse.Namespace, scratch: Path) -> None:
    corpus, docs = given.corpora / "banking77.parquet", scratch / "docs.parquet"
    model = scratch / "model"
    grow(corpus, 20, docs)
    ours.train_compact(docs, model)
    grow(corpus, 300, scratch / "all.parquet")
    for rows in (400_000, 4_000_000):
        connect().execute(f"COPY (FROM '{scratch}/all.parquet' LIMIT {rows}) TO '{docs}'")
        texts = f"{pq.read_metadata(docs).num_rows:,} short texts"
        show("`maxent_predict`, under 500MB", texts, measure(ours.score, docs, model, "500MB"))
        arguments = f"{model}.parquet", docs, "-o", scratch / str(rows), "--memory-limit", "500MB"
        show("`score`, under 500MB", texts, measure(command, "score", *arguments))


def posts(given: argparse.Namespace, scratch: Path) -> None:
    corpus, docs = given.corpora / "20newsgroups.parquet", scratch / "docs.parquet"
    grow(corpus, 20, docs)
    ours.train_compact(docs, scratch / "model")
    model, trained = scratch / "model.parquet", scratch / "trained.parquet"
    for size in sorted(given.sizes):
        grow(corpus, size, docs)
        timed("`score`", size, "score", model, docs, "-o", scratch / f"scores of {size}")
        if size == min(given.sizes):
            parts = split(docs, scratch / "parts")
            timed("`score`, files of 8 MB", size, "score", model, parts, "-o", scratch / "scores")
        trained.unlink(missing_ok=True)
        run = measure(ours.train_default, docs, trained.with_suffix(""), "1GB")
        weighs = f"{trained.stat().st_size / 1e6:.0f} MB" if trained.exists() else "none"
        show(f"`maxent_train`, to a model of {weighs}", f"{size:,} MB", run)


def split(docs: Path, folder: Path) -> Path:
    folder.mkdir()
    with pq.ParquetFile(docs) as file:
        for number in range(file.num_row_groups):
            pq.write_table(file.read_row_group(number), folder / f"{number}.parquet")
    return folder


def labels(_: argparse.Namespace, scratch: Path) -> None:
    docs = scratch / "wide.parquet"
    connect().execute(f"""
        COPY (
            SELECT
                row % 2000 AS label,
                array_to_string([
                    'w' || if(n < 5, row * 5 + n, hash(row % 2000, hash(row, n) % 200) % 500000)
                    FOR n IN range(30)
                ], ' ') AS text
            FROM range(100000) AS rows (row)
        ) TO '{docs}'
    """)
    model = scratch / "wide model.parquet"
    timed("`train`, 2,000 labels and 500,000 words", 23, "train", docs, "-o", model, "--ngrams", 1)


def main() -> None:
    parts = {part.__name__: part for part in (labels, short, posts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--sizes", nargs="+", type=int, default=[100, 1000], help="in MB")
    given = parser.parse_args()
    print_header("Work", "Input", "Seconds", "Peak GB", "Disk GB")
    for name in given.parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](given, Path(scratch))


if __name__ == "__main__":
    main()
