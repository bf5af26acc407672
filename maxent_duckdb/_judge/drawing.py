"""Matplotlib figures as inline SVG, laid out in CSS pixels.

Text stays text, so the browser supplies fonts for any script. Matplotlib lacks those fonts and
cannot measure such text, so margins come from the labels' widths in terminal cells.
"""

import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from io import StringIO
from typing import Any, ParamSpec

from markupsafe import Markup
from matplotlib import rc_context, style
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from rich.cells import cell_len, set_cell_size

from .wording import name

INK, MUTED, RULE, FAINT = "#1c2430", "#5d6877", "#d9dee5", "#f1f3f6"
BLUE, ORANGE, GREY = "#1f5fa8", "#c8551b", "#98a2b0"
BLUES = LinearSegmentedColormap.from_list("blues", ["#e9f1fa", "#7fb0de", "#174a85"])
ORANGES = LinearSegmentedColormap.from_list("oranges", ["#fdeee3", "#f3b389", "#a33f0e"])

# A matrix with more labels than this shows the largest.
MATRIX_LABELS = 100

_STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.family": "DejaVu Sans",
    "font.size": 9,
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": RULE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "grid.linewidth": 1,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 5,
    "ytick.major.pad": 5,
}

Arguments = ParamSpec("Arguments")


def chart(draw: Callable[Arguments, Axes]) -> Callable[Arguments, Markup]:
    """Turn a function that draws into one that returns SVG, whatever the user's matplotlibrc."""

    @wraps(draw)
    def as_svg(*arguments: Arguments.args, **options: Arguments.kwargs) -> Markup:
        # Ids are hashed with the salt: the same in every run, and not shared between charts.
        salt = repr((draw.__name__, arguments, options))
        with style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            figure = draw(*arguments, **options).figure
            assert isinstance(figure, Figure)
            unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            with rc_context({"svg.hashsalt": salt}), StringIO() as stream:
                figure.savefig(stream, format="svg", transparent=True, metadata=unsigned)
                svg = stream.getvalue()
        return Markup(svg[svg.index("<svg") :])

    return as_svg


def plot_area(
    width: float, height: float, left: float, bottom: float, top: float = 10, right: float = 20
) -> Axes:
    """Axes of that size within those margins."""
    across, down = left + width + right, top + height + bottom
    figure = Figure(figsize=(across / 96, down / 96))
    return figure.add_axes((left / across, bottom / down, width / across, height / down))


def in_percent(axes: Axes, directions: str) -> None:
    for direction in directions:
        axis = axes.xaxis if direction == "x" else axes.yaxis
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
        axis.grid(True)


def shortened(label: str, cells: int = 28) -> str:
    """Cut in the middle, because related labels often differ only at one end."""
    text = name(label)
    if cell_len(text) <= cells:
        return text
    head = set_cell_size(text, cells // 2).rstrip()
    tail = set_cell_size(text[::-1], (cells - 1) // 2).rstrip()[::-1]
    return f"{head}…{tail}"


def text_width(labels: Sequence[str], points: float = 9) -> float:
    """Pixels enough for the longest, in any usual font. Capitals run wider."""
    widths = (cell_len(label) + 0.3 * sum(map(str.isupper, label)) for label in labels)
    return max(widths, default=0) * points * 0.8 + 14


def matrix(
    rows: Sequence[str], columns: Sequence[str], cell: float, titles: tuple[str, str] = ("", "")
) -> Axes:
    """An empty grid of square cells, centred on whole numbers, with labels at the left and top."""
    points = min(9.5, max(7, cell * 0.55))
    rows, columns = ([shortened(label) for label in labels] for labels in (rows, columns))
    room, title_room = text_width([*rows, *columns], points), 22 * any(titles)
    level = text_width(columns, points) <= cell + 10
    angle = 0 if level else 45 if cell >= 22 else 90
    axes = plot_area(
        cell * len(columns),
        cell * len(rows),
        left=room + title_room,
        bottom=4,
        top=title_room + {0: 26, 45: room * 0.72 + 10, 90: room}[angle],
        right=max(room * 0.72 - cell / 2, 6) if angle == 45 else 6,
    )
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5))
    axes.xaxis.tick_top()
    slanted: dict[str, Any] = {
        "rotation": angle,
        "ha": "left",
        "va": "center",
        "rotation_mode": "anchor",
    }
    axes.set_xticks(range(len(columns)), columns, **({} if level else slanted))
    axes.set_yticks(range(len(rows)), rows)
    axes.tick_params(labelsize=points, labelcolor=INK, length=0)
    axes.spines[:].set_visible(False)
    if any(titles):
        box, (across, down) = axes.get_position(), axes.figure.bbox.size
        across, down = 0.96 * across, 0.96 * down
        caption: dict[str, Any] = {
            "color": MUTED,
            "ha": "center",
            "va": "center",
            "rotation_mode": "anchor",
        }
        axes.figure.text(9 / across, (box.y0 + box.y1) / 2, titles[0], rotation=90, **caption)
        axes.figure.text((box.x0 + box.x1) / 2, 1 - 9 / down, titles[1], **caption)
    return axes


def fill_cells(axes: Axes, colours: dict[tuple[int, int], object]) -> None:
    """Colour the cells at (row, column)."""
    corners = ((-0.47, -0.47), (0.47, -0.47), (0.47, 0.47), (-0.47, 0.47))
    squares = [[(column + x, row + y) for x, y in corners] for row, column in colours]
    axes.add_collection(PolyCollection(squares, facecolors=list(colours.values()), linewidths=0))


def write_in_cell(
    axes: Axes, row: float, column: float, text: str, points: float, on_dark: bool
) -> None:
    colour = "white" if on_dark else INK
    axes.text(column, row, text, ha="center", va="center_baseline", size=points, color=colour)
