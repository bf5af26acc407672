"""Training rows to a corpus, with the features that SQL finds in them.

Documents, features and labels are put in an order of their own, so that neither the input's order
nor the labels' names can show in the rounding.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy.sparse import vstack

from .._core.errors import MaxentError
from .._core.quoting import call
from .._core.tables import Scratch
from .arrays import Array, Sparse, holders, whole, with_data
from .corpus import FOLDS, Corpus
from .evidence import Kind, evidence_of, is_among, key
from .limits import MemoryBudget
from .matrices import BYTES_A_COUNT, counted
from .values import frequencies
from .vectors import Centring, vector_values

_EVIDENCE = {
    Kind.TEXT: ("words", "phrases"),
    Kind.SUBWORDS: ("subwords",),
    Kind.COLUMNS: ("column",),
}


@dataclass(frozen=True)
class TrainingRows:
    corpus: Corpus
    features: pa.Array  # the key of each row of the counts
    label_ids: Array  # of each row of the targets
    row_table: str
    label_table: str
    found_table: str  # what _maxent_solver_settings gives
    min_count: int
    centring: Centring | None


def read_rows(
    scratch: Scratch, settings: str, rows: str, labels: str, values: str, budget: MemoryBudget
) -> TrainingRows:
    con = scratch.con
    [(min_count, multi_label)] = con.sql(
        f"SELECT features.min_count, multi_label FROM {settings}"
    ).fetchall()
    used = scratch.view(f"FROM {rows} WHERE label_keys IS NOT null")
    documents, label_ids, targets = _documents(scratch, used, labels, budget)
    row_weights = documents["weight"].to_numpy()
    copies = whole(row_weights)

    texts = scratch.view(f"SELECT id, content, fields FROM {used}")
    featured = call("_maxent_with_features", texts, settings)
    query = f"SELECT id, _maxent_all_features(features, fields) AS features FROM {featured}"
    counts, keys = counted(con, query, documents["id"], budget)
    evidence = evidence_of(keys)
    is_word, is_number = is_among(evidence, "words"), is_among(evidence, "number")
    words = pa.table({"feature": keys, "documents": holders(counts, copies)}).filter(is_word)
    found = scratch.table(
        f"FROM {call('_maxent_solver_settings', used, labels, scratch.arrow(words), settings)}"
    )
    [(subwords, vector_size)] = con.sql(f"SELECT subwords, vector_size FROM {found}").fetchall()
    if not counts.nnz and not vector_size:
        raise MaxentError("every text is empty, or has no word to learn from.")

    is_text = is_among(evidence, *_EVIDENCE[Kind.TEXT])
    lengths = is_text.astype(np.float32) @ counts
    parts = [(counts, keys)]
    if len(sources := np.flatnonzero(is_number | is_word & subwords)):
        amounts = counts[sources]
        amounts = with_data(amounts, frequencies(amounts.data, values).astype(np.float32))
        parts.append(_derived(scratch, amounts, keys.take(sources), found, budget))
    parts = [
        _with_weights(scratch, *part, documents["signature"].to_numpy(), copies, found)
        for part in parts
    ]
    known = [(kind, *_of_kind(*part, kind)) for kind in _EVIDENCE for part in parts]
    centring = None
    if vector_size:
        budget.require(BYTES_A_COUNT * vector_size * len(documents), "these vectors")
        places = scratch.arrow(pa.table({"id": documents["id"], "at_": np.arange(len(documents))}))
        query = f"SELECT vector FROM {used} INNER JOIN {places} USING (id) ORDER BY at_ ASC"
        numbers, centring = vector_values(
            con.sql(query).to_arrow_table()["vector"], vector_size, row_weights
        )
        dimensions = [key("vector", dimension + 1) for dimension in range(vector_size)]
        known.append((Kind.VECTOR, numbers, pa.array(dimensions, pa.large_string())))
    kinds, matrices, features = zip(*known, strict=True)
    sizes = [len(some) for some in features]
    if not sum(sizes) and min_count == 1:
        raise MaxentError("no two texts share a word to learn from; check text_column.")
    if not sum(sizes):
        raise MaxentError(f"no feature is in {min_count} documents; lower min_count.")
    corpus = Corpus(
        counts=vstack(matrices, format="csr"),
        kinds=np.repeat(np.array(kinds, np.int8), sizes),
        lengths=lengths,
        targets=targets,
        multi_label=multi_label,
        folds=documents["fold"].to_numpy() - 1,
        left_out=np.array([documents[f"out_{fold + 1}"].to_numpy() for fold in range(FOLDS)]),
        copies=np.ones(sum(sizes), np.int64),
        row_weights=row_weights,
    )
    return TrainingRows(
        corpus, pa.concat_arrays(features), label_ids, used, labels, found, min_count, centring
    )


def _documents(
    scratch: Scratch, rows: str, labels: str, budget: MemoryBudget
) -> tuple[pa.Table, Array, Array]:
    """The documents with their folds, the labels' ids, and the (K, n) targets."""
    con = scratch.con
    dealt = scratch.table(f"FROM _maxent_solver_folds('{rows}', {FOLDS})")
    # A row's key covers only the start of its vector, and only the order needs more.
    labelled = scratch.table(f"""
        SELECT {dealt}.*, label_ids, hash(vector) AS vector_hash
        FROM _maxent_with_label_ids('{rows}', '{labels}') INNER JOIN {dealt} USING (id)
    """)
    [(in_order,)] = con.sql(f"""
        SELECT list(label_id ORDER BY signature ASC) FROM (
            SELECT label_id, (sum(row_key), sum(unit), sum(vector_hash)) AS signature
            FROM (SELECT *, unnest(label_ids) AS label_id FROM {labelled})
            GROUP BY label_id
        )
    """).fetchall()
    places = f"list_transform(label_ids, lambda one: list_position({in_order}, one))"
    left_out = (f"list_contains(left_out_of, {one + 1}) AS out_{one + 1}" for one in range(FOLDS))
    documents = con.sql(f"""
        SELECT id, fold, signature, weight,
            {", ".join(left_out)}, list_sort({places}, 'ASC') AS places
        FROM {labelled}
        ORDER BY row_key ASC, unit ASC, vector_hash ASC, places ASC, weight ASC
    """).to_arrow_table()
    budget.require(len(in_order) * len(documents), f"{len(in_order):,} labels")
    targets = np.zeros((len(in_order), len(documents)), bool)
    marked = documents["places"].combine_chunks()
    targets[marked.flatten().to_numpy() - 1, marked.value_parent_indices().to_numpy()] = True
    return documents, np.array(in_order, np.int32), targets


