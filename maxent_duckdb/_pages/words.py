"""Where words begin and end, by ICU. In scripts without spaces, a model's features are letters."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate, islice
from unicodedata import category

from icu4py.breakers import CharacterBreaker, WordBreaker

Span = tuple[int, int]
"""A slice of a text."""

_HANGUL = "\u1100-\u11ff\u3130-\u318f\uac00-\ud7a3"
_THAI_LAO_MYANMAR_KHMER = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_KANA_AND_HAN = "\u3005\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
_NEVER_SPACED = f"[{_THAI_LAO_MYANMAR_KHMER}{_KANA_AND_HAN}]"
# The scripts in which each letter is a token. DuckDB reads this pattern too.
UNSPACED = re.compile(f"[{_THAI_LAO_MYANMAR_KHMER}{_KANA_AND_HAN}{_HANGUL}]")
# ICU leaves a number or a Latin word on the Thai word that it touches.
_OTHER_LETTER = rf"(?!{UNSPACED.pattern})\w"
_CHANGE_OF_SCRIPT = re.compile(
    rf"(?<={UNSPACED.pattern})(?={_OTHER_LETTER})|(?<={_OTHER_LETTER})(?={UNSPACED.pattern})(?=\w)"
)

# ICU's dictionaries go by the script, whatever the locale.
_LOCALE = "en"
_LONGEST_WORD = 30
_OCCURRENCES_READ = 100
# A feature stands for a word only if this share of its occurrences are in that word.
_USUAL_SHARE = 1 / 3


def split_words(text: str) -> Iterable[str]:
    """The words and what lies between them. What is too long for a word comes as graphemes."""
    for word in WordBreaker(text, _LOCALE):
        if len(word) > _LONGEST_WORD:
            yield from CharacterBreaker(word, _LOCALE)
        else:
            yield from _CHANGE_OF_SCRIPT.split(word)


class Boundaries:
    """The places at which a text may be cut, which are between words."""

    def __init__(self, text: str) -> None:
        # ICU's own offsets count UTF-16 units, which Python's strings do not.
        self._places = [0, *accumulate(map(len, split_words(text)))]

    def widen(self, start: int, end: int) -> Span:
        return self._at_or_before(start), self._at_or_after(end)

    def narrow(self, start: int, end: int) -> Span:
        return self._at_or_after(start), self._at_or_before(end)

    def _at_or_before(self, place: int) -> int:
        return self._places[max(bisect_right(self._places, place) - 1, 0)]

    def _at_or_after(self, place: int) -> int:
        return self._places[min(bisect_left(self._places, place), len(self._places) - 1)]


def opening(text: str, characters: int) -> str:
    _, end = Boundaries(text[: characters + _LONGEST_WORD]).narrow(0, characters)
    return text[:end] + "…" * (end < len(text))


def as_written(phrase: str) -> str:
    """A phrase of words without the spaces that its script does not have."""
    return re.sub(f"(?<={_NEVER_SPACED}) (?={_NEVER_SPACED})", "", phrase)


def as_words(features: list[str], texts: list[str]) -> list[str]:
    """A model's features, with each run of letters replaced by the word that it is usually in."""
    sample = "\n".join(texts).lower()
    boundaries = Boundaries(sample)
    shown: list[str] = []
    for feature in features:
        # A column's value and a co-occurrence are no stretch of a text.
        if not UNSPACED.search(feature) or "=" in feature or " & " in feature:
            shown.append(feature)
            continue
        letters = feature.removeprefix("[start] ").removesuffix(" [end]").replace(" ", "")
        matches = islice(re.finditer(re.escape(letters), sample), _OCCURRENCES_READ)
        words = Counter(
            sample[slice(*boundaries.widen(*match.span()))]
            for match in matches
            # With a mark on it, the last letter would be another token.
            if category(sample[match.end() : match.end() + 1] or " ")[0] != "M"
        )
        for word, count in words.most_common(1):
            is_new = not any(_overlap(word, earlier) for earlier in shown)
            if is_new and count >= _USUAL_SHARE * words.total():
                shown.append(word)
    return shown


def _overlap(word: str, earlier: str) -> bool:
    """Whether it repeats an earlier word. A single Han letter is in many different ones."""
    return word in earlier or (earlier in word and len(earlier) > 1 and not earlier.isascii())
