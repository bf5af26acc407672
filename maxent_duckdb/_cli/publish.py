"""maxent-duckdb publish"""

from pathlib import Path
from typing import Annotated

import typer

from .model_file import ModelArgument, open_model
from .output import say


def publish(
    model: ModelArgument,
    folder: Annotated[
        Path,
        typer.Argument(metavar="FOLDER", help="Where the versions are kept; it is made if absent."),
    ],
    keep: Annotated[
        int | None,
        typer.Option(min=2, metavar="N", help="Delete all but the newest N versions (2 or more)."),
    ] = None,
) -> None:
    """Add a model version that open dashboards pick up.

    To roll back, publish an earlier version again: publish models/0003.parquet models
    """
    from shlex import quote

    from .._core.connection import connect
    from .._publish import versions
    from .._publish.changes import changes

    def review(new: str, live: str) -> None:
        for change in changes(con, new, live):
            say(f"Warning: {change}")

    with connect() as con:
        open_model(con, model)
        number = versions.publish(con, model, folder, keep, review)
    say(f"Published {model} as {versions.version_path(folder, number)}; it is live.")
    if number == 1:
        option = f"--models {quote(str(folder))}"
        say(f"To give a database a view of it, run once: maxent-duckdb install DATABASE {option}")
