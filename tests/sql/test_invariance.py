"""A result depends on the data alone."""

import random

import duckdb
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    TWO_TEAMS,
    column,
    corpus,
    create,
    fetch,
    in_full,
    info,
    predictions,
    probabilities,
    refused,
    store,
    tagged_corpus,
    train,
)

import maxent_duckdb as mx

# Few words and labels, so that texts repeat, labels tie and the same text has two labels.
SMALL_CORPORA = st.lists(
    st.tuples(
        st.lists(st.sampled_from("abcdefgh"), min_size=1, max_size=3).map(" ".join),
        st.integers(0, 4),
    ),
    min_size=6,
    max_size=40,
).filter(lambda rows: len({label for _, label in rows}) > 1)


def fit(con, rows, **options):
    create(con, "docs", rows)
    mx.train(con, "docs", "temp.model", **options)


@pytest.mark.slow
def test_labels_with_the_same_evidence_are_all_found(con):
    train(con, [(f"shop{place:02}", f"L{place:02}") for place in range(20)] * 3)
    texts = [f"shop{place:02} card payment" for place in range(20)]
    assert predictions(con, texts) == [f"L{place:02}" for place in range(20)]
    assert np.ptp(np.max(probabilities(con, texts), axis=1)) < 1e-6


@pytest.mark.matrix
@pytest.mark.parametrize(
    "common",
    [
        ["apple pear plum"] * 100,
        ["apple pear plum"] * 3000,
        [f"apple pear {n}" for n in range(100)],
    ],
    ids=["copies", "many copies", "distinct"],
)
def test_a_large_label_does_not_drown_a_small_one(con, common):
    train(con, [(text, "a") for text in common] + [("bolt nut screw", "b")] * 2)
    assert predictions(con, ["bolt", "pear"]) == ["b", "a"]


@pytest.mark.slow
@pytest.mark.parametrize("method", ["auto", "inequality"])
@pytest.mark.parametrize("several", [False, True], ids=["one", "several"])
@settings(max_examples=in_full(4, 2))
@given(rows=SMALL_CORPORA, names=st.permutations(range(5)), order=st.randoms())
def test_the_names_of_labels_and_the_order_of_rows_change_nothing(
    database, method, several, rows, names, order
):
    outcomes = []
    with database.cursor() as con:
        for name in (list(range(5)), names):
            tags = [[name[label], name[(label + len(text)) % 5]] for text, label in rows]
            named = [
                (text, [f"l{tag}" for tag in both] if several else f"l{both[0]}")
                for (text, _), both in zip(rows, tags, strict=True)
            ]
            fit(con, order.sample(named, len(named)), method=method)
            labels = column(con, "SELECT label FROM model WHERE kind = 'label' ORDER BY label")
            original = np.argsort([name.index(int(label[1:])) for label in labels])
            found = np.array(probabilities(con, [*"abcdefgh", "a b", "z"]))[:, original]
            outcomes.append([*found.ravel(), info(con)["held_out_accuracy"] or 0])
    np.testing.assert_allclose(*outcomes, atol=1e-6)


@pytest.mark.slow
def test_the_names_of_labels_change_no_fold_and_no_comparison(con):
    rows, found = corpus(93, signal=0.15), []
    for names in ("abc", "cab"):
        create(con, "docs", [(text, names[int(label[1:])]) for text, label in rows])
        held_out = "SELECT fold + probability FROM maxent_cross_validate('docs') ORDER BY text"
        compared = "SELECT balanced_accuracy FROM maxent_compare('docs') ORDER BY 1"
        found.append(column(con, held_out) + column(con, compared))
    np.testing.assert_allclose(*found, atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["auto", "inequality"])
@settings(max_examples=in_full(6, 2))
@given(
    sizes=st.lists(st.sampled_from([1, 2, 7, 60]), min_size=2, max_size=5),
    copies=st.lists(st.sampled_from([1, 3, 40]), min_size=5, max_size=5),
    seed=st.integers(0, 99),
)
def test_calibration_keeps_the_training_rows_apart(database, method, sizes, copies, seed):
    chance, rows = random.Random(seed), []
    for label, size in enumerate(sizes):
        for place in range(size):
            shared = [f"w{chance.randrange(9)}" for _ in range(chance.randrange(4))]
            rows += [(" ".join([f"own{label}x{place % 9}", *shared]), label)] * copies[label]
    texts, labels = zip(*dict(rows).items(), strict=True)
    right = []
    with database.cursor() as con:
        for calibrate in (False, True):
            fit(con, rows, method=method, calibrate=calibrate)
            right.append(predictions(con, texts) == list(labels))
    assert right != [True, False]


@pytest.mark.slow
@settings(max_examples=in_full(3, 2))
@given(copies=st.lists(st.integers(1, 50), min_size=12, max_size=12))
def test_copies_change_no_label_and_no_other_rows_score(database, copies):
    rows = [(f"kind{place % 3} word{place}", place % 3) for place in range(12)]
    texts, labels = zip(*rows, strict=True)
    with database.cursor() as con:
        train(con, [row for row, times in zip(rows, copies, strict=True) for _ in range(times)])
        assert predictions(con, texts) == list(labels)
        assert probabilities(con, texts * 3) == probabilities(con, texts) * 3


