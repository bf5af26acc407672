"""Documents to a sparse matrix, by way of SQL's features and Arrow.

Documents, features and labels are put in an order of their own, so that neither the input's order
nor the labels' names can show in the rounding.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, vstack

from ..._core.errors import MaxentError
from ..._core.tables import Scratch
from .arrays import Array, Sparse
from .corpus import FOLDS, Corpus
from .limits import MemoryBudget

_BATCH_ROWS = 2048
# While reading: a count with its copies, and a batch's spelling of a feature with its hashing.
_BYTES_A_COUNT = 32
_BYTES_A_SPELLING = 100


@dataclass(frozen=True)
class TrainingRows:
    corpus: Corpus
    features: pa.Array  # the spelling of each row of the counts
    label_ids: Array  # of each row of the targets
    label_table: str
    min_count: int


def read_rows(
    scratch: Scratch, settings: str, rows: str, labels: str, budget: MemoryBudget
) -> TrainingRows:
    con = scratch.con
    ((min_count, multi_label, label_count),) = con.sql(
        f"SELECT features.min_count, multi_label, (SELECT max(label_id) FROM {labels}) "
        f"FROM {settings}"
    ).fetchall()
    used = scratch.view(f"FROM _maxent_with_units('{rows}') WHERE label_keys IS NOT null")
    texts = scratch.view(f"SELECT id, content FROM {rows} WHERE label_keys IS NOT null")
    labelled = scratch.table(f"""
        SELECT id, fold, text_hash, unit, label_ids
        FROM _maxent_with_label_ids('{used}', '{labels}')
        INNER JOIN _maxent_deal_folds('{used}', {FOLDS}) USING (unit)
    """)
    [(in_order,)] = con.sql(f"""
        SELECT list(label_id ORDER BY signature ASC) FROM (
            SELECT label_id, (sum(text_hash), sum(unit)) AS signature
            FROM (SELECT text_hash, unit, unnest(label_ids) AS label_id FROM {labelled})
            GROUP BY label_id
        )
    """).fetchall()
    places = f"list_transform(label_ids, lambda one: list_position({in_order}, one))"
    documents = con.sql(f"""
        SELECT id, fold, list_sort({places}, 'ASC') AS places FROM {labelled}
        ORDER BY text_hash ASC, unit ASC, places ASC
    """).to_arrow_table()
    budget.require(label_count * len(documents), f"{label_count:,} labels")
    targets = np.zeros((label_count, len(documents)), bool)
    marked = documents["places"].combine_chunks()
    targets[marked.flatten().to_numpy() - 1, marked.value_parent_indices().to_numpy()] = True

    query = f"SELECT id, features FROM _maxent_with_features('{texts}', '{settings}')"
    ids, by_document, features = _count(con.sql(query).arrow(_BATCH_ROWS), budget)
    if not by_document.nnz:
        raise MaxentError("every text is empty, or has no word to learn from.")
    by_document = by_document[pc.index_in(documents["id"], ids).to_numpy()]
    counts = by_document.T.tocsr()
    order = pc.sort_indices(features).to_numpy()
    known = order[np.diff(counts.indptr)[order] >= min_count]
    if not len(known):
        raise MaxentError(f"no feature is in {min_count} documents; lower min_count.")
    corpus = Corpus(
        counts=counts[known],
        lengths=by_document.sum(axis=1),
        targets=targets,
        multi_label=multi_label,
        folds=documents["fold"].to_numpy() - 1,
        copies=np.ones(len(known), np.int64),
    )
    return TrainingRows(
        corpus, features.take(known), np.array(in_order, np.int32), labels, min_count
    )


def _count(
    batches: pa.RecordBatchReader, budget: MemoryBudget
) -> tuple[pa.Array, Sparse, pa.Array]:
    """The documents' ids, their (n, F) counts, and the features' spellings."""
    ids, parts, spellings = [], [], []
    needed = 0
    for batch in batches:
        occurrences = batch["features"].flatten().dictionary_encode()
        places = batch["features"].value_parent_indices().to_numpy(), occurrences.indices.to_numpy()
        shape = len(batch), len(occurrences.dictionary)
        ones = np.ones(len(occurrences), np.float32)
        parts.append(csr_array((ones, tuple(p.astype(np.int32) for p in places)), shape=shape))
        ids.append(batch["id"])
        spellings.append(occurrences.dictionary.cast(pa.large_string()))
        needed += _BYTES_A_COUNT * parts[-1].nnz + _BYTES_A_SPELLING * shape[1]
        budget.require(needed, "these documents")

    everywhere = pa.concat_arrays(spellings).dictionary_encode()
    ends = np.cumsum([len(spelling) for spelling in spellings])
    renumbered = [
        _renumbered(part, columns, len(everywhere.dictionary))
        for part, columns in zip(parts, np.split(everywhere.indices.to_numpy(), ends), strict=False)
    ]
    return pa.concat_arrays(ids), vstack(renumbered, format="csr"), everywhere.dictionary


def _renumbered(part: Sparse, columns: Array, width: int) -> Sparse:
    return csr_array((part.data, columns[part.indices], part.indptr), shape=(part.shape[0], width))
