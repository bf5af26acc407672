"""Renaming and merging labels, and the command that edits a model."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import (
    PAPER,
    column,
    command,
    corpus,
    create,
    error_of,
    fetch,
    info,
    probabilities,
    refused,
    scalar,
    store,
    tagged_corpus,
    train,
)
from typer.testing import CliRunner

from maxent_duckdb._cli import app

MODELS = Path(__file__).parents[1] / "models"
ROWS = corpus(400, labels=4, signal=0.5)
TEXTS = [text for text, _ in corpus(20, labels=4, seed=1)]


def relabel(con, mapping, model="model"):
    create(con, "mapping", mapping, "label, new_label")
    store(con, "relabelled", f"maxent_relabel('{model}', 'mapping')")


@pytest.mark.slow
def test_renaming_keeps_probabilities_thresholds_and_rules(con):
    train(con, ROWS)
    create(con, "cuts", [("l00", 0.6), ("l01", 0.7)], "label, threshold")
    create(con, "rules", [("vip", "l00", "always")], "keyword, label, action")
    store(con, "model", "maxent_with_thresholds('model', 'cuts')")
    store(con, "model", "maxent_with_rules('model', 'rules')")
    relabel(con, [("l00", "z"), ("l01", "l00")])
    before, after = (np.array(probabilities(con, TEXTS, name)) for name in ("model", "relabelled"))
    assert (after == before[:, [1, 2, 3, 0]]).all()
    assert info(con, "relabelled")["thresholds"] == {"z": 0.6, "l00": 0.7, "l02": None, "l03": None}
    assert scalar(con, "SELECT maxent_classify('relabelled', 'w15 vip')") == "z"


@pytest.mark.slow
def test_a_renamed_model_forgets_rows_under_their_new_label(con):
    train(con, ROWS, PAPER)
    relabel(con, [("l00", "z")])
    renamed = [(text, label.replace("l00", "z")) for text, label in ROWS]
    train(con, renamed[20:], PAPER, name="retrained")
    create(con, "gone", renamed[:20])
    store(con, "smaller", "maxent_forget('relabelled', 'gone')")
    assert probabilities(con, TEXTS, "smaller") == probabilities(con, TEXTS, "retrained")
    with refused("has not counted"):
        fetch(con, "FROM maxent_forget('smaller', 'gone')")


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        f"'{MODELS}/format_1_inequality.parquet'",
        "maxent_compact('model')",
        "_maxent_served_rows('model')",
    ],
)
def test_a_model_without_counts_is_renamed_but_not_merged(con, model):
    train(con, [*corpus(1000), ("once", "l00")])
    store(con, "served", model)
    first, second, *_ = column(con, "SELECT label FROM served WHERE kind = 'label' ORDER BY label")
    relabel(con, [(first, "a")], "served")
    texts = [*TEXTS, "refund the invoice"]
    assert probabilities(con, texts, "relabelled") == probabilities(con, texts, "served")
    with refused("counts"):
        relabel(con, [(first, second)], "served")


@pytest.mark.slow
def test_numbers_may_get_names(con):
    train(con, [(text, int(label[1:])) for text, label in ROWS])
    relabel(con, [(0, "zero")])
    assert scalar(con, "SELECT maxent_classify('relabelled', 'w1 w2 w3')") == "zero"
    relabel(con, [(0, 7)])
    assert scalar(con, "SELECT maxent_classify('relabelled', 'w1 w2 w3')") == 7


@pytest.mark.slow
def test_merging_the_papers_labels_is_training_on_merged_labels(con):
    train(con, ROWS, PAPER)
    create(con, "cuts", [(None, 0.6)], "label, threshold")
    store(con, "model", "maxent_with_thresholds('model', 'cuts')")
    relabel(con, [("l00", "both"), ("l02", "both")])
    merged = [(text, "both" if label in ("l00", "l02") else label) for text, label in ROWS]
    train(con, merged, PAPER, name="retrained")
    assert probabilities(con, TEXTS, "relabelled") == probabilities(con, TEXTS, "retrained")
    assert info(con, "relabelled")["thresholds"] is None
    assert "thresholds were dropped" in info(con, "relabelled")["warnings"][0]


@pytest.mark.slow
@pytest.mark.parametrize("options", ["", PAPER])
def test_tags_that_share_rows_are_merged(con, options):
    train(con, tagged_corpus(300), options)
    relabel(con, [("a", "b")])
    create(con, "fresh", tagged_corpus(200, seed=1))
    store(
        con, "fresh", "(SELECT text, [replace(tag, 'a', 'b') FOR tag IN label] AS label FROM fresh)"
    )
    assert scalar(con, "SELECT micro_f1 FROM maxent_evaluate('relabelled', 'fresh')") > 0.85


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ([("l0", "a")], "the label 'l0', which the model lacks"),
        ([("l00", "a"), ("l00", "b")], "'l00' twice"),
        ([("l00", None)], "needs one new_label"),
        ([(f"l0{one}", "a") for one in range(4)], "only one label"),
    ],
)
def test_a_wrong_mapping_is_refused(con, mapping, message):
    train(con, ROWS)
    with refused(message):
        relabel(con, mapping)


def test_a_merge_does_not_turn_a_rule_round(con):
    train(con, ROWS)
    rules = [("pin", "l00", "always"), ("PIN", "l01", "never")]
    create(con, "rules", rules, "keyword, label, action")
    store(con, "model", "maxent_with_rules('model', 'rules')")
    with refused("both ask for and forbid"):
        relabel(con, [("l00", "l01")])


def said(*arguments):
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code == 0, result.stderr
    return result.stderr


class TestEdit:
    @pytest.fixture(autouse=True)
    def files(self, con, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        train(con, [(text, int(label[1:])) for text, label in ROWS])
        con.execute("COPY model TO 'model.parquet'")

    def test_it_relabels_forgets_updates_and_sets_rules_in_that_order(self, con):
        Path("names.csv").write_text("Label;New_Label\n0;7\n")
        Path("rules.csv").write_text("keyword,label,action\n007,9,always\n")
        Path("new.csv").write_text("text,label\nbrand new,9\n")
        pd.DataFrame({"text": [ROWS[0][0]], "label": [7]}).to_csv("gone.csv")
        steps = "--rules rules.csv --update new.csv --forget gone.csv --relabel names.csv"
        command("edit", "model.parquet", *steps.split(), "-o", "edited.parquet")
        counts = "SELECT label, documents FROM 'edited.parquet' WHERE kind = 'label' ORDER BY label"
        assert fetch(con, counts) == [(1, 100), (2, 100), (3, 100), (7, 99), (9, 1)]
        assert scalar(con, "SELECT maxent_classify('./edited.parquet', 'w1 w2 007')") == 9

    def test_a_mistake_names_its_file_and_writes_nothing(self):
        Path("rules.csv").write_text("keyword,label,action\nvip,8,always\n")
        edit = "edit", "model.parquet", "--rules", "rules.csv", "-o"
        assert "rules.csv has the label '8'" in error_of(*edit, "edited.parquet")
        assert "input" in error_of(*edit, "model.parquet")
        assert "nothing to do" in error_of("edit", "model.parquet", "-o", "edited.parquet")
        assert sorted(path.name for path in Path().iterdir()) == ["model.parquet", "rules.csv"]

    @pytest.mark.slow
    def test_rows_may_have_weights(self, con):
        Path("new.csv").write_text("text,label,times\nbrand new,9,3\n")
        update = "--update", "new.csv", "--weight-column", "times"
        command("edit", "model.parquet", *update, "-o", "edited.parquet")
        assert scalar(con, "SELECT documents FROM 'edited.parquet' WHERE label = 9") == 3

    @pytest.mark.slow
    def test_it_says_what_is_lost_or_new(self, con):
        create(con, "cuts", [(None, 0.6)], "label, threshold")
        con.execute("COPY (FROM maxent_with_thresholds('model', 'cuts')) TO 'router.parquet'")
        Path("names.csv").write_text("label,new_label\n0,1\n")
        Path("new.csv").write_text("text,label\nbrand new,0\n")
        Path("rules.csv").write_text("keyword,label,action\nvip,1,always\n")
        steps = "--relabel names.csv --update new.csv --rules rules.csv -o ruled.parquet"
        messages = said("edit", "router.parquet", *steps.split())
        assert "thresholds were dropped" in messages
        assert "add the labels ['0']" in messages
        said("publish", "ruled.parquet", "live")
        assert "'always for vip'" in said("publish", "model.parquet", "live")


def test_a_space_after_a_comma_makes_no_twin_label(con, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train(con, ROWS)
    con.execute("COPY model TO 'model.parquet'")
    Path("names.csv").write_text("label, new_label\nl00, both \nl01,both\nl02, l03\n")
    command("edit", "model.parquet", "--relabel", "names.csv", "-o", "new.parquet")
    labels = column(con, "SELECT label FROM 'new.parquet' WHERE kind = 'label' ORDER BY label")
    assert labels == ["both", "l03"]
