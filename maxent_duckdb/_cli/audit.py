"""maxent-duckdb audit"""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from .._core.connection import connect
from .._core.errors import MaxentError, known_as
from .model_file import warn_of_unknown_labels
from .options import DateFormat, option
from .output import FormatOption, OutputOption, emit, say
from .periods import Every, SegmentColumn, segmented
from .session import MemoryLimit, Threads, working
from .source import Source, takes_source

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from .._load.documents import Documents

_ROUTES = "_maxent_routes"


@takes_source
def audit(
    source: Source,
    min_precision: Annotated[
        float,
        option("P", "The precision that you proved, which the routes do not record.", min=0, max=1),
    ] = 0.95,
    confidence: Annotated[float, option("P", "How sure a verdict must be.")] = 0.95,
    segment_column: SegmentColumn = None,
    every: Every = None,
    date_format: DateFormat = None,
    output: OutputOption = None,
    format: FormatOption = None,
    memory_limit: MemoryLimit = None,
    threads: Threads = None,
) -> None:
    """Check that routed rows are right as often as promised. Exits with 3 if a segment fails.

    SOURCE is what route or score wrote, with the true label of a random sample of its rows.

    Example: maxent-duckdb audit routed.csv --segment-column created_at --every week
    """
    from .._core.quoting import call

    with (
        connect(memory_limit, threads) as con,
        source.open_quietly(con, "needed", reads_only_labels=True) as docs,
    ):
        for note in docs.notes:
            say(note)
        _read_routes(con, docs, source)
        table, column = segmented(con, _ROUTES, segment_column, every, date_format)
        verdicts = call("maxent_audit", table, min_precision, confidence, column, docs.label_column)
        with working("Auditing"), known_as(table, source.source):
            con.execute(f"CREATE TEMP TABLE _maxent_result AS FROM {verdicts}")
        emit(con.sql("FROM _maxent_result"), format, output)
        segments = con.sql("SELECT verdict, documents FROM _maxent_result").fetchall()
    counts = Counter(verdict for verdict, _ in segments)
    if column is None:
        found = next(filter(counts.get, ("fails", "holds")), "is undecided")
    else:
        found = (
            f"holds in {counts['holds']:,} of {len(segments):,} segments, "
            f"fails in {counts['fails']:,}, and is undecided in {counts['undecided']:,}"
        )
    say(f"A precision of {min_precision:g} {found}.")
    if not any(documents for _, documents in segments):
        say("Warning: no routed row has a true label; label a random sample of them.")
    if counts["fails"]:
        say("If you proved another precision, give it as --min-precision.")
        raise typer.Exit(3)


def _read_routes(con: "DuckDBPyConnection", docs: "Documents", source: Source) -> None:
    """Make the view of the routes, whose routed labels are read as the true ones are."""
    from .._core.quoting import identifier
    from .._load import labels
    from .._load.request import Request

    rows, truth = con.sql(f"FROM {docs.table}"), str(docs.label_column)
    columns = [name.lower() for name in rows.columns]
    if "routed_label" not in columns:
        raise MaxentError(
            f"There is no column 'routed_label' in {source.source}; give the rows that route "
            "wrote, or that score wrote with a model that carries thresholds."
        )
    routed = labels.tidied(rows, "routed_label", Request()) if docs.is_text else "routed_label"
    con.execute(
        f"CREATE TEMP VIEW {_ROUTES} AS "
        f"SELECT * REPLACE ({routed} AS routed_label) FROM {docs.table}"
    )
    predicted = "predicted_label" if "predicted_label" in columns else "routed_label"
    known = labels.distinct(rows, labels.tidied(rows, identifier(predicted), Request()))
    judged = f"(FROM {_ROUTES} WHERE routed_label IS NOT null)"
    warn_of_unknown_labels(
        con, judged, truth, known, "no row was given, as after a renaming, count as wrong"
    )
