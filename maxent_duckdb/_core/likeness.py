"""Labels that are nearly alike, by the rule in sql/00_basics/50_labels.sql."""

from collections import defaultdict
from collections.abc import Collection, Iterable

import duckdb
import pyarrow as pa

from .macros import script


def alike_groups(labels: Iterable[str]) -> list[list[str]]:
    """Each group of two or more, in the order given."""
    distinct = list(dict.fromkeys(labels))
    if len(distinct) < 2:
        return []
    # Loading puts no macros into the user's connection, and the rule needs only the first few.
    last = script().index("CREATE OR REPLACE", script().index("MACRO _maxent_fold("))
    with duckdb.connect(config={"threads": 1}) as con:
        con.execute(script()[:last])
        con.register("labels", pa.table({"label": distinct}))
        found = con.execute("SELECT _maxent_likeness(_maxent_fold(label)) FROM labels").fetchall()
    groups = defaultdict(list)
    for label, likeness in zip(distinct, found, strict=True):
        groups[likeness].append(label)
    return [group for group in groups.values() if len(group) > 1]


def known_spellings(labels: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """For each unknown label, the known one that is nearly alike, if there is only one."""
    known = set(known)
    new = [label for label in labels if label not in known]
    spellings: dict[str, str] = {}
    for group in alike_groups([*new, *known]) if new and known else ():
        if len(meant := known.intersection(group)) == 1:
            spellings |= dict.fromkeys(sorted(set(group) - meant), meant.pop())
    return spellings
