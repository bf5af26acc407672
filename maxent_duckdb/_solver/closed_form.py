"""The multinomial closed form on the solver's own feature values, as a guide to it."""

from dataclasses import dataclass
from math import log

import numpy as np
from scipy.special import entr

from .arrays import Array, Sparse, holders, weighed
from .evidence import Kind

# Each label's own distribution and its complement's, lightly and heavily smoothed.
FORMS = (
    (Kind.TEXT, "own", 0.003),
    (Kind.TEXT, "own", 0.1),
    (Kind.TEXT, "complement", 0.003),
    (Kind.TEXT, "complement", 0.1),
    (Kind.TEXT, "selective", 0.02),
    (Kind.SUBWORDS, "even", 0.1),
    (Kind.SUBWORDS, "selective", 0.02),
)
_GUIDE_SMOOTHING = 0.1


@dataclass(frozen=True)
class Terms:
    """Weights in the model table's three parts, which add up. `pairs` is 0 if unseen."""

    unseen: Array  # (K,)
    shared: Array  # (F,)
    pairs: Array  # (F, K)

    def table(self, text: slice = slice(None)) -> Array:
        """Only the rows of the `text` take the unseen weight."""
        table = self.pairs + self.shared[:, None]
        table[text] += self.unseen
        return table

    def add(self, share: float, other: "Terms", rows: slice) -> None:
        self.unseen[:] += share * other.unseen
        self.shared[rows] += share * other.shared
        self.pairs[rows] += share * other.pairs


class ClosedForm:
    def __init__(self, values: Sparse, targets: Array, copies: Array, row_weights: Array) -> None:
        counted = weighed(values, row_weights)
        self.mass = counted @ targets.T
        self.feature_mass = counted.sum(axis=1)
        self.copies = np.where(self.feature_mass > 0, copies, 0)
        self.label_mass = np.einsum("f,fk->k", self.copies, self.mass)
        self.all_mass = (self.copies * self.feature_mass).sum()
        # Smoothing is stated for values of about 0.2, as tf-idf gives to a short text.
        is_slight = values.nnz and values.data.max() < 1
        self.unit = 1.0
        if is_slight:
            mean_weight = float(holders(values, row_weights).sum()) / values.nnz
            self.unit = min(1.0, 5 * float(counted.data.mean()) / mean_weight)

    def terms(self, form: str, smoothing: float) -> Terms:
        """ln θ(M) for `own`, or -ln θ(R) for `complement`; see docs/methods.md."""
        alpha = smoothing * self.unit
        padding = alpha * max(self.copies.sum(), 1)
        if form in ("even", "selective"):
            return self._evened(alpha, padding, form == "selective")
        if form == "own":
            unseen = np.log(alpha / (self.label_mass + padding))
            return Terms(unseen, np.zeros_like(self.feature_mass), np.log1p(self.mass / alpha))
        everywhere = self.feature_mass[:, None]
        elsewhere = np.maximum(everywhere - self.mass, 0)
        return Terms(
            np.log(np.maximum(self.all_mass - self.label_mass, 0) + padding),
            -np.log(self.feature_mass + alpha),
            np.log((everywhere + alpha) / (elsewhere + alpha)),
        )

    def _evened(self, alpha: float, padding: float, is_selective: bool) -> Terms:
        """`own` against all labels, as if they were of one size, which needs no unseen weight.

        `selective` multiplies that by 1 - the feature's entropy over labels / ln(labels).
        """
        size = self.label_mass.mean() + padding
        usual = self.feature_mass * (size / (self.all_mass + padding))
        evened = self.mass * (size / (self.label_mass + padding))
        shared, pairs = -np.log1p(usual / alpha), np.log1p(evened / alpha)
        if is_selective:
            evened /= np.maximum(evened.sum(axis=1, keepdims=True), 1e-30)
            selectivity = 1 - entr(evened, out=evened).sum(axis=1) / log(evened.shape[1])
            shared *= selectivity
            pairs *= selectivity[:, None]
        return Terms(np.zeros_like(self.label_mass), shared, pairs)

    def strengths(self) -> Array:
        """(F,) each feature's largest |log ratio| between a label and the others."""
        own, complement = (self.terms(form, _GUIDE_SMOOTHING) for form in ("own", "complement"))
        return np.abs(own.table() + complement.table()).max(axis=1)
