"""The same SQL behind scikit-learn's conventions."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection

from ._core.connection import connect
from ._core.errors import MaxentError, user_errors
from ._train.options import Options, as_given
from ._train.training import model_query

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.exceptions import NotFittedError
except ImportError:
    # Fitting and predicting need nothing from scikit-learn.
    BaseEstimator = type("BaseEstimator", (), {})
    ClassifierMixin = type("ClassifierMixin", (), {})
    NotFittedError = ValueError


class _NotFittedError(MaxentError, NotFittedError):
    pass


class _BadValueError(MaxentError, ValueError):
    pass


@contextmanager
def _value_errors() -> Iterator[None]:
    """By scikit-learn's convention, bad input and bad parameters are a ValueError."""
    try:
        with user_errors():
            yield
    except MaxentError as error:
        raise _BadValueError(str(error)) from error.__cause__


class MaxentClassifier(Options, ClassifierMixin, BaseEstimator):
    """A classifier of raw texts, or of lists of tokens.

    The parameters are the options of `train`; one left as None is tuned, or keeps its default.

    Fitting sets `classes_`, the sorted labels, and `model_`, the model as an Arrow table.
    """

    @_value_errors()
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Train on n texts, with n labels or an (n, labels) matrix of 0 and 1.

        Texts with the same value in `groups` are held out together while tuning.
        """
        classes, labels = _classes_and_labels(y)
        docs = {"text": _texts(X), "label": labels}
        options = as_given(self)
        if groups is not None:
            docs["groups"] = _column(groups, "groups")
            options["group_column"] = "groups"
        if len({len(column) for column in docs.values()}) > 1:
            sizes = ", ".join(f"{len(column)} ({name})" for name, column in docs.items())
            raise MaxentError(f"The arguments of fit must be of one length, not {sizes}.")
        with connect() as con:
            con.register("docs", pa.table(docs))
            with model_query(con, "docs", options) as query:
                self.model_ = con.sql(query).to_arrow_table()
        self.classes_ = classes
        self._multi_label = pa.types.is_list(labels.type)
        self._text_type = docs["text"].type
        return self

    def predict(self, X: Any) -> np.ndarray:
        """n labels, or an (n, labels) matrix of 0 and 1 if `fit` was given one."""
        with self._scoring(X) as (con, rows):
            if self._multi_label:
                query = """
                    SELECT id, unnest(predicted_labels), 1
                    FROM maxent_predict_labels('model', 'docs')
                """
                return self._matrix(con, rows, query).astype(int)
            query = "SELECT predicted_label FROM maxent_predict('model', 'docs') ORDER BY id"
            [labels] = con.sql(query).to_arrow_table().columns
            return self.classes_[self._places(labels)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """An (n, labels) matrix, with columns in the order of `classes_`."""
        query = "SELECT id, candidate_label, probability FROM maxent_probabilities('model', 'docs')"
        with self._scoring(X) as (con, rows):
            return self._matrix(con, rows, query)

    @property
    def decision_function(self) -> Callable[[Any], np.ndarray]:
        """The log-odds of each label, as an (n, labels) matrix, if `fit` was given a matrix.

        Scorers try it first. Of two columns of `predict_proba` they would keep only one.
        """
        if not getattr(self, "_multi_label", False):
            raise AttributeError("decision_function needs a fit on a matrix; use predict_proba.")

        def decision_function(X: Any) -> np.ndarray:
            likely = self.predict_proba(X).clip(np.finfo(float).tiny, 1 - np.finfo(float).epsneg)
            return np.log(likely) - np.log1p(-likely)

        return decision_function

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.classifier_tags.multi_label = True
        return tags

    @contextmanager
    def _scoring(self, X: Any) -> Iterator[tuple[DuckDBPyConnection, int]]:
        """A connection with the tables `model` and `docs`, and the number of texts."""
        if not hasattr(self, "model_"):
            raise _NotFittedError("This MaxentClassifier is not fitted; call fit first.")
        with _value_errors(), connect() as con:
            texts = _texts(X, if_unknown=self._text_type)
            con.register("model", self.model_)
            con.register("docs", pa.table({"id": np.arange(len(texts)), "text": texts}))
            yield con, len(texts)

    def _matrix(self, con: DuckDBPyConnection, rows: int, query: str) -> np.ndarray:
        """The query's (row, label, number) triples as a matrix."""
        ids, labels, numbers = con.sql(query).to_arrow_table().columns
        matrix = np.zeros((rows, len(self.classes_)))
        matrix[ids.to_numpy(), self._places(labels)] = numbers.to_numpy()
        return matrix

    def _places(self, labels: pa.ChunkedArray) -> np.ndarray:
        known = pa.array(self.classes_.tolist()).cast(labels.type)
        return pc.index_in(labels, known).to_numpy()


def _column(given: Any, name: str) -> pa.Array:
    """A list, array, Series or one-column table as an Arrow array, with NaN as NULL."""
    if isinstance(given, str | bytes | set | dict) or not hasattr(given, "__iter__"):
        raise MaxentError(f"{name} must be a list or array, not one {type(given).__name__}.")
    if len(shape := getattr(given, "shape", ())) > 1:
        if shape[1:] != (1,):
            raise MaxentError(f"{name} must be one column, not a table of shape {shape}.")
        given = np.asarray(given).ravel()
    try:
        return pa.array(given.tolist() if hasattr(given, "tolist") else given, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        raise MaxentError(f"{name} must hold values of one type: {error}.") from error


def _texts(X: Any, if_unknown: pa.DataType | None = None) -> pa.Array:
    texts = _column(X, "X")
    if texts.null_count == len(texts):
        return pa.nulls(len(texts), if_unknown or pa.string())
    for kind in (pa.string(), pa.large_string(), pa.list_(pa.string()), pa.list_(pa.null())):
        if texts.type == kind:
            return texts
    raise MaxentError(
        f"X must hold texts or lists of tokens, not {texts.type}; no vectoriser is needed."
    )


def _classes_and_labels(y: Any) -> tuple[np.ndarray, pa.Array]:
    """The sorted classes, and each row's label, or the column numbers of its labels."""
    y = y.toarray() if hasattr(y, "toarray") else y
    cells = np.asarray(y, dtype=object)
    if cells.ndim == 2 and cells.shape[1] > 1 and np.isin(cells, (0, 1)).all():
        return np.arange(cells.shape[1]), pa.array([np.flatnonzero(row) for row in cells])
    labels = _column(cells if cells.ndim == 2 and cells.shape[1] == 1 else y, "y")
    if pa.types.is_nested(labels.type):
        raise MaxentError("Give several labels as a matrix of 0 and 1; see MultiLabelBinarizer.")
    if labels.null_count:
        raise MaxentError(f"y lacks {labels.null_count} of its labels; leave those rows out.")
    classes = np.unique(labels.unique().to_pylist())
    if classes.dtype.kind == "f" and not all(map(float.is_integer, classes.tolist())):
        raise MaxentError(
            "Unknown label type: y is continuous; give classes, as texts or whole numbers."
        )
    return classes, labels
