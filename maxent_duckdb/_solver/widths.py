"""The widths A = B of equation 1, for W = 1 and times n."""

import numpy as np

from .arrays import Array, Sparse, holders, presence, weighed


def unit_widths(kind: str, values: Sparse, targets: Array, row_weights: Array) -> Array:
    """(F, 1) of ones for `single`; (F, K) for `bayes`.

    A pair's expectation is θ · Σ_x value / n, where θ is the label's chance in a document with the
    feature. Of d such documents, s have the label, so a uniform prior gives θ ~ Beta(s+1, d-s+1).
    The `bayes` width is the standard deviation that this gives the expectation.
    """
    if kind == "single":
        return np.ones((values.shape[0], 1), values.dtype)
    documents = holders(values, row_weights).astype(values.dtype)[:, None]
    chance = (presence(values) @ weighed(targets, row_weights).T + 1) / (documents + 2)
    sums = weighed(abs(values), row_weights).sum(axis=1)
    return sums[:, None] * np.sqrt(chance * (1 - chance) / (documents + 3))
