"""The report's charts, and the page that holds them."""

from pathlib import Path

from duckdb import DuckDBPyConnection
from matplotlib.axes import Axes

from . import drawing
from .drawing import BLUE, GREY, MUTED, ORANGE, chart
from .rendering import render
from .report_data import gather
from .rows import Row, records

_COMMONEST_CONFUSIONS = 10


def draw_report(
    con: DuckDBPyConnection, model: str, path: Path, model_name: str, source_name: str
) -> None:
    """Write the page, after `report_data.judge`."""
    report = gather(con, model)
    [headline] = records(con, "FROM _maxent_headline")
    multi_label = report.info["multi_label"]
    met = [label for label in report.labels if label["f1"] is not None]
    largest = sorted(met, key=lambda label: -label["support"])[: drawing.MATRIX_LABELS]
    names = {label["label"] for label in largest}
    supports = {label["label"]: label["support"] for label in met if label["label"] in names}
    errors = [cell for cell in report.confusions if cell["label"] != cell["predicted_label"]]
    render(
        "report.html",
        path,
        model_name=model_name,
        source_name=source_name,
        headline=headline,
        **vars(report),
        commonest=errors[:_COMMONEST_CONFUSIONS],
        labels_met=len(met),
        labels_drawn=len(supports),
        confusion_chart=confusion_matrix(supports, report.confusions, multi_label),
        reliability_chart=reliability_diagram(report.bins),
        coverage_chart=precision_against_coverage(report.curve, report.thresholds, multi_label),
    )


@chart
def confusion_matrix(supports: dict[str, int], confusions: list[Row], multi_label: bool) -> Axes:
    """Shaded by the share of the true label's rows, so that small labels show as well as large."""
    keys: list[str | None] = [*supports, *[None] * multi_label]
    place = {key: index for index, key in enumerate(keys)}
    names = ["(none)" if key is None else key for key in keys]
    cell = min(84, 420 / len(keys)) if len(keys) <= 12 else min(34, 960 / len(keys))
    axes = drawing.matrix(names, names, cell, ("True label", "Predicted label"))
    edges = [index - 0.5 for index in range(len(keys) + 1)]
    for rule in (axes.hlines, axes.vlines):
        rule(edges, edges[0], edges[-1], color=drawing.FAINT, linewidth=0.8, clip_on=False)

    colours: dict[tuple[int, int], object] = {}
    for confusion in confusions:
        truth, given, documents = confusion.values()
        if truth not in place or given not in place:
            continue
        row, column = place[truth], place[given]
        share = min(documents / max(supports[given if truth is None else truth], 1), 1)
        # Mistakes are mostly a small share; the root keeps them visible.
        depth = share if row == column else share**0.5
        colours[row, column] = (drawing.BLUES if row == column else drawing.ORANGES)(depth)
        count = f"{documents:,}"
        points = min(11, cell * 0.42 + 2, cell * 1.15 / len(count))
        if points >= 6:
            drawing.write_in_cell(axes, row, column, count, points, on_dark=depth > 0.68)
    drawing.fill_cells(axes, colours)
    return axes


@chart
def reliability_diagram(bins: list[Row]) -> Axes:
    axes = drawing.plot_area(460, 270, left=62, bottom=46)
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=1, linestyle=(0, (4, 4)))
    stated, right, low, high, claims = (
        [row[key] for row in bins] for key in ("probability", "accuracy", "low", "high", "claims")
    )
    axes.vlines(stated, low, high, color=BLUE, alpha=0.3, linewidth=3)
    areas = [16 + 170 * count / max(claims) for count in claims]
    axes.scatter(stated, right, areas, color=BLUE, edgecolor="white", zorder=3, clip_on=False)
    axes.text(0.98, 0.04, "too sure", color=MUTED, ha="right", style="italic")
    axes.text(0.02, 0.93, "too modest", color=MUTED, style="italic")
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Stated probability", ylabel="Share that was right")
    drawing.in_percent(axes, "xy")
    return axes


@chart
def precision_against_coverage(curve: list[Row], thresholds: list[Row], multi_label: bool) -> Axes:
    axes = drawing.plot_area(460, 270, left=62, bottom=46)
    coverage, precision = ([row[key] for row in curve] for key in ("coverage", "precision"))
    floor = max(min([*precision, 0.92]) - 0.04, 0)
    if curve:
        coverage, precision = [0, *coverage], [precision[0], *precision]
    axes.fill_between(coverage, precision, floor, color=BLUE, alpha=0.07, linewidth=0)
    axes.plot(coverage, precision, color=BLUE, linewidth=2, clip_on=False)
    for row in thresholds:
        if row["threshold"] is not None:
            point = row["coverage"], row["precision"]
            axes.plot(*point, "o", color=ORANGE, markeredgecolor="white", ms=8, clip_on=False)
    kept = "labels given" if multi_label else "rows"
    axes.set(xlim=(0, 1), ylim=(floor, 1), ylabel="Precision")
    axes.set_xlabel(f"Coverage: the share of {kept} kept, surest first")
    axes.locator_params(axis="y", nbins=6, steps=[1, 2, 5, 10])
    drawing.in_percent(axes, "xy")
    return axes
