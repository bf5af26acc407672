"""Files as they were published. They are not in the repository, so these tests may skip."""

import json
import os
from itertools import product
from pathlib import Path

import pytest

from maxent_duckdb import MaxentError

CORPORA = Path(__file__).parents[3] / "shared" / "corpora"
if not CORPORA.is_dir():
    pytest.skip("the shared corpora are absent", allow_module_level=True)
ANSWERS = json.loads((CORPORA / "wild" / "ANSWERS.json").read_text("utf-8"))


def right_options(answer):
    if answer["text_column"] is None:
        return {}
    text, label = (answer[key] for key in ("text_column", "label_column"))
    return {
        "text_column": text["name"] or text["index"] + 1,
        "label_column": label["name"] or label["index"] + 1,
        "encoding": answer["encoding"],
        "delimiter": answer["delimiter"],
        "quote": answer["quote"] or "",
        "header": answer["header"],
    }


@pytest.mark.parametrize("name", ANSWERS)
def test_the_right_options_give_the_known_counts(load, name):
    docs = load(CORPORA / "wild" / name, **right_options(ANSWERS[name]))
    assert len(docs.rows) == ANSWERS[name]["rows"]
    assert docs.summary.labels == ANSWERS[name]["label_counts"]


TABLES = [name for name in ANSWERS if right_options(ANSWERS[name])]


@pytest.mark.parametrize("name", TABLES if os.environ.get("MAXENT_FULL_TESTS") else TABLES[:1])
def test_wrong_options_never_give_fewer_rows(load, name):
    right = right_options(ANSWERS[name])
    refusals = 0
    for encoding, delimiter, quote, header in product(
        [None, right["encoding"]], [None, ",", ";", "\t"], [None, '"', "'", ""], [True, False]
    ):
        wrong = {"encoding": encoding, "delimiter": delimiter, "quote": quote, "header": header}
        try:
            docs = load(CORPORA / "wild" / name, **right | wrong)
        except MaxentError:
            refusals += 1
        else:
            assert docs.summary.labels == ANSWERS[name]["label_counts"], wrong
    assert refusals


def test_reuters_agrees_with_the_prepared_corpus(load, con):
    assert len(load(CORPORA / "raw").rows) == 2000
    prepared = con.execute(
        "SELECT id, text, labels, split FROM read_parquet(?) SEMI JOIN docs USING (id)",
        [str(CORPORA / "reuters21578.parquet")],
    ).fetchall()
    ours = {row[0]: row for row in con.sql("SELECT id, text, label, split FROM docs").fetchall()}
    assert len(prepared) == 798
    for story, text, labels, split in prepared:
        assert (ours[story][1], ours[story][3]) == (text, split)
        # The prepared corpus leaves out the rarest topics.
        assert set(labels) <= set(ours[story][2])
