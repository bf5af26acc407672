"""Writes 10_folding.sql, Unicode's caseless and compatibility matching as a table for SQL.

The table is part of model format 2, and must not change within it. It is Unicode 14, which is that
of Python 3.11:  python3.11 sql/10_text/make_folding.py
"""

import sys
import unicodedata
from itertools import groupby
from pathlib import Path

# Unicode's Default_Ignorable_Code_Point, without its unassigned ranges.
IGNORABLE = [
    *[(0xAD, 0xAD), (0x34F, 0x34F), (0x61C, 0x61C), (0x115F, 0x1160), (0x17B4, 0x17B5)],
    *[(0x180B, 0x180F), (0x200B, 0x200F), (0x202A, 0x202E), (0x2060, 0x206F), (0x3164, 0x3164)],
    *[(0xFE00, 0xFE0F), (0xFEFF, 0xFEFF), (0xFFA0, 0xFFA0), (0x1BCA0, 0x1BCA3)],
    *[(0x1D173, 0x1D17A), (0xE0000, 0xE007F), (0xE0100, 0xE01EF)],
]
# What stretches a word in Arabic, N'Ko and Mongolian; the keycap; the skin tones.
DECORATIVE = [
    (0x640, 0x640),
    (0x7FA, 0x7FA),
    (0x180A, 0x180A),
    (0x20E3, 0x20E3),
    (0x1F3FB, 0x1F3FF),
]
# Scripts whose vowel points are optional: Hebrew, Arabic, Syriac, Samaritan and Mandaic.
POINTED = [(0x590, 0x74F), (0x800, 0x8FF), (0xFB1E, 0xFB1E)]
# Madda and hamza make another letter.
NO_POINTS = "\u0653\u0654\u0655"
# One letter that keyboards give in two ways.
SAME_LETTER = str.maketrans("ıیىکşţʼ", "iييكșț'")
# Compatibility would part Thai and Lao AM into a mark and a letter; the tokeniser joins those.
WHOLE = "\u0e33\u0eb3"


def within(letter: str, ranges: list[tuple[int, int]]) -> bool:
    return any(low <= ord(letter) <= high for low, high in ranges)


def is_dropped(letter: str) -> bool:
    is_point = within(letter, POINTED) and unicodedata.category(letter) == "Mn"
    return within(letter, IGNORABLE + DECORATIVE) or (is_point and letter not in NO_POINTS)


def folded(letter: str) -> str:
    for _ in range(2):
        letter = unicodedata.normalize("NFKC", letter.casefold()).lower()
    digits = (str(unicodedata.decimal(each, each)) for each in letter if not is_dropped(each))
    return unicodedata.normalize("NFC", "".join(digits).translate(SAME_LETTER))


def has_token(text: str) -> bool:
    kinds = map(unicodedata.category, text)
    return any(kind[0] in "LMN" or kind in ("So", "Sc") for kind in kinds) or any(
        sign in text for sign in "?!+#"
    )


def table() -> dict[str, str]:
    """What is left to do after lower(), and is not done by NFC. Punctuation is no token anyway."""
    letters = (chr(code) for code in range(0x80, sys.maxunicode) if not 0xD800 <= code < 0xE000)
    pairs = ((letter, folded(letter)) for letter in letters if letter not in WHOLE)
    return {
        letter: new.replace("|", " ")
        for letter, new in pairs
        if letter == letter.lower()
        and new != unicodedata.normalize("NFC", letter)
        # A spacing accent would become a space and a mark, which would start the next word.
        and (not new or has_token(letter + new * (not new.startswith(" "))))
    }


def spelt(lines: list[str]) -> str:
    return "\n|| ".join("'" + line.replace("'", "''") + "'" for line in lines)


def in_lines(items: list[str], size: int) -> list[str]:
    return ["".join(items[at : at + size]) for at in range(0, len(items), size)]


def main() -> None:
    changes = table()
    runs = groupby(enumerate(map(ord, changes)), lambda pair: pair[1] - pair[0])
    spans = ([code for _, code in run] for _, run in runs)
    ranges = [rf"\x{{{span[0]:X}}}" + rf"-\x{{{span[-1]:X}}}" * (len(span) > 1) for span in spans]
    # A search starts at the front, so the common full-width forms go there.
    in_order = sorted(changes, key=lambda letter: not "\uff00" <= letter <= "\uffef")
    entries = [f"|{letter}{changes[letter]}" for letter in in_order]
    Path(__file__).with_name("10_folding.sql").write_text(
        f"""-- Made by make_folding.py from Unicode {unicodedata.unidata_version}. Do not edit.
-- noqa: disable=all

-- The characters that folding changes or drops.
CREATE OR REPLACE MACRO _maxent_foldable() AS
{spelt(["[" + "".join(ranges) + "]"])};

-- A bar, a character, and what it becomes.
CREATE OR REPLACE MACRO _maxent_folding() AS
{spelt(in_lines(entries, 1000))};
""",
        "utf-8",
    )


if __name__ == "__main__":
    main()
