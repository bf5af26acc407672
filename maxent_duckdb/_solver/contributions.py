"""What each kind of evidence contributes, measured as _maxent_shares does."""

import numpy as np

from .arrays import Array, Sparse, weighed


def leads(weights: Array, values: Sparse, targets: Array, row_weights: Array | float = 1) -> Array:
    """(F,) what each feature adds to the mean score of true labels, less that of the others."""
    targets, others = weighed(targets, row_weights), weighed(1 - targets, row_weights)
    contrast = targets / max(targets.sum(), 1) - others / max(others.sum(), 1)
    return np.einsum("fk,fk->f", weights, values @ contrast.T)


def shares(feature_leads: Array, groups: Array) -> list[float]:
    """Each group's part in the whole lead. One that misleads has none."""
    summed = np.maximum(np.bincount(groups, feature_leads), 0)
    return (summed / (summed.sum() or 1)).round(3).tolist()
