"""The training options, declared once for `train`, the estimator and the command line."""

from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any

from .errors import MaxentError

CLOSED_FORM = ("auto", "analytic", "multinomial")
ITERATIVE = ("inequality", "gaussian", "standard")


def _option(metavar: str, help: str, default: Any = None, **more: Any) -> Any:
    """`methods` take it. SQL checks its own options; the solver's have `choices` or `least`."""
    about = {"metavar": metavar, "help": help, "methods": CLOSED_FORM + ITERATIVE}
    return field(default=default, metadata=about | more)


def _closed(metavar: str, help: str) -> Any:
    return _option(metavar, help, methods=CLOSED_FORM)


def _iterative(metavar: str, help: str, **more: Any) -> Any:
    return _option(metavar, help, **{"methods": ITERATIVE} | more)


@dataclass(eq=False, repr=False, kw_only=True)
class FeatureOptions:
    """How texts become features. `compare` takes these too."""

    ngrams: int | None = _option("N", "Phrases of up to N tokens [default: 2; 1 for token lists].")
    cooccurrence: int = _option("N", "Also pairs within N tokens.", 0)
    stop_words: Collection[str] | None = _option(
        "WORDS", "Words to leave out, separated by commas; may repeat."
    )
    min_count: int = _option("N", "Use features of N documents or more.", 1)


@dataclass(eq=False, repr=False)
class Options(FeatureOptions):
    """One that is None is tuned, or has the default of its method."""

    method: str = _option(
        "NAME",
        "auto, analytic or multinomial (closed form, fastest); inequality (most accurate), "
        "gaussian or standard.",
        "auto",
    )
    _: KW_ONLY
    feature_columns: Collection[str] | None = _option(
        "NAMES",
        "Other columns to learn from, separated by commas; may repeat.",
        flags=("--feature-columns", "--feature-column"),
    )
    vector_column: str | None = _option("NAME", "A column of embeddings to learn from.")
    calibrate: bool = _option("", "Fit the probabilities on held-out rows.", True)
    subwords: bool | None = _option("", "Count pieces of words too [default: tuned].")
    self_training: bool | None = _closed("", "Learn from the rows without a label too.")
    form: str | None = _closed("NAME", "multinomial: blend, own, ratio or complement.")
    alpha: float | None = _closed("X", "multinomial: the smoothing.")
    delta: float | None = _closed("X", "analytic: the upper clamp, in (0, 1).")
    epsilon: float | None = _closed("X", "analytic: the lower clamp, in (0, 1).")
    width: float | None = _iterative("W", "inequality: larger is sparser.")
    widths: str | None = _iterative(
        "NAME", "inequality: single or bayes.", choices=("single", "bayes")
    )
    l2: float | None = _iterative("X", "Iterative: the 2-norm term.")
    values: str | None = _iterative(
        "NAME", "Iterative: tfidf, relative or binary.", choices=("tfidf", "relative", "binary")
    )
    guided: bool | None = _iterative("", "Iterative: let the closed form guide the solver.")
    selection: str | None = _iterative(
        "NAME", "Iterative: cutoff or isfs.", choices=("cutoff", "isfs")
    )
    max_features: int | None = _option("N", "The most non-zero weights to keep.", least=1)
    companions: int | None = _iterative("R", "isfs: companions of each pick.", least=0)
    chi_weight: float | None = _iterative("X", "isfs: the weight of CHI.")
    mi_weight: float | None = _iterative("X", "isfs: the weight of MI.")


@dataclass(eq=False, repr=False)
class EstimatorOptions(Options):
    """A command names the text with its source, and reads the keywords from a file."""

    _: KW_ONLY
    text_column: str | Collection[str] | None = None
    keywords: Any = field(default=None, metadata={"methods": CLOSED_FORM})


COLUMNS = {
    "text_column": "text",
    "label_column": "label",
    "group_column": None,
    "weight_column": None,
}


def as_given(options: FeatureOptions) -> dict[str, Any]:
    """The options that are not None."""
    return _plain({option.name: getattr(options, option.name) for option in fields(options)})


def _plain(given: dict[str, Any]) -> dict[str, Any]:
    """Parameter grids are often made with NumPy, and lists of columns with pandas."""
    return {
        name: value.tolist() if hasattr(value, "tolist") else value
        for name, value in given.items()
        if value is not None
    }


def checked_names(given: dict[str, Any]) -> dict[str, Any]:
    """The options that are not None, with `method` and the columns. The method must take them."""
    given = _plain(given)
    method = given.setdefault("method", "auto")
    if method not in CLOSED_FORM + ITERATIVE:
        methods = ", ".join(CLOSED_FORM + ITERATIVE)
        raise MaxentError(f"method must be one of {methods}; not {method!r}.")
    taken = [
        option.name
        for option in fields(EstimatorOptions)
        if option.metadata and method in option.metadata["methods"]
    ]
    taken = [*COLUMNS, *taken, *["dask"] * (method in CLOSED_FORM)]
    if not given.get("self_training", True):
        del given["self_training"]
    for name in given:
        if name in ("self_training", "keywords") and name not in taken:
            raise MaxentError(
                f"{name} needs the default method, which counts; leave out the method {method!r}."
            )
        if name not in taken:
            listed = ", ".join(option for option in taken if option != "method")
            other = "inequality" if method in CLOSED_FORM else "auto"
            raise MaxentError(
                f"The method {method!r} has no option {name}; it takes {listed}. "
                f"Other methods, such as {other!r}, take others."
            )
    return COLUMNS | given
