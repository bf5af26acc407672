"""The solver's checked options, and the settings that tuning may vary."""

from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

import numpy as np

from .._core.errors import MaxentError
from .._core.training_options import Options as Declared
from .evidence import Kind

_LARGEST = 1e12
_ISFS_FEATURES = 5000
ISFS_OPTIONS = ("companions", "chi_weight", "mi_weight")
# What each method has no use for. The other two are the inequality model with terms set to zero.
UNUSED = {"inequality": (), "gaussian": ("width", "widths"), "standard": ("width", "widths", "l2")}


@dataclass(frozen=True)
class Options:
    """Checked options. A `width`, `l2`, `guided` or `subwords` of None is tuned."""

    width: float | None = None
    l2: float | None = None
    guided: bool | None = None
    subwords: bool | None = None
    widths: str = "single"
    values: str = "tfidf"
    calibrate: bool = True
    selection: str | None = None
    max_features: int | None = None
    min_count: int = 1
    companions: int = 3
    chi_weight: float = 0.7
    mi_weight: float = 0.3

    @property
    def selects(self) -> bool:
        return self.selection is not None or self.max_features is not None


@dataclass(frozen=True)
class Setting:
    width: float
    l2: float
    guidance: float  # the power of a feature's closed-form strength by which it is scaled
    # Each kind's emphasis, by which its features are scaled. Subwords with none are left out.
    subwords: float = 1.0
    columns: float = 1.0
    vector: float = 1.0

    def emphasis(self, kind: Kind) -> float:
        return (1.0, self.subwords, self.columns, self.vector)[kind]


def checked_options(options: dict[str, Any]) -> Options:
    method = options["method"]
    own = {option.name for option in fields(Options)} - {"min_count"}
    given = {name: _checked(name, value) for name, value in options.items() if name in own}
    for name in given:
        if name in UNUSED[method]:
            raise MaxentError(
                f"The method {method!r} has no {name}; leave it out, or use 'inequality'."
            )
        if name in ISFS_OPTIONS and given.get("selection") != "isfs":
            raise MaxentError(f"{name} belongs to the selection 'isfs'; add that, or leave it out.")
    defaults: dict[str, Any] = {name: 0.0 for name in ("width", "l2") if name in UNUSED[method]}
    if method != "inequality":
        defaults["guided"] = False
    # The paper's model and its selections are of words.
    if method != "inequality" or given.get("guided") is False or "selection" in given:
        defaults["subwords"] = False
    if given.get("selection") == "isfs":
        defaults["max_features"] = _ISFS_FEATURES
    checked = Options(**defaults | given)
    if checked.chi_weight < checked.mi_weight or checked.chi_weight == 0:
        raise MaxentError(
            f"chi_weight ({checked.chi_weight:g}) must be above 0, and at least mi_weight "
            f"({checked.mi_weight:g})."
        )
    return checked


def _checked(name: str, value: Any) -> Any:
    is_flag = isinstance(value, bool | np.bool_)
    is_number = isinstance(value, Real) and not is_flag and 0 <= float(value) <= _LARGEST
    [declared] = (option for option in fields(Declared) if option.name == name)
    if choices := declared.metadata.get("choices"):
        if isinstance(value, str) and value in choices:
            return value
        allowed = " or ".join(map(repr, choices))
    elif declared.type in (bool, bool | None):
        if is_flag:
            return bool(value)
        allowed = "true or false"
    elif (least := declared.metadata.get("least")) is not None:
        if is_number and value % 1 == 0 and value >= least:
            return int(value)
        allowed = f"a whole number from {least} to {_LARGEST:g}"
    elif is_number:
        return float(value)
    else:
        allowed = f"a number from 0 to {_LARGEST:g}"
    raise MaxentError(f"{name} must be {allowed}, not {value!r}.")
