"""maxent-duckdb install, and maxent-duckdb sql"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from .._core.errors import MaxentError
from .output import say

ModelsOption = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="Also make a view of the model published in this folder."),
]
ViewOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The name of that view [default: model].")
]


def install(
    database: Annotated[
        Path, typer.Argument(metavar="DATABASE", help="A DuckDB file; it is made if absent.")
    ],
    models: ModelsOption = None,
    view: ViewOption = None,
) -> None:
    """Store or upgrade the macros in a database file, for BI tools and other drivers."""
    from .._core import macros
    from .._publish.database_file import (
        changing,
        drop_retired_macros,
        oldest_reader,
        refuse_to_replace_users_own,
    )

    name = view or "model"
    statement = _view_statement(models, view)
    with changing(database) as con:
        drop_retired_macros(con)
        macros.install(con)
        if statement:
            refuse_to_replace_users_own(con, name)
            con.execute(statement)
        [(version,)] = con.execute("SELECT maxent_version()").fetchall()
        needed = oldest_reader(con)
    say(f"Installed the macros of maxent-duckdb {version} in {database}.")
    if statement:
        say(f"The view {name} follows the model published in {models}.")
    warn_of_storage_format(needed)


def warn_of_storage_format(needed: tuple[int, ...]) -> None:
    from .._publish.database_file import OLDEST_READER

    if needed > OLDEST_READER:
        say(
            f"Warning: only DuckDB {needed[0]}.{needed[1]} or later opens this file. For an older "
            "driver, start a new file and copy your tables to it."
        )


def sql(
    temporary: Annotated[
        bool,
        typer.Option("--temporary", help="Macros for one connection, which may be read-only."),
    ] = False,
    models: ModelsOption = None,
    view: ViewOption = None,
) -> None:
    """Print the macros as one SQL script."""
    from .._core.macros import script

    text = script(temporary) + _view_statement(models, view, temporary)
    # DuckDB reads UTF-8, whatever the terminal's encoding, and the tokeniser spells out kana.
    sys.stdout.buffer.write(text.encode())


def _view_statement(models: Path | None, view: str | None, temporary: bool = False) -> str:
    if models is None:
        if view is not None:
            raise MaxentError("--view names the view of a published model; add --models FOLDER.")
        return ""
    from .._publish.versions import view_statement

    return view_statement(models, view or "model", temporary)
