"""Each peer's way to train or score, as a function of the documents' file and the model's.

The peers get what they need to be useful: Japanese text is cut into characters, as ours is.
Imports are not timed, so every peer's memory includes scikit-learn's.
"""

import os
import pickle
import re
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import fasttext
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.sparse import vstack
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.naive_bayes import BernoulliNB, MultinomialNB

CORES = os.cpu_count() or 1
_CJK = "\u3040-\u30ff\u4e00-\u9fff"
_TOKEN = f"[{_CJK}]|[^\\W{_CJK}]+"


def _pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(CORES, get_context("fork"))


def _batches(docs: Path, column: str = "text") -> Iterator[list]:
    for batch in pq.ParquetFile(docs).iter_batches(5000, columns=[column]):
        yield batch[column].to_pylist()


def _each(docs: Path, column: str = "text") -> Iterator[Any]:
    return (value for batch in _batches(docs, column) for value in batch)


@cache
def _pattern(docs: Path) -> str:
    """The plain pattern is faster, so English text gets that."""
    return _TOKEN if re.search(f"[{_CJK}]", next(_each(docs))) else r"\w+"


def _write_scores(docs: Path, parts: Iterator[tuple[Any, Any]]) -> None:
    labels, chances = (np.concatenate(column) for column in zip(*parts, strict=True))
    scores = pq.read_table(docs, columns=["id"]).append_column("label", pa.array(labels))
    pq.write_table(scores.append_column("p", pa.array(chances)), docs.with_name("scores.parquet"))


def _train_counts(docs: Path, model: Path, longest: int) -> None:
    words = CountVectorizer(token_pattern=_pattern(docs), ngram_range=(1, longest), binary=True)
    bayes = BernoulliNB().fit(words.fit_transform(_each(docs)), list(_each(docs, "label")))
    with model.open("wb") as file:
        pickle.dump((words, bayes), file, pickle.HIGHEST_PROTOCOL)


def train_unigram_counts(docs: Path, model: Path) -> None:
    _train_counts(docs, model, 1)


def train_bigram_counts(docs: Path, model: Path) -> None:
    _train_counts(docs, model, 2)


def _best(bayes: Any, values: Any) -> tuple[Any, Any]:
    chances = bayes.predict_proba(values)
    return bayes.classes_[chances.argmax(axis=1)], chances.max(axis=1)


def score_counts(docs: Path, model: Path) -> None:
    """In one call, because BernoulliNB works out its weights again at each."""
    words, bayes = pickle.loads(model.read_bytes())
    _write_scores(docs, iter([_best(bayes, words.transform(_each(docs)))]))


def _hashed(docs: Path) -> Any:
    options = {"binary": True, "norm": None, "alternate_sign": False, "dtype": np.float32}
    words = HashingVectorizer(token_pattern=_pattern(docs), ngram_range=(1, 2), **options)
    with _pool() as pool:
        return vstack(list(pool.map(words.transform, _batches(docs))))


def train_hashing(docs: Path, model: Path) -> None:
    bayes = MultinomialNB().fit(_hashed(docs), list(_each(docs, "label")))
    del bayes.feature_count_
    with model.open("wb") as file:
        pickle.dump(bayes, file, pickle.HIGHEST_PROTOCOL)


def score_hashing(docs: Path, model: Path) -> None:
    values = _hashed(docs)
    _write_scores(docs, iter([_best(pickle.loads(model.read_bytes()), values)]))


def _spaced(pattern: str, texts: list[str]) -> list[str]:
    tokens = re.compile(pattern).findall
    return [" ".join(tokens(text.lower())) for text in texts]


def train_fasttext(docs: Path, model: Path) -> None:
    lines = docs.with_name("lines.txt")
    with lines.open("w", encoding="utf-8") as file, _pool() as pool:
        texts = pool.map(partial(_spaced, _pattern(docs)), _batches(docs))
        for labels, batch in zip(_batches(docs, "label"), texts, strict=True):
            file.writelines(f"__label__{a} {b}\n" for a, b in zip(labels, batch, strict=True))
    options = {"epoch": 25, "lr": 1.0, "dim": 50, "wordNgrams": 2, "thread": CORES, "verbose": 0}
    fasttext.train_supervised(str(lines), **options).save_model(str(model))


@cache
def _fasttext_model(model: Path) -> Any:
    return fasttext.load_model(str(model))


def _fasttext_best(model: Path, pattern: str, texts: list[str]) -> tuple[Any, Any]:
    labels, chances = _fasttext_model(model).predict(_spaced(pattern, texts))
    return np.ravel(labels), np.ravel(chances)


def score_fasttext(docs: Path, model: Path) -> None:
    with _pool() as pool:
        best = partial(_fasttext_best, model, _pattern(docs))
        _write_scores(docs, pool.map(best, _batches(docs)))


def train_born(docs: Path, model: Path) -> None:
    from bornrule.sql import BornClassifierSQL
    from sqlalchemy import String

    model.unlink(missing_ok=True)
    born = BornClassifierSQL(engine=f"sqlite:///{model}", type_class=String)
    tokens = re.compile(_pattern(docs)).findall
    for texts, labels in zip(_batches(docs), _batches(docs, "label"), strict=True):
        born.partial_fit([Counter(tokens(text.lower())) for text in texts], labels)


def character_svm() -> Any:
    """A linear SVM on words, word pairs and runs of 2 to 5 characters, as sublinear tf-idf."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    words = TfidfVectorizer(token_pattern=r"\w+", ngram_range=(1, 2), sublinear_tf=True)
    pieces = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    return make_pipeline(make_union(words, pieces), LinearSVC(random_state=0))
