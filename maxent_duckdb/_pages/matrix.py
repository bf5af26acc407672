"""A table of labels against labels, which becomes a list where the page is too narrow for it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum

from rich.cells import cell_len

from .wording import name

_MOST_LABELS = 20
_WIDEST_PIXELS = 1000
_CHARACTER_PIXELS = 7.5


class Heading(Enum):
    """A row or a column that is no label."""

    NONE = "none"
    OTHERS = "others"


@dataclass(frozen=True)
class Cell:
    text: str
    kind: str
    """Its classes in the style sheet."""
    depth: float = 0
    note: str = ""


@dataclass(frozen=True)
class Matrix:
    rows: Sequence[str | Heading]
    columns: Sequence[str | Heading]
    cells: dict[tuple[str | Heading, str | Heading], Cell]

    @property
    def is_numbered(self) -> bool:
        """Whether columns are headed by their row's number, for want of room for the names."""
        return self._longest > 24 or self._pixels(self._longest) > _WIDEST_PIXELS

    @property
    def least_pixels(self) -> int:
        return self._pixels(2 if self.is_numbered else min(self._longest, 12))

    @property
    def _longest(self) -> int:
        return max(cell_len(name(one) if isinstance(one, str) else one.value) for one in self.rows)

    def _pixels(self, heading: int) -> int:
        texts = (max(len(cell.text), len(cell.note)) for cell in self.cells.values())
        column = max(heading, *texts, 3) * _CHARACTER_PIXELS + 6
        return round(min(self._longest, 20) * _CHARACTER_PIXELS + column * len(self.columns))


def labels_to_show(labels: Sequence[str], pairs: Iterable[Iterable[str | None]]) -> list[str]:
    """All of them if they are few; else those of the first pairs, with each pair side by side."""
    if len(labels) <= _MOST_LABELS:
        return list(labels)
    chosen: dict[str, None] = {}
    for pair in pairs:
        wider = chosen | dict.fromkeys(label for label in pair if label is not None)
        if len(wider) > _MOST_LABELS:
            break
        chosen = wider
    return list(chosen) or list(labels[:_MOST_LABELS])
