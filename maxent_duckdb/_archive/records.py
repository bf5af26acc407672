"""What a scored folder stores about itself (docs/archives.md, "The scored folder").

Each output file carries a stamp, which appears together with its rows, so the stamps alone decide
what a rerun does. The manifest reports on them.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any, Literal
from unicodedata import normalize

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from .._core.errors import MaxentError
from .._core.storage import StoragePath

FORMAT_VERSION = 1
MANIFEST_NAME = "_manifest.jsonl"


@dataclass(frozen=True)
class Stamp:
    fingerprint: str
    options: dict[str, Any]
    source: dict[str, Any]
    """The input's `file`, `bytes`, `modified` and `tail_sha256`; any `folders` or `index` read."""
    scored_at: str
    is_rewritten: bool = False
    """Whether DuckDB wrote the file, as it must for the types that Arrow would change."""

    def metadata(self) -> dict[str, str]:
        return {
            "maxent_format_version": str(FORMAT_VERSION),
            "maxent_fingerprint": self.fingerprint,
            "maxent_options": json.dumps(self.options),
            "maxent_source": json.dumps(self.source),
            "maxent_scored_at": self.scored_at,
        }

    @classmethod
    def of(cls, footer: pq.FileMetaData, shown_as: object) -> "Stamp | None":
        metadata = footer.metadata
        if not metadata or b"maxent_format_version" not in metadata:
            return None
        _refuse_newer(int(metadata[b"maxent_format_version"]), shown_as)
        return cls(
            metadata[b"maxent_fingerprint"].decode(),
            json.loads(metadata[b"maxent_options"]),
            json.loads(metadata[b"maxent_source"]),
            metadata[b"maxent_scored_at"].decode(),
            footer.created_by.startswith("DuckDB"),
        )


@dataclass(frozen=True)
class Entry:
    """One line of the manifest. A failed file has `scored_at` if its earlier scores stay."""

    file: str
    status: Literal["scored", "failed", "pending", "ignored"]
    rows: int | None = None
    error: str | None = None
    fingerprint: str | None = None
    scored_at: str | None = None

    @classmethod
    def failed(cls, file: str, error: str, kept: Stamp | None) -> "Entry":
        earlier = (kept.fingerprint, kept.scored_at) if kept else ()
        return cls(file, "failed", None, error, *earlier)


def content_of(source: dict[str, Any]) -> tuple[int, str]:
    """What stays of an input's identity when it is copied or renamed."""
    return source["bytes"], source["tail_sha256"]


def folded(name: str) -> str:
    """The same for all spellings that a Mac or Windows takes for one name."""
    return normalize("NFC", name).casefold()


def output_name(name: str) -> str:
    """Every output must match `**/*.parquet`."""
    return name if name.endswith(".parquet") else f"{name}.parquet"


def is_hidden(name: str) -> bool:
    """Spark's rule: `_SUCCESS`, `_temporary/` and `.a.crc` are not data, but `_day=1/` is."""
    return name.endswith("_$folder$") or any(
        part.startswith(".") or (part.startswith("_") and "=" not in part)
        for part in name.split("/")
    )


def manifest_frame(entries: Iterable[Entry]) -> pd.DataFrame:
    schema = pa.schema({field.name: pa.string() for field in fields(Entry)} | {"rows": pa.int64()})
    table = pa.Table.from_pylist([vars(entry) for entry in entries], schema)
    return table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)


def manifest_text(entries: Iterable[Entry], archive: str) -> bytes:
    common = {"archive": archive, "format_version": FORMAT_VERSION}
    lines = (json.dumps(vars(entry) | common, ensure_ascii=False) for entry in entries)
    return "".join(f"{line}\n" for line in lines).encode()


def read_manifest(folder: StoragePath) -> list[dict[str, Any]]:
    """The lines about Parquet files. A damaged line costs nothing, so it is passed over."""
    manifest, records = folder / MANIFEST_NAME, []
    for line in manifest.read().splitlines() if manifest.is_file else ():
        with suppress(ValueError, KeyError, TypeError):
            record = json.loads(line)
            _refuse_newer(record["format_version"], manifest)
            if record["status"] != "ignored" and record["file"] and record["archive"]:
                records.append(record)
    return records


def _refuse_newer(version: int, shown_as: object) -> None:
    if version > FORMAT_VERSION:
        raise MaxentError(
            f"{shown_as} has format {version}, newer than this release writes ({FORMAT_VERSION}); "
            "upgrade maxent-duckdb."
        )
