"""Counts to feature values, as docs/model-format.md defines them."""

import numpy as np

from .arrays import Array, Sparse, holders, with_data
from .corpus import Corpus
from .evidence import Kind


def frequencies(occurrences: Array, values: str) -> Array:
    if values == "tfidf":
        return 1 + np.log(occurrences, dtype=np.float64)
    return occurrences if values == "relative" else np.ones_like(occurrences)


def feature_scales(corpus: Corpus, values: str) -> Array:
    """(F,) the smoothed idf, or 1. It is 0 for a feature that these rows lack."""
    documents = holders(corpus.counts, corpus.row_weights)
    idf = 1 + np.log((1 + corpus.row_weights.sum()) / (1 + documents))
    has_idf = (corpus.kinds <= Kind.SUBWORDS) & (values == "tfidf")
    return np.where(documents > 0, np.where(has_idf, idf, 1.0), 0.0)


def feature_values(corpus: Corpus, values: str, scales: Array, precision: type) -> Sparse:
    """(F, n). Words and phrases make the text's length, which divides them and the subwords."""
    counts = corpus.counts
    text, divided = (slice(counts.indptr[corpus.rows(kind).stop]) for kind in list(Kind)[:2])
    numbers = counts.data.astype(np.float64)
    numbers[text] = frequencies(numbers[text], values)
    numbers *= np.repeat(scales, np.diff(counts.indptr))
    if values != "binary":
        lengths = corpus.lengths
        if values == "tfidf":
            in_text = corpus.copies * (corpus.kinds == Kind.TEXT)
            lengths = np.sqrt(in_text @ with_data(counts, numbers**2))
        numbers[divided] /= np.maximum(lengths, 1)[counts.indices[divided]]
    return with_data(counts, numbers.astype(precision))
