"""What the commands print: lines of CSV and JSON, the help, and how train ends."""

import csv
import io
import json
import random
import re
import shlex
import tomllib
from collections import Counter
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import typer.main
from support import command, corpus, info, tagged_corpus
from typer.testing import CliRunner

from maxent_duckdb._cli import app
from maxent_duckdb._cli.help import SECTIONS
from maxent_duckdb._cli.output import Format, emit

COMMANDS = typer.main.get_command(app).commands


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def awkward_rows(count):
    chance = random.Random(0)

    def text():
        return "".join(chance.choices("a1.,\"'\\\r\n\t =+-@#é返\0", k=chance.randrange(4)))

    def number():
        return chance.uniform(-1, 1) * 10.0 ** chance.randint(-20, 20)

    makers = {
        '=a,"b': text,
        "number": number,
        "whole": lambda: chance.randint(-(2**63), 2**63 - 1),
        "flag": lambda: chance.random() < 0.5,
        "texts": lambda: [text() for _ in range(chance.randrange(3))],
        "nested": lambda: {'k"': [number(), None], "it's": text()},
    }
    return [
        {name: make() if chance.random() < 0.9 else None for name, make in makers.items()}
        for _ in range(count)
    ]


def as_cell(value):
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    is_formula = isinstance(value, str) and re.match(r"(?![-+][\d.]*\Z)[-+=@\t\r]", value)
    return f"'{value}" if is_formula else value


@pytest.mark.parametrize(("count", "columns"), [(5000, 6), (50, 1), (0, 6)])
def test_lines_are_those_that_python_writes(capsys, count, columns):
    table = pa.Table.from_pylist(awkward_rows(5000)).select(range(columns))[:count]
    rows, expected = table.to_pylist(), io.StringIO()
    lines = [table.column_names, *(row.values() for row in rows)]
    csv.writer(expected).writerows(map(as_cell, line) for line in lines)
    emit(duckdb.from_arrow(table), Format.csv)
    assert capsys.readouterr().out.split("\n") == expected.getvalue().split("\n")
    emit(duckdb.from_arrow(table), Format.json)
    assert json.loads(capsys.readouterr().out) == rows


def test_the_version_is_the_package_s_and_duckdb_s():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    ours = project["project"]["version"]
    assert command("--version") == f"maxent-duckdb {ours}, DuckDB {duckdb.__version__}\n"


def sections(printed, entry):
    found = re.findall(r"(?m)^(\S.*):\n((?:  .*\n)+)", printed)
    return {title: re.findall(entry, lines) for title, lines in found}


def test_help_lists_each_command_under_one_task():
    tasks = sections(command("--help"), r"(?m)^  ([a-z-]+)")
    del tasks["Options"]
    assert next(iter(tasks.values())) == ["demo", "train", "predict", "explain"]
    assert sorted(name for names in tasks.values() for name in names) == sorted(COMMANDS)


def test_train_s_help_goes_from_everyday_options_to_the_papers():
    _, everyday, *_, last = sections(command("train", "--help"), r"(?m)^  (-[\w-]+)").values()
    assert {"--text-column", "--label-column", "-o", "--min-precision"} <= set(everyday)
    assert {"--alpha", "--epsilon", "--width", "--mi-weight"} <= set(last)
    names = {parameter.name for parameter in COMMANDS["train"].params}
    assert set(" ".join(SECTIONS.values()).split()) <= names


def test_help_names_the_arguments_as_the_manual_does():
    printed = command("train", "--help")
    assert printed.splitlines()[0].endswith("train [OPTIONS] SOURCE [SOURCE]...")
    assert re.search(r"(?m)^  SOURCE +A file", printed)


def train(rows, *options):
    texts, labels = zip(*rows, strict=True)
    pq.write_table(pa.table({"text": texts, "label": labels}), "rows.parquet")
    return command("train", "rows.parquet", *options, "-o", "my model.parquet")


def run_the_next_command(printed):
    _, *words = shlex.split(printed.splitlines()[-1].replace("SOURCE", "rows.parquet"))
    command(*words)
    assert Path(words[-1]).stat().st_size
    return words[0]


def test_train_ends_with_accuracy_evidence_and_a_command_that_runs(con):
    rows = [(text, "rare\x1b" if label == "l00" else "usual\x1b") for text, label in corpus(90)]
    printed = train([*rows, ("w1 w2", None)])
    model = info(con, "./my model.parquet")
    assert f"is right on {model['held_out_accuracy']:.1%} of held-out rows" in printed
    assert r"commonest label, 'usual\x1b', would get 66.7%" in printed
    assert f"words ({model['contributions']['words']:.0%})" in printed
    assert "route" not in printed
    assert run_the_next_command(printed) == "predict"


@pytest.mark.slow
def test_predict_counts_the_rows_that_it_knows_nothing_of():
    train(corpus(60))
    predict = ["predict", "my model.parquet", "rows.parquet", "-o", "out.csv"]
    assert CliRunner().invoke(app, predict).stderr == "Wrote out.csv.\n"
    pq.write_table(pa.table({"text": [corpus(1)[0][0], "", "ζζζ"]}), "rows.parquet")
    assert "knows nothing (known_features is 0): 2." in CliRunner().invoke(app, predict).stderr


@pytest.mark.slow
def test_cross_validate_gives_the_accuracy_of_the_rows_that_it_writes():
    texts, labels = zip(*corpus(90, signal=0.1), strict=True)
    pq.write_table(pa.table({"text": texts, "label": labels}), "rows.parquet")
    said = CliRunner().invoke(app, ["cross-validate", "rows.parquet", "-o", "held.parquet"]).stderr
    held = pq.read_table("held.parquet").to_pandas()
    right = (held["label"] == held["predicted_label"]).mean()
    assert 0 < right < 1
    assert f"exactly right on {right:.1%} of the held-out rows" in said


def test_tags_are_judged_against_the_commonest_set():
    rows = [(text, tags[:: (-1) ** at]) for at, (text, tags) in enumerate(tagged_corpus(60))]
    rows += [(f"a1 b2 w{at}", ["a", "b"][:: (-1) ** at]) for at in range(20)]
    [(tags, count)] = Counter(frozenset(tags) for _, tags in rows).most_common(1)
    assert tags == {"a", "b"}
    assert f"set of tags, 'a' and 'b', would get {count / 80:.1%}" in train(rows)


@pytest.mark.slow
def test_train_gives_its_threshold_or_says_that_it_has_none(con):
    rows = corpus(300, signal=0.8)
    printed = train(rows, "--min-precision", 0.8)
    [threshold] = set(info(con, "./my model.parquet")["thresholds"].values())
    assert f"from a probability of {threshold:.4f}, which proved a precision of 0.8" in printed
    assert run_the_next_command(printed) == "route"
    printed = train(rows, "--min-precision", 0.9999)
    assert "no threshold proved a precision of 0.9999" in printed
    assert run_the_next_command(printed) == "predict"


@pytest.mark.slow
def test_a_model_of_keywords_alone_claims_no_accuracy():
    Path("keywords.csv").write_text("label,keyword\nlow,w1\nhigh,w30\n")
    printed = train([(text, None) for text, _ in corpus(90)], "--keywords", "keywords.csv")
    assert "accuracy is unknown" in printed
    assert run_the_next_command(printed) == "suggest"
