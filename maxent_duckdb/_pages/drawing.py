"""Matplotlib plots as inline SVG, of a size that a phone shows whole.

They hold none of the user's words: those are HTML, which a browser can wrap.
"""

from collections.abc import Callable
from functools import wraps
from io import StringIO
from typing import ParamSpec

from markupsafe import Markup
from matplotlib import rc_context, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

INK, MUTED, RULE, FAINT = "#1c2430", "#5d6877", "#d9dee5", "#f1f3f6"
BLUE, ORANGE, GREY = "#1f5fa8", "#c8551b", "#98a2b0"
LINES = (BLUE, ORANGE, "#2c8c6b", "#8a56b8", "#b8901c", INK)

_STYLE = {
    "svg.fonttype": "none",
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
        with style.context(["default", _STYLE]):
            figure = draw(*arguments, **options).figure
            assert isinstance(figure, Figure)
            unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            with rc_context({"svg.hashsalt": salt}), StringIO() as stream:
                figure.savefig(stream, format="svg", transparent=True, metadata=unsigned)
                svg = stream.getvalue()
        return Markup(svg[svg.index("<svg") :])

    return as_svg


def plot_area(across: str, up: str, floor: float = 0) -> Axes:
    """Axes for two shares, with these captions. The figure is 340 by 280 CSS pixels."""
    axes = Figure(figsize=(340 / 96, 280 / 96)).add_axes((0.19, 0.17, 0.745, 0.79))
    axes.set(xlim=(0, 1), ylim=(floor, 1), xlabel=across, ylabel=up)
    axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
        axis.grid(True)
    return axes
