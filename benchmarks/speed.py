"""Time and peak memory beside scikit-learn, fastText, BornSQL and a floor.

Each contender runs in a process of its own, from raw text in Parquet to a saved model or scored
rows. CORPORA holds NAME.parquet, with columns text and label, for each name; it is grown to each
size. Scoring uses each contender's own bigram model of the smallest size. The results file keeps
the rows that a run leaves out.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from grown import grow
from measuring import Run, measure

CORPORA = ("20newsgroups", "banking77", "livedoor")


def races() -> list[tuple[str, str, Callable[[Path, Path], None], str]]:
    """Work, contender, function, and the name of the model that it writes or reads."""
    # Each measured process imports this file again, and must not be charged for these.
    import ours
    import peers

    return [
        ("Train, unigrams", "Ours, analytic", ours.train_analytic, "analytic"),
        ("Train, unigrams", "Floor", ours.floor, "floor"),
        ("Train, unigrams", "CountVectorizer", peers.train_unigram_counts, "unigrams"),
        ("Train, unigrams", "BornSQL", peers.train_born, "born"),
        ("Train, bigrams", "Ours, default", ours.train_default, "ours"),
        ("Train, bigrams", "CountVectorizer", peers.train_bigram_counts, "counts"),
        ("Train, bigrams", "HashingVectorizer", peers.train_hashing, "hashing"),
        ("Train, bigrams", "fastText", peers.train_fasttext, "fasttext"),
        ("Score", "Ours, deployed", ours.score_deployed, "compact"),
        ("Score", "maxent_predict", ours.score, "compact"),
        ("Score", "maxent_predict, full model", ours.score, "ours"),
        ("Score", "fastText", peers.score_fasttext, "fasttext"),
        ("Score", "CountVectorizer", peers.score_counts, "counts"),
        ("Score", "HashingVectorizer", peers.score_hashing, "hashing"),
    ]


def steady(function: Callable[[Path, Path], None], docs: Path, model: Path, most: float) -> Run:
    """The middle one of three runs, if they are short enough for chance to matter."""
    runs = [measure(function, docs, model, most_seconds=most)]
    if runs[0].seconds < 3 and not runs[0].stopped:
        runs += [measure(function, docs, model, most_seconds=most) for _ in range(2)]
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def is_entered(row: dict, given: argparse.Namespace) -> bool:
    is_wanted_work = f"{row['work']}: {row['contender']}".startswith(tuple(given.only))
    return is_wanted_work and row["corpus"] in given.names and row["size"] in given.sizes


def earlier_results(given: argparse.Namespace) -> list[dict]:
    rows = json.loads(given.results.read_text()) if given.results.exists() else []
    return [row for row in rows if not is_entered(row, given)]


def is_hopeless(smaller: dict | None, size: int, most_seconds: float) -> bool:
    """Whether a contender's run on less text shows that this one would be stopped."""
    if smaller is None:
        return False
    return bool(smaller["stopped"]) or smaller["seconds"] * size / smaller["size"] > most_seconds


def race(given: argparse.Namespace, scratch: Path) -> list[dict]:
    from ours import train_compact

    results, smallest = earlier_results(given), min(given.sizes)
    scores = any(not start.startswith("Train") for start in given.only)
    for corpus in given.names:
        last: dict[tuple[str, str], dict] = {}
        for size in sorted(given.sizes):
            docs = scratch / "docs.parquet"
            grow(given.corpora / f"{corpus}.parquet", size, docs)
            if size == smallest and scores:
                measure(train_compact, docs, scratch / "compact")
            for work, name, function, model in races():
                row = {"corpus": corpus, "size": size, "work": work, "contender": name}
                if not is_entered(row, given):
                    if scores and (work, size) == ("Train, bigrams", smallest):  # For its model.
                        measure(function, docs, scratch / model)
                    continue
                is_ours = name.startswith(("Ours", "Floor", "maxent"))
                most_seconds = 3600 if is_ours else given.patience
                if is_hopeless(last.get((work, name)), size, most_seconds):
                    continue
                is_kept = size == smallest or work.startswith("Score")
                run = steady(
                    function, docs, scratch / (model if is_kept else "spare"), most_seconds
                )
                row |= {"seconds": round(run.seconds, 2), "GB": round(run.gigabytes, 2)}
                last[work, name] = row | {"stopped": run.stopped}
                results.append(last[work, name])
                print(*results[-1].values(), sep="\t", file=sys.stderr)
                given.results.write_text("[\n" + ",\n".join(map(json.dumps, results)) + "\n]\n")
    return sorted(results, key=lambda row: row["size"])


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--names", nargs="*", default=CORPORA, help="leave empty to only plot")
    parser.add_argument("--sizes", nargs="+", type=int, default=[20, 100], help="in MB")
    parser.add_argument(
        "--only", nargs="+", default=[""], help="how rows start, as 'Score' or 'Train, bigrams: O'"
    )
    parser.add_argument(
        "--patience", type=float, default=3600, help="skip or stop a peer past these seconds"
    )
    parser.add_argument("--results", type=Path, default="speed.json", help="JSON file to update")
    parser.add_argument("--plot", type=Path, default="speed.png", help="image to write")
    given = parser.parse_args()
    inputs = [given.corpora / f"{name}.parquet" for name in given.names] or [given.results]
    for path in (*inputs, given.results.parent, given.plot.parent):
        if not path.exists():
            parser.error(f"{path} does not exist; check the folder and the name")
    return given


def main() -> None:
    from standings import plot, print_table

    given = read_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        results = race(given, Path(scratch))
    print_table(results)
    plot(results, given.plot)


if __name__ == "__main__":
    main()
