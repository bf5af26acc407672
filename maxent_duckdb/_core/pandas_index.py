"""The index of a frame that pandas saved, which is in no column if its values are evenly spaced."""

import json
from collections.abc import Sequence
from contextlib import suppress

import pyarrow.parquet as pq


def unstored_index(footer: pq.FileMetaData, columns: Sequence[str]) -> dict[str, range]:
    """Its name and values, if it has a name. Other tools pass on notes that no longer fit."""
    with suppress(KeyError, TypeError, ValueError):
        [index] = json.loads(footer.metadata[b"pandas"])["index_columns"]
        name, values = index["name"], range(index["start"], index["stop"], index["step"])
        is_new = name is not None and str(name).lower() not in map(str.lower, columns)
        if is_new and len(values) == footer.num_rows:
            return {str(name): values}
    return {}
