"""What was read, so that a wrong option or a dirty label shows before training."""

import re
from dataclasses import dataclass
from itertools import islice
from typing import Any

from duckdb import DuckDBPyConnection

from .._core.likeness import alike_groups
from .._core.quoting import identifier
from .columns import excerpt
from .documents import Documents
from .labels import MOST_LABELS, is_numeral
from .nested import WRITTEN_LIST

_SHOWN = 8
_MOSTLY = 0.8


@dataclass(frozen=True, repr=False)
class Summary:
    rows: int
    labels: dict[Any, int]
    """Each label's documents, commonest first."""
    unlabelled: int
    empty_texts: int
    duplicates: int
    """Rows that repeat an earlier text."""
    similar_labels: list[list[str]]
    """Groups of labels that are nearly alike, such as `Tech` and `tech.`, or `010` and `10`."""
    notes: list[str]
    _has_text: bool = True
    _has_label: bool = True

    def __repr__(self) -> str:
        lines = [f"Read {_counted(self.rows, 'row')} with {self._labels()}."]
        texts = f"Empty texts: {self.empty_texts:,}. Duplicate texts: {self.duplicates:,}."
        unlabelled = f" Rows without a label: {self.unlabelled:,}." * self._has_label
        lines.append((texts * self._has_text + unlabelled).strip())
        return "\n".join(lines + notes_on_alike(self.similar_labels) + shortened(self.notes))

    def _labels(self) -> str:
        if not self.labels:
            return "no labels"
        first = islice(self.labels.items(), _SHOWN + 1)
        counts = [f"{excerpt(str(label))} {count:,}" for label, count in first]
        at_least = "at least " * (len(self.labels) == MOST_LABELS)
        return f"{at_least}{_counted(len(self.labels), 'label')}: {_some(counts)}"


def summarise(con: DuckDBPyConnection, docs: Documents) -> Summary:
    label = "NULL" if docs.label_column is None else identifier(docs.label_column)
    rows = f"SELECT {docs.text} AS text, {label} AS label FROM {docs.table}"
    tokens, multi_label = (str(kind).endswith("]") for kind in con.sql(rows).types)
    has_text = "len(text) > 0" if tokens else r"regexp_matches(text::VARCHAR, '[^\s\p{Z}]')"
    has_label = "len(label) > 0" if multi_label else "label IS NOT NULL"
    each_label = "unnest(list_distinct(label))" if multi_label else "label"

    # hash() gives many long texts the same value.
    digest = "md5_number(text::VARCHAR)"
    marked = f"SELECT {has_text} AS has_text, {has_label} AS has_label, {digest} AS digest"
    [(total, with_text, with_label, with_either, different)] = con.sql(f"""
        SELECT
            count(*), count(*) FILTER (has_text), count(*) FILTER (has_label),
            count(*) FILTER (has_text OR has_label), count(DISTINCT digest) FILTER (has_text)
        FROM ({marked} FROM ({rows}))
    """).fetchall()
    counts = con.sql(
        f"SELECT label, count(*) FROM (SELECT {each_label} AS label FROM ({rows})) "
        f"WHERE label IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {MOST_LABELS}"
    )
    labels = dict(counts.fetchall())
    notes = list(docs.notes)
    if labels and docs.text_columns and with_either < total:
        notes.append(f"Rows with neither text nor label, such as totals: {total - with_either:,}.")
    spelt = [label for label in labels if isinstance(label, str)]
    if len(labels) > max(with_label * _MOSTLY, _SHOWN) and not multi_label:
        notes.append(
            "Warning: most labels have a single row. Is --label-column the right column, "
            "or is it swapped with --text-column?"
        )
    elif not multi_label and (shared := _shared_cell(spelt)):
        notes.append(
            f"If {excerpt(shared[0])} stands for a list of labels, "
            f"give --label-separator {shared[1]!r}."
        )
    return Summary(
        rows=total,
        labels=labels,
        unlabelled=total - with_label,
        empty_texts=total - with_text,
        duplicates=with_text - different,
        similar_labels=alike_groups(spelt),
        notes=notes,
        _has_text=bool(docs.text_columns),
        _has_label=docs.label_column is not None,
    )


def shortened(notes: list[str]) -> list[str]:
    """A thousand files may each have a note."""
    more = len(notes) - _SHOWN
    return notes if more <= 0 else [*notes[:_SHOWN], f"… and {_counted(more, 'more note')}."]


def notes_on_alike(groups: list[list[str]]) -> list[str]:
    kinds: dict[str, list[str]] = {}
    for group in groups:
        is_number = all(map(is_numeral, group))
        how = "are one number" if is_number else "differ only by case, width, spaces or a full stop"
        kinds.setdefault(how, []).append(" / ".join(map(excerpt, group)))
    return [f"Labels that {how}: {_some(shown)}." for how, shown in kinds.items()]


def _shared_cell(labels: list[str]) -> tuple[str, str] | None:
    """A label that is a written list, or holds another label, and the separator to give."""
    known = set(labels)
    for label in labels:
        if re.fullmatch(WRITTEN_LIST, label):
            return label, ","
        for separator in "|;,":
            if separator in label and known.intersection(map(str.strip, label.split(separator))):
                return label, separator
    return None


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _some(items: list[str]) -> str:
    return ", ".join(items[:_SHOWN] + ["…"] * (len(items) > _SHOWN))
