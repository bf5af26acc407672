"""The maxent-duckdb command.

Command modules import DuckDB, Rich and the rest inside their functions, so that --help is quick.
"""

import io
import logging
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

from .._core.errors import MaxentError, user_errors
from . import (
    apply,
    audit,
    compact,
    compare,
    cross_validate,
    demo,
    deploy,
    drift,
    edit,
    estimate,
    install,
    load,
    publish,
    report,
    route,
    score,
    suggest,
    threshold,
    train,
)
from .output import say
from .stopping import stopping_cleanly

app = typer.Typer(
    help="Train and run a text classifier inside DuckDB.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _reporting_errors(command: Callable[..., None]) -> Callable[..., None]:
    """A user's error ends the command with one sentence and status 1."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        try:
            with user_errors():
                command(**arguments)
        except MaxentError as error:
            say(f"Error: {error}")
            raise typer.Exit(1) from None

    return run


for _command in (
    demo.demo,
    install.install,
    install.sql,
    load.load,
    train.train,
    edit.edit,
    compact.compact,
    apply.predict,
    apply.explain,
    apply.evaluate,
    cross_validate.cross_validate,
    threshold.threshold,
    route.route,
    audit.audit,
    estimate.estimate,
    drift.drift,
    score.score,
    publish.publish,
    deploy.deploy,
    suggest.suggest,
    compare.compare,
    report.report,
):
    app.command()(_reporting_errors(_command))


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would turn the CR LF that ends a line of CSV into CR CR LF.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    # Dask logs tracebacks for what we report in one sentence.
    logging.disable()
    with stopping_cleanly():
        # On Windows, Typer would expand a quoted glob, and any * or % in an option.
        app(windows_expand_args=False)
