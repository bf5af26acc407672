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
from .wording import UNSPACED_ALPHABETS, is_unspaced, spelt

_OCCURRENCES = 200
_STEPS = 8
_AGREEMENT = 0.6
_COMMON = 0.12
_LONGEST = 16
_START, _END = "[start] ", " [end]"
_NO_MARK = "(?![\u0e31\u0e33-\u0e3a\u0e47-\u0e4e\u0eb1\u0eb3-\u0ebc\u0ec8-\u0ece])"
_SHORT = re.compile(f".|{UNSPACED_ALPHABETS.pattern}{{2}}")
_TO_A_SPACE = re.compile(f"{UNSPACED_ALPHABETS.pattern}{{0,8}}(?!{UNSPACED_ALPHABETS.pattern})")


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
        own = None if within is None else within.lower()
        for place, feature in enumerate(features):
            shown, is_piece = spelt(feature, self._own_tokens), self._is_piece(feature)
            home = next((run for run in joinable if is_piece and _bare(shown) in run.text), None)
            if home is None and place < most and (self._own_tokens or not is_lone_letter(feature)):
                run = self._widened(feature, own) if is_piece else Run("", shown, "")
                if is_piece:
                    home = _joined(run, joinable, own or "")
                # A mark without its letter, from a model of format 1, cannot be shown.
                if home is None and not (is_piece and leans_back(_bare(run.text))):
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

    def _widened(self, feature: str, own: str | None) -> Run:
        run = _widen(feature, self._texts)
        if own is None:
            return run
        if _bare(run.text) not in own:
            run = _widen(feature, own)
        return _to_spaces(run, own) if run.is_fragment or " " in _bare(run.text) else run


def is_lone_letter(feature: str) -> bool:
    """One letter of an alphabet such as Thai, or a pair with one: it cannot be read as a word."""
    return any(map(UNSPACED_ALPHABETS.fullmatch, feature.split(" & ")))


def _bare(text: str) -> str:
    return text.removeprefix(_START).removesuffix(_END)


def _to_spaces(run: Run, text: str) -> Run:
    """Where no other text helps, a space nearby still shows where a word ends."""
    left, found, right = text.partition(run.text)
    if found:
        before, after = (_TO_A_SPACE.match(side) for side in (left[::-1], right))
        if before and is_unspaced(found[0]):
            run.before = before[0][::-1] + run.before
        if after and is_unspaced(found[-1]):
            run.after += after[0]
    return run


def _joined(run: Run, earlier: list[Run], text: str) -> Run | None:
    """The earlier run that this one is part of, holds, or overlaps in the text."""
    for other in earlier:
        if both := _union(_bare(other.text), _bare(run.text), text):
            # A word that many texts share is better without a stray neighbour.
            is_open = other.is_fragment or len(other.text) == 1
            if is_open and other.text in both and len(both) <= _LONGEST:
                before, _, after = both.partition(other.text)
                other.before, other.after = before + other.before, other.after + after
                other.is_fragment = run.is_fragment
            return other
    return None


def _union(one: str, other: str, text: str) -> str | None:
    for first, second in ((one, other), (other, one)):
        if second in first:
            return first
        for shared in range(1, len(second)):
            if first.endswith(second[:shared]) and first + second[shared:] in text:
                return first + second[shared:]
    return None


def _widen(feature: str, texts: str) -> Run:
    opens, closes = _START * feature.startswith(_START), _END * feature.endswith(_END)
    tokens = feature.removeprefix(opens).removesuffix(closes).split(" ")
    pattern = "^" * bool(opens) + " ?".join(map(re.escape, tokens)) + "$" * bool(closes)
    # A letter with more marks is another token, except in format 1.
    matches = _first(pattern + _NO_MARK, texts) or _first(pattern, texts)
    if not matches:
        return Run("", spelt(feature, own_tokens=False), "", is_fragment=True)
    spans = [
        (nearest_cut(texts, match.start(), -1), nearest_cut(texts, match.end(), 1))
        for match in matches
    ]
    wholes = [texts[start:end] for start, end in spans]
    [(whole, _)] = Counter(wholes).most_common(1)
    starts = [start for (start, _), one in zip(spans, wholes, strict=True) if one == whole]
    before, kept = _continuation(texts, starts, -1)
    after, _ = _continuation(texts, [at + len(before + whole) for at in kept], 1)
    if not (opens or closes or before or after) and _SHORT.fullmatch(whole):
        before, _, after = _commonest_word(whole, starts, texts).partition(whole)
    left, core, right = whole.partition(matches[wholes.index(whole)][0])
    before, after = before + left, right + after
    if opens:
        before, core = "", opens + before + core
    if closes:
        core, after = core + after + closes, ""
    return Run(before, core, after, is_fragment=len(starts) < 2)


def _commonest_word(short: str, starts: list[int], texts: str) -> str:
    """A letter or two stand in many words, so the commonest need not have most texts."""
    words: Counter[str] = Counter()
    for start in starts:
        end = start + len(short)
        wider = nearest_cut(texts, max(start - 1, 0), -1), nearest_cut(texts, end + 1, 1)
        words.update((texts[start : wider[1]], texts[wider[0] : end]))
    for word, count in words.most_common():
        if word != short and all(map(is_unspaced, word)) and count >= max(2, _COMMON * len(starts)):
            return _widen(word, texts).text
    return short


def _first(pattern: str, texts: str) -> list[re.Match[str]]:
    return list(islice(re.finditer(pattern, texts, re.MULTILINE), _OCCURRENCES))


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
