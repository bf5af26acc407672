"""Query results in the shape that templates read."""

from collections import defaultdict
from typing import Any

from duckdb import DuckDBPyConnection

Row = dict[str, Any]

# Enough to tell how a word usually goes on.
_SAMPLE_CHARACTERS = 200_000
_TEXT_CHARACTERS = 5000


def records(con: DuckDBPyConnection, query: str) -> list[Row]:
    result = con.execute(query)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def sample_texts(con: DuckDBPyConnection) -> dict[str, list[str]]:
    """Some distinct texts of each label in `_maxent_page_rows`, of those that are not ASCII."""
    query = f"""
        SELECT label, list(text ORDER BY md5(text)) FROM (
            FROM (
                SELECT DISTINCT unnest(labels) AS label, left(content, {_TEXT_CHARACTERS}) AS text
                FROM _maxent_page_rows WHERE strlen(content) > length(content)
            )
            QUALIFY sum(length(text)) OVER (PARTITION BY label ORDER BY md5(text))
                <= {_SAMPLE_CHARACTERS}
        )
        GROUP BY label
    """
    return defaultdict(list, con.execute(query).fetchall())
