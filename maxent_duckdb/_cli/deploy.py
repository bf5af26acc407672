"""maxent-duckdb deploy"""

from pathlib import Path
from typing import Annotated

import typer

from .install import warn_of_storage_format
from .model_file import ModelArgument
from .options import option
from .output import say, saying_warnings
from .session import working


def deploy(
    model: ModelArgument,
    database: Annotated[
        Path, typer.Argument(metavar="DATABASE", help="A DuckDB file; it is made if absent.")
    ],
    name: Annotated[
        str, option("NAME", "Of the macros NAME(text) and NAME_predict(docs).", "--name")
    ],
) -> None:
    """Store a model in a database as quick SQL of its own, which needs no Python.

    Deploying again under the same name replaces it, all or nothing.

    Example: maxent-duckdb deploy model.parquet support.duckdb --name team
    """
    from .._publish.database_file import changing, oldest_reader
    from .._score import deploying
    from .._score.model import open_model

    with saying_warnings(), changing(database) as con, working("Deploying"):
        deploying.deploy(con, model, name)
        needed = oldest_reader(con)
        argument = "row" if open_model(con, model).fields else "text"
    say(f"Deployed {model} in {database} as {name}({argument}) and {name}_predict(docs).")
    warn_of_storage_format(needed)
