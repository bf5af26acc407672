"""CHI and MI: how strongly each feature goes with a set of documents."""

import numpy as np
from scipy.special import xlogy

from .arrays import Array


def chi_and_mi(both: Array, with_feature: Array, in_set: int, in_all: int) -> tuple[Array, Array]:
    """χ² and mutual information (in nats) of 2 × 2 tables of document counts."""
    both, with_feature = both.astype(np.float64), with_feature.astype(np.float64)
    without_feature, outside = in_all - with_feature, in_all - in_set
    margins = with_feature * without_feature * in_set * outside
    chi = in_all * (both * in_all - with_feature * in_set) ** 2 / np.maximum(margins, 1)
    cells = both, with_feature - both, in_set - both, outside - with_feature + both
    sides = with_feature, without_feature, in_set, outside
    joint, apart = (sum(xlogy(count, count) for count in counts) for counts in (cells, sides))
    return chi, (joint - apart + xlogy(in_all, in_all)) / in_all
