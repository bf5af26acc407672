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


def weighed(numbers: Any, row_weights: Array | float) -> Any:
    """A dense or sparse (…, n) array with each row's part times its weight; not always a copy."""
    if np.all(row_weights == 1):
        return numbers
    factors = np.asarray(row_weights, numbers.dtype)
    if isinstance(numbers, np.ndarray):
        return numbers * factors
    return with_data(numbers, numbers.data * factors[numbers.indices])


def holders(matrix: Sparse, row_weights: Array) -> Array:
    """(F,) the summed weights of the rows that have each feature."""
    if np.all(row_weights == 1):
        return np.diff(matrix.indptr)
    return with_data(matrix, row_weights[matrix.indices]).sum(axis=1)


def whole(row_weights: Array) -> Array:
    """Where rows are counted in whole numbers, a fraction is rounded up, as in SQL."""
    return np.ceil(row_weights).astype(np.int64)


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
