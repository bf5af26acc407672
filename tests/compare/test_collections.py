"""What maxent_compare and maxent_markers share: their input, and its faults."""

import duckdb
import pytest
from support import TWO_TEAMS, corpus, create, fetch, refused

import maxent_duckdb as mx

MACROS = pytest.mark.parametrize("macro", ["maxent_compare", "maxent_markers"])
GOOD = [("a b", "x", 1), ("a c", "x", 2), ("d e", "y", 3), ("d f", "y", 4)]


@pytest.mark.matrix
@MACROS
@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (GOOD[:2], "", r"only one label \(x\)"),
        ([(None, "x", 1), ("a", None, 2)], "", "no row with both a text and a label"),
        ([("", "x", 1), ("...", "y", 2)] * 2, "", "every text is empty"),
        ([*GOOD[:3], ("d f", "y", 3)], ", group_column := 'who'", "label 'y' has a single group"),
        (GOOD, ", group_column := 'label'", "each of the labels 'x', 'y' has a single group"),
        (GOOD, ", group_column := 'speaker'", "speaker"),
        (GOOD, ", ngrams := 0", "ngrams must be"),
        (GOOD, ", min_count := 3", "no feature is in 3 documents"),
    ],
)
def test_faults_are_named(con, macro, rows, options, message):
    create(con, "docs", rows, "text, label, who")
    with refused(message):
        fetch(con, f"FROM {macro}('docs'{options})")


@MACROS
def test_no_rows(con, macro):
    con.execute("CREATE TEMP TABLE docs (text VARCHAR, label VARCHAR)")
    with refused("no row with both"):
        fetch(con, f"FROM {macro}('docs')")


def test_a_label_needs_two_texts_to_be_compared(con):
    create(con, "docs", TWO_TEAMS)
    with refused("'billing', 'tech' has a single distinct text"):
        fetch(con, "FROM maxent_compare('docs')")


@pytest.mark.parametrize(("macro", "limit"), [("maxent_compare", 500), ("maxent_markers", 10000)])
def test_too_many_labels(con, macro, limit):
    rows = f"SELECT 'w' || range AS text, range // 2 AS label FROM range({2 * limit + 2})"
    con.execute(f"CREATE TEMP TABLE docs AS {rows}")
    with refused(f"over the limit of {limit}"):
        fetch(con, f"FROM {macro}('docs')")


@MACROS
def test_the_users_names_do_not_matter(con, macro):
    rows = [(text, label, place % 9) for place, (text, label) in enumerate(corpus(60, labels=2))]
    create(con, "plain", rows, "text, label, who")
    create(con, "docs", [(*row, 0, 0, 0) for row in rows], "label, top, unit, id, text, min_count")
    named = "text_column := 'label', label_column := 'top', group_column := 'unit'"
    expected = fetch(con, f"FROM {macro}('plain', group_column := 'who')")
    assert fetch(con, f"FROM {macro}('docs', {named})") == expected != []


@pytest.mark.matrix
@MACROS
def test_row_order_and_threads_change_nothing(macro):
    rows = [(text, label, place % 17) for place, (text, label) in enumerate(corpus(600) * 2)]
    results = []
    with duckdb.connect() as con:
        mx.install(con)
        for threads, order in ((1, rows), (4, rows[::-1])):
            con.execute(f"SET threads = {threads}")
            create(con, "docs", order, "text, label, who")
            results.append(fetch(con, f"FROM {macro}('docs', group_column := 'who')"))
    assert results[0] == results[1] != []
