"""maxent-duckdb publish"""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .._core.errors import MaxentError, user_errors
from .model_file import ModelArgument, model_and_documents
from .options import option, spreading
from .output import say
from .session import working
from .source import Source

if TYPE_CHECKING:
    from .._load.documents import Documents
    from .._score.model import Model


@dataclass(frozen=True, kw_only=True)
class _Check(Source):
    """A source that is an option, and may be absent."""

    source: Annotated[
        str | None,
        option(
            "SOURCE",
            "Labelled rows that neither model was trained on. "
            "Refuse to publish if the live model is clearly better on them.",
            "--check",
        ),
    ] = None  # type: ignore[assignment]


@spreading("check", _Check)
def publish(
    model: ModelArgument,
    folder: Annotated[
        Path,
        typer.Argument(metavar="FOLDER", help="Where the versions are kept; it is made if absent."),
    ],
    check: _Check,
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
    from .._core.published import version_name
    from .._publish import versions
    from .._score.changes import changes
    from .._score.model import open_model

    if check.source is None and check != _Check():
        raise MaxentError("The options that read rows need some; add --check SOURCE.")
    with connect() as con, ExitStack() as stack:
        docs = None
        if check.source is None:
            new = open_model(con, model)
        else:
            new, docs = stack.enter_context(model_and_documents(con, model, check, labelled=True))

        def review(live: "Model") -> None:
            if docs:
                _challenge(new, live, docs, is_text_named=bool(check.text_column))
            for change in changes(new, live):
                say(f"Warning: {change}")

        number = versions.publish(new, folder, keep, review)
    say(f"Published {model} as {folder / version_name(number)}; it is live.")
    if number == 1:
        if docs:
            say("There was no live model to check it against.")
        models = f"--models {quote(str(folder))}"
        say(f"To give a database a view of it, run once: maxent-duckdb install DATABASE {models}")


def _challenge(new: "Model", live: "Model", docs: "Documents", is_text_named: bool) -> None:
    """Report how the models compare, or refuse if even the highest likely gain is a loss."""
    from .._core.quoting import call

    # Models that were trained on different columns each read their own.
    text = docs.text_columns if is_text_named or new.text_columns == live.text_columns else None
    compared = call(
        "_maxent_challenge", live.rows, new.rows, docs.table, text, docs.label_column, True
    )
    try:
        with working("Checking"), user_errors():
            [result] = new.con.execute(f"FROM {compared}").fetchall()
    except MaxentError as error:
        raise MaxentError(f"Not published: {error}") from error
    rows, live_accuracy, accuracy, low, high, left_out, unanswerable = result
    if left_out:
        say(f"Left out {left_out:,} rows that this model was trained on.")
    if unanswerable:
        say(f"Left out {unanswerable:,} rows with a label that the live model lacks.")
    verdict = (
        f"on {rows:,} rows this model is {accuracy:.1%} right and the live one {live_accuracy:.1%}"
        f" (a gain of {100 * low:+.1f} to {100 * high:+.1f} points)"
    )
    if high < 0:
        raise MaxentError(f"Not published: {verdict}; improve it, or leave out --check.")
    say(f"Checked: {verdict}.")
