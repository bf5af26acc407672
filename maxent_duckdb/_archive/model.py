"""The model of one run, and the query that scores a piece with it."""

from os import PathLike
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from .._cluster.engine import Answer, Engine, LocalEngine
from .._core.published import live_name
from .._core.quoting import literal
from .._core.storage import StoragePath, locate
from .._score.model import Model, open_model
from .._score.scorer import Scorer
from . import retyping
from .inputs import TEXT, Inputs
from .reading import InputFile


class PieceScorer:
    """Holds the model's tables, so that replacing its file in mid-run changes nothing."""

    def __init__(
        self, con: duckdb.DuckDBPyConnection, model: Any, min_probability: Any, scratch: Path
    ) -> None:
        self._con, self._scratch = con, scratch
        self.model = _opened(con, model, scratch / "model.parquet")
        self._scorer = Scorer(self.model)
        columns = self._scorer.usual_columns
        self._scored = self._scorer.query("'_maxent_rows'", columns, TEXT, min_probability)
        self._answers = list(columns)
        self.inputs = Inputs(con, self.model)

        labels = con.sql(f"SELECT label FROM {self._scorer.generator.table('labels')} LIMIT 0")
        after = retyping.types_after_arrow(con, labels.to_arrow_table().schema)
        self._labels_survive = after == [self.model.label_type]
        self._surviving_layouts: dict[object, bool] = {}
        no_rows = self.inputs.schema.empty_table()
        self.schema: pa.Schema = self.start(LocalEngine(con), no_rows)().schema

    def share_with(self, engine: Engine) -> None:
        """Send a cluster the tables."""
        for table in self._scorer.layout.tables:
            file = self._scratch / f"{table}.parquet"
            self._con.execute(f"COPY {table} TO {literal(file)} (FORMAT parquet)")
            engine.share(table, str(file))

    def needs_rewrite(self, file: InputFile) -> bool:
        """Whether Arrow would change the type of the labels, or of a column that is carried."""
        if file.layout not in self._surviving_layouts:
            self._surviving_layouts[file.layout] = retyping.survives_arrow(self._con, file)
        return not (self._labels_survive and self._surviving_layouts[file.layout])

    def rewrite(self, file: InputFile, predictions: StoragePath, metadata: dict[str, str]) -> None:
        labels = self._labels_as(self.model.label_type, "_maxent_scores.")
        retyping.rewrite(self._con, file, predictions, labels, metadata)

    def _labels_as(self, kind: str, table: str = "") -> str:
        names = (name for name in self._answers if "_label" in name)
        return ", ".join(
            f"{table}{name}::{kind}{'[]' * name.endswith('s')} AS {name}" for name in names
        )

    def start(self, engine: Engine, inputs: pa.Table) -> Answer:
        """The predictions for these rows, in their order."""
        # Labels that Arrow would change travel as text, until `rewrite`.
        retyped = "" if self._labels_survive else f"REPLACE ({self._labels_as('VARCHAR')})"
        answers = f"SELECT {', '.join(self._answers)} FROM ({self._scored})"
        return engine.submit(f"SELECT * {retyped} FROM ({answers})", {"_maxent_rows": inputs})


def _opened(con: duckdb.DuckDBPyConnection, model: Any, copy: Path) -> Model:
    """A file or a published folder may be on any store, so it is read from a copy."""
    if not isinstance(model, str | PathLike):
        return open_model(con, model)
    file = locate(model)
    if not file.is_file and (markers := (file / "_live").files(recursive=False)):
        file = file / live_name(markers, file)
    if file.is_file:
        file.copy_to(locate(copy))
    return open_model(con, copy, str(file))
