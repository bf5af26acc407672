"""Queries that both pages make."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from duckdb import DuckDBPyConnection

from .._core.quoting import identifier
from .words import Span

Row = dict[str, Any]


def records(con: DuckDBPyConnection, query: str) -> list[Row]:
    result = con.execute(query)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def readable_cells(table: str, columns: Sequence[str], own_tokens: bool = False) -> str:
    """SQL for a list of these columns' values, as people read them."""
    cells = (f"_maxent_as_text({table}.{identifier(name)})" for name in columns)
    return f"[{', '.join(f'_maxent_readable({cell}, {own_tokens})' for cell in cells)}]::VARCHAR[]"


def column_spans(
    text: str, columns: Sequence[str], cells: Sequence[str | None]
) -> Iterator[tuple[str, Span]]:
    """Where each text column that is filled stands in the text that joins them."""
    end = 0
    for column, cell in zip(columns, cells, strict=True):
        if cell:
            start = text.index(cell, end)
            end = start + len(cell)
            yield column, (start, end)


def occurrences(
    con: DuckDBPyConnection, sought: str, most_tokens: int | None = None
) -> dict[tuple[int, str], list[list[Span]]]:
    """For each `id` and `feature` of the query, the tokens of each occurrence in that page row."""
    query = f"""
        WITH _maxent_sought AS MATERIALIZED ({sought}),
        _maxent_texts AS MATERIALIZED (
            SELECT id, content FROM _maxent_page_rows SEMI JOIN _maxent_sought USING (id)
        ),
        _maxent_spans AS MATERIALIZED (
            FROM _maxent_token_spans('_maxent_texts', '_maxent_page_settings')
            WHERE place <= {most_tokens or "place"}
        ),
        _maxent_searched AS MATERIALIZED (
            FROM _maxent_search_terms('_maxent_sought', '_maxent_page_settings')
        ),
        tokens AS (
            SELECT id, feature, span_start AS opens, span_end AS closes,
                unnest(token_starts) AS span_start
            FROM _maxent_occurrences('_maxent_spans', '_maxent_searched', '_maxent_page_settings')
            SEMI JOIN _maxent_sought USING (id, feature)
        )
        SELECT id, feature, list((span_start - 1, span_end - 1) ORDER BY span_start)
        FROM tokens
        INNER JOIN (SELECT DISTINCT id, span_start, span_end FROM _maxent_spans)
            USING (id, span_start)
        GROUP BY id, feature, opens, closes ORDER BY opens, closes
    """
    found = defaultdict(list)
    for row_id, feature, tokens in con.execute(query).fetchall():
        found[row_id, feature].append(tokens)
    return found
