"""Test accuracy beside the first paper's settings, scikit-learn and fastText.

CORPORA is a folder of Parquet files with `text`, `label` (or a list, `labels`) and `split`.
Everything learns from `train`, with the same tokens, unigrams and bigrams, and is judged on `test`.
The score is micro-F1, which is accuracy when each row has one label.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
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
    query = "SELECT micro_f1, calibration_error FROM maxent_evaluate('model', 'test')"
    [(score, error)] = con.sql(query).fetchall()
    return {"score": 100 * score, "error": error, "seconds": seconds}


def _tokenised(corpus: Path) -> list[tuple[list[str], list[Any]]]:
    con, splits = connect(corpus), []
    for split in ("train", "test"):
        query = f"SELECT array_to_string(maxent_tokens(text), ' '), label FROM {split}"
        texts, labels = con.sql(query + " ORDER BY md5(text)").to_arrow_table().columns
        splits.append((texts.to_pylist(), labels.to_pylist()))
    return splits


def _micro_f1(truths: list[Any], choices: list[Any]) -> float:
    pairs = [
        (set(map(str, np.atleast_1d(truth))), set(map(str, np.atleast_1d(chosen))))
        for truth, chosen in zip(truths, choices, strict=True)
    ]
    return 200 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)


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
        return {"score": _micro_f1(truths, svm.fit(values, labels).predict(test_values))}
    columns = MultiLabelBinarizer().fit(labels)
    svms = OneVsRestClassifier(svm).fit(values, columns.transform(labels))
    scores = svms.decision_function(test_values)
    chosen = (scores > 0) | (scores == scores.max(axis=1, keepdims=True))
    return {"score": _micro_f1(truths, columns.inverse_transform(chosen))}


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
    return {"score": _micro_f1(truths, choices), "seconds": seconds}


CONTENDERS = {
    "Paper": (ours, PAPER),
    "Default": (ours, {}),
    "Inequality": (ours, {"method": "inequality"}),
    "fastText": (fast_text, None),
    "SVM": (linear_svm, False),
    "SVM with subwords": (linear_svm, True),
}
DETAILS = [
    *[(name, "error", ".3f") for name in ("Paper", "Default", "Inequality")],
    *[(name, "seconds", ".1f") for name in ("Default", "Inequality", "fastText")],
    ("Inequality", "GB", ".1f"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("names", nargs="*", help="only these corpora")
    parser.add_argument("--quick", action="store_true", help="small files; fail if far behind")
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, help="only these contenders")
    given = parser.parse_args()
    names = ["Paper", "Default", "SVM"] if given.quick else given.only or list(CONTENDERS)
    columns = [(name, "score", ".1f") for name in names]
    columns += [column for column in DETAILS if column[0] in names]
    corpora = [
        path
        for path in sorted(given.corpora.glob("*.parquet"), key=lambda path: path.stat().st_size)
        if path.stem in (given.names or [path.stem])
        and (not given.quick or path.stat().st_size < QUICK_BYTES)
    ]
    if not corpora:
        parser.error(f"there is no such corpus in {given.corpora}")

    print_header("Corpus", *(f"{name} {key}".removesuffix(" score") for name, key, _ in columns))
    single_label = []
    for corpus in corpora:
        row = {}
        for name in names:
            run = measure(CONTENDERS[name][0], corpus, CONTENDERS[name][1])
            if run.stopped:
                sys.exit(f"{name} on {corpus.stem}: {run.stopped}")
            row[name] = run.result | {"GB": run.gigabytes}
        print_row(corpus.stem, *(format(row[name][key], form) for name, key, form in columns))
        if "label" in pq.read_schema(corpus).names:
            single_label.append(row)

    def mean(name: str, key: str) -> float:
        return float(np.mean([row[name][key] for row in single_label]))

    if single_label:
        print_row("Mean, one label", *(format(mean(n, key), form) for n, key, form in columns))
    if given.quick and mean("Default", "score") < mean("SVM", "score") - QUICK_MARGIN:
        sys.exit(f"The default is over {QUICK_MARGIN} points behind the SVM.")


if __name__ == "__main__":
    main()
