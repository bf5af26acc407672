"""The likelihood term of equation 4, as a loss.

Scores and targets are (K, n). Each function gives -ln p(targets) and the probabilities. The loss's
gradient by the scores is probabilities - targets, times each row's weight.
"""

import numpy as np

from .arrays import Array, total, weighed

# Odds of e^-40 change no sum, and smaller ones would become denormal numbers, which are slow.
_MOST_LOG_ODDS = 40.0


def softmax_loss(
    scores: Array, targets: Array, row_weights: Array | float = 1
) -> tuple[float, Array]:
    """For labels that are rivals."""
    shifted = scores - scores.max(axis=0)
    losses = -np.einsum("kn,kn->n", shifted, targets)
    odds = np.exp(np.maximum(shifted, -_MOST_LOG_ODDS, out=shifted), out=shifted)
    partition = odds.sum(axis=0)
    odds /= partition
    return total(weighed(losses + np.log(partition), row_weights)), odds


def sigmoid_loss(
    scores: Array, targets: Array, row_weights: Array | float = 1
) -> tuple[float, Array]:
    """For labels that each stand against their own absence."""
    losses, probabilities = sigmoid_losses(scores, targets)
    return total(weighed(losses, row_weights)), probabilities


def sigmoid_losses(scores: Array, targets: Array) -> tuple[Array, Array]:
    """The same, with each score's own loss."""
    odds = np.exp(scores.clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS))
    losses = np.log1p(np.minimum(odds, 1 / odds)) + (np.maximum(scores, 0) - scores * targets)
    return losses, odds / (1 + odds)


def block_loss(
    scores: Array, targets: Array, row_weights: Array | float = 1
) -> tuple[float, Array]:
    """For a block of labels that are fitted together: all the rivals, or one label alone."""
    return (sigmoid_loss if len(scores) == 1 else softmax_loss)(scores, targets, row_weights)


def prior_scores(targets: Array, row_weights: Array | float) -> Array:
    """(K,) constants that give a block's labels about their shares; finite for an absent one."""
    present = weighed(targets, row_weights).sum(axis=1) + 0.5
    rows = targets.shape[1] * float(np.mean(row_weights))
    others = rows + 1 - present if len(targets) == 1 else present.mean()
    return np.log(present / others)
