"""The comparison's charts, and the page that holds them."""

from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection
from matplotlib.axes import Axes
from matplotlib.colors import to_hex

from . import compare_data, drawing
from .drawing import BLUE, GREY, INK, MUTED, chart, shortened
from .rendering import render
from .rows import Row
from .wording import CAVEAT, SIGNIFICANT

_PAIRS_PLOTTED = 28
_PAIRS_LISTED = 5000
# Up to this many labels, a cell has room for its accuracy and interval.
_LABELS_ANNOTATED = 22
_MARKER_ROW_PIXELS = 46
_NOT_DISTINGUISHABLE = "#e4e6ea"


def draw_comparison(
    con: DuckDBPyConnection, docs: str, options: dict[str, Any], path: Path, source_name: str
) -> None:
    """Write the page, after `compare_data.compare` and `find_markers`."""
    collections = compare_data.collections(con, docs, options)
    pairs = sorted(compare_data.pairs(con), key=lambda pair: pair["balanced_accuracy"])
    largest = sorted(collections, key=lambda one: -one.documents)[: drawing.MATRIX_LABELS]
    names = {one.label for one in largest}
    sizes = {one.label: one.documents for one in collections if one.label in names}
    render(
        "compare.html",
        path,
        source_name=source_name,
        group_column=options["group_column"],
        caveat=CAVEAT,
        significant=SIGNIFICANT,
        collections=collections,
        pairs=pairs,
        pairs_plotted=min(len(pairs), _PAIRS_PLOTTED),
        pairs_listed=_PAIRS_LISTED,
        labels_drawn=len(sizes),
        annotated=len(sizes) <= _LABELS_ANNOTATED,
        shades={step: to_hex(drawing.BLUES(_depth(step / 100))) for step in range(60, 101, 10)},
        no_shade=_NOT_DISTINGUISHABLE,
        row_pixels=_MARKER_ROW_PIXELS,
        matrix_chart=pair_matrix(sizes, pairs),
        interval_chart=pair_intervals(pairs[:_PAIRS_PLOTTED], wide=len(sizes) > 5),
        marker_charts=[marker_plot(one.markers) if one.markers else "" for one in collections],
    )


def _depth(accuracy: float) -> float:
    """From chance to certainty. Squared, since most real pairs crowd near the top."""
    return max(2 * accuracy - 1, 0) ** 2


@chart
def pair_matrix(sizes: dict[str, int], pairs: list[Row]) -> Axes:
    place = {label: index for index, label in enumerate(sizes)}
    cell = min(100, max(330 / len(sizes), 62), 960 / len(sizes))
    annotated, roomy = len(sizes) <= _LABELS_ANNOTATED, cell >= 60
    axes = drawing.matrix(list(sizes), list(sizes), cell)
    colours: dict[tuple[int, int], object] = {}
    for pair in pairs:
        if pair["label_a"] not in place or pair["label_b"] not in place:
            continue
        a, b, accuracy = place[pair["label_a"]], place[pair["label_b"]], pair["balanced_accuracy"]
        distinguishable, depth = pair["q_value"] < SIGNIFICANT, _depth(accuracy)
        interval = f"{100 * pair['accuracy_low']:.0f}–{100 * pair['accuracy_high']:.0f}"
        for row, column in ((a, b), (b, a)):
            colours[row, column] = drawing.BLUES(depth) if distinguishable else _NOT_DISTINGUISHABLE
            if annotated:
                dark = distinguishable and depth > 0.66
                write = drawing.write_in_cell
                write(axes, row - 0.13, column, f"{accuracy:.0%}", 12 if roomy else 9, dark)
                write(axes, row + 0.19, column, interval, 8.5 if roomy else 7, dark)
    drawing.fill_cells(axes, colours)
    if roomy:
        for index, documents in enumerate(sizes.values()):
            for shift, text in ((-0.11, f"{documents:,}"), (0.11, "texts")):
                axes.text(index, index + shift, text, ha="center", va="center", color=MUTED)
    return axes


@chart
def pair_intervals(pairs: list[Row], wide: bool) -> Axes:
    cells = 28 if wide else 16
    names = [f"{shortened(p['label_a'], cells)} · {shortened(p['label_b'], cells)}" for p in pairs]
    axes = drawing.plot_area(
        620 if wide else 300,
        max(26 * len(pairs), 90),
        left=drawing.text_width(names),
        bottom=46,
        top=22,
    )
    rows = range(len(pairs))
    low, accuracy, high = (
        [pair[key] for pair in pairs]
        for key in ("accuracy_low", "balanced_accuracy", "accuracy_high")
    )
    colours = [BLUE if pair["q_value"] < SIGNIFICANT else GREY for pair in pairs]
    axes.axvline(0.5, color=GREY, linewidth=1, linestyle=(0, (4, 4)))
    axes.text(0.5, -0.55, "chance", color=MUTED, ha="center", va="bottom", style="italic")
    axes.hlines(rows, low, high, colors=colours, linewidth=4, alpha=0.35)
    axes.scatter(accuracy, rows, 48, colours, edgecolor="white", zorder=3, clip_on=False)
    axes.set(xlim=(max(min(*low, 0.47) - 0.02, 0), 1), ylim=(len(pairs) - 0.5, -0.5))
    axes.set_xlabel("Balanced accuracy, with its 95% interval")
    axes.set_yticks(rows, names, color=INK)
    axes.locator_params(axis="x", nbins=7, steps=[1, 2, 10])
    axes.spines["left"].set_visible(False)
    drawing.in_percent(axes, "x")
    return axes


@chart
def marker_plot(markers: list[Row]) -> Axes:
    """Its rows are as high as those of the table of contexts, which stands beside it."""
    rows = range(len(markers))
    axes = drawing.plot_area(190, _MARKER_ROW_PIXELS * len(rows), 150, bottom=0, top=0, right=44)
    colours = [BLUE if marker["q_value"] < SIGNIFICANT else "#a9c6e6" for marker in markers]
    for key, shift, colour in (("share", -0.15, colours), ("other_share", 0.15, "#c3cad4")):
        shares = [marker[key] for marker in markers]
        bars = axes.barh([row + shift for row in rows], shares, 0.27, color=colour)
        texts = [f"{share:.1%}" if 0 < share < 0.095 else f"{share:.0%}" for share in shares]
        axes.bar_label(bars, texts, padding=3, size=8, color=INK if key == "share" else MUTED)
    axes.set(xlim=(0, max(marker["share"] for marker in markers)), xticks=[])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.set_yticks(rows, [shortened(one["shown"], 18) for one in markers], color=INK, size=10)
    axes.spines["bottom"].set_visible(False)
    return axes
