"""maxent-duckdb report"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from .model_file import warn_of_training_rows
from .output import Format, emit, say
from .runner import Run, runs_model
from .session import working
from .source import Source

PageOption = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="PAGE", help="Also draw an .html page.")
]
SummaryFormat = Annotated[Format, typer.Option("--format", help="How the summary prints.")]


def page_title(source: Source) -> str:
    """The source without its folders, which a shared page need not give away."""
    name = "standard input" if source.source == "-" else Path(source.source).name or source.source
    return f"{name} ({source.where})" if source.where else name


def _predict_command(model: Path, source: Source) -> str:
    """One that reads other rows as these were read. It gives away no absolute path."""
    columns = [word for name in source.text_column or () for word in ("--text-column", name)]
    typed = "MODEL" if model.is_absolute() else str(model)
    return shlex.join(["maxent-duckdb", "predict", typed, "SOURCE", *columns])


@runs_model(labelled=True)
def report(
    run: Run,
    output: PageOption = None,
    format: SummaryFormat = Format.table,
) -> None:
    """Show how a model does on labelled rows, and where it goes wrong.

    Prints the headline metrics and each label's; as CSV or JSON, each label's alone. The page adds
    the weakest labels with examples, the --min-probability that gives a precision, reliability,
    confusions, telling features and the most confident mistakes.

    Example: maxent-duckdb report model.parquet test.csv -o report.html
    """
    from .._pages.judging import judge
    from .._pages.rendering import page_file

    con, model, docs = run.con, run.model, run.docs
    # The page is in place before anything prints, so a closed pipe cannot cost it.
    with page_file(output) as page, working("Scoring") as progress:
        judge(con, model, docs)
        if page:
            progress("Drawing", None)
            from .._pages.report_data import gather
            from .._pages.report_page import draw_report

            found, path = gather(con, model, docs.text_columns), Path(model.shown_as)
            command = _predict_command(path, run.source)
            draw_report(found, page, path.absolute().name, page_title(run.source), command)
    [(accuracy,)] = con.sql("SELECT accuracy FROM _maxent_headline").fetchall()
    warn_of_training_rows(model, docs, accuracy)
    if format is Format.table:
        emit(con.sql("FROM _maxent_headline"), format)
    emit(con.sql("FROM _maxent_label_results"), format)
    if output:
        say(f"Wrote {output}.")
