"""Test accuracy beside the first paper's settings, scikit-learn and fastText.

CORPORA is a folder of Parquet files with `text`, `label` (or a list, `labels`) and `split`.
Everything learns from `train`, with the same tokens, unigrams and bigrams, and is judged on `test`.
The score is micro-F1, which is accuracy when each row has one label. A corpus is lopsided if it has
over ten labels, and its largest has 50 times the rows of its smallest.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from measuring import connect, measure, print_header, print_row

import maxent_duckdb as mx

PAPER = {"method": "analytic", "delta": 0.5, "epsilon": 0.5, "calibrate": False}
QUICK_BYTES = 700_000
# How far the default may trail the SVM in the quick run, in points, before CI fails.
QUICK_MARGIN = 2.5


def ours(corpus: Path, options: dict[str, Any]) -> dict[str, float]:
    con = connect(corpus)
    started = time.perf_counter()
    mx.train(con, "train", "model", **options)
    seconds = time.perf_counter() - started
    query = "SELECT micro_f1, macro_f1, calibration_error FROM maxent_evaluate('model', 'test')"
    [(score, macro, error)] = con.sql(query).fetchall()
    figures = {"score": 100 * score, "macro-F1": 100 * macro, "error": error, "seconds": seconds}
    return figures | (_rare_labels(con) | _paths(con) if kind_of(corpus) == "Lopsided" else {})


def kind_of(corpus: Path) -> str:
    if "labels" in pq.read_schema(corpus).names:
        return "Tags"
    sizes = pq.read_table(corpus, columns=["label"]).to_pandas()["label"].value_counts()
    return "Lopsided" if sizes.max() >= 50 * sizes.min() and len(sizes) > 10 else "Even"


def _rare_labels(con: duckdb.DuckDBPyConnection) -> dict[str, float]:
    """The test rows that are given a label with at most 30 training rows."""
    [figures] = con.sql("""
        SELECT count(*), 100 * avg(probability), 100 * avg((label = predicted_label)::INTEGER)
        FROM maxent_predict('model', 'test')
        WHERE predicted_label IN (SELECT label FROM train GROUP BY label HAVING count(*) <= 30)
    """).fetchall()
    return dict(zip(["rare rows", "rare claimed", "rare right"], figures, strict=True))


def _paths(con: duckdb.DuckDBPyConnection) -> dict[str, float]:
    """At a floor of 0.9, if the labels are paths."""
    if not con.sql("FROM train WHERE contains(label, ' > ') LIMIT 1").fetchall():
        return {}
    [figures] = con.sql("""
        SELECT
            100 * count(predicted_path) / count(*),
            100 * avg(prefix(label || ' > ', predicted_path || ' > ')::INTEGER),
            100 * avg(coalesce(predicted_path IN (SELECT label FROM train), false)::INTEGER)
        FROM maxent_predict_path('model', 'test')
    """).fetchall()
    return dict(zip(["given a path", "path right", "given a leaf"], figures, strict=True))


def _tokenised(corpus: Path) -> list[tuple[list[str], list[Any]]]:
    con, splits = connect(corpus), []
    for split in ("train", "test"):
        query = f"SELECT array_to_string(maxent_tokens(text), ' '), label FROM {split}"
        texts, labels = con.sql(query + " ORDER BY md5(text)").to_arrow_table().columns
        splits.append((texts.to_pylist(), labels.to_pylist()))
    return splits


def _f1(truths: list[Any], choices: list[Any]) -> dict[str, float]:
    from sklearn.metrics import f1_score
    from sklearn.preprocessing import MultiLabelBinarizer

    sets = [[set(map(str, np.atleast_1d(one))) for one in side] for side in (truths, choices)]
    matrices = list(map(MultiLabelBinarizer().fit(sets[0] + sets[1]).transform, sets))
    means = {"score": "micro", "macro-F1": "macro"}
    return {name: 100 * f1_score(*matrices, average=mean) for name, mean in means.items()}


def _pieces(tokens: str) -> list[str]:
    """Runs of four characters in each word, and of three tokens in scripts without spaces."""
    words = tokens.split()
    pieces = [f"<{word}>"[at : at + 4] for word in words for at in range(len(word) - 1)]
    if tokens.isascii():
        return pieces
    triples = zip(words, words[1:], words[2:], strict=False)
    return pieces + [" ".join(three) for three in triples if min(three) >= "\u0e00"]


def linear_svm(corpus: Path, with_subwords: bool) -> dict[str, float]:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import make_union
    from sklearn.preprocessing import MultiLabelBinarizer
    from sklearn.svm import LinearSVC

    (texts, labels), (test_texts, truths) = _tokenised(corpus)
    words = TfidfVectorizer(token_pattern=r"\S+", ngram_range=(1, 2), sublinear_tf=True)
    if with_subwords:
        words = make_union(words, TfidfVectorizer(analyzer=_pieces, sublinear_tf=True))
    values, test_values = words.fit_transform(texts), words.transform(test_texts)
    svm = LinearSVC(random_state=0)
    if not isinstance(labels[0], list):
        return _f1(truths, svm.fit(values, labels).predict(test_values))
    columns = MultiLabelBinarizer().fit(labels)
    svms = OneVsRestClassifier(svm).fit(values, columns.transform(labels))
    scores = svms.decision_function(test_values)
    chosen = (scores > 0) | (scores == scores.max(axis=1, keepdims=True))
    return _f1(truths, columns.inverse_transform(chosen))


def fast_text(corpus: Path, _: object) -> dict[str, float]:
    """Its time leaves out tokenising."""
    import fasttext

    (texts, labels), (test_texts, truths) = _tokenised(corpus)
    is_multi_label = isinstance(labels[0], list)
    names = sorted({str(one) for label in labels for one in np.atleast_1d(label)})
    tags = {name: f"__label__{number}" for number, name in enumerate(names)}
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        for text, label in zip(texts, labels, strict=True):
            print(*(tags[str(one)] for one in np.atleast_1d(label)), text, file=file)
        file.flush()
        started = time.perf_counter()
        model = fasttext.train_supervised(
            file.name,
            **{"epoch": 25, "lr": 1.0, "dim": 50, "wordNgrams": 2, "thread": 2},
            **{"loss": "ova" if is_multi_label else "softmax", "verbose": 0},
        )
        seconds = time.perf_counter() - started
    choices = [
        [
            names[int(tag.removeprefix("__label__"))]
            for place, tag in enumerate(ranked)
            if place == 0 or (is_multi_label and chances[place] >= 0.5)
        ]
        for ranked, chances in zip(*model.predict(test_texts, k=-1), strict=True)
    ]
    return _f1(truths, choices) | {"seconds": seconds}


CONTENDERS = {
    "Paper": (ours, PAPER),
    "Default": (ours, {}),
    "Inequality": (ours, {"method": "inequality"}),
    "fastText": (fast_text, None),
    "SVM": (linear_svm, False),
    "SVM with subwords": (linear_svm, True),
}
FIGURES = {
    "score": ".1f", "macro-F1": ".1f", "error": ".3f", "seconds": ".1f", "GB": ".1f",
    "rare rows": ".0f", "rare claimed": ".0f", "rare right": ".0f",
    "given a path": ".1f", "path right": ".1f", "given a leaf": ".1f",
}  # fmt: skip


def print_tables(results: pd.DataFrame) -> None:
    """A table for each figure, with a row for each corpus and a column for each contender."""
    for figure, form in FIGURES.items():
        if figure not in results:
            continue
        table = results.pivot_table(figure, ["kind", "corpus"], "contender", sort=False)
        print_header(figure, *table.columns)
        for kind, rows in table.groupby("kind"):
            for (_, corpus), cells in rows.iterrows():
                print_row(corpus, *(format(cell, form) for cell in cells))
            print_row(f"{kind}: mean", *(format(cell, form) for cell in rows.mean()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("names", nargs="*", help="only these corpora")
    parser.add_argument("--quick", action="store_true", help="small files; fail if far behind")
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, help="only these contenders")
    given = parser.parse_args()
    names = ["Paper", "Default", "SVM"] if given.quick else given.only or list(CONTENDERS)
    corpora = [
        path
        for path in sorted(given.corpora.glob("*.parquet"), key=lambda path: path.stat().st_size)
        if path.stem in (given.names or [path.stem])
        and (not given.quick or path.stat().st_size < QUICK_BYTES)
    ]
    if not corpora:
        parser.error(f"there is no such corpus in {given.corpora}")

    rows = []
    for corpus in corpora:
        for name in names:
            run = measure(CONTENDERS[name][0], corpus, CONTENDERS[name][1])
            if run.stopped:
                sys.exit(f"{name} on {corpus.stem}: {run.stopped}")
            about = {"kind": kind_of(corpus), "corpus": corpus.stem, "contender": name}
            rows.append(about | run.result | {"GB": run.gigabytes})
            print(corpus.stem, name, f"{run.result['score']:.1f}", sep="\t", file=sys.stderr)
    results = pd.DataFrame(rows)
    print_tables(results)
    means = results.groupby("contender")["score"].mean()
    if given.quick and means["Default"] < means["SVM"] - QUICK_MARGIN:
        sys.exit(f"The default is over {QUICK_MARGIN} points behind the SVM.")


if __name__ == "__main__":
    main()
