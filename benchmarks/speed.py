"""Time and peak memory beside scikit-learn, fastText, BornSQL and a floor, on every core.

Each contender runs in a process of its own, from raw text in Parquet to a saved model or scored
rows. CORPORA holds NAME.parquet, with columns text and label, for each name; it is grown to each
size. Scoring uses each contender's own bigram model of the smallest size. The whole race takes
hours, so the results file keeps its rows for the corpora and sizes that a run leaves out.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import contenders
from grown import grow
from matplotlib.figure import Figure
from measuring import measure, print_header, print_row

CORPORA = ("20newsgroups", "banking77", "livedoor")
# Work, contender, function, and the name of the model that it writes or reads.
RACES = [
    ("Train, unigrams", "Ours, analytic", contenders.train_analytic, "analytic"),
    ("Train, unigrams", "Floor", contenders.floor, "floor"),
    ("Train, unigrams", "CountVectorizer", contenders.train_unigram_counts, "unigrams"),
    ("Train, bigrams", "Ours, default", contenders.train_default, "ours"),
    ("Train, bigrams", "CountVectorizer", contenders.train_bigram_counts, "counts"),
    ("Train, bigrams", "HashingVectorizer", contenders.train_hashing, "hashing"),
    ("Train, bigrams", "fastText", contenders.train_fasttext, "fasttext"),
    ("Train, unigrams", "BornSQL", contenders.train_born, "born"),
    ("Score", "Ours", contenders.score_ours, "ours"),
    ("Score", "CountVectorizer", contenders.score_counts, "counts"),
    ("Score", "HashingVectorizer", contenders.score_hashing, "hashing"),
    ("Score", "fastText", contenders.score_fasttext, "fasttext"),
]


def earlier_results(given: argparse.Namespace) -> list[dict]:
    rows = json.loads(given.results.read_text()) if given.results.exists() else []
    return [r for r in rows if r["corpus"] not in given.names or r["size"] not in given.sizes]


def is_hopeless(smaller: dict | None, size: int, most_seconds: float) -> bool:
    """Whether a contender's run on less text shows that this one would be stopped."""
    if smaller is None:
        return False
    return bool(smaller["stopped"]) or smaller["seconds"] * size / smaller["size"] > most_seconds


def race(given: argparse.Namespace, scratch: Path) -> list[dict]:
    results, smallest = earlier_results(given), min(given.sizes)
    for corpus in given.names:
        last: dict[tuple[str, str], dict] = {}
        for size in sorted(given.sizes):
            docs = scratch / "docs.parquet"
            grow(given.corpora / f"{corpus}.parquet", size, docs)
            for work, name, function, model in RACES:
                row = {"corpus": corpus, "size": size, "work": work, "contender": name}
                is_ours = name.startswith(("Ours", "Floor"))
                most_seconds = 3600 if is_ours else given.patience
                if is_hopeless(last.get((work, name)), size, most_seconds):
                    continue
                path = scratch / (model if size == smallest or work == "Score" else "discarded")
                run = measure(function, docs, path, most_seconds=most_seconds)
                row |= {"seconds": round(run.seconds, 2), "GB": round(run.gigabytes, 2)}
                last[work, name] = row | {"stopped": run.stopped}
                results.append(last[work, name])
                print(*results[-1].values(), sep="\t", file=sys.stderr)
                given.results.write_text("[\n" + ",\n".join(map(json.dumps, results)) + "\n]\n")
    return sorted(results, key=lambda row: row["size"])


def print_table(results: list[dict]) -> None:
    print("Each cell has seconds, peak memory and, for a peer, its time over ours.")
    sizes = sorted({row["size"] for row in results})
    cells = {(r["corpus"], r["work"], r["contender"], r["size"]): r for r in results}
    ours = {(*key[:2], key[3]): row for key, row in cells.items() if key[2].startswith("Ours")}

    def cell(corpus: str, work: str, name: str, size: int) -> str:
        row = cells.get((corpus, work, name, size), {"stopped": "not run"})
        if row["stopped"]:
            return row["stopped"]
        own = ours.get((corpus, work, size), row)
        ratio = "" if row is own or own["stopped"] else f", {row['seconds'] / own['seconds']:.1f}×"
        return f"{row['seconds']:.1f} s, {row['GB']:.1f} GB{ratio}"

    for corpus in dict.fromkeys(row["corpus"] for row in results):
        print_header(corpus, "Contender", *(f"{size:,} MB" for size in sizes))
        for work in dict.fromkeys(race[0] for race in RACES):
            for name in (race[1] for race in RACES if race[0] == work):
                print_row(work, name, *(cell(corpus, work, name, size) for size in sizes))


def plot(results: list[dict], path: Path) -> None:
    corpora, works = (list(dict.fromkeys(r[key] for r in results)) for key in ("corpus", "work"))
    figure = Figure(figsize=(11, 2.9 * len(corpora)), layout="constrained")
    grid = figure.subplots(len(corpora), len(works), sharex=True, sharey=True, squeeze=False)
    names = list(dict.fromkeys(race[1].split(",")[0] for race in RACES))
    for corpus, panels in zip(corpora, grid, strict=True):
        for work, axes in zip(works, panels, strict=True):
            for colour, name in enumerate(names):
                points = [
                    (row["size"], row["seconds"])
                    for row in results
                    if (row["corpus"], row["work"], row["stopped"]) == (corpus, work, None)
                    and row["contender"].startswith(name)
                ]
                if points:
                    style = {"color": f"C{colour}", "linewidth": 3 if name == "Ours" else 1}
                    axes.loglog(*zip(*points, strict=True), "o-", label=name, **style)
            axes.set(title=f"{corpus}: {work.lower()}")
            axes.legend(fontsize=8)
    figure.supxlabel("Megabytes of text")
    figure.supylabel("Seconds")
    figure.savefig(path, dpi=90)


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--names", nargs="*", default=CORPORA, help="leave empty to only plot")
    parser.add_argument("--sizes", nargs="+", type=int, default=[20, 200, 2000], help="in MB")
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
    given = read_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        results = race(given, Path(scratch))
    print_table(results)
    plot(results, given.plot)


if __name__ == "__main__":
    main()
