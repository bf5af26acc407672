"""Proving thresholds from Python, and saying what could be proved when none is."""

from collections.abc import Sequence
from dataclasses import dataclass

import duckdb

from .._core.quoting import call


@dataclass(frozen=True)
class Proof:
    """Of a precision, on a table of held-out `predictions`."""

    predictions: str
    min_precision: float
    label_column: str | None
    text_columns: str | Sequence[str]
    feature_columns: str | Sequence[str] | None

    @property
    def _compared(self) -> list[str]:
        """The columns by which copies are known. Rows without a text are alike only by chance."""
        texts, fields = (
            [names] if isinstance(names, str) else list(names or ())
            for names in (self.text_columns, self.feature_columns)
        )
        return texts and texts + fields

    def query(self, per_label: bool = False) -> str:
        columns = {"label_column": self.label_column, "text_column": self._compared}
        goal = {"min_precision": self.min_precision, "per_label": per_label}
        return f"FROM {call('maxent_threshold', self.predictions, **goal, **columns)}"

    def advice(self, con: duckdb.DuckDBPyConnection) -> str:
        """The sentences that follow the news that no threshold was proved."""
        arguments = self.predictions, self.min_precision, self.label_column, self._compared
        advice = f"FROM {call('_maxent_threshold_advice', *arguments)}"
        [(rows, provable, needed)] = con.sql(advice).fetchall()
        could = f"could prove {provable:g}" if provable else "are too few to prove anything"
        if needed is None:
            more = (
                "The model is not that often right even where it is surest, so improve it or ask "
                "for less."
            )
        else:
            rounded = float(f"{max(needed, 1.2 * rows):.2g}")
            more = f"About {rounded:,.0f} such rows would prove {self.min_precision:g}."
        return f"These {rows:,} distinct rows {could}. {more}"
