"""What the commands that take a MODEL and a SOURCE share: options, opening both, and output."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._core.connection import connect
from .._core.quoting import call
from .model_file import ModelArgument, model_and_documents
from .options import Command, show_parameters
from .output import Format, FormatOption, OutputOption, emit, say
from .session import MemoryLimit, Threads, working
from .source import Source, takes_source

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

    from .._load.documents import Documents
    from .._score.model import Model


@dataclass(frozen=True)
class Run:
    """An open model, the source's rows as that model reads them, and where the answer goes."""

    con: "DuckDBPyConnection"
    model: "Model"
    docs: "Documents"
    source: Source
    output: Path | None
    format: Format | None

    def call(self, macro: str, *arguments: object, table: str = "", **options: object) -> str:
        """SQL for a macro of the model and the rows, or of a `table` that was made from them."""
        arguments = self.model.rows, table or self.docs.table, *arguments
        return call(macro, *arguments, text_column=self.docs.text_columns, **options)

    def store(self, query: str, name: str = "_maxent_result") -> "DuckDBPyRelation":
        """Do the work now, so that nothing is printed if it fails."""
        with working("Scoring"):
            self.con.execute(f"CREATE TEMP TABLE {name} AS {query}")
        return self.con.sql(f"FROM {name}")

    def store_rows(self, query: str, added: Collection[str] = ()) -> "DuckDBPyRelation":
        """The same for a query that gives the source's columns, and those that it has `added`."""
        columns = self.con.table(self.docs.table).columns
        if replaced := ", ".join(name for name in columns if name.lower() in added):
            say(f"Note: the answers replace the source's columns {replaced} in the output.")
        return self.store(f"SELECT * {self.docs.without_helpers} FROM ({query})")

    def emit(self, rows: "DuckDBPyRelation") -> None:
        emit(rows, self.format, self.output)
        if self.output:
            say(f"Wrote {self.output}.")


def runs_model(**reading: Any) -> Callable[[Command], Command]:
    """Make a command of a function that takes a Run and its own options.

    `reading` is for `model_and_documents`. The function may declare `output` or `format` otherwise.
    """

    def decorate(command: Command) -> Command:
        _, *own = inspect.signature(command).parameters.values()

        def start(
            model: ModelArgument,
            source: Source,
            output: OutputOption = None,
            format: FormatOption = None,
            memory_limit: MemoryLimit = None,
            threads: Threads = None,
            **options: Any,
        ) -> None:
            given = options | {"output": output, "format": format}
            with (
                connect(memory_limit, threads) as con,
                model_and_documents(con, model, source, **reading) as (opened, docs),
            ):
                run = Run(con, opened, docs, source, output, format)
                command(run, **{each.name: given[each.name] for each in own})

        model, source, *shared, _ = inspect.signature(start).parameters.values()
        shared = [each for each in shared if each.name not in {one.name for one in own}]
        return takes_source(show_parameters(wraps(command)(start), [model, source, *own, *shared]))

    return decorate
