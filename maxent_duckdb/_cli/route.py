"""maxent-duckdb route"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from .._core.connection import connect
from .._core.errors import MaxentError, known_as
from .model_file import MODEL_VIEW, ModelArgument, model_and_documents
from .options import option
from .output import FormatOption, OutputOption, emit, say
from .session import MemoryLimit, Threads, working
from .source import Source, takes_source

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


# The endings under which cross-validate writes thresholds.
ROW_FILES = (".parquet", ".csv", ".json")


@takes_source
def route(
    model: ModelArgument,
    source: Source,
    thresholds: Annotated[Path, option("FILE", "As cross-validate --thresholds writes it.")],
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

    Example: maxent-duckdb route model.parquet inbox.csv --thresholds cuts.parquet -o routed.csv
    """
    from .._score.predicting import in_order

    with (
        connect(memory_limit, threads) as con,
        model_and_documents(con, model, source) as (_, docs),
    ):
        _open_thresholds(con, thresholds, output)
        options = {"text_column": docs.text_columns, "min_known_share": min_known_share}
        routed = in_order(
            "maxent_route", MODEL_VIEW, docs.table, "", thresholds="_maxent_thresholds", **options
        )
        with working("Scoring"), known_as("_maxent_thresholds", str(thresholds)):
            kept = f"SELECT * {docs.without_helpers} FROM ({routed})"
            con.execute(f"CREATE TEMP TABLE _maxent_result AS {kept}")
        emit(con.sql("FROM _maxent_result"), format, output)
        say(_summary(con))


def _open_thresholds(con: "DuckDBPyConnection", path: Path, output: Path | None) -> None:
    from .._load.side_tables import read_side_table

    if not path.is_file():
        raise MaxentError(
            f"There is no file {path}; write one with maxent-duckdb cross-validate --thresholds."
        )
    if output and output.exists() and output.samefile(path):
        raise MaxentError(f"{output} is part of this command's input; give -o another path.")
    known = con.sql(f"SELECT label::VARCHAR FROM {MODEL_VIEW} WHERE kind = 'label'").fetchall()
    columns, labels = ["label", "threshold"], [label for (label,) in known]
    for note in read_side_table(con, path, "_maxent_thresholds", columns, ["threshold"], labels):
        say(note)


def _summary(con: "DuckDBPyConnection") -> str:
    query = "SELECT reason, count(*) FROM _maxent_result GROUP BY reason ORDER BY 2 DESC, 1 ASC"
    counts = dict(con.sql(query).fetchall())
    total, routed = sum(counts.values()), counts.pop(None, 0)
    held = "; ".join(f"{reason}, {count:,}" for reason, count in counts.items())
    return f"Routed {routed:,} of {total:,} rows." + f" For a person: {held}." * bool(held)
