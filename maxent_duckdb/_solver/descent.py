"""Limited-memory BFGS with lower bounds, by projection: the paper's BLMVM.

SciPy's L-BFGS-B finds the same minimum, but with 100,000 variables its own bookkeeping costs
several times what the objective does.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from .arrays import Array, dot

Objective = Callable[[Array], tuple[float, Array]]

_MEMORY = 6
_SUFFICIENT_DECREASE = 1e-4
_BACKTRACKS = 12


def minimise(
    objective: Objective, point: Array, lower: Array, steps: int, flat: float
) -> tuple[Array, int]:
    """Descend from `point`, staying at or above `lower`. Returns the new point and the steps taken.

    Stops early when the free gradient's squared length is under `flat`, or no step helps.
    """
    value, gradient = objective(point)
    history: deque[tuple[Array, Array, float]] = deque(maxlen=_MEMORY)
    for step in range(steps):
        free = ((point > lower) | (gradient < 0)).astype(point.dtype)
        downhill = -gradient * free
        if dot(downhill, downhill) <= flat:
            return point, step
        direction = _quasi_newton(downhill, history) * free
        length = 1.0
        for _ in range(_BACKTRACKS):
            trial = np.maximum(point + length * direction, lower)
            moved = trial - point
            promised = dot(gradient, moved)
            trial_value, trial_gradient = objective(trial)
            if promised < 0 and trial_value <= value + _SUFFICIENT_DECREASE * promised:
                break
            length *= 0.3
        else:
            return point, step
        change = (trial_gradient - gradient) * (moved != 0)
        if (curvature := dot(moved, change)) > 0:
            history.append((moved, change, curvature))
        point, value, gradient = trial, trial_value, trial_gradient
    return point, steps


def _quasi_newton(downhill: Array, history: deque[tuple[Array, Array, float]]) -> Array:
    """The two-loop recursion: the inverse Hessian that `history` implies, times `downhill`."""
    if not history:
        return downhill * 0.1
    direction = downhill.copy()
    shares = []
    for moved, change, curvature in reversed(history):
        shares.append(dot(moved, direction) / curvature)
        direction -= shares[-1] * change
    _, change, curvature = history[-1]
    direction *= curvature / dot(change, change)
    for moved, change, curvature in history:
        direction += (shares.pop() - dot(change, direction) / curvature) * moved
    return direction
