"""The maxent-duckdb command.

Command modules import DuckDB, Rich and the rest inside their functions, so that --help is quick.
"""

import io
import logging
import sys
from functools import wraps
from typing import Annotated, Any

import typer

from .._core.errors import MaxentError, user_errors
from .._core.macros import release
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
from .help import CommandsByTask, OptionsInSections
from .options import Command
from .output import say
from .stopping import stopping_cleanly

app = typer.Typer(
    cls=CommandsByTask,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _reporting_errors(command: Command) -> Command:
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


def _print_version(wanted: bool) -> None:
    if wanted:
        import duckdb

        print(f"maxent-duckdb {release()}, DuckDB {duckdb.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, help="Show our version and DuckDB's."),
    ] = False,
) -> None:
    """Train and run a text classifier inside DuckDB.

    Start with demo, or with train and then predict. Each command has its own --help.
    """


_TASKS: dict[str, tuple[Command, ...]] = {
    "Start here": (demo.demo, train.train, apply.predict, apply.explain),
    "Judge a model": (apply.evaluate, report.report, cross_validate.cross_validate),
    "Improve a model": (suggest.suggest, edit.edit),
    "Route rows, and watch them": (threshold.threshold, route.route, audit.audit, drift.drift),
    "Ship a model": (
        deploy.deploy,
        publish.publish,
        score.score,
        compact.compact,
        install.install,
        install.sql,
    ),
    "Study a corpus": (load.load, estimate.estimate, compare.compare),
}
for _task, _commands in _TASKS.items():
    for _command in _commands:
        app.command(cls=OptionsInSections, rich_help_panel=_task)(_reporting_errors(_command))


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
