"""Features as runs of text that can be read.

In a script without spaces, a feature is one to three letters from anywhere in a word. It is widened
for as long as the texts that hold it agree on the next letter, and the pieces of a run are joined.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from .cutting import leans_back, nearest_cut
from .wording import is_unspaced, spelt

_OCCURRENCES = 200
_STEPS = 8
_AGREEMENT = 0.6
_START, _END = "[start] ", " [end]"


@dataclass
class Run:
    before: str
    core: str
    """Its first feature."""
    after: str
    features: list[str] = field(default_factory=list)
    is_fragment: bool = False
    """No text showed what word it is from."""

    @property
    def text(self) -> str:
        return self.before + self.core + self.after

    @property
    def is_widened(self) -> bool:
        return bool(self.before or self.after)


class Reader:
    """Widens features by what these texts say."""

    def __init__(self, texts: Iterable[str], own_tokens: bool) -> None:
        self._own_tokens = own_tokens
        self._texts = "\n".join(texts).lower()

    def runs(self, features: Iterable[str], most: int, within: str | None = None) -> list[Run]:
        """In the order of `features`, of which the first `most` may start a run.

        With `within`, every run is one that this text has.
        """
        runs: list[Run] = []
        joinable: list[Run] = []
        for place, feature in enumerate(features):
            shown, is_piece = spelt(feature, self._own_tokens), self._is_piece(feature)
            bare = shown.removeprefix(_START).removesuffix(_END)
            home = next((run for run in joinable if is_piece and bare in run.text), None)
            if home is None and place < most:
                run = self._widened(feature, within) if is_piece else Run("", shown, "")
                if is_piece:
                    home = _joined(run, joinable)
                # A mark without its letter, from a model of format 1, cannot be shown.
                if home is None and not (is_piece and leans_back(run.text.removeprefix(_START))):
                    home = run
                    runs.append(run)
                    joinable += [run] * is_piece
            if home is not None:
                home.features.append(feature)
        return runs

    def _is_piece(self, feature: str) -> bool:
        # A column's feature or a pair is no stretch of a text.
        is_phrase = "=" not in feature and " & " not in feature
        return is_phrase and not self._own_tokens and any(map(is_unspaced, feature))

    def _widened(self, feature: str, within: str | None) -> Run:
        own = None if within is None else within.lower()
        run = _widen(feature, self._texts)
        if own is None or run.text.removeprefix(_START).removesuffix(_END) in own:
            return run
        return _widen(feature, own)


def _joined(run: Run, earlier: list[Run]) -> Run | None:
    """The earlier run that holds this one, or that grows into it."""
    for other in earlier:
        if run.text in other.text:
            return other
        before, found, after = run.text.partition(other.text)
        if found:
            other.before, other.after = before + other.before, other.after + after
            other.is_fragment = run.is_fragment
            return other
    return None


def _widen(feature: str, texts: str) -> Run:
    opens, closes = _START * feature.startswith(_START), _END * feature.endswith(_END)
    tokens = feature.removeprefix(opens).removesuffix(closes).split(" ")
    pattern = "^" * bool(opens) + " ?".join(map(re.escape, tokens)) + "$" * bool(closes)
    spans = [
        (nearest_cut(texts, match.start(), -1), nearest_cut(texts, match.end(), 1))
        for match in islice(re.finditer(pattern, texts, re.MULTILINE), _OCCURRENCES)
    ]
    if not spans:
        return Run("", spelt(feature, own_tokens=False), "", is_fragment=True)
    [(core, _)] = Counter(texts[start:end] for start, end in spans).most_common(1)
    spans = [(start, end) for start, end in spans if texts[start:end] == core]
    ends, few = [start for start, _ in spans], len(spans) < 2
    before, kept = _continuation(texts, ends, -1)
    after, _ = _continuation(texts, [at + len(before) + len(core) for at in kept], 1)
    return Run(before, opens + core + closes, after, is_fragment=few)


def _continuation(texts: str, places: list[int], step: int) -> tuple[str, list[int]]:
    """How most texts go on from these places, and where that ends in those that do."""
    found, fewest = "", max(2, len(places) / 2)
    for _ in range(_STEPS):
        inside = [at for at in places if 0 <= at + step <= len(texts)]
        moved = [(at, nearest_cut(texts, at + step, step)) for at in inside]
        letters = [texts[min(pair) : max(pair)] for pair in moved]
        [(letter, agreeing)] = Counter(letters or [" "]).most_common(1)
        if agreeing < max(fewest, _AGREEMENT * len(places)) or not is_unspaced(letter[0]):
            break
        found = found + letter if step > 0 else letter + found
        places = [to for (_, to), one in zip(moved, letters, strict=True) if one == letter]
    return found, places
