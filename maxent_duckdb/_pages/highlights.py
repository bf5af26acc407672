"""Each word's part in a prediction, marked in the text as it was written."""

from collections import defaultdict
from dataclasses import dataclass

from .words import Boundaries, Span

_EXCERPT_CHARACTERS = 500


@dataclass(frozen=True)
class Piece:
    text: str
    contribution: float = 0
    strength: float = 0
    """The contribution's size, as a share of the largest in its row."""


def highlighted(
    text: str, boundaries: Boundaries, column: Span, words: dict[Span, float]
) -> list[Piece]:
    """A column in pieces; of a long one, the stretch that did most for the mistake."""
    largest = max(map(abs, words.values()), default=0) or 1
    first, last = column
    inside = {span: amount for span, amount in words.items() if first <= span[0] < last}
    start, end = column
    if last - first > _EXCERPT_CHARACTERS:
        start = max(min(_strongest_stretch(inside), last - _EXCERPT_CHARACTERS), first)
        start, end = boundaries.narrow(start, start + _EXCERPT_CHARACTERS)
    pieces, done = [Piece("…")] * (start > first), start
    for (opens, closes), amount in sorted(inside.items()):
        if done <= opens and closes <= end:
            pieces.append(Piece(text[done:opens]))
            pieces.append(Piece(text[opens:closes], amount, abs(amount) / largest))
            done = closes
    pieces += [Piece(text[done:end]), *[Piece("…")] * (end < last)]
    return [piece for piece in pieces if piece.text]


def _strongest_stretch(words: dict[Span, float]) -> int:
    # Stretches overlap by half, so that no passage is only ever seen cut in two.
    step = _EXCERPT_CHARACTERS // 2
    totals: dict[int, float] = defaultdict(float)
    for (start, _), amount in words.items():
        for stretch in {start // step, max(start // step - 1, 0)}:
            totals[stretch] += amount
    return step * max(sorted(totals), key=totals.__getitem__, default=0)
