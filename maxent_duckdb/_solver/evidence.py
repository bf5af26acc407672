"""The kinds of evidence in a row, and how the scorer's keys name them."""

from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .arrays import Array

_MARK = chr(31)


class Kind(IntEnum):
    """Features are kept in this order."""

    TEXT = 0
    SUBWORDS = 1
    COLUMNS = 2
    VECTOR = 3


def key(evidence: str, spelling: object) -> str:
    return f"{_MARK}{evidence}{_MARK}{spelling}"


def evidence_of(keys: pa.Array) -> pa.DictionaryArray:
    """As _maxent_evidence_of: words, phrases, subwords, column 1, number 1, vector."""
    of_text = pc.if_else(pc.match_substring(keys, " "), "phrases", "words")
    is_marked = pc.starts_with(keys, _MARK)
    marked = pc.list_element(pc.split_pattern(keys.filter(is_marked), _MARK, max_splits=2), 1)
    return pc.replace_with_mask(of_text, is_marked, marked.cast(pa.string())).dictionary_encode()


def is_among(evidence: pa.DictionaryArray, *prefixes: str) -> Array:
    names = evidence.dictionary.to_pylist()
    is_named = np.array([name.startswith(prefixes) for name in names], bool)
    return is_named[evidence.indices.to_numpy()]
