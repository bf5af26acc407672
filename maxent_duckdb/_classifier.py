"""The same SQL behind scikit-learn's conventions."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ._core.connection import connect
from ._core.errors import MaxentError, user_errors
from ._core.tables import normalise_types
from ._core.training_options import EstimatorOptions, as_given
from ._load.columns import find, unused_name
from ._score.resident import resident
from ._train.training import trained, warn_as_model_does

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


class _Columns(NamedTuple):
    """What to read of a table. With none named, X is the texts themselves."""

    texts: tuple[str, ...] = ("text",)
    fields: tuple[str, ...] = ()
    are_named: bool = False


class MaxentClassifier(EstimatorOptions, ClassifierMixin, BaseEstimator):
    """A classifier of raw texts, of lists of tokens, or of the rows of a table.

    The parameters are the options of `train`; one left as None is tuned, or keeps its default.
    With `text_column`, `feature_columns` or `vector_column`, X may be a DataFrame or Arrow table.

    Fitting sets `classes_`, the sorted labels, and `model_`, the model as an Arrow table.
    """

    # The columns that `fit` read. A pickle of release 0.1 has none of its own.
    _columns = _Columns()

    @_value_errors()
    def fit(self, X: Any, y: Any = None, groups: Any = None, sample_weight: Any = None) -> Self:
        """Train on n texts or rows, with n labels or an (n, labels) matrix of 0 and 1.

        Texts with the same value in `groups` are held out together while tuning. With
        `self_training` or `keywords`, a label of -1 or None stands for no label. A row counts
        as many times as its `sample_weight` says.
        """
        options = as_given(self)
        labels = _labels(y, bool(self.self_training) or self.keywords is not None)
        columns = _named_columns(options)
        docs = _inputs(X, columns)
        options["text_column"] = texts = columns.texts
        options["label_column"] = unused_name("label", docs)
        if y is None and self.keywords is not None:
            labels = pa.nulls(len(next(iter(docs.values()))))
        docs[options["label_column"]] = labels
        if groups is not None:
            options["group_column"] = unused_name("groups", docs)
            docs[options["group_column"]] = _column(groups, "groups")
        if sample_weight is not None:
            options["weight_column"] = unused_name("sample_weight", docs)
            if isinstance(sample_weight, Real):
                sample_weight = [sample_weight] * len(labels)
            docs[options["weight_column"]] = _column(sample_weight, "sample_weight")
        if len({len(column) for column in docs.values()}) > 1:
            sizes = ", ".join(f"{len(column)} ({name})" for name, column in docs.items())
            raise MaxentError(f"The arguments of fit must be of one length, not {sizes}.")
        with connect() as con:
            with trained(con, pa.table(docs), options) as query:
                self.model_ = con.sql(query).to_arrow_table()
            con.register("model", self.model_)
            # One call further up is the decorator's.
            warn_as_model_does(con, "model", depth=2)
        self._columns, self._multi_label = columns, pa.types.is_list(labels.type)
        known = self.model_.filter(pc.field("kind") == "label")["label"].to_pylist()
        self.classes_ = np.arange(np.shape(y)[1]) if self._multi_label else np.unique(known)
        self._text_type = docs[texts[0]].type if texts else None
        return self

    def predict(self, X: Any) -> np.ndarray:
        """n labels, or an (n, labels) matrix of 0 and 1 if `fit` was given one."""
        if getattr(self, "_multi_label", False):
            return (self._answers(X, every_label=False) >= 0).astype(int)
        answers = self._answers(X, every_label=False)
        if (barred := np.flatnonzero(answers.max(axis=1, initial=-1) < 0)).size:
            raise MaxentError(f"The rules forbid every label for row {barred[0]}; leave it one.")
        return self.classes_[answers.argmax(axis=1)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """An (n, labels) matrix, with columns in the order of `classes_`."""
        return self._answers(X, every_label=True).clip(0)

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

    def _answers(self, X: Any, every_label: bool) -> np.ndarray:
        """The (n, labels) probabilities of every label, or of the chosen ones with -1 elsewhere."""
        if not hasattr(self, "model_"):
            raise _NotFittedError("This MaxentClassifier is not fitted; call fit first.")
        with _value_errors(), resident(self.model_) as (con, scorer):
            docs = normalise_types(pa.table(_inputs(X, self._columns, self._text_type)), ())
            con.register("docs", docs)
            query = scorer.labels_query("docs", docs, self._columns.texts, every_label)
            rows, label_ids, probabilities = con.execute(query).fetchnumpy().values()
        labels = scorer.label_values
        matrix = np.full((len(docs), len(self.classes_)), -1.0)
        places = pc.index_in(labels, pa.array(self.classes_.tolist()).cast(labels.type))
        matrix[rows - 1, places.to_numpy()[label_ids - 1]] = probabilities
        return matrix


def _named_columns(options: dict[str, Any]) -> _Columns:
    def listed(option: str, *default: str) -> tuple[str, ...]:
        given = options.get(option, default)
        names = tuple(given) if isinstance(given, list | tuple | set) else (given,)
        if not all(isinstance(name, str) for name in names):
            raise MaxentError(f"{option} must name columns of X, not be {given!r}.")
        return names

    texts, fields = (
        listed("text_column", "text"),
        listed("feature_columns") + listed("vector_column"),
    )
    if not texts + fields:
        raise MaxentError("With no text_column, name feature_columns or a vector_column.")
    return _Columns(texts, fields, bool(fields) or "text_column" in options)


def _inputs(X: Any, columns: _Columns, text_type: pa.DataType | None = None) -> dict[str, pa.Array]:
    """The columns that the model reads, under its names for them."""
    keys = getattr(X, "column_names", None) or getattr(X, "columns", None)
    if not columns.are_named or keys is None:
        if columns.fields or len(columns.texts) > 1:
            raise MaxentError(
                f"X must be a DataFrame or Arrow table with the columns "
                f"{', '.join(columns.texts + columns.fields)}, not a {type(X).__name__}."
            )
        return {columns.texts[0]: _texts(X, text_type)}
    own = {str(key): key for key in keys}
    inputs = {}
    for name in columns.texts + columns.fields:
        if (found := find(name, list(own))) is None:
            raise MaxentError(
                f"X has no column {name!r}, only {', '.join(list(own)[:50])}; add it, or check "
                "text_column ([] for no text), feature_columns and vector_column."
            )
        cells, shown_as = X[own[found]], f"The column {name!r}"
        is_text = name in columns.texts
        inputs[name] = _texts(cells, text_type, shown_as) if is_text else _column(cells, shown_as)
        if "categor" in str(getattr(cells, "dtype", "")) or "dictionary" in str(
            getattr(cells, "type", "")
        ):
            inputs[name] = inputs[name].dictionary_encode() if not is_text else inputs[name]
    return inputs


def _column(given: Any, name: str) -> pa.Array:
    """A list, array, Series or one-column table as an Arrow array, with NaN as NULL."""
    given = given.to_pylist() if isinstance(given, pa.ChunkedArray) else given
    if isinstance(given, str | bytes | set | dict) or not hasattr(given, "__iter__"):
        raise MaxentError(f"{name} must be a list or array, not one {type(given).__name__}.")
    if len(shape := getattr(given, "shape", ())) > 1:
        if shape[1:] != (1,):
            advice = "; for a DataFrame, set text_column or feature_columns" * (name == "X")
            raise MaxentError(f"{name} must be one column, not a table of shape {shape}{advice}.")
        given = np.asarray(given).ravel()
    try:
        return pa.array(given.tolist() if hasattr(given, "tolist") else given, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        raise MaxentError(f"{name} must hold values of one type: {error}.") from error


def _texts(X: Any, if_unknown: pa.DataType | None, name: str = "X") -> pa.Array:
    texts = _column(X, name)
    if texts.null_count == len(texts):
        return pa.nulls(len(texts), if_unknown or pa.string())
    for kind in (pa.string(), pa.large_string(), pa.list_(pa.string()), pa.list_(pa.null())):
        if texts.type == kind:
            return texts
    raise MaxentError(
        f"{name} must hold texts or lists of tokens, not {texts.type}; no vectoriser is needed."
    )


def _labels(y: Any, may_lack: bool) -> pa.Array:
    """Each row's label, or the column numbers of its labels."""
    y = y.toarray() if hasattr(y, "toarray") else y
    cells = np.asarray([] if y is None and may_lack else y, dtype=object)
    if cells.ndim == 2 and cells.shape[1] > 1 and np.isin(cells, (0, 1)).all():
        return pa.array([np.flatnonzero(row) for row in cells], pa.list_(pa.int64()))
    if may_lack and cells.size == len(cells):
        # NumPy makes a text of the -1 in a list of texts.
        y = [None if str(cell) in ("-1", "-1.0", "<NA>") else cell for cell in cells.ravel()]
    labels = _column(cells if cells.shape[1:] == (1,) and not may_lack else y, "y")
    if pa.types.is_nested(labels.type):
        raise MaxentError("Give several labels as a matrix of 0 and 1; see MultiLabelBinarizer.")
    if labels.null_count and not may_lack:
        raise MaxentError(
            f"y lacks {labels.null_count} of its labels; "
            "leave those rows out, or set self_training."
        )
    is_float = pa.types.is_floating(labels.type)
    if is_float and not all(map(float.is_integer, labels.drop_null().unique().to_pylist())):
        raise MaxentError(
            "Unknown label type: y is continuous; give classes, as texts or whole numbers."
        )
    return labels
