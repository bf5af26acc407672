"""Small tables, random corpora and query helpers that the tests share."""

import os
import random
import subprocess
from contextlib import contextmanager

import duckdb
import pyarrow as pa
import pytest
from typer.testing import CliRunner

from maxent_duckdb._cli import app

TWO_TEAMS = [("refund my invoice", "billing"), ("app crash on login", "tech")] * 3
_MODELS = {}
PAPER = "method := 'analytic', delta := 0.5, epsilon := 0.5, calibrate := false"
PAPER_OPTIONS = {"method": "analytic", "delta": 0.5, "epsilon": 0.5, "calibrate": False}


def in_full(every, few):
    """A slow matrix runs whole only under MAXENT_FULL_TESTS."""
    return every if os.environ.get("MAXENT_FULL_TESTS") else few


def create(con, name, rows, columns="text, label"):
    """A temporary table of tuples, or of single values."""
    tuples = [row if isinstance(row, tuple) else (row,) for row in rows]
    names = columns.split(", ")
    con.register("given", pa.table(dict(zip(names, zip(*tuples, strict=True), strict=True))))
    con.execute(f"CREATE OR REPLACE TEMP TABLE {name} AS FROM given")
    con.unregister("given")


def store(con, name, query):
    con.execute(f"CREATE OR REPLACE TEMP TABLE {name} AS FROM {query}")


def train(con, rows, options="", name="model"):
    """Make the tables `docs` and `name`.

    The same rows, options and settings of DuckDB give back the first model. A test that changes
    anything else between two trainings must call `maxent_train` itself.
    """
    create(con, "docs", rows)
    key = repr(rows), options, *fetch(con, "SELECT name, value FROM duckdb_settings()")
    # Keywords are in a table, which may have changed.
    if key not in _MODELS or "keywords" in options:
        trained = con.sql(f"FROM maxent_train('docs'{options and ', '}{options})")
        _MODELS[key] = trained.to_arrow_table()
    con.register("given", _MODELS[key])
    store(con, name, "given")
    con.unregister("given")


def inbox(con, texts):
    create(con, "inbox", list(enumerate(texts)), "id, text")


def fetch(con, query):
    return con.execute(query).fetchall()


def column(con, query):
    return [value for (value,) in fetch(con, query)]


def scalar(con, query):
    [value] = column(con, query)
    return value


def records(con, query):
    result = con.execute(query)
    names = [description[0] for description in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def info(con, model="model"):
    [row] = records(con, f"FROM maxent_info('{model}')")
    return row


def probabilities(con, texts, model="model"):
    """A row for each text, a column for each label in order."""
    inbox(con, texts)
    return column(
        con,
        f"""SELECT list(probability ORDER BY candidate_label)
        FROM maxent_probabilities('{model}', 'inbox') GROUP BY id ORDER BY id""",
    )


def predictions(con, texts, model="model"):
    inbox(con, texts)
    return column(
        con, f"SELECT predicted_label FROM maxent_predict('{model}', 'inbox') ORDER BY id"
    )


def evaluate(con, rows):
    create(con, "fresh", rows)
    return records(con, "FROM maxent_evaluate('model', 'fresh')")[0]


@contextmanager
def refused(message):
    with pytest.raises(duckdb.Error, match=message):
        yield


def command(*arguments):
    """What maxent-duckdb prints to standard output. It must succeed."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def error_of(*arguments):
    """The sentence with which maxent-duckdb refuses."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert (result.exit_code, result.stdout) == (1, "")
    sentence = result.stderr.splitlines()[-1]
    assert sentence.startswith("Error: ")
    return sentence


def run(*arguments):
    """What a program prints. It must succeed."""
    done = subprocess.run(list(map(str, arguments)), capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


def saved_script(folder, code):
    """Under `python -c`, DuckDB draws a progress bar into the output of a slow query."""
    path = folder / "client.py"
    path.write_text(code, "utf-8")
    return path


def corpus(documents, labels=3, seed=0, words=8, vocabulary=40, signal=0.35):
    """Distinct texts. A share `signal` of their words come from their label's own part."""
    chance = random.Random(seed)
    part = vocabulary // labels
    rows = {}
    while len(rows) < documents:
        label = len(rows) % labels
        picks = [
            label * part + chance.randrange(part)
            if chance.random() < signal
            else chance.randrange(vocabulary)
            for _ in range(chance.randint(words // 2, words))
        ]
        rows.setdefault(" ".join(f"w{pick}" for pick in picks), f"l{label:02}")
    return list(rows.items())


def tagged_corpus(documents, seed=0):
    """Texts with up to three labels, each of which brings words of its own."""
    chance = random.Random(seed)
    rows = []
    for _ in range(documents):
        tags = [tag for tag in "abc" if chance.random() < 0.4] or [chance.choice("abc")]
        words = [f"{tag}{chance.randrange(5)}" for tag in tags for _ in range(3)]
        words += [f"w{chance.randrange(30)}" for _ in range(4)]
        chance.shuffle(words)
        rows.append((" ".join(words), tags))
    return rows
