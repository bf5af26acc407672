"""Numbers, labels and features as a reader sees them."""

import re
from unicodedata import east_asian_width

SIGNIFICANT = 0.05

CAVEAT = (
    "Distinguishable means only that the wording differs. Topic, date, length, format or "
    "boilerplate alone can cause that; it does not show who wrote a text, or why."
)

# Thai, Lao, Myanmar and Khmer; with the wide characters, the scripts whose letters are tokens.
UNSPACED_ALPHABETS = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")


def percent(share: float | None, digits: int = 1) -> str:
    return "–" if share is None else f"{share:.{digits}%}"


def q_value(q: float) -> str:
    return "< 0.001" if q < 0.001 else f"{q:.3f}"


def plain(text: str) -> str:
    """One line, without control characters or the overrides that would reverse its neighbours."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+", " ", text)


def name(label: str) -> str:
    return plain(label).strip() or "(blank)"


def is_unspaced(character: str) -> bool:
    """Whether it is a letter or mark of a script whose words are not parted by spaces."""
    is_wide = character.isalpha() and east_asian_width(character) == "W"
    return is_wide or bool(UNSPACED_ALPHABETS.match(character))


def spelt(feature: str, own_tokens: bool) -> str:
    """A feature as it is written in a text: 東 京 as 東京. The user's own tokens stay apart."""
    if own_tokens:
        return feature

    def gap(space: re.Match[str]) -> str:
        neighbours = feature[space.start() - 1], feature[space.end()]
        joined = all(
            east_asian_width(one) == "W" or UNSPACED_ALPHABETS.match(one) for one in neighbours
        )
        return "" if joined else " "

    return re.sub(r"(?<=\S) (?=\S)", gap, feature)
