"""Turn held-out scores into honest probabilities.

    z = slope · model's score + Σ share · closed form's score + bias of the label

Priors pull towards the model as it was fitted, so a few rows move it little.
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
class Calibration:
    slope: float
    shares: Array  # one for each closed form
    biases: Array  # (K,)
    loss: float = 0.0


def calibrate(parts: Array, targets: Array, multi_label: bool) -> Calibration:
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
    slope, *shares, common_bias = (point * units)[:part_count]
    biases = (point * units)[part_count:] + common_bias * multi_label
    return Calibration(float(slope), np.array(shares), biases, objective(point)[0])


def harmless_biases(biases: Array, scores: Array, targets: Array, multi_label: bool) -> Array:
    """If the (K, n) scores get every training row right, each keeps a tenth of its margin."""
    if multi_label:
        signs = np.where(targets, 1, -1)
        margins, lifts = signs * scores, signs * biases[:, None]
    else:
        truths = targets.argmax(axis=0)
        margins = (scores[truths, np.arange(len(truths))] - scores)[~targets]
        lifts = (biases[truths] - biases[:, None])[~targets]
    if margins.min() <= 0:
        return biases
    return biases * np.min(0.9 * margins[lifts < 0] / -lifts[lifts < 0], initial=1)


def _softened(targets: Array, multi_label: bool) -> Array:
    """Platt's targets: n right answers are evidence of one error in about n + 2, not of none."""
    label_count, document_count = targets.shape
    doubt = 1 / (document_count + 2)
    if multi_label:
        return targets + doubt / label_count * (1 - 2 * targets)
    return targets * (1 - doubt) + (1 - targets) * (doubt / (label_count - 1))
