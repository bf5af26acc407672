"""Tables as people have them get the right answer or an error, and never a quiet wrong one."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.preprocessing import MultiLabelBinarizer
from support import (
    TWO_TEAMS,
    column,
    command,
    corpus,
    create,
    error_of,
    evaluate,
    fetch,
    inbox,
    info,
    predictions,
    refused,
    scalar,
    store,
    tagged_corpus,
    train,
)

import maxent_duckdb as mx

CARD = "4111222233334444"


def weights(con, model):
    return fetch(con, f"SELECT feature, label_id, documents, weight FROM {model} ORDER BY ALL")


class TestOwnColumns:
    @pytest.fixture(scope="class")
    @classmethod
    def con(cls, database):
        with database.cursor() as con:
            create(con, "docs", TWO_TEAMS, "body, team")
            store(
                con, "model", "maxent_train('docs', text_column := 'body', label_column := 'team')"
            )
            misleading = [
                ("refund", "billing", "app crash", "tech"),
                ("login", "tech", "invoice", "x"),
            ]
            create(con, "wide", misleading, "body, team, text, label")
            store(con, "narrow", "(SELECT body, team FROM wide)")
            yield con

    @pytest.mark.matrix
    @pytest.mark.parametrize(
        "query",
        [
            "SELECT predicted_label, probability FROM maxent_predict('model', '{}') ORDER BY ALL",
            "SELECT feature, contribution FROM maxent_explain('model', '{}') ORDER BY ALL",
            "SELECT maxent_classify('model', t) FROM {} t ORDER BY body",
            "FROM maxent_evaluate('model', '{}')",
            "FROM maxent_update('model', '{}') ORDER BY ALL",
            "FROM maxent_shares('model', '{}')",
        ],
    )
    def test_unrelated_columns_named_text_and_label_change_nothing(self, con, query):
        assert fetch(con, query.format("wide")) == fetch(con, query.format("narrow"))

    @pytest.mark.slow
    def test_python_the_commands_and_archives_read_the_same_columns(self, con, tmp_path):
        model, rows = tmp_path / "model.parquet", tmp_path / "rows.parquet"
        con.execute(f"COPY model TO '{model}'; COPY wide TO '{rows}'")
        command("predict", model, rows, "-o", tmp_path / "predicted.parquet")
        command("score", model, rows, "-o", tmp_path / "scored")
        mx.predict(con, "model", "wide").write_parquet(str(tmp_path / "python.parquet"))
        for name in ("predicted", "python", "scored/rows"):
            found = pq.read_table(tmp_path / f"{name}.parquet")["predicted_label"]
            assert found.to_pylist() == ["billing", "tech"]


def by_column(con, values, labels=("vip", "std", "std")):
    """A model of the column `plan` alone. The second label is the commoner."""
    rows = [("same words", *pair) for pair in zip(values, labels, strict=True)] * 20
    create(con, "docs", rows, "text, plan, label")
    store(con, "model", "maxent_train('docs', feature_columns := ['plan'])")


def label_for(con, value):
    store(con, "one", f"(SELECT 'same words' AS text, {value} AS plan)")
    found = scalar(con, "SELECT predicted_label FROM maxent_predict('model', 'one')")
    assert scalar(con, "SELECT maxent_classify('model', one) FROM one") == found
    return found


@pytest.mark.slow
@pytest.mark.parametrize(
    ("learnt", "scored"),
    [
        (["Pro", "Free", "Basic"], ["'pro'", "'PRO'", "' Pro '", "'Ｐｒｏ'"]),
        (["True", "False", "False"], ["true", "'TRUE'"]),
        ([True, False, False], ["'True'"]),
        (["01111", "02222", "03333"], ["1111", "1111.0::DOUBLE", "'1111'"]),
        (["€1.200,50", "€45,00", "€12,25"], ["1200.5", "'1 200,50 €'"]),
    ],
    ids=["case", "true as text", "true as boolean", "codes", "amounts"],
)
def test_one_value_is_one_value_however_it_is_typed(con, learnt, scored):
    by_column(con, learnt)
    assert [label_for(con, value) for value in scored] == ["vip"] * len(scored)


@pytest.mark.slow
def test_a_value_that_could_mean_two_things_is_an_error_that_names_its_column(con):
    by_column(con, ["011", "0011", "7"])
    with refused("plan"):
        label_for(con, "11")
    by_column(con, [1200.0, 1.2, 1.5])
    with refused("plan.*1,200"):
        label_for(con, "'1,200'")


@pytest.mark.slow
def test_a_categorical_of_numbers_is_not_binned(con):
    branches = list(range(100, 500, 10)) * 5
    labels = [f"region {branch // 10 % 2}" for branch in branches]
    frame = pd.DataFrame({"branch": pd.Categorical(branches), "label": labels})
    options = {"text_column": [], "feature_columns": ["branch"]}
    mx.train(con, frame, "temp.model", **options)
    assert "branch=230" in column(con, "SELECT feature FROM model")
    assert mx.predict(con, "model", frame).df()["predicted_label"].tolist() == labels
    assert mx.MaxentClassifier(**options).fit(frame, labels).predict(frame).tolist() == labels


def test_bins_spread_over_the_values_beside_a_crowded_one(con):
    amounts = [0] * 960 + [1 + at % 7 for at in range(20)] + [1000 + 37 * at for at in range(20)]
    create(con, "docs", [(one, "fraud" if one > 999 else "ok") for one in amounts], "amount, label")
    store(con, "model", "maxent_train('docs', text_column := [], feature_columns := ['amount'])")
    create(con, "fresh", [0, 3, 1200, 5000], "amount")
    query = "SELECT predicted_label FROM maxent_predict('model', 'fresh') ORDER BY amount"
    assert column(con, query) == ["ok", "ok", "fraud", "fraud"]


def test_a_floor_is_a_floor(con):
    train(con, tagged_corpus(100))
    inbox(con, ["w1 w2 w3", "a1 a2 a3 a4"])
    query = "SELECT predicted_labels FROM maxent_predict_labels('model', 'inbox'{}) ORDER BY id"
    assert column(con, query.format(", min_probability := 0.9")) == [[], ["a"]]
    for asked in ("", ", min_probability := 0.9, min_labels := 1"):
        assert [len(labels) for labels in column(con, query.format(asked))] == [1, 1]


@pytest.mark.slow
def test_a_row_may_have_no_tag_if_training_rows_had_none(con):
    chance = random.Random(0)
    words = {"a": "refund invoice", "b": "crash login", "": "hello thanks"}
    rows = [
        (f"{words[tag]} w{chance.randrange(50)} w{chance.randrange(50)}", list(tag))
        for tag in ["a", "", "b", ""] * 50
    ]
    train(con, rows[:120])
    assert evaluate(con, rows[120:])["accuracy"] == 1
    texts, tags = zip(*rows, strict=True)
    matrix = MultiLabelBinarizer().fit_transform(tags)
    fitted = mx.MaxentClassifier().fit(texts[:120], matrix[:120])
    assert fitted.score(texts[120:], matrix[120:]) == 1


@pytest.mark.slow
@pytest.mark.parametrize("change", ["maxent_update", "maxent_forget"])
def test_a_rebalanced_model_keeps_its_shares(con, change):
    rows = corpus(200, labels=2)
    train(con, rows, name="even")
    create(con, "mix", [("l00", 0.95), ("l01", 0.05)], "label, share")
    create(con, "one", rows[:1])
    store(con, "lopsided", "maxent_rebalance('even', 'mix')")
    store(con, "changed", f"{change}('lopsided', 'one')")
    store(con, "changed_first", f"{change}('even', 'one')")
    store(con, "expected", "maxent_rebalance('changed_first', 'mix')")
    inbox(con, ["w1 w30", "unknown"])
    query = (
        "SELECT probability FROM maxent_probabilities('{}', 'inbox') ORDER BY id, candidate_label"
    )
    found = column(con, query.format("changed"))
    assert found == pytest.approx(column(con, query.format("expected")), abs=1e-6)
    assert found[2:] == pytest.approx([0.95, 0.05])


@pytest.mark.matrix
@pytest.mark.parametrize("now", ["''", "NULL::VARCHAR", "'[removed]'", "'refund'"])
def test_a_row_that_has_changed_cannot_be_forgotten(con, now):
    train(con, TWO_TEAMS)
    store(con, "gone", f"(SELECT {now} AS text, 'billing' AS label)")
    with refused("has not counted these documents"):
        fetch(con, "FROM maxent_forget('model', 'gone')")


@pytest.mark.matrix
@pytest.mark.parametrize("options", [[], ["--min-count", 2], ["--method", "inequality"]])
def test_a_card_number_that_one_row_has_is_never_served(tmp_path, options):
    rows = [*corpus(60), (f"w1 charge my card {CARD} please", "l00")]
    pd.DataFrame(rows, columns=["text", "label"]).to_csv(tmp_path / "rows.csv", index=False)
    command("train", tmp_path / "rows.csv", "-o", tmp_path / "model.parquet", *options)
    command("compact", tmp_path / "model.parquet", "-o", tmp_path / "compact.parquet")
    command("publish", tmp_path / "model.parquet", tmp_path / "models")
    for served in ("compact.parquet", "models/0001.parquet"):
        table = pq.read_table(tmp_path / served)
        assert "w1" in table["feature"].to_pylist()
        assert not [one for one in table["feature"].drop_null().to_pylist() if "1122" in one]
        assert not {"rare", "document"} & set(table["kind"].to_pylist())


def test_a_code_that_several_rows_share_keeps_its_weight(con):
    shops = {"40417788": "fuel", "55123901": "food"}
    train(
        con, [(f"pos {shop} ref {7310000 + at}", shops[shop]) for at in range(5) for shop in shops]
    )
    assert predictions(con, [f"pos {shop} ref 99" for shop in shops]) == ["fuel", "food"]


@pytest.mark.slow
def test_no_check_passes_on_the_new_models_own_rows(tmp_path):
    rows = pd.DataFrame(corpus(500, vocabulary=600, signal=0.6), columns=["text", "label"])
    for name, part in {"many": rows[:400], "few": rows[400:]}.items():
        part.to_parquet(tmp_path / f"{name}_rows.parquet")
        command("train", tmp_path / f"{name}_rows.parquet", "-o", tmp_path / f"{name}.parquet")
    command("publish", tmp_path / "many.parquet", tmp_path / "models")
    command("compact", tmp_path / "few.parquet", "-o", tmp_path / "compact.parquet")
    for model in ("few", "compact"):
        check = "--check", tmp_path / "few_rows.parquet"
        refusal = error_of("publish", tmp_path / f"{model}.parquet", tmp_path / "models", *check)
        assert "training rows" in refusal
    assert not (tmp_path / "models/0002.parquet").exists()


def test_texts_whose_hashes_collide_are_different_rows(con):
    texts = [f"version{first} module{second}" for first in range(10) for second in range(10)]
    train(con, [(text, "early" if text < "version5" else "late") for text in texts])
    assert scalar(con, "SELECT count(*) FROM model WHERE kind = 'document'") == 100
    assert info(con)["held_out_accuracy"] == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "spell",
    [
        lambda vectors: pa.FixedSizeListArray.from_arrays(vectors.astype("float16").ravel(), 2),
        lambda vectors: pa.array([str(one) for one in vectors]),
    ],
    ids=["float16", "as NumPy prints"],
)
def test_vectors_are_read_as_they_come(con, spell):
    vectors = np.array([[0.125, 1], [1, 0.25], [0.25, 0.75], [0.875, 0]] * 3)
    labels = ["up", "right"] * 6
    options = {"text_column": [], "vector_column": "vector"}
    plain = pa.table({"vector": vectors.tolist(), "label": labels})
    spelt = plain.set_column(0, "vector", spell(vectors))
    mx.train(con, plain, "temp.model", **options)
    found, expected = (mx.predict(con, "model", rows).df() for rows in (spelt, plain))
    assert found["probability"].tolist() == expected["probability"].tolist()
    assert mx.MaxentClassifier(**options).fit(spelt, labels).predict(spelt).tolist() == labels


def test_threads_that_predict_at_once_share_one_database(monkeypatch):
    from maxent_duckdb._score import resident

    texts, teams = zip(*TWO_TEAMS, strict=True)
    classifier, together, opened = mx.MaxentClassifier().fit(texts, teams), threading.Barrier(3), []
    connect = duckdb.connect
    monkeypatch.setattr(duckdb, "connect", lambda: opened.append(1) or connect())
    monkeypatch.setattr(resident, "_databases", {})

    def predict(_):
        together.wait()
        return classifier.predict(["refund"])[0]

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(predict, range(3))) == ["billing"] * 3
    del classifier.model_
    assert len(opened) == 1


@pytest.mark.slow
def test_labels_that_are_probably_not_as_meant_earn_a_warning(con):
    train(con, [("goal", "Sports"), ("coach", "sports "), ("profit", "Business")])
    [warning] = info(con)["warnings"]
    assert '"Sports" and "sports " were learnt as two' in warning
    train(con, [("goal", ["a"]), ("coach", ["b"]), ("hello", None)])
    [warning] = info(con)["warnings"]
    assert "tags are NULL were left out: 1" in warning
    train(con, [("goal", ["a"]), ("coach", ["b"]), ("hello", None), ("thanks", [])])
    assert info(con)["warnings"] == []
