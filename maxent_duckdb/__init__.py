"""A maximum entropy text classifier that trains and predicts inside DuckDB."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._archive import score_archive
    from ._classifier import MaxentClassifier
    from ._core.errors import MaxentError
    from ._core.macros import install
    from ._load import load_corpus
    from ._score.deploying import deploy
    from ._score.predicting import predict
    from ._train.compacting import compact
    from ._train.cross_validation import cross_validate
    from ._train.training import train

__all__ = [
    "MaxentClassifier",
    "MaxentError",
    "compact",
    "cross_validate",
    "deploy",
    "install",
    "load_corpus",
    "predict",
    "score_archive",
    "train",
]

# Each name loads on first use, so that the command line starts without DuckDB or SciPy.
_MODULES = {
    "MaxentClassifier": "_classifier",
    "MaxentError": "_core.errors",
    "compact": "_train.compacting",
    "cross_validate": "_train.cross_validation",
    "deploy": "_score.deploying",
    "install": "_core.macros",
    "load_corpus": "_load",
    "predict": "_score.predicting",
    "score_archive": "_archive",
    "train": "_train.training",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
