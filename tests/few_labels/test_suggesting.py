"""The rows most worth labelling, and the sheet that brings their labels back."""

import pandas as pd
import pytest
from support import column, command, corpus, error_of, inbox, info, records, store, train

ROWS = corpus(400, vocabulary=150, words=14, signal=0.5)


@pytest.fixture(scope="module")
def con(database):
    with database.cursor() as con:
        train(con, ROWS[:60])
        yield con


def test_the_least_margins_come_first(con):
    inbox(con, [text for text, _ in ROWS])
    found = records(con, "FROM maxent_suggest('model', 'inbox', top := 10)")
    store(con, "two", "maxent_probabilities('model', 'inbox', top := 2)")
    query = """SELECT id, arg_min(candidate_label, rank) AS predicted_label,
            arg_max(candidate_label, rank) AS runner_up
        FROM two WHERE id >= 60 GROUP BY id ORDER BY max(probability) - min(probability) LIMIT 10"""
    expected = records(con, query)
    assert [{name: row[name] for name in expected[0]} for row in found] == expected
    assert [row["rank"] for row in found] == list(range(1, 11))
    assert list(found[0]) == ["id", "text", "predicted_label", "runner_up", "probability", "rank"]


def test_near_copies_and_empty_texts_take_no_place(con):
    text = "w1 w60 w120 w2 w61 w121 w3 w62 w122 w4"
    copies = [text, text.upper(), f"{text} thanks", f"{text} order 8812345"]
    inbox(con, [*copies, None, "", ROWS[100][0]])
    found = sorted(column(con, "SELECT id FROM maxent_suggest('model', 'inbox')"))
    assert len(found) == 2
    assert found[0] < 4
    assert found[1] == 6


def test_a_flood_of_automatic_replies_takes_one_place(con):
    body = "w1 w60 w120 w2 w61 w121 w3 w62 w122 w4"
    replies = [f"dear {'a' * (1 + n % 40)} {'b' * (1 + n // 40)} {body}" for n in range(1500)]
    inbox(con, [text for text, _ in ROWS[100:110]] + replies)
    found = sorted(column(con, "SELECT id FROM maxent_suggest('model', 'inbox')"))
    assert found[:-1] == list(range(10))


@pytest.mark.slow
def test_a_filled_in_sheet_goes_back_to_train(con, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth = {f"=w0 {text}": label for text, label in ROWS}
    pd.DataFrame({"text": list(truth)}).to_csv("inbox.csv", index=False)
    with open("words.csv", "w") as words:
        words.write("Label;Keyword\nl00;w1\nl00;w2\n\nl01;w60\nl01;w61\nl02;w120\nl02;w121\n")
    command("train", "inbox.csv", "--keywords", "words.csv", "-o", "first.parquet")
    command("suggest", "first.parquet", "inbox.csv", "--top", 30, "-o", "sheet.csv")
    sheet = pd.read_csv("sheet.csv", encoding="utf-8-sig")
    assert sheet.columns[0] == "label"
    assert sheet["text"].str.startswith("'=").all()
    sheet["label"] = [truth[text[1:]] for text in sheet["text"][:25]] + [None] * 5
    sheet.to_csv("sheet.csv", index=False, sep=";")
    assert "someone's labels" in error_of(
        "suggest", "first.parquet", "inbox.csv", "-o", "sheet.csv"
    )
    command("train", "inbox.csv", "sheet.csv", "--keywords", "words.csv", "-o", "second.parquet")
    assert info(con, tmp_path / "second.parquet")["labelled_documents"] == 25
    command("suggest", "second.parquet", "inbox.csv", "--top", 30, "-o", "next.csv")
    assert not set(pd.read_csv("next.csv")["text"]) & set(sheet["text"][:25])
