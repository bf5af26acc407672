"""The best mixture of a trial's held-out scores with the closed forms', whose loss judges it.

    z = slope · model's score + Σ share · closed form's score + bias of the label

Priors pull towards the model as it was fitted, so a few rows move it little. Only the shares are
kept: the model's probabilities are calibrated in SQL, as a closed form's are.
"""

from dataclasses import dataclass

import numpy as np

from .arrays import Array, total
from .descent import minimise
from .likelihood import sigmoid_loss, softmax_loss

_SHARE_PRIOR = 4.0
_BIAS_PRIOR = 4.0
_LEAST_SLOPE = 0.02
_STEPS = 60


@dataclass(frozen=True)
class Mixture:
    slope: float
    shares: Array  # one for each closed form
    loss: float = 0.0


def mix(parts: Array, targets: Array, multi_label: bool) -> Mixture:
    """`parts` is (1 + closed forms, K, n), the model's scores first; `targets` is (K, n)."""
    loss_of = sigmoid_loss if multi_label else softmax_loss
    label_count = len(targets)
    targets = _softened(targets, multi_label)

    # The last part is a bias common to all labels, which a softmax ignores.
    parts = np.concatenate([parts, np.ones_like(parts[:1])])
    part_count = len(parts)
    probabilities = loss_of(parts[0], targets)[1]
    if not multi_label:
        parts -= np.einsum("ckn,kn->cn", parts, probabilities)[:, None]
    variances = probabilities * (1 - probabilities) + 0.01 / label_count
    priors = np.repeat([_SHARE_PRIOR, _BIAS_PRIOR], [part_count, label_count])
    curvatures = np.concatenate(
        [np.einsum("ckn,kn->c", parts**2, variances), variances.sum(axis=1)]
    )
    units = (curvatures + priors) ** -0.5
    centre = np.zeros(len(priors))
    centre[0] = 1

    def objective(point: Array) -> tuple[float, Array]:
        numbers = (point * units).astype(parts.dtype)
        scores = np.einsum("c,ckn->kn", numbers[:part_count], parts) + numbers[part_count:, None]
        loss, residuals = loss_of(scores, targets)
        residuals -= targets
        slopes = np.concatenate([np.einsum("ckn,kn->c", parts, residuals), residuals.sum(axis=1)])
        pull = priors * (numbers - centre)
        return loss + total(pull * (numbers - centre)) / 2, (slopes + pull) * units

    lower = np.full(len(priors), -np.inf)
    lower[: part_count - 1] = 0
    lower[0] = _LEAST_SLOPE
    point, _ = minimise(objective, centre / units, lower / units, _STEPS, 1e-3)
    slope, *shares, _ = (point * units)[:part_count]
    return Mixture(float(slope), np.array(shares), objective(point)[0])


def _softened(targets: Array, multi_label: bool) -> Array:
    """Platt's targets: n right answers are evidence of one error in about n + 2, not of none."""
    label_count, document_count = targets.shape
    doubt = 1 / (document_count + 2)
    if multi_label:
        return targets + doubt / label_count * (1 - 2 * targets)
    return targets * (1 - doubt) + (1 - targets) * (doubt / (label_count - 1))
