"""What one more weight would add to equation 4, while all the others stay as they are.

Under a softmax too, moving one label's score is a binary problem in that label's log-odds.
"""

import numpy as np

from .arrays import Array, Sparse, weighed, with_data
from .likelihood import sigmoid_losses
from .working_set import Problem

_NEWTON_STEPS = 8
_LONGEST_MOVE = 6.0  # in log-odds
_TINY = 1e-12


def typical_values(values: Sparse, row_weights: Array | float) -> Array:
    """(F,) Σ value² / Σ |value|."""
    squares, sizes = (weighed(one, row_weights) for one in (values.power(2), abs(values)))
    return (squares.sum(axis=1) + _TINY) / (sizes.sum(axis=1) + _TINY)


def rough_gains(problem: Problem, probabilities: Array, typical: Array) -> Array:
    """(F, K) a cheap estimate for every pair.

    With a = Σ value · (1 - p) over the label's documents and b = Σ value · p over the others, a
    feature of constant value gains at least (√a - √b)² / value. The width takes its part of a - b.
    A value below zero counts on the other side.
    """
    values, targets = problem.values, problem.targets
    misses = weighed(targets * (1 - probabilities), problem.row_weights).T
    mistakes = weighed((1 - targets) * probabilities, problem.row_weights).T
    missed, mistaken = values @ misses, values @ mistakes
    if values.data.min(initial=0) < 0:
        turned = with_data(values, np.maximum(-values.data, 0)) @ (misses + mistakes)
        missed, mistaken = np.maximum(missed + turned, 0), np.maximum(mistaken + turned, 0)
    beyond = np.maximum(np.abs(missed - mistaken) - problem.width, 0)
    spread = (np.sqrt(missed) + np.sqrt(mistaken)) ** 2 * typical[:, None]
    return beyond**2 / (spread + 2 * problem.l2 + _TINY)


def gains(problem: Problem, probabilities: Array, features: Array, labels: Array) -> Array:
    """The gain of each given pair at its best weight.

    That weight balances the pull of the documents that it helps against the push of those that it
    harms and the penalty. Both are near exponential in it, so Newton's method runs on their logs.
    """
    values = problem.values[features]
    sizes = np.diff(values.indptr)
    cells = np.repeat(labels, sizes), values.indices
    chance = probabilities[cells].astype(np.float64).clip(1e-15, 1 - 1e-7)
    targets, value = problem.targets[cells], values.data
    width = problem.width[features, labels % problem.width.shape[1]]
    l2 = problem.l2[features, 0]
    row_weights = np.broadcast_to(problem.row_weights, values.shape[1])[values.indices]

    def sums(numbers: Array) -> Array:
        return np.add.reduceat(weighed(numbers, row_weights), values.indptr[:-1], dtype=np.float64)

    signs = np.repeat(np.where(sums(value * (targets - chance)) > 0, 1, -1), sizes)
    signs, value = np.where(value < 0, -signs, signs), np.abs(value)
    log_odds = (signs * np.log(chance / (1 - chance))).astype(value.dtype)
    helped = np.where(signs > 0, targets, 1 - targets)
    for_it, against_it = value * helped, value * (1 - helped)
    reach = _LONGEST_MOVE / typical_values(values, problem.row_weights)
    weight = np.zeros(len(features))

    def moved() -> Array:
        return log_odds + value * np.repeat(weight.astype(value.dtype), sizes)

    for _ in range(_NEWTON_STEPS):
        odds = np.exp(moved().clip(-40, 40))
        unlikely = 1 / (1 + odds)
        likely = odds * unlikely
        pulls, pushes = for_it * unlikely, against_it * likely
        pull, push = sums(pulls) + _TINY, sums(pushes) + width + l2 * weight + _TINY
        fall = sums(pulls * likely * value) / pull + (sums(pushes * unlikely * value) + l2) / push
        step = np.log(pull / push) / (fall + _TINY)
        weight = np.maximum(weight + step.clip(-reach, reach), 0)
    saved = sums(sigmoid_losses(log_odds, helped)[0] - sigmoid_losses(moved(), helped)[0])
    return saved - weight * (width + l2 * weight / 2)
