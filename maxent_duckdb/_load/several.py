"""Several sources of one training, such as a corpus and the sheets that people filled in."""

from dataclasses import replace

from .._core.quoting import identifier
from .._core.tables import Scratch
from . import labels
from .documents import Documents
from .nested import type_of


def with_like_labels(
    scratch: Scratch, parts: list[Documents], first_labels: list[str]
) -> list[Documents]:
    """If one part has lists of labels, all do.

    A label is spelt as in `first_labels`, or else as in the parts before it.
    """
    columns = {
        place: (scratch.con.table(part.table), identifier(part.label_column))
        for place, part in enumerate(parts)
        if part.label_column
    }
    lists = [column for column in columns.values() if type_of(*column).endswith("]")]
    tags = {tag for column in lists for tag in labels.distinct(*column)}
    parts, known = list(parts), set(first_labels)
    for place, (rows, name) in columns.items():
        part, value = parts[place], name
        if lists and not type_of(rows, name).endswith("]"):
            value = labels.as_tags(rows, name, tags)
        value = labels.as_known(rows, value, known, part.notes)
        known.update(labels.distinct(rows, value))
        if value != name:
            view = scratch.view(f"SELECT * REPLACE ({value} AS {name}) FROM {part.table}")
            parts[place] = replace(part, table=view)
    return parts
