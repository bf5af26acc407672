"""A race's results as tables and as a plot."""

from pathlib import Path

from matplotlib.figure import Figure
from measuring import print_header, print_row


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
        ratio = "" if row is own or own["stopped"] else f", {row['seconds'] / own['seconds']:.2f}×"
        return f"{row['seconds']:.1f} s, {row['GB']:.1f} GB{ratio}"

    for corpus in dict.fromkeys(row["corpus"] for row in results):
        print_header(corpus, "Contender", *(f"{size:,} MB" for size in sizes))
        for work, name in dict.fromkeys((row["work"], row["contender"]) for row in results):
            print_row(work, name, *(cell(corpus, work, name, size) for size in sizes))


def name_of(row: dict) -> str:
    return "Ours" if row["contender"].startswith("Ours") else row["contender"]


def plot(results: list[dict], path: Path) -> None:
    corpora, works = (list(dict.fromkeys(r[key] for r in results)) for key in ("corpus", "work"))
    figure = Figure(figsize=(13, 2.9 * len(corpora)), layout="constrained")
    grid = figure.subplots(len(corpora), len(works), sharex=True, sharey=True, squeeze=False)
    names = list(dict.fromkeys(name_of(row) for row in results))
    sizes = sorted({row["size"] for row in results})
    for corpus, panels in zip(corpora, grid, strict=True):
        for work, axes in zip(works, panels, strict=True):
            for colour, name in enumerate(names):
                points = [
                    (row["size"], row["seconds"])
                    for row in results
                    if (row["corpus"], row["work"], row["stopped"]) == (corpus, work, None)
                    and name_of(row) == name
                ]
                if points:
                    style = {"color": f"C{colour}", "linewidth": 3 if name == "Ours" else 1}
                    axes.loglog(*zip(*points, strict=True), "o-", label=name, **style)
            axes.set(title=f"{corpus}: {work.lower()}", xticks=sizes, xticklabels=sizes)
            axes.set_xticks([], minor=True)
            axes.legend(fontsize=8)
    figure.supxlabel("Megabytes of text")
    figure.supylabel("Seconds")
    figure.savefig(path, dpi=90)
