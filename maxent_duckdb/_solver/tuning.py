"""Choose the settings that were left out, by log loss on held-out rows.

Each setting has a grid of values. One setting at a time, try the values above and below, each
warm-started from the best fit so far, and go on for as long as the loss clearly falls.
"""

from dataclasses import replace

from .evidence import Kind
from .held_out import HeldOut, Trial
from .mixture import Mixture
from .options import Options, Setting
from .sample import Sample
from .workers import Workers

# For documents of length 1. The search starts from the usual value.
_L2, _USUAL_L2 = (0.0003, 0.003, 0.03, 0.3, 3.0), 0.03
_WIDTH, _USUAL_WIDTH = (0.0004, 0.002, 0.01, 0.05, 0.25, 1.25), 0.01
_GUIDANCE, _USUAL_GUIDANCE = (0.0, 0.5, 1.0), 0.5
# The length of each further kind of evidence, as a multiple of the first kind's. Subwords are
# divided by the text's length already, and a few stray ones must not be magnified.
_EMPHASES = {
    Kind.SUBWORDS: ((0.3, 0.6, 1.2), 0.6),
    Kind.COLUMNS: ((0.06, 0.2, 0.6, 1.8, 5.4), 0.6),
    Kind.VECTOR: ((0.1, 0.3, 0.9, 2.0, 4.5), 2.0),
}
# A `bayes` width is W times about 0.05 for a rare feature.
_BAYES_FACTOR = 10.0
# A handful of rows cannot be tuned on, and supports only modest weights.
_HANDFUL = 30
FIRST_STAGE = "Fitting to a part of the rows"


class Grid:
    def __init__(self, options: Options, sample: Sample) -> None:
        first, *others = sample.rows
        length = sample.length(first)
        width_unit = _BAYES_FACTOR if options.widths == "bayes" else length
        # A few very long documents pull so weakly on each feature that no weight would be left.
        width_unit = (
            min(width_unit, sample.strongest_pull(first) / (4 * _USUAL_WIDTH)) or width_unit
        )
        l2_unit = length**2 * max(1, _HANDFUL / float(sample.row_weights.sum()))
        self.values = {
            "l2": _scaled(options.l2, _L2, l2_unit),
            "guidance": {None: _GUIDANCE, True: _GUIDANCE[1:], False: (0.0,)}[options.guided],
            "width": _scaled(options.width, _WIDTH, width_unit),
        }
        self.usual = Setting(
            _scaled(options.width, (_USUAL_WIDTH,), width_unit)[0],
            _scaled(options.l2, (_USUAL_L2,), l2_unit)[0],
            0.0 if options.guided is False else _USUAL_GUIDANCE,
        )
        # A model that is wholly given takes the values as they are.
        for kind in others if self.have_choices else ():
            (values, usual), unit = _EMPHASES[kind], length / sample.length(kind)
            if kind == Kind.SUBWORDS:
                unit = 1.0
            name = kind.name.lower()
            self.values = {name: _scaled(None, values, unit)} | self.values
            self.usual = replace(self.usual, **{name: _scaled(None, (usual,), unit)[0]})
        self.doubts_subwords = options.subwords is None and Kind.SUBWORDS in others

    @property
    def have_choices(self) -> bool:
        return any(len(values) > 1 for values in self.values.values())

    def beside(self, setting: Setting, name: str) -> list[Setting]:
        values = self.values[name]
        if name == "subwords" and not setting.subwords:
            return []
        place = values.index(getattr(setting, name))
        nearest = [value for other, value in enumerate(values) if abs(other - place) == 1]
        return [replace(setting, **{name: value}) for value in nearest]


def _scaled(given: float | None, values: tuple[float, ...], unit: float) -> tuple[float, ...]:
    if given is not None:
        return (given,)
    return tuple(float(f"{value * unit:.2g}") for value in values)


def first_trial(held_out: HeldOut, grid: Grid, workers: Workers) -> Trial:
    """Of the usual setting, with subwords only if they were asked for or lower the loss."""
    (usual,) = held_out.trials([grid.usual], None, FIRST_STAGE, workers)
    if not grid.doubts_subwords:
        return usual
    setting = replace(usual.setting, subwords=0.0)
    (without,) = held_out.trials([setting], usual, "Trying without subwords", workers)
    return min(without, usual, key=lambda trial: trial.mixture.loss)


def tune(held_out: HeldOut, grid: Grid, best: Trial, workers: Workers) -> Trial:
    tried = {best.setting}
    for name in grid.values:
        while settings := [near for near in grid.beside(best.setting, name) if near not in tried]:
            tried.update(settings)
            rival = min(
                held_out.trials(settings, best, f"Choosing the {name}", workers),
                key=lambda trial: trial.mixture.loss,
            )
            if is_clearly_better(rival.mixture, best.mixture, 0.002):
                best = rival
    return best


def is_clearly_better(rival: Mixture, best: Mixture, margin: float) -> bool:
    """By a share of the loss, and by more than one row's luck."""
    return rival.loss < best.loss * (1 - margin) - 1