EVERYTHING = [
    "FROM maxent_info('model')",
    "SELECT text, predicted_labels, probabilities FROM maxent_predict_labels('model', 'docs', 0.1)",
    "SELECT text, maxent_classify('model', text) FROM docs",
    "FROM maxent_evaluate('model', 'docs')",
    "FROM maxent_update('model', 'docs')",
    "FROM maxent_cross_validate('docs', alpha := 0.1, calibrate := false)",
    "FROM maxent_compare('docs')",
    "FROM maxent_markers('docs')",
    "FROM maxent_concordance('docs', 'w1 & w2')",
]


@pytest.mark.slow
@pytest.mark.parametrize("rows", [corpus(60), tagged_corpus(40)], ids=["one", "several"])
def test_no_setting_changes_a_result(rows):
    unusual = {
        "default_order": "desc",
        "default_null_order": "nulls_first",
        "preserve_insertion_order": False,
        "ieee_floating_point_ops": False,
        "scalar_subquery_error_on_multiple_rows": False,
        "preserve_identifier_case": False,
        "threads": 5,
    }
    outcomes = []
    for config in ({"threads": 1}, unusual):
        with duckdb.connect(config=config) as con:
            mx.install(con)
            create(con, "docs", rows)
            store(con, "model", "maxent_train('docs', stop_words := ['w3', 'w4 w5', 'w4'])")
            queries = ["FROM model", *EVERYTHING]
            outcomes.append([sorted(map(repr, fetch(con, query))) for query in queries])
            assert all(outcomes[-1])
            fit(con, rows, method="inequality")
            outcomes[-1].append(info(con))
    assert outcomes[0] == outcomes[1]


def test_no_macro_leaves_a_direction_to_the_connection(con):
    query = """
        SELECT function_name, json_serialize_sql(
            if(function_type = 'macro', 'SELECT ', '') || macro_definition
        )::VARCHAR
        FROM duckdb_functions() WHERE contains(function_name, 'maxent_')
    """
    trees = dict(fetch(con, query))
    assert any("ASCENDING" in tree for tree in trees.values())
    assert [name for name, tree in trees.items() if '"type":"ORDER_DEFAULT"' in tree] == []


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["default_collation = 'nocase'", "integer_division = true"])
def test_a_setting_that_changes_operators_is_named(setting):
    with duckdb.connect() as con:
        mx.install(con)
        train(con, TWO_TEAMS)
        con.execute(f"SET {setting}")
        for query in [*EVERYTHING, "FROM maxent_train('docs')", "FROM maxent_confusion('docs')"]:
            with refused(f"RESET {setting.split()[0]}"):
                fetch(con, query)


@pytest.mark.slow
def test_a_columns_collation_changes_nothing(con):
    rows = [("café au lait", "Tech"), ("cafe noir", "tech"), ("CAFÉ", "other")] * 3
    train(con, rows, name="plain")
    con.execute(
        "CREATE TEMP TABLE collated (text TEXT COLLATE NOACCENT, label TEXT COLLATE NOCASE)"
    )
    con.execute("INSERT INTO collated FROM docs")
    store(con, "model", "maxent_train('collated')")
    assert sorted(probabilities(con, ["café", "cafe"])[0]) == pytest.approx(
        sorted(probabilities(con, ["café", "cafe"], "plain")[0])
    )
    for query in (
        "maxent_evaluate('{}', '{}')",
        "(SELECT count(*) FROM maxent_update('{}', '{}'))",
    ):
        expected = fetch(con, "FROM " + query.format("plain", "docs"))
        assert fetch(con, "FROM " + query.format("model", "collated")) == expected


@pytest.mark.slow
def test_the_time_zone_changes_no_group(con):
    create(con, "given_docs", [(*row, n % 9) for n, row in enumerate(corpus(60))], "text, label, n")
    store(con, "docs", "(SELECT *, to_timestamp(n * 86400) AS day FROM given_docs)")
    found = []
    for zone in ("UTC", "Asia/Tokyo"):
        con.execute(f"SET SESSION TimeZone = '{zone}'")
        store(con, "model", "maxent_train('docs', group_column := 'day')")
        found.append(info(con))
    assert found[0] == found[1]


@pytest.mark.matrix
@pytest.mark.parametrize(
    "path", ["label=team/m.parquet", "./m.parquet", "../m.parquet", "m.2026.01.02.parquet"]
)
def test_a_models_path_changes_nothing(con, tmp_path, monkeypatch, path):
    (tmp_path / "here" / "label=team").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "here")
    train(con, TWO_TEAMS)
    con.execute(f"COPY model TO '{path}'")
    assert predictions(con, ["refund", "crash"], path) == ["billing", "tech"]
    assert fetch(con, f"SELECT maxent_classify('{path}', 'crash')") == [("tech",)]
    assert info(con, path) == info(con)


@pytest.mark.slow
def test_a_folder_adds_a_column_of_documents_but_replaces_none(con, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train(con, TWO_TEAMS)
    for folder, written in [("without", "false"), ("agreeing", "true")]:
        options = f"FORMAT parquet, PARTITION_BY label, WRITE_PARTITION_COLUMNS {written}"
        con.execute(f"COPY docs TO '{folder}' ({options})")
        store(con, "other", f"maxent_train('./{folder}/*/*.parquet')")
        assert info(con, "other") == info(con)
    con.execute("COPY docs TO 'without/label=tech/mixed.parquet'")
    with refused("folder's name would replace the column label"):
        fetch(con, "FROM maxent_evaluate('model', 'without/label=tech/mixed.parquet')")
    with refused("folder's name would replace the column label"):
        fetch(con, "FROM maxent_train('./without/*/*.parquet')")
