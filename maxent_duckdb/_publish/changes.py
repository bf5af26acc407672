"""How a new model differs from the live one, in ways that its readers will notice."""

from collections.abc import Iterator

from duckdb import DuckDBPyConnection


def changes(con: DuckDBPyConnection, new: str, live: str) -> Iterator[str]:
    """A warning for each. `new` and `live` are views of whole models."""
    new_format, live_format = (_format(con, model) for model in (new, live))
    if new_format > live_format:
        yield (
            f"this model has format {new_format}, and the live one has {live_format}. Macros of an "
            "older release will refuse it; run maxent-duckdb install on each database that reads "
            "this folder, or roll back."
        )


def _format(con: DuckDBPyConnection, model: str) -> int:
    [(number,)] = con.sql(f"SELECT max(format_version) FROM {model}").fetchall()
    return int(number)
