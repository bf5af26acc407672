"""Output files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from .errors import MaxentError

# For COPY. A dictionary of features or weights is slow to make, and saves nothing.
MODEL_PARQUET = "FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, DICTIONARY_SIZE_LIMIT 4096"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path beside `path`, which takes its place if the block succeeds."""
    if path.is_dir():
        raise MaxentError(f"{path} is a folder; name a file to write.")
    if not path.parent.is_dir():
        raise MaxentError(f"The folder {path.parent} does not exist; create it first.")
    scratch = path.absolute().with_name(f".{uuid4().hex}.partial")
    try:
        yield scratch
        os.replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)
