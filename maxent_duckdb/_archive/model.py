"""The model of one run, and the query that scores a piece with it."""

from os import PathLike
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from .._cluster.engine import Answer, Engine, LocalEngine
from .._core.errors import MaxentError
from .._core.quoting import call, literal
from .._core.storage import StoragePath, locate
from .._core.tables import named
from .._score.predicting import checked_call, prediction_macro, settings_in
from . import retyping
from .inputs import TEXT, Inputs
from .reading import InputFile

_VIEW = "_maxent_archive_model"
_SETTINGS = "_maxent_archive_settings"
_ANSWERS = {
    "maxent_predict": "predicted_label, probability, known_features, total_features",
    "maxent_predict_labels": "predicted_labels, probabilities",
}


class Scorer:
    """Holds a copy of the model, so that replacing its file in mid-run changes nothing."""

    def __init__(
        self, con: duckdb.DuckDBPyConnection, model: Any, min_probability: Any, scratch: Path
    ) -> None:
        self._con = con
        self._file = scratch / "model.parquet"
        shown_as = _copy(con, model, self._file)
        here = LocalEngine(con)
        try:
            self.share_with(here)
        except duckdb.Error as error:
            raise MaxentError(f"{shown_as} is not a model; give one made by train.") from error
        checked = call("_maxent_model_settings", _VIEW, shown_as)
        self._checked = con.sql(f"FROM {checked}").to_arrow_table()
        with named(con, self._checked) as settings:
            self.settings = settings_in(con, settings)
            kinds = con.sql(f"SELECT features.column_kinds FROM {settings}").fetchall()
            self.settings["column_kinds"] = kinds[0][0]
            # The digest is checked, since the fingerprint decides what a rerun leaves alone.
            info = call("_maxent_model_info", _VIEW, settings, True)
            [(self.fingerprint, self.labels)] = con.sql(
                f"SELECT fingerprint, labels FROM {info}"
            ).fetchall()
        con.execute(f"SELECT _maxent_is_sure_enough(1, 1, {literal(min_probability)})").fetchall()

        macro, options = prediction_macro(self.settings["multi_label"], min_probability)
        scored = checked_call(macro, _VIEW, _SETTINGS, "piece", TEXT, **options)
        self._query = f"SELECT {_ANSWERS[macro]} FROM {scored} ORDER BY _maxent_place"
        self.inputs = Inputs(con, self.settings)
        no_rows = self.inputs.schema.empty_table()
        self.schema: pa.Schema = self.start(here, no_rows)().schema

        labels = con.sql(f"SELECT label FROM {_VIEW} LIMIT 0")
        self._label_type = str(labels.types[0])
        after = retyping.types_after_arrow(con, labels.to_arrow_table().schema)
        self._labels_survive = after == [self._label_type]
        self._surviving_layouts: dict[object, bool] = {}
        if not self._labels_survive:
            # They travel as text, until `rewrite`.
            self._query = self._query.replace(self.schema.names[0], self._labels_as("VARCHAR"), 1)
            self.schema = self.start(here, no_rows)().schema

    def arrange(self) -> None:
        """Leave out the counts that only an update reads, which every piece would pass over."""
        if self._con.sql(f"SELECT 1 FROM {_VIEW} WHERE kind = 'rare' LIMIT 1").fetchall():
            self._file = self._file.with_name("arranged.parquet")
            rows = f"FROM {_VIEW} WHERE kind != 'rare'"
            self._con.execute(f"COPY ({rows}) TO {literal(self._file)} (PRESERVE_ORDER false)")

    def share_with(self, engine: Engine) -> None:
        engine.share(_VIEW, str(self._file))

    def needs_rewrite(self, file: InputFile) -> bool:
        """Whether Arrow would change the type of the labels, or of a column that is carried."""
        if file.layout not in self._surviving_layouts:
            self._surviving_layouts[file.layout] = retyping.survives_arrow(self._con, file)
        return not (self._labels_survive and self._surviving_layouts[file.layout])

    def rewrite(self, file: InputFile, predictions: StoragePath, metadata: dict[str, str]) -> None:
        retyping.rewrite(self._con, file, predictions, self._labels_as(self._label_type), metadata)

    def _labels_as(self, kind: str) -> str:
        name = self.schema.names[0]
        return f"{name}::{kind}{'[]' * self.settings['multi_label']} AS {name}"

    def start(self, engine: Engine, inputs: pa.Table) -> Answer:
        """The predictions for these rows, in their order."""
        piece = inputs.append_column("_maxent_place", pa.array(np.arange(len(inputs))))
        return engine.submit(self._query, {"piece": piece, _SETTINGS: self._checked})


def _copy(con: duckdb.DuckDBPyConnection, model: Any, copy: Path) -> str:
    """Write the model to `copy`, and return what to call it in a message."""
    if not isinstance(model, str | PathLike):
        with named(con, model) as name:
            con.execute(f"COPY {name} TO {literal(copy)} (FORMAT parquet)")
        return f"the {type(model).__name__} given"
    file = locate(model)
    if not file.is_file:
        raise MaxentError(f"There is no model file {file}; make one with maxent-duckdb train.")
    file.copy_to(locate(copy))
    return str(file)
