"""How much memory a fit will take, known before it starts."""

from .corpus import Corpus
from .options import Options

_BYTES_A_COUNT = 60
_BYTES_A_FEATURE = 200
_BYTES_A_CELL = 40  # of the tables of features by labels, and of labels by documents
_BYTES_A_VARIABLE = 200  # of a working set, mostly the memory of L-BFGS


def bytes_needed(corpus: Corpus, options: Options) -> tuple[int, int]:
    """What all threads share, and what each one adds."""
    features, documents = corpus.counts.shape
    labels = len(corpus.targets)
    cells = _BYTES_A_CELL * (features + documents)
    shared = _BYTES_A_COUNT * corpus.counts.nnz + _BYTES_A_FEATURE * features + cells * labels
    # With no width nothing stays at zero; otherwise the working set is a part of the pairs.
    block = 1 if corpus.multi_label else labels
    variables = features * block
    if options.width != 0:
        variables = min(variables, corpus.counts.nnz)
    return shared, cells * block // 2 + _BYTES_A_VARIABLE * variables
