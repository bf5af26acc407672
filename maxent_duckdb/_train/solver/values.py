"""Counts to feature values, as docs/model-format.md defines them."""

import numpy as np

from .arrays import Array, Sparse, with_data
from .corpus import Corpus


def feature_scales(corpus: Corpus, kind: str) -> Array:
    """(F,) the smoothed idf, or 1. It is 0 for a feature that these rows lack."""
    documents = np.diff(corpus.counts.indptr)
    idf = 1 + np.log((1 + corpus.counts.shape[1]) / (1 + documents))
    return np.where(documents > 0, idf if kind == "tfidf" else 1.0, 0.0)


def feature_values(corpus: Corpus, kind: str, scales: Array, precision: type) -> Sparse:
    """(F, n)"""
    counts = corpus.counts
    documents, sizes = counts.indices, np.diff(counts.indptr)
    values = np.repeat(scales, sizes)
    if kind == "relative":
        values *= counts.data / corpus.lengths[documents]
    elif kind == "tfidf":
        values *= 1 + np.log(counts.data, dtype=np.float64)
        squares = corpus.copies @ with_data(counts, values**2)
        values /= np.sqrt(np.maximum(squares, 1e-300))[documents]
    return with_data(counts, values.astype(precision))
