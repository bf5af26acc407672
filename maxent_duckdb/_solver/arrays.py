"""Types and small sums that the solver shares."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Array: TypeAlias = NDArray[Any]
Sparse: TypeAlias = csr_array


def dot(left: Array, right: Array) -> float:
    """The inner product without BLAS, whose rounding depends on its thread count."""
    return float(np.einsum("i,i", left, right))


def total(numbers: Array) -> float:
    return float(numbers.sum(dtype=np.float64))


def with_data(matrix: Sparse, data: Array) -> Sparse:
    """Other numbers in the same places. The index arrays are shared, not copied."""
    return csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def squared(matrix: Sparse) -> Sparse:
    return with_data(matrix, matrix.data**2)


def presence(matrix: Sparse) -> Sparse:
    return with_data(matrix, np.ones_like(matrix.data))


def largest(numbers: Array, count: int) -> Array:
    """The places of the `count` largest numbers, in place order. Ties go to the first."""
    if count >= len(numbers):
        return np.arange(len(numbers))
    if count == 0:
        return np.arange(0)
    least = np.partition(numbers, -count)[-count]
    chosen = numbers > least
    chosen[np.flatnonzero(numbers == least)[: count - np.count_nonzero(chosen)]] = True
    return np.flatnonzero(chosen)
