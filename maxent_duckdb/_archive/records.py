"""What a scored folder stores about itself (docs/archives.md, "The scored folder").

Each output file carries a stamp, which appears together with its rows, so the stamps alone decide
what a rerun does. The manifest reports on them.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, Literal

import pyarrow as pa

from .._core.errors import MaxentError

FORMAT_VERSION = 1
MANIFEST_NAME = "_manifest.jsonl"


@dataclass(frozen=True)
class Stamp:
    fingerprint: str
    options: dict[str, Any]
    source: dict[str, Any]
    """The input's `file`, `bytes`, `modified` and `tail_sha256`; any `folders` that it read."""
    scored_at: str

    def metadata(self) -> dict[str, str]:
        return {
            "maxent_format_version": str(FORMAT_VERSION),
            "maxent_fingerprint": self.fingerprint,
            "maxent_options": json.dumps(self.options),
            "maxent_source": json.dumps(self.source),
            "maxent_scored_at": self.scored_at,
        }

    @classmethod
    def of(cls, metadata: dict[bytes, bytes] | None, shown_as: object) -> "Stamp | None":
        if not metadata or b"maxent_format_version" not in metadata:
            return None
        _refuse_newer(int(metadata[b"maxent_format_version"]), shown_as)
        return cls(
            metadata[b"maxent_fingerprint"].decode(),
            json.loads(metadata[b"maxent_options"]),
            json.loads(metadata[b"maxent_source"]),
            metadata[b"maxent_scored_at"].decode(),
        )


@dataclass(frozen=True)
class Entry:
    """One line of the manifest."""

    file: str
    status: Literal["scored", "failed", "pending", "ignored"]
    rows: int | None = None
    error: str | None = None
    fingerprint: str | None = None
    scored_at: str | None = None


def manifest_table(entries: Iterable[Entry]) -> pa.Table:
    schema = pa.schema({field.name: pa.string() for field in fields(Entry)} | {"rows": pa.int64()})
    return pa.Table.from_pylist([vars(entry) for entry in entries], schema)


def manifest_text(entries: Iterable[Entry], archive: str) -> bytes:
    common = {"archive": archive, "format_version": FORMAT_VERSION}
    lines = (json.dumps(vars(entry) | common, ensure_ascii=False) for entry in entries)
    return "".join(f"{line}\n" for line in lines).encode()


def manifest_archives(text: bytes, shown_as: object) -> dict[str, str]:
    """The archive that each listed file was in. A damaged line costs nothing, so it is passed."""
    archives = {}
    for line in text.splitlines():
        try:
            record = json.loads(line)
            _refuse_newer(record["format_version"], shown_as)
            if record["status"] != "ignored":
                archives[record["file"]] = record["archive"]
        except (ValueError, KeyError, TypeError):
            continue
    return archives


def _refuse_newer(version: int, shown_as: object) -> None:
    if version > FORMAT_VERSION:
        raise MaxentError(
            f"{shown_as} has format {version}, newer than this release writes ({FORMAT_VERSION}); "
            "upgrade maxent-duckdb."
        )
