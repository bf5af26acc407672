"""Numbers and dates as people type them, which every caller reads by the whole column."""

import json
import random
from datetime import datetime, timedelta

import pandas as pd
import pytest
from support import column, command, corpus, create, error_of, fetch, info, refused, scalar, store

import maxent_duckdb as mx

AMOUNT = "text_column := [], feature_columns := ['amount']"
NUMBERS = {
    "-812,50 zł": -812.5, "812,50 PLN": 812.5, "812,50PLN": 812.5, "$(812.50)": -812.5,
    "($812.50)": -812.5, "812.50 DR": -812.5, "1,812.50Cr": 1812.5, "£812.50 DR": -812.5,
    "1\u00a0812,50\u00a0Kč": 1812.5, "R$ -1.812,50": -1812.5, "Rs. 1,20,000": 120_000,
    "812,- kr": 812, "CHF 1’812.50": 1812.5, "- 812,50 €": -812.5, "812,50- EUR": -812.5,
    "RM12.50": 12.5, "12 %": 0.12, "+3": 3, "$12.00 USD": 12, "−5 руб.": -5,
    "SKU 123": None, "RM101": None, "12€50": None, "-5 DR": None, "1.2.3": None, "DR": None,
}  # fmt: skip


def test_amounts_are_numbers_and_codes_are_not(con):
    create(con, "cells", list(NUMBERS), "cell")
    assert dict(fetch(con, "SELECT cell, _maxent_number_with(cell, 'point') FROM cells")) == NUMBERS


def payments():
    chance = random.Random(0)
    for row in range(60):
        large = row % 2 == 0
        amount = chance.randrange(20, 90) * 100 if large else chance.randrange(1, 90) + 0.5
        typed = f"{amount:,}".translate(str.maketrans(",.", ".,"))
        yield row, float(amount), typed, "large" if large else "small"


@pytest.fixture(scope="module")
def paid(database):
    with database.cursor() as con:
        create(con, "clean", payments(), "id, amount, typed, label")
        store(con, "typed", "(SELECT id, typed AS amount, label FROM clean)")
        for name in ("clean", "typed"):
            store(con, f"{name}_model", f"maxent_train('{name}', {AMOUNT})")
        yield con


def test_sql_reads_the_column_as_the_clean_one(paid):
    assert info(paid, "typed_model")["fingerprint"] == info(paid, "clean_model")["fingerprint"]
    store(paid, "updated", "maxent_update('typed_model', 'typed')")
    store(paid, "merged", "maxent_merge('clean_model', 'typed_model')")
    assert info(paid, "updated")["fingerprint"] == info(paid, "merged")["fingerprint"]


@pytest.mark.slow
@pytest.mark.parametrize(("cell", "label"), [("'5.500'", "large"), ("5.125::DOUBLE", "small")])
def test_a_model_reads_one_row_as_it_read_the_column(paid, cell, label):
    store(paid, "one", f"(SELECT {cell} AS amount)")
    assert scalar(paid, "SELECT predicted_label FROM maxent_predict('typed_model', 'one')") == label
    assert scalar(paid, "SELECT maxent_classify('typed_model', one) FROM one") == label
    assert mx.predict(paid, "typed_model", "one")["predicted_label"].fetchall() == [(label,)]


def test_python_scores_by_the_whole_column(paid):
    found = mx.predict(paid, "clean_model", "typed").df()
    assert list(found["predicted_label"]) == list(found["label"])


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("cells", "message"),
    [(["1,200", "950"], "thousands or decimals"), (["12.50 CR", "3.20"], "no debit")],
)
def test_a_column_in_doubt_is_refused(con, cells, message):
    create(con, "docs", zip(cells, "ab", strict=True), "amount, label")
    with refused(message):
        fetch(con, f"FROM maxent_train('docs', {AMOUNT})")


@pytest.mark.slow
def test_a_model_from_the_command_remembers_the_mark(paid, tmp_path):
    rows, model, one = (tmp_path / name for name in ("a.csv", "model.parquet", "one.csv"))
    paid.execute(f"COPY typed TO '{rows}'")
    command("train", rows, "--text-column", "", "--feature-columns", "amount", "-o", model)
    one.write_text('amount\n5.500\n"5,500"\n')
    found = json.loads(command("predict", model, one, "--format", "json"))
    assert [row["predicted_label"] for row in found] == ["large", "small"]
    for name, cell, label in [("text", "5.500", "large"), ("number", 5.125, "small")]:
        pd.DataFrame({"amount": [cell]}).to_parquet(tmp_path / f"{name}.parquet")
        mx.score_archive(model, tmp_path / f"{name}.parquet", tmp_path / name)
        assert list(pd.read_parquet(tmp_path / name)["predicted_label"]) == [label]


