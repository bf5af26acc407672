"""maxent-duckdb route"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from .._core.connection import connect
from .._core.errors import MaxentError, known_as
from .apply import emit_scored, note_replaced
from .model_file import ModelArgument, model_and_documents
from .options import option
from .output import FormatOption, OutputOption, say
from .session import MemoryLimit, Threads
from .source import Source, takes_source

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from .._score.model import Model

_THRESHOLDS = "_maxent_thresholds"


@takes_source
def route(
    model: ModelArgument,
    source: Source,
    thresholds: Annotated[
        Path | None,
        option("FILE", "As cross-validate --thresholds writes it [default: the model's own]."),
    ] = None,
    min_known_share: Annotated[
        float | None,
        option(
            "X",
            "Hold back a row with less than this share of known features "
            "[default: from the model].",
        ),
    ] = None,
    output: OutputOption = None,
    format: FormatOption = None,
    memory_limit: MemoryLimit = None,
    threads: Threads = None,
) -> None:
    """Label the rows that are safe to route, and say why the rest need a person.

    Example: maxent-duckdb route model.parquet inbox.csv -o routed.csv
    """
    from .._core.quoting import literal
    from .._score.scorer import ROUTING, Scorer

    with (
        connect(memory_limit, threads) as con,
        model_and_documents(con, model, source) as (opened, docs),
    ):
        if thresholds is None and not opened.has_thresholds:
            raise MaxentError(
                f"{model} carries no thresholds; "
                "train it with --min-precision, run the command threshold, or give --thresholds."
            )
        table = _read_thresholds(opened, thresholds, output) if thresholds else None
        scorer = Scorer(opened)
        with known_as(_THRESHOLDS, str(thresholds)):
            routing = scorer.routing(table, min_known_share)
        query = scorer.query(literal(docs.table), ROUTING, docs.text_columns, routing=routing)
        note_replaced(opened, docs, ROUTING)
        emit_scored(opened, docs, query, format, output)
        say(_summary(con))


def _read_thresholds(model: "Model", path: Path, output: Path | None) -> str:
    from .._load.side_tables import read_side_table

    if not path.is_file():
        raise MaxentError(
            f"There is no file {path}; write one with maxent-duckdb cross-validate --thresholds."
        )
    if output and output.exists() and output.samefile(path):
        raise MaxentError(f"{output} is part of this command's input; give -o another path.")
    columns = ["label", "threshold"]
    for note in read_side_table(model.con, path, _THRESHOLDS, columns, columns[1:], model.labels):
        say(note)
    return _THRESHOLDS


def _summary(con: "DuckDBPyConnection") -> str:
    query = "SELECT reason, count(*) FROM _maxent_result GROUP BY reason ORDER BY 2 DESC, 1 ASC"
    counts = dict(con.sql(query).fetchall())
    total, routed = sum(counts.values()), counts.pop(None, 0)
    held = "; ".join(f"{reason}, {count:,}" for reason, count in counts.items())
    return f"Routed {routed:,} of {total:,} rows." + f" For a person: {held}." * bool(held)
