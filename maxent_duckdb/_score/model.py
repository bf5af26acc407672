"""The one place where Python opens a model and checks it."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from hashlib import md5
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import Any

import duckdb

from .._core.errors import MaxentError
from .._core.published import live_file
from .._core.quoting import call, exact_path
from .._core.tables import name_of, private_name


@dataclass(frozen=True)
class Model:
    con: duckdb.DuckDBPyConnection
    rows: str
    """The name under which the macros read it."""
    shown_as: str
    format_version: int
    stored: dict[str, str]
    options: dict[str, Any]
    """The feature options, as _maxent_parsed_options has them."""
    text_columns: list[str] | None
    labels: list[str]
    """As text, in order."""
    label_type: str

    @property
    def multi_label(self) -> bool:
        return self.stored["multi_label"] == "true"

    @property
    def counts_repeats(self) -> bool:
        return self.stored["values"] in ("relative", "tfidf")

    @property
    def fields(self) -> list[str]:
        """The columns that it reads beside the text."""
        vector = self.options["vector_column"]
        return self.options["feature_columns"] + [vector] * (vector is not None)

    @cached_property
    def column_kinds(self) -> list[str]:
        """For cells that come as text, so a number's may end in its decimal mark."""
        kinds = self.options["column_kinds"]
        marks = re.findall(r"\w+", self.stored.get("decimal_marks", ""))
        return [
            f"{kind} {mark}".removesuffix(" NULL")
            for kind, mark in zip_longest(kinds, marks, fillvalue="NULL")
        ]

    @property
    def has_thresholds(self) -> bool:
        return "thresholds" in self.stored

    @property
    def routes(self) -> bool:
        """Whether any of its thresholds was proved."""
        return any(map(str.isdigit, self.stored.get("thresholds", "")))

    @property
    def has_rules(self) -> bool:
        return "rules" in self.stored

    @cached_property
    def fingerprint(self) -> str:
        """Reads every row, and so fails if one was changed."""
        return str(self.info().select("fingerprint").fetchall()[0][0])

    @property
    def identity(self) -> str:
        """A digest that differs between any two models that could answer differently."""
        # The fingerprint reads every row, so that no damaged one is stored.
        whole = self.fingerprint, self.stored, self.labels, self.label_type
        return md5(repr(whole).encode()).hexdigest()

    def info(self, with_digest: bool = True) -> duckdb.DuckDBPyRelation:
        checked = call("_maxent_model_settings", self.rows, self.shown_as)
        info = call("_maxent_model_info", self.rows, "_maxent_checked", with_digest, self.shown_as)
        return self.con.sql(f"WITH _maxent_checked AS MATERIALIZED (FROM {checked}) FROM {info}")


def open_model(con: duckdb.DuckDBPyConnection, model: Any, shown_as: str = "") -> Model:
    """A table's name, a Parquet file, a folder of published models, a frame or a relation."""
    if isinstance(model, str | PathLike):
        shown_as = shown_as or os.fspath(model)
        is_file = isinstance(model, PathLike) or os.path.isdir(os.path.join(model, "_live"))
        rows = _file_view(con, Path(model), shown_as) if is_file else name_of(con, model)
    else:
        shown_as, rows = shown_as or f"the {type(model).__name__} given", name_of(con, model)
    [found] = con.execute(f"""
        SELECT format_version, stored, features, stored['text_columns']::VARCHAR[], labels.*
        FROM {call("_maxent_model_settings", rows, shown_as)}
        CROSS JOIN (
            SELECT list(_maxent_key(label) ORDER BY label_id ASC), typeof(any_value(label))
            FROM {call("_maxent_top_rows", rows)} WHERE kind = 'label'
        ) AS labels
    """).fetchall()
    return Model(con, rows, shown_as, *found)


def rows_of(file: Path) -> str:
    return f"read_parquet({exact_path(file)}, hive_partitioning = false)"


def _file_view(con: duckdb.DuckDBPyConnection, path: Path, shown_as: str) -> str:
    file, view = live_file(path) if path.is_dir() else path, private_name()
    if not file.is_file():
        raise MaxentError(f"There is no model file {shown_as}; make one with maxent-duckdb train.")
    no_model = MaxentError(
        f"{shown_as} is not a model, or is cut short; "
        "give the Parquet file that train wrote, before any file of rows."
    )
    try:
        con.execute(f"CREATE TEMP VIEW {view} AS FROM {rows_of(file)}")
    except duckdb.Error as error:
        raise no_model from error
    if "format_version" not in con.sql(f"FROM {view}").columns:
        raise no_model
    return view
