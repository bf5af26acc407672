"""The training rows as counts, before any weighting."""

from dataclasses import dataclass, replace

import numpy as np

from .arrays import Array, Sparse, with_data
from .evidence import Kind

FOLDS = 5


@dataclass(frozen=True)
class Corpus:
    counts: Sparse  # (F, n) N(x, w); for a subword, its words' frequencies; for a vector, values
    kinds: Array  # (F,) of Kind, in order
    lengths: Array  # (n,) N(x), which includes features under min_count
    targets: Array  # (K, n) of bool
    multi_label: bool
    folds: Array  # (n,) from 0 to FOLDS - 1
    left_out: Array  # (FOLDS, n) of bool: a fold's own rows, their groups and their copies
    copies: Array  # (F,) how many features each row stands for
    row_weights: Array  # (n,) how many times each document counts

    @property
    def blocks(self) -> list[slice]:
        """The labels that are fitted together: all under a softmax, or each alone."""
        if self.multi_label:
            return [slice(label, label + 1) for label in range(len(self.targets))]
        return [slice(None)]

    @property
    def work(self) -> int:
        """About how many multiplications a pass over the rows takes."""
        return (self.counts.nnz + 10 * sum(self.counts.shape)) * len(self.targets)

    def rows(self, kind: Kind) -> slice:
        return slice(*np.searchsorted(self.kinds, [kind, kind + 1]).tolist())

    def part(self, chosen: Array) -> "Corpus":
        return replace(
            self,
            counts=self.counts[:, chosen],
            lengths=self.lengths[chosen],
            targets=self.targets[:, chosen],
            folds=self.folds[chosen],
            left_out=self.left_out[:, chosen],
            row_weights=self.row_weights[chosen],
        )


def merge_copies(corpus: Corpus) -> tuple[Corpus, Array]:
    """Keep one of each set of features of a kind with the same counts, and say which each became.

    Most phrases occur in one document only. Copies have equal weights at an optimum, so one
    variable can stand for their sum, with the same width and 1/copies of the 2-norm term.
    """
    counts = corpus.counts
    salts = np.random.default_rng(0).integers(2**64, size=counts.shape[1], dtype=np.uint64)
    # A count's low bits are mostly zeros, which would shorten the hash.
    bits = counts.data.view(np.uint32) * np.uint64(0x9E3779B97F4A7C15)
    hashes = with_data(counts, bits ^ bits >> 32) @ salts
    hashes = corpus.kinds.astype(np.uint64) << 62 | hashes >> 2
    _, first, rows, copies = np.unique(
        hashes, return_index=True, return_inverse=True, return_counts=True
    )
    return replace(corpus, counts=counts[first], kinds=corpus.kinds[first], copies=copies), rows
