"""What train ends with: how good the model is, what it goes by, and the next command."""

import shlex
from collections.abc import Iterable
from typing import Any

from duckdb import DuckDBPyConnection

from .._core.errors import printable
from .._core.quoting import identifier
from .._load.columns import excerpt
from .._score.model import Model
from .._train.cross_validation import counted_rows

_SHOWN = 6

Baseline = tuple[list[str], float]


def commonest_answer(con: DuckDBPyConnection, docs: str, given: dict[str, Any]) -> Baseline | None:
    """The commonest label or set of tags, and its share of the labelled rows, if there are any.

    A model's own counts will not do: they hold no sets, and include the rows that it labelled.
    """
    if given["label_column"] is None:
        return None
    found = con.sql(f"""
        WITH _maxent_counts AS (
            SELECT {identifier(given["label_column"])} AS label, count(*) AS documents
            FROM ({counted_rows(docs, given)}) GROUP BY ALL
        )
        SELECT answer, sum(documents) / sum(sum(documents)) OVER (PARTITION BY true) AS share
        FROM (SELECT _maxent_label_keys(label) AS answer, documents FROM _maxent_counts)
        WHERE answer IS NOT null
        GROUP BY answer ORDER BY share DESC, answer ASC LIMIT 1
    """).fetchall()
    return (found[0][0], found[0][1]) if found else None


def verdict(model: Model, baseline: Baseline | None, min_precision: float | None) -> str:
    wanted = "held_out_accuracy, contributions, list_min(map_values(thresholds))"
    [(accuracy, shares, threshold)] = model.info(with_digest=False).select(wanted).fetchall()
    lines = [_accuracy(model, accuracy, baseline), _evidence(model, shares or {})]
    if threshold is not None:
        lines.append(
            f"It routes a row from a probability of {threshold:.4f}, "
            f"which proved a precision of {min_precision:g}."
        )
    elif min_precision is not None:
        lines.append(f"It routes no row: no threshold proved a precision of {min_precision:g}.")
    return printable("\n".join(["", *lines, "", _next_step(model, baseline)]))


def _accuracy(model: Model, accuracy: float | None, baseline: Baseline | None) -> str:
    if baseline is None:
        return "Its accuracy is unknown, because no row has a label to judge it by."
    answer, share = baseline
    gets, what = "is right on", "label"
    if model.multi_label:
        gets, what = "gives exactly the right tags to", "set of tags"
    measured = (
        "Training held out no rows to judge it by; cross-validate measures its accuracy."
        if accuracy is None
        else f"It {gets} {accuracy:.1%} of held-out rows."
    )
    named = _listed(map(excerpt, answer)) or "no tag"
    return f"{measured}\nAlways giving the commonest {what}, {named}, would get {share:.1%}."


def _evidence(model: Model, shares: dict[str, float]) -> str:
    columns = _listed(map(excerpt, [*(model.text_columns or ()), *model.fields]))
    kinds = _listed(f"{kind} ({share:.0%})" for kind, share in shares.items() if share > 0.005)
    return f"It reads {columns}." + f"\nIt goes by {kinds}." * bool(kinds)


def _next_step(model: Model, baseline: Baseline | None) -> str:
    if model.routes:
        goal, verb, output = "route new rows", "route", "routed.csv"
    elif baseline is None:
        goal, verb, output = "label the rows that teach it most", "suggest", "to-label.csv"
    else:
        goal, verb, output = "label new rows", "predict", "predictions.csv"
    command = shlex.join(["maxent-duckdb", verb, model.shown_as, "SOURCE", "-o", output])
    return f"Next, {goal}, with their file as SOURCE:\n  {command}"


def _listed(items: Iterable[str]) -> str:
    names = list(items)
    if len(names) > _SHOWN + 1:
        names[_SHOWN:] = [f"{len(names) - _SHOWN:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
