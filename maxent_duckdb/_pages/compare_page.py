"""The comparison page."""

from pathlib import Path

from .matrix import Cell, Matrix, labels_to_show
from .rendering import render
from .rows import Row
from .wording import CAVEAT, SIGNIFICANT

_PAIRS_PLOTTED = 10
_PAIRS_LISTED = 5000
# Up to this many labels, a cell has room for its interval.
_LABELS_ANNOTATED = 12


def draw_comparison(comparison: Row, path: Path, source_name: str) -> None:
    render(
        "compare.html",
        path,
        source_name=source_name,
        **comparison,
        caveat=CAVEAT,
        significant=SIGNIFICANT,
        pairs_plotted=_PAIRS_PLOTTED,
        pairs_listed=_PAIRS_LISTED,
        matrix=_pair_matrix(comparison["collections"], comparison["pairs"]),
    )


def _pair_matrix(collections: list[Row], pairs: list[Row]) -> Matrix:
    names = [one["label"] for one in collections]
    shown = labels_to_show(names, ((pair["label_a"], pair["label_b"]) for pair in pairs))
    matrix = Matrix(shown, shown, {})
    for pair in pairs:
        a, b, accuracy = pair["label_a"], pair["label_b"], pair["balanced_accuracy"]
        if a in shown and b in shown:
            kind = "blue" if pair["q_value"] < SIGNIFICANT else "grey"
            interval = f"{100 * pair['accuracy_low']:.0f}–{100 * pair['accuracy_high']:.0f}"
            # From chance to certainty. Squared, since most real pairs crowd near the top.
            depth = max(2 * accuracy - 1, 0) ** 2
            note = interval if len(shown) <= _LABELS_ANNOTATED else ""
            a, b = sorted((a, b), key=shown.index)
            matrix.cells[a, b] = Cell(f"{accuracy:.0%}", kind, depth, note)
            matrix.cells[b, a] = Cell(f"{accuracy:.0%}", f"{kind} mirror", depth, note)
    return matrix
