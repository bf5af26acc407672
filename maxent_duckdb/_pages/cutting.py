"""Where a text may be cut, for an excerpt or a highlight: never within a grapheme."""

import re
from unicodedata import category, combining

_LEANS_BACK = re.compile(
    "[\u200c\u200d\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f"  # joiners, skin tones, tags
    "\u1160-\u11ff\uff9e\uff9f"  # Hangul vowels and finals, narrow voicing marks
    "ะาำๅๆະາຳໆ]|[ก-ฮ][\u0e34\u0e38]?\u0e4c"  # Thai and Lao following signs, a silenced letter
)
# A joiner; a Thai or Lao vowel that is written first, or that needs a letter after it.
_LEANS_ON = re.compile("(?:[\u200dเ-ไເ-ໄ]|[\u0e31\u0e37\u0e47\u0eb1\u0ebb][่-๋່-໋]?)\\Z")
_FLAG_HALVES = re.compile("[\U0001f1e6-\U0001f1ff]*\\Z")
_VIRAMA = 9
# How far an excerpt's end moves, to fall between words.
_WORD_CHARACTERS = 15


def leans_back(text: str, at: int = 0) -> bool:
    """Whether the character at this place belongs to the one before it."""
    return category(text[at]).startswith("M") or bool(_LEANS_BACK.match(text, at))


def may_cut(text: str, at: int) -> bool:
    if not 0 < at < len(text) or text[at - 1] == "\n":
        return True
    if leans_back(text, at):
        return False
    if text[at].isalpha() and combining(text[at - 1]) == _VIRAMA:
        return False
    if _FLAG_HALVES.fullmatch(text[at]):
        halves = _FLAG_HALVES.search(text, max(at - 200, 0), at)
        return not (halves and len(halves[0]) % 2)
    return text[at].isspace() or not _LEANS_ON.search(text, max(at - 2, 0), at)


def nearest_cut(text: str, at: int, step: int) -> int:
    """This place, or the next that may be cut, leftwards (-1) or rightwards (1)."""
    while not may_cut(text, at):
        at += step
    return at


def excerpt_bounds(text: str, start: int, end: int) -> tuple[int, int]:
    """Drawn in to whole words if a space is near, and else to whole graphemes."""
    start, end = max(start, 0), min(end, len(text))
    if start:
        start = nearest_cut(text, text.find(" ", start, start + _WORD_CHARACTERS) + 1 or start, 1)
    if end < len(text):
        space = text.rfind(" ", max(end - _WORD_CHARACTERS, start), end + 1)
        end = nearest_cut(text, space if space > start else end, -1)
    return start, max(start, end)


def opening(text: str, characters: int) -> str:
    _, end = excerpt_bounds(text, 0, characters)
    return text[:end] + "…" * (end < len(text))
