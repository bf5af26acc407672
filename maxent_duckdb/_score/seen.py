"""Whether a model has seen the rows that it is judged on (sql/47_seen/10_seen_rows.sql)."""

from collections.abc import Sequence
from typing import NamedTuple

from .._core.quoting import call
from .model import Model


class Seen(NamedTuple):
    rows: int
    is_exact: bool
    is_large: bool
    is_suspect: bool


def seen_rows(
    model: Model, docs: str, texts: Sequence[str] | None, accuracy: float | None = None
) -> Seen:
    """Of the rows `docs`, on which the model had this accuracy, if they have labels."""
    query = f"FROM {call('_maxent_seen_in', model.rows, docs, texts, accuracy)}"
    return Seen(*model.con.execute(query).fetchall()[0])


def doubt_about(model: Model, seen: Seen) -> str | None:
    """Why the rows cannot judge the model, if they cannot."""
    if seen.is_large:
        return f"was trained on {'about ' * (not seen.is_exact)}{seen.rows:,} of these rows"
    if seen.is_suspect:
        held_out = float(model.stored["held_out_accuracy"])
        return (
            f"does far better here than the {held_out:.1%} on rows held out in training, "
            "as if it was trained on these rows"
        )
    return None