def _derived(
    scratch: Scratch, amounts: Sparse, keys: pa.Array, settings: str, budget: MemoryBudget
) -> tuple[Sparse, pa.Array]:
    """A subword's amounts are the sums of its words', and a bin's the sums of its numbers'."""
    sources = pa.table({"id": np.arange(len(keys)), "feature": keys})
    query = f"FROM {call('_maxent_derivations', scratch.arrow(sources), settings)}"
    origins, derived_keys = counted(scratch.con, query, sources["id"], budget)
    most_counts = np.diff(amounts.indptr)[origins.indices].sum(dtype=np.int64)
    budget.require(BYTES_A_COUNT * int(most_counts), "these documents")
    return (origins @ amounts).sorted_indices(), derived_keys


def _with_weights(
    scratch: Scratch,
    counts: Sparse,
    keys: pa.Array,
    signatures: Array,
    copies: Array,
    settings: str,
) -> tuple[Sparse, pa.Array]:
    """The features that may have a weight, by the rule that the closed form has."""
    sums = with_data(counts, np.ones(counts.nnz, np.int64)) @ (signatures * copies)
    found = pa.table({"feature": keys, "documents": holders(counts, copies), "signatures": sums})
    query = f"""
        SELECT _maxent_may_have_weight(feature, documents::BIGINT, signatures, rule)
        FROM {scratch.arrow(found.append_column("place", pa.array(np.arange(len(keys)))))}
        CROSS JOIN {call("_maxent_selection_rule", settings)} ORDER BY place ASC
    """
    is_kept = scratch.con.sql(query).to_arrow_table()[0].to_numpy()
    return counts[np.flatnonzero(is_kept)], keys.filter(is_kept)


def _of_kind(counts: Sparse, keys: pa.Array, kind: Kind) -> tuple[Sparse, pa.Array]:
    is_kept = is_among(evidence_of(keys), *_EVIDENCE[kind])
    return counts[np.flatnonzero(is_kept)], keys.filter(is_kept)
