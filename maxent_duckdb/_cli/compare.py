"""maxent-duckdb compare"""

from contextlib import ExitStack
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from .._core.connection import connect
from .._core.training_options import FeatureOptions, as_given
from .options import option, spreading
from .output import Format, emit, say
from .report import PageOption, SummaryFormat, page_title
from .session import MemoryLimit, Threads, working
from .source import Source, takes_source

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


class Part(StrEnum):
    pairs = "pairs"
    markers = "markers"


@takes_source
@spreading("features", FeatureOptions)
def compare(
    source: Source,
    features: FeatureOptions,
    group_column: Annotated[
        str | None, option("NAME", "Rows that share it, such as a speaker's, count as one source.")
    ] = None,
    top: Annotated[int, option("N", "Markers a label; 0 for all.", min=0)] = 10,
    only: Annotated[
        Part | None, typer.Option(help="Print one table [default: both; pairs for CSV or JSON].")
    ] = None,
    output: PageOption = None,
    format: SummaryFormat = Format.table,
    memory_limit: MemoryLimit = None,
    threads: Threads = None,
) -> None:
    """Find which labels' texts can be told apart, and what marks each.

    Prints every pair's held-out accuracy, and each label's markers. The page also shows the markers
    in context. Topic alone can make collections distinguishable.

    Example: maxent-duckdb compare speeches.csv --label-column party --group-column speaker
    """
    from .._pages import compare_data
    from .._pages.rendering import page_file

    printed = [only] if only else list(Part) if format is Format.table else [Part.pairs]
    with (
        ExitStack() as unfinished,
        connect(memory_limit, threads) as con,
        source.open(con, labelled=True) as docs,
    ):
        page = unfinished.enter_context(page_file(output))
        columns = {"text_column": docs.text_columns, "label_column": docs.label_column}
        options = columns | {"group_column": group_column} | as_given(features)
        texts = compare_data.Texts(docs.table, options)
        with working("Comparing") as progress:
            if page or Part.pairs in printed:
                compare_data.compare(con, texts)
            if page or Part.markers in printed:
                progress("Finding markers", None)
                counted = compare_data.find_markers(con, texts, top)
            if page:
                progress("Drawing", None)
                from .._pages.compare_page import draw_comparison

                comparison = compare_data.gather(con, texts, counted)
                draw_comparison(comparison, page, page_title(source))
        # The page is in place before anything prints, so a closed pipe cannot cost it.
        unfinished.close()
        if Part.pairs in printed:
            emit(con.sql("FROM _maxent_pair_results"), format, title="Pairs")
        if Part.markers in printed:
            emit(con.sql("FROM _maxent_marker_results"), format, title="Markers")
        if Part.pairs in printed:
            say(_verdict(con))
    if output:
        say(f"Wrote {output}.")


def _verdict(con: "DuckDBPyConnection") -> str:
    from .._pages.wording import CAVEAT, SIGNIFICANT

    [(pairs, distinguishable, unbounded)] = con.execute(f"""
        SELECT
            count(*),
            count(*) FILTER (q_value < {SIGNIFICANT}),
            count(*) FILTER (accuracy_low <= 0.5 AND balanced_accuracy >= 0.75)
        FROM _maxent_pair_results
    """).fetchall()
    lines = [
        f"Distinguishable at q < {SIGNIFICANT}: {distinguishable:,} of {pairs:,} pairs.",
        CAVEAT,
    ]
    if unbounded:
        lines.append(
            f"Too few texts or groups to rule out chance, despite a high accuracy: {unbounded:,} "
            "of the pairs. A pair needs eight groups or more."
        )
    return "\n".join(lines).replace("of 1 pairs", "of 1 pair")
