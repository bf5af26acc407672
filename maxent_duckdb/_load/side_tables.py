"""A small file that a command takes beside its source, such as thresholds or keywords."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from duckdb import DuckDBPyConnection

from .._core.errors import MaxentError
from .._core.likeness import alike_groups
from .._core.quoting import identifier
from .columns import find
from .documents import open_documents
from .labels import as_in_model, distinct, tidied
from .request import Request
from .summary import notes_on_alike


def read_side_table(
    con: DuckDBPyConnection,
    path: Path,
    table: str,
    columns: Sequence[str],
    numbers: Collection[str] = (),
    labels: Sequence[str] = (),
    with_others: bool = False,
) -> list[str]:
    """Create the temporary `table` of these `columns`, read as any source is. Returns notes.

    Those not among `numbers` stay text, and a cell that is one of a model's `labels` stays exact.
    """
    kinds = tuple("number" if name in numbers else "category" for name in columns)
    request = Request(("",), tuple(columns), column_kinds=kinds, model_labels=tuple(labels))
    try:
        with open_documents(con, path, request, "carried") as docs:
            values = {name: identifier(name) for name in columns}
            if "label" in values and "label" in docs.origins:
                rows = con.table(docs.table)
                cell = tidied(rows, f"{values['label']}::VARCHAR", request)
                values["label"] = as_in_model(rows, cell, request)
                new = [label for label in distinct(rows, cell) if label not in labels]
                request.notes.extend(notes_on_alike(alike_groups(new)))
            if "new_label" in values:
                # It keeps its own spelling of a number, since respelling may be the point.
                values["new_label"] = tidied(con.table(docs.table), "new_label::VARCHAR", request)
            selected = ", ".join(f"{value} AS {identifier(name)}" for name, value in values.items())
            if with_others:
                selected = f"* REPLACE ({selected})"
            con.execute(
                f"CREATE TEMP TABLE {identifier(table)} AS SELECT {selected} FROM {docs.table}"
            )
    except MaxentError as error:
        # The options that an error advises belong to the source, not to this file.
        fix = f"; correct {path}, which must be UTF-8 and have the columns {', '.join(columns)}."
        raise MaxentError(re.sub(r"; [^;]* --\w.*", lambda _: fix, str(error))) from error
    return docs.notes


def read_keywords(con: DuckDBPyConnection, path: Path, table: str) -> list[str]:
    """The same for keywords. A file without that column keeps its others, for training to judge."""
    notes = read_side_table(con, path, table, ["label"], with_others=True)
    if find("keyword", con.table(table).columns) is None:
        return notes
    con.execute(f"DROP TABLE {identifier(table)}")
    return read_side_table(con, path, table, ["label", "keyword"])
