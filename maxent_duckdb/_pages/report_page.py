"""The report's charts, and the page that holds them."""

from collections import Counter
from pathlib import Path

from matplotlib.axes import Axes

from .drawing import BLUE, GREY, LINES, MUTED, ORANGE, chart, plot_area
from .floors import Floors
from .matrix import Cell, Heading, Matrix, labels_to_show
from .rendering import render
from .report_data import FEW_ROWS
from .rows import Row

_USUAL_AIM = 0.95


def draw_report(report: Row, path: Path, model_name: str, source_name: str, command: str) -> None:
    floors, multi_label = report["floors"], report["info"]["multi_label"]
    met = [label for label in report["labels"] if label["f1"] is not None]
    errors = [cell for cell in report["confusions"] if cell["label"] != cell["predicted_label"]]
    offered = [row for row in floors.offered if row["floor"] is not None]
    render(
        "report.html",
        path,
        model_name=model_name,
        source_name=source_name,
        command=command,
        suggest_command=command.replace(" predict ", " suggest ", 1),
        **report,
        few_rows=FEW_ROWS,
        met=sorted(met, key=lambda label: (label["f1"], -label["support"])),
        advised=min(offered, key=lambda row: abs(row["wanted"] - _USUAL_AIM), default=None),
        line_colours=LINES,
        matrix=_confusion_matrix(report["confusions"], met, errors, multi_label),
        reliability_chart=reliability_diagram(report["bins"]),
        floor_chart=precision_by_floor(floors, multi_label),
        recall_chart=precision_against_recall([label["curve"] for label in report["weakest"]]),
    )


def _confusion_matrix(
    confusions: list[Row], met: list[Row], errors: list[Row], multi_label: bool
) -> Matrix:
    """Shaded by the share of the true label's rows, so that small labels show as well as large."""
    supports = {label["label"]: label["support"] for label in met}
    pairs = ((cell["label"], cell["predicted_label"]) for cell in errors)
    shown = labels_to_show(list(supports), pairs)
    headings: dict[str | None, str | Heading] = {label: label for label in shown}
    if multi_label or any(cell["predicted_label"] is None for cell in errors):
        headings[None] = Heading.NONE
    counts: Counter[tuple[str | None, str | Heading]] = Counter()
    for truth, given, documents in map(dict.values, confusions):
        if truth in headings:
            counts[truth, headings.get(given, Heading.OTHERS)] += documents
    columns = [*headings.values(), *[Heading.OTHERS] * (len(shown) < len(supports))]
    matrix = Matrix(list(headings.values()) if multi_label else shown, columns, {})
    for (truth, column), documents in counts.items():
        support = supports.get(column if truth is None else truth, documents)
        share = min(documents / max(support, 1), 1)
        # Mistakes are mostly a small share; the root keeps them visible.
        shade = ("blue", share) if truth == column else ("orange", share**0.5)
        matrix.cells[headings[truth], column] = Cell(f"{documents:,}", *shade)
    return matrix


@chart
def reliability_diagram(bins: list[Row]) -> Axes:
    axes = plot_area("Stated probability", "Share that was right")
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=1, linestyle=(0, (4, 4)))
    stated, right, low, high, claims = (
        [row[key] for row in bins] for key in ("probability", "accuracy", "low", "high", "claims")
    )
    axes.vlines(stated, low, high, color=BLUE, alpha=0.3, linewidth=3)
    areas = [14 + 110 * count / max(claims) for count in claims]
    axes.scatter(stated, right, areas, color=BLUE, edgecolor="white", zorder=3, clip_on=False)
    axes.text(0.98, 0.04, "too sure", color=MUTED, ha="right", style="italic")
    axes.text(0.02, 0.92, "too modest", color=MUTED, style="italic")
    return axes


@chart
def precision_by_floor(floors: Floors, multi_label: bool) -> Axes:
    reach, precision = ([row[key] for row in floors.curve] for key in ("reach", "precision"))
    caption = "Recall: true labels found" if multi_label else "Coverage: rows that get a label"
    lowest = max(min([*precision, 0.92]) - 0.04, 0)
    axes = plot_area(caption, "Precision", lowest)
    if floors.curve:
        reach, precision = [0, *reach], [precision[0], *precision]
    axes.fill_between(reach, precision, lowest, color=BLUE, alpha=0.07, linewidth=0)
    axes.plot(reach, precision, color=BLUE, linewidth=2, clip_on=False)
    for row in floors.offered:
        if row["floor"] is not None:
            point = row["recall" if multi_label else "coverage"], row["precision"]
            axes.plot(*point, "o", color=ORANGE, markeredgecolor="white", ms=7, clip_on=False)
    return axes


@chart
def precision_against_recall(curves: list[list[tuple[float, float]]]) -> Axes:
    axes = plot_area("Recall: its rows that are found", "Precision")
    for curve, colour in zip(curves, LINES, strict=False):
        if curve:
            recall, precision = zip((0, curve[0][1]), *curve, strict=True)
            axes.step(recall, precision, where="pre", color=colour, linewidth=1.4, clip_on=False)
    return axes
