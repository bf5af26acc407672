"""Rows made up, or made harder, to show what words alone cannot do. All are repeatable."""

import random
import re
import string

import pyarrow as pa

_SYLLABLES = [consonant + vowel for consonant in "bcdfghklmnprstvz" for vowel in "aeiou"]
_PREFIXES = ["SQ *", "TST*", "PAYPAL *", "POS", "CKCD", "DBT ", ""]
_TOPICS = {
    "billing": "invoice charged refund payment card receipt",
    "tech": "crash error login screen update freeze",
    "shipping": "parcel late courier address tracking lost",
}
_FILLER = "hello please help my the is was with today again thanks our we need about"


def with_slips(texts: list[str], share: float = 0.3) -> list[str]:
    """A letter dropped, doubled, swapped or replaced in that share of words of four or more."""
    chance = random.Random(0)

    def slip(match: re.Match[str]) -> str:
        word, at = match[0], chance.randrange(len(match[0]) - 1)
        slips = [
            word[:at] + word[at + 1 :],
            word[: at + 1] + word[at:],
            word[:at] + word[at + 1] + word[at] + word[at + 2 :],
            word[:at] + chance.choice(string.ascii_lowercase) + word[at + 1 :],
        ]
        return chance.choice(slips) if chance.random() < share else word

    return [re.sub("[A-Za-z]{4,}", slip, text) for text in texts]


def bank_lines(rows: int = 4000) -> pa.Table:
    """120 merchants of 12 kinds, whose names are cut off and glued to a prefix and digits."""
    chance = random.Random(0)
    merchants = ["".join(chance.choices(_SYLLABLES, k=7)).upper() for _ in range(120)]
    made = []
    for row in range(rows):
        merchant = chance.randrange(len(merchants))
        name = merchants[merchant][: chance.randint(8, 14)]
        digits = chance.choice(["", " "]) + str(chance.randrange(10_000))
        text = chance.choice(_PREFIXES) + name + digits
        made.append({"text": text, "label": f"kind {merchant % 12}", "split": _split(row)})
    return pa.Table.from_pylist(made)


def ruled_tickets(rows: int = 4000) -> pa.Table:
    """The topic gives the team, but big bills and enterprise faults go to teams of their own."""
    chance = random.Random(0)
    made = []
    for row in range(rows):
        topic, plan = chance.choice(list(_TOPICS)), chance.choice(["free", "pro", "enterprise"])
        amount = round(chance.lognormvariate(4, 1), 2)
        words = chance.sample(_TOPICS[topic].split(), 2) + chance.sample(_FILLER.split(), 5)
        chance.shuffle(words)
        label = topic
        if topic == "billing" and amount > 90:
            label = "finance"
        elif topic == "tech" and plan == "enterprise":
            label = "on call"
        text = " ".join(words)
        made.append(
            {"text": text, "plan": plan, "amount": amount, "label": label, "split": _split(row)}
        )
    return pa.Table.from_pylist(made)


def _split(row: int) -> str:
    return "train" if row % 4 else "test"
