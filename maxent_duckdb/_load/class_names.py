"""The names of numbered labels, which Hugging Face keeps in a Parquet or Arrow file's metadata."""

import json
from collections.abc import Iterable
from typing import Any

from .._core.errors import MaxentError


def stored_names(metadata: Iterable[bytes], keys: list[str]) -> list[str]:
    """`metadata` has an entry for each file, and `keys` lead from a column to the label."""
    found = set()
    for entry in metadata:
        try:
            found.add(_names(json.loads(entry)["info"]["features"], keys))
        except (ValueError, LookupError, TypeError):
            continue  # This column has no names.
    if len(found) > 1:
        raise MaxentError(
            f"The files give the numbers in {keys[0]!r} different names; "
            "load each by itself, with --label-names stored."
        )
    return list(found.pop()) if found else []


def _names(feature: Any, keys: list[str]) -> tuple[str, ...]:
    if isinstance(feature, list):
        return _names(feature[0], keys)
    if "_type" in feature and "feature" in feature:
        return _names(feature["feature"], keys)
    return _names(feature[keys[0]], keys[1:]) if keys else tuple(map(str, feature["names"]))
