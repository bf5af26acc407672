"""Query results in the shape that templates read."""

from typing import Any

from duckdb import DuckDBPyConnection

Row = dict[str, Any]


def records(con: DuckDBPyConnection, query: str) -> list[Row]:
    result = con.execute(query)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]
