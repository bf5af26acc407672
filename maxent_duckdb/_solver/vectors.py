"""A vector's dimensions as features: centred, so that a NULL vector stands for the mean one."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from .arrays import Array, Sparse, weighed

# Vectors that differ by less are taken to be alike, as in _maxent_mean_vectors.
_LEAST_VARIANCE = 1e-9


@dataclass(frozen=True)
class Centring:
    """value = (number - centre) / spread, which gives the vectors a mean square length of 1."""

    centre: Array  # (D,)
    spread: float

    def undone(self, weights: Array) -> Array:
        """(1 + D, K) a constant and the weights of the numbers, from (D, K) those of the values."""
        weights = weights.astype(np.float64) / self.spread
        return np.vstack([-np.einsum("d,dk->k", self.centre, weights), weights])


def vector_values(
    vectors: pa.ChunkedArray, size: int, row_weights: Array
) -> tuple[Sparse, Centring]:
    """(D, n), with no entry for a document whose vector is NULL."""
    holders = np.flatnonzero(vectors.is_valid().to_numpy()).astype(np.int32)
    numbers = np.concatenate([chunk.flatten().to_numpy() for chunk in vectors.chunks])
    numbers = numbers.reshape(len(holders), size).T.astype(np.float64, order="C")
    weights = row_weights[holders]
    centre = weighed(numbers, weights).sum(axis=1) / weights.sum()
    numbers -= centre[:, None]
    variance = np.einsum("dn,dn->", weighed(numbers, weights), numbers) / weights.sum()
    spread = float(np.sqrt(max(variance, _LEAST_VARIANCE)))
    values = (numbers / spread).astype(np.float32).ravel()
    starts = np.arange(size + 1, dtype=np.int32 if len(values) < 2**31 else np.int64) * len(holders)
    matrix = csr_array((values, np.tile(holders, size), starts), shape=(size, len(vectors)))
    return matrix, Centring(centre, spread)
