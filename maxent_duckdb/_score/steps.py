"""A generated query as named steps.

Nothing is indented, since a line break may be part of a column's name.
"""

from collections.abc import Iterable

# A step's name with its AS, such as "texts AS MATERIALIZED", and its query.
Steps = dict[str, str]


def with_steps(steps: Steps, query: str) -> str:
    """Each step as a CTE. Their names start as ours do, so that none hides a user's table."""
    named = (f"_maxent_{name} (\n{step}\n)" for name, step in steps.items())
    return "WITH " + ",\n".join(named) + f"\n{query}"


def select(columns: Iterable[str], rest: str) -> str:
    return "SELECT\n" + ",\n".join(columns) + f"\n{rest}"
