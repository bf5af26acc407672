"""Numbers and names as a reader sees them."""

import re
from unicodedata import category, is_normalized

SIGNIFICANT = 0.05

CAVEAT = (
    "Distinguishable means only that the wording differs. Topic, date, length, format or "
    "boilerplate alone can cause that; it does not show who wrote a text, or why."
)

# Emoji and Persian are spelt with these joiners.
_JOINERS = "\u200c\u200d"


def percent(share: float | None, digits: int = 1) -> str:
    return "–" if share is None else f"{share:.{digits}%}"


def q_value(q: float) -> str:
    return "< 0.001" if q < 0.001 else f"{q:.3f}"


def plain(text: str) -> str:
    """One line, without control characters or the overrides that would reverse its neighbours."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+", " ", text)


def name(label: str) -> str:
    """A label or a value, with whatever would hide its difference from another made visible."""
    spaced = re.sub(r"\A +| +\Z| {2,}", lambda spaces: "␣" * len(spaces[0]), label)
    is_composed = is_normalized("NFC", label)

    def shown(at: int, character: str) -> str:
        kind = category(character)
        if character == " " or (character in _JOINERS and not spaced[at - 1 : at].isascii()):
            return character
        is_hidden = kind in ("Cc", "Cf") or kind[0] == "Z" or (kind == "Mn" and not is_composed)
        return f"‹U+{ord(character):04X}›" if is_hidden else character

    return "".join(shown(at, character) for at, character in enumerate(spaced)) or "(blank)"
