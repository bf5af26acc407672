"""Values of any DuckDB type, in forms that CSV, JSON and tables hold exactly."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from .._core.quoting import literal

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

_HUGE = ("hugeint", "uhugeint")
_FETCHED_ROWS = 2_048


@contextmanager
def fetching(rows: "DuckDBPyRelation", finite: bool = False) -> Iterator[Iterator[tuple[Any, ...]]]:
    """The rows as numbers, texts, lists and dicts. With `finite`, NaN and infinity are None."""
    columns = (_plain(f"#{place}", kind, finite) for place, kind in enumerate(rows.types, 1))
    # Closed even if writing fails, because DuckDB runs no clean-up while a result is open.
    with rows.select(", ".join(columns)).arrow(_FETCHED_ROWS) as batches:
        fetched = ([column.to_pylist() for column in batch.columns] for batch in batches)
        yield (row for batch in fetched for row in zip(*batch, strict=True))


def _plain(value: str, kind: Any, finite: bool) -> str:
    """SQL in which DuckDB spells what Python would round or refuse, such as the year 12000."""
    item = "_maxent_item"
    if kind.id in ("list", "array"):
        each = _plain(item, kind.children[0][1], finite)
        return f"list_transform({value}, lambda {item}: {each})"
    if kind.id == "map":
        key = _plain(f"{item}['key']", kind.children[0][1], False)
        held = _plain(f"{item}['value']", kind.children[1][1], finite)
        pairs = f"list_transform(map_entries({value}), lambda {item}: row({key}, {held}))"
        return f"map_from_entries({pairs})"
    if kind.id == "struct":
        fields = (
            f"{literal(name)}: {_plain(f'struct_extract_at({value}, {place})', child, finite)}"
            for place, (name, child) in enumerate(kind.children, 1)
        )
        return f"CASE WHEN {value} IS NOT NULL THEN {{{', '.join(fields)}}} END"
    if kind.id in ("float", "double"):
        # By way of its spelling, the FLOAT 0.1 does not become 0.10000000149.
        number = f"{value}::VARCHAR::DOUBLE" if kind.id == "float" else value
        return f"CASE WHEN isfinite({value}) THEN {number} END" if finite else number
    if kind.id == "boolean" or (kind.id.endswith(("int", "integer")) and kind.id not in _HUGE):
        return value
    text = f"{value}::VARCHAR"
    if kind.id == "decimal":
        # DuckDB spells a DECIMAL(2, 2) as .50.
        return rf"regexp_replace({text}, '^(-?)\.', '\10.')"
    if kind.id.startswith("time"):
        # As Python spells them: fractions of six digits or more, and offsets with minutes.
        padding = (r"\.\d+", r"\000000"), (r"(\.\d{6}(\d*[1-9])?)0*", r"\1")
        for pattern, replacement in (*padding, (r":[\d.]+[+-]\d\d$", r"\0:00")):
            text = f"regexp_replace({text}, '{pattern}', '{replacement}')"
    return text
