"""Refuse a fit that would not fit in memory."""

from dataclasses import dataclass, replace

from .._core.errors import MaxentError
from .corpus import Corpus
from .memory import bytes_needed
from .options import Options
from .workers import Workers


@dataclass(frozen=True)
class MemoryBudget:
    """DuckDB's memory_limit, which is 80% of the machine's or the container's memory unless set."""

    limit: float

    def require(self, needed: float, what: str) -> None:
        if needed > self.limit:
            raise MaxentError(
                f"Fitting {what} needs about {needed / 2**20:,.0f} MiB or more, over DuckDB's "
                f"memory_limit of {self.limit / 2**20:,.0f} MiB; raise min_count, lower ngrams, "
                "turn subwords off, or use the closed form (method 'auto'), which works out of "
                "core."
            )

    def workers_for(self, corpus: Corpus, options: Options, workers: Workers) -> Workers:
        """As many of the workers as there is memory for."""
        features, labels = corpus.counts.shape[0], len(corpus.targets)
        shared, each = bytes_needed(corpus, options)
        self.require(shared + each, f"{features:,} features for {labels:,} labels")
        return replace(workers, threads=min(workers.threads, int((self.limit - shared) // each)))
