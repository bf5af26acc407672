"""A long table, a short one and the scalars find the same features."""

import pytest
from support import create, fetch, inbox, scalar, store

TEXTS = [
    "refund my invoice, my invoice!",
    "C# and C++ crash on login",
    "東京の天気は晴れ today",
    "請求書を返金してください",
    "ที่น้ำ สวัสดีครับ",
    "Привет, мир 👍",
    "one",
    "start end",
    # DuckDB's hash() takes many words of this pattern for the same.
    *(f"reconci{one}iations{two}" for one in "abcdefgh" for two in "abcdefgh"),
]
ROWS = [(text, f"l{number % 3}") for number, text in enumerate(TEXTS)]
FIXED = "form := 'own', alpha := 0.1, calibrate := false"


@pytest.mark.matrix
@pytest.mark.parametrize(
    "options",
    [
        "",
        f", {FIXED}, ngrams := 1",
        f", {FIXED}, stop_words := ['my', 'の']",
        f", {FIXED}, ngrams := 3, cooccurrence := 2",
        ", method := 'analytic'",
    ],
)
def test_a_row_scores_alike_in_any_company(con, options):
    create(con, "docs", ROWS)
    store(con, "model", f"maxent_train('docs'{options})")
    inbox(con, [*TEXTS, "invoice my", "天気の東京", "reconciziationsz", "", None])
    store(con, "long", "inbox UNION ALL SELECT -1, repeat('filler ', 20000)")
    query = "FROM maxent_predict('model', '{}') WHERE id >= 0 ORDER BY id"
    assert fetch(con, query.format("long")) == fetch(con, query.format("inbox"))
    gap = "probability - maxent_label_probability('model', text, predicted_label)"
    assert scalar(con, f"SELECT max(abs({gap})) FROM ({query.format('long')})") < 1e-8
