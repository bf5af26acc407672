"""SQL's lists of features as a sparse matrix of counts, by way of Arrow."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection
from scipy.sparse import csr_array, vstack

from .arrays import Array, Sparse
from .limits import MemoryBudget

_BATCH_ROWS = 2048
# While reading: a count with its copies, and a batch's spelling of a feature with its hashing.
BYTES_A_COUNT = 32
_BYTES_A_SPELLING = 100


def counted(
    con: DuckDBPyConnection, query: str, ids: pa.Array, budget: MemoryBudget
) -> tuple[Sparse, pa.Array]:
    """The (F, n) counts and the sorted keys of the `features` that `query` gives for each `id`."""
    found, parts, spellings = [], [], []
    needed = 0
    for batch in con.sql(query).arrow(_BATCH_ROWS):
        occurrences = batch["features"].flatten().dictionary_encode()
        places = batch["features"].value_parent_indices().to_numpy(), occurrences.indices.to_numpy()
        shape = len(batch), len(occurrences.dictionary)
        ones = np.ones(len(occurrences), np.float32)
        parts.append(csr_array((ones, tuple(p.astype(np.int32) for p in places)), shape=shape))
        found.append(batch["id"])
        spellings.append(occurrences.dictionary.cast(pa.large_string()))
        needed += BYTES_A_COUNT * parts[-1].nnz + _BYTES_A_SPELLING * shape[1]
        budget.require(needed, "these documents")

    everywhere = pa.concat_arrays(spellings).dictionary_encode()
    keys = everywhere.dictionary
    ends = np.cumsum([len(spelling) for spelling in spellings])
    renumbered = [
        _renumbered(part, columns, len(keys))
        for part, columns in zip(parts, np.split(everywhere.indices.to_numpy(), ends), strict=False)
    ]
    by_id = vstack(renumbered, format="csr")[pc.index_in(ids, pa.concat_arrays(found)).to_numpy()]
    order = pc.sort_indices(keys).to_numpy()
    return by_id.T.tocsr()[order], keys.take(order)


def _renumbered(part: Sparse, columns: Array, width: int) -> Sparse:
    return csr_array((part.data, columns[part.indices], part.indptr), shape=(part.shape[0], width))