def test_amounts_stay_categories_when_the_user_says_so(con, tmp_path):
    (tmp_path / "a.csv").write_text("text;amount;label\nx;1,5;a\ny;2,5;b\n")
    mx.load_corpus(
        con, tmp_path / "a.csv", "coded", feature_columns="amount", category_columns="amount"
    )
    store(con, "model", f"maxent_train('coded', {AMOUNT})")
    con.execute("DROP TABLE coded")
    assert scalar(con, "SELECT value FROM model WHERE setting = 'column_kinds'") == "[category]"


TIMES = [datetime(2023, 12, 1) + timedelta(hours=37 * step) for step in range(60)]


def moments(con, cells, date_format="NULL"):
    create(con, "cells", cells, "spelt")
    query = f"SELECT spelt, moment, misfit, doubt FROM _maxent_dates('cells', 'c', {date_format})"
    found = {spelt: rest for spelt, *rest in fetch(con, query)}
    return [tuple(found[cell]) for cell in cells]


@pytest.mark.parametrize(
    "spelling",
    [
        "%d/%b/%y %I:%M %p", "%d.%m.%Y", "%m/%d/%Y %H:%M:%S", "%m/%d/%y", "%Y-%m-%dT%H:%M:%SZ",
        "%B %d, %Y", "%a, %d %b %Y %H:%M:%S GMT", "%Y/%m/%d", "%b %Y", "%Y-%m", "%Y年%m月%d日",
    ],
)  # fmt: skip
def test_dates_that_one_reading_fits(con, spelling):
    cells = [time.strftime(spelling) for time in TIMES]
    expected = [(datetime.strptime(cell, spelling), None, None) for cell in cells]
    assert moments(con, cells) == expected


def test_a_zone_is_taken_off(con):
    cells = ["2024-01-31 23:30:00-02", "1 Feb 2024 03:30 +0200", "2024-02-01T01:30:00.000Z"]
    assert {found[0] for found in moments(con, cells)} == {datetime(2024, 2, 1, 1, 30)}


def dated(con, spelling):
    rows = zip(corpus(60), TIMES, strict=True)
    create(con, "docs", [(*row, time.strftime(spelling)) for row, time in rows], "text, label, day")


@pytest.mark.slow
def test_folds_go_by_time_or_are_refused(con):
    query = "SELECT text, fold FROM maxent_cross_validate('docs', 2, time_column := 'day'{})"
    dated(con, "%Y-%m-%d")
    expected = dict(fetch(con, query.format("")))
    dated(con, "%d-%m-%y")
    with refused("may mean .* date_format"):
        fetch(con, query.format(""))
    assert dict(fetch(con, query.format(", date_format := '%d-%m-%y'"))) == expected


@pytest.mark.slow
def test_drift_s_periods_are_in_the_order_of_time(con):
    dated(con, "01.%m.%Y")
    store(con, "model", "maxent_train('docs')")
    periods = column(con, "SELECT period FROM maxent_drift('model', 'docs', 'day')")
    assert periods == ["01.12.2023", "01.01.2024", "01.02.2024", "01.03.2024"][: len(periods)]


@pytest.mark.slow
def test_the_commands_take_a_date_format(con, tmp_path):
    rows, model = tmp_path / "a.csv", tmp_path / "model.parquet"
    dated(con, "%d/%m/%y")
    con.execute(f"COPY docs TO '{rows}'")
    timed, told = ["--time-column", "day"], ["--date-format", "%d/%m/%y"]
    command("train", rows, "-o", model)
    assert "--date-format" in error_of("train", rows, "-o", model, "--min-precision", 0.5, *timed)
    command("cross-validate", rows, "--folds", 2, *timed, *told)
    drift = ["drift", model, rows, "--period-column", "day", "--every", "month", "--format", "json"]
    assert "--date-format" in error_of(*drift)
    assert "does not fit" in error_of(*drift, "--date-format", "%m/%d/%y")
    found = {row["period"]: row["documents"] for row in json.loads(command(*drift, *told))}
    assert (
        found == pd.Series([time.strftime("%Y-%m-01") for time in TIMES]).value_counts().to_dict()
    )
