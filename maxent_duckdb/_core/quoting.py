"""Users' names and values as SQL text.

Views and relations cannot hold prepared parameters, so values are written as literals.
"""

import csv
import glob
from numbers import Integral, Real
from os import PathLike, fspath

from .errors import MaxentError

# An option that is NULL on purpose, where None would keep the macro's default.
NULL = object()


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def qualified(name: str) -> str:
    """A table's name as the macros read it: dots part schema and table, but not within quotes."""
    if not isinstance(name, str) or name.lower().endswith(".parquet") or not name:
        raise MaxentError(f"{name!r} is not a table's name; to save a file, COPY the table to it.")
    [parts] = csv.reader([name], delimiter=".")
    return ".".join(map(identifier, parts))


def literal(value: object) -> str:
    if value is None or value is NULL:
        return "NULL"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Integral):
        return str(int(value))
    if isinstance(value, Real):
        return f"'{float(value)!r}'::DOUBLE"
    if isinstance(value, str | PathLike):
        return "'" + fspath(value).replace("'", "''") + "'"
    if isinstance(value, list | tuple | set | frozenset):
        return "[" + ", ".join(map(literal, value)) + "]"
    if isinstance(value, dict):
        fields = (f"{literal(name)}: {literal(item)}" for name, item in value.items())
        return "{" + ", ".join(fields) + "}"
    raise MaxentError(f"{value!r} cannot be an option: give text, a number or a list of them.")


def exact_path(path: str | PathLike[str]) -> str:
    """A literal for read_parquet that names this one file, even if it has [ or * in its name."""
    return literal(glob.escape(fspath(path)))


def call(macro: str, *arguments: object, **options: object) -> str:
    """`macro(arguments, option := value)`. An option that is None keeps the macro's default."""
    named = [f"{name} := {literal(value)}" for name, value in options.items() if value is not None]
    return f"{macro}({', '.join([*map(literal, arguments), *named])})"
