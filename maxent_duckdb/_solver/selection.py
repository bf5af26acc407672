"""Which pairs of a feature and a label may have a weight."""

from functools import partial

import numpy as np

from .arrays import Array, largest, presence, squared, weighed, whole
from .isfs import forward_selection
from .likelihood import block_loss
from .options import Options, Setting
from .sample import Sample
from .workers import Workers

_PRUNING_TOLERANCE = 5e-3
_PRUNING_STEPS = 60


def select(samples: list[Sample], options: Options, setting: Setting, workers: Workers) -> None:
    """Set each sample's `allowed`."""
    if options.selection == "isfs":
        searches = [partial(forward_selection, sample, options, setting) for sample in samples]
        for sample, allowed in zip(
            samples, workers.run("Selecting features", searches), strict=True
        ):
            sample.allowed = allowed
    elif options.selection == "cutoff":
        for sample in samples:
            sample.allowed = cut_off(sample, options.min_count, options.max_features)
    elif options.max_features is not None:
        for sample in samples:
            _prune(sample, options.max_features, setting, workers)


def cut_off(sample: Sample, least: int, most_pairs: int | None) -> Array:
    """The pairs that occur together in `least` documents or more; of those, the commonest."""
    together = presence(sample.values) @ weighed(sample.targets, whole(sample.row_weights)).T
    return (together >= least) & _best(together, most_pairs or together.size)


def _prune(sample: Sample, most_pairs: int, setting: Setting, workers: Workers) -> None:
    """Let the constraints choose: fit, keep the weights that matter most, and repeat with fewer.

    Removing a weight alone costs about ½ weight² · curvature.
    """
    solutions = None
    for factor in (8, 4, 2, 1.4, 1):
        tasks = sample.fits(setting, _PRUNING_TOLERANCE, _PRUNING_STEPS, solutions)
        solutions = workers.run("Selecting features", tasks)
        chances = np.vstack(
            [
                block_loss(solution.scores(sample.values), sample.targets[block])[1]
                for solution, block in zip(solutions, sample.blocks, strict=True)
            ]
        )
        costs = np.hstack([solution.weights for solution in solutions]) ** 2
        costs *= squared(sample.values) @ weighed(chances * (1 - chances), sample.row_weights).T
        sample.allowed = (costs > 0) & _best(costs, int(factor * most_pairs))


def _best(merits: Array, count: int) -> Array:
    chosen = np.zeros(merits.shape, bool)
    np.put(chosen, largest(merits.ravel(), count), True)
    return chosen
