"""maxent-duckdb demo"""

import os
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import TYPE_CHECKING

from .._core.connection import connect
from .output import say
from .session import working

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

_PROGRAM = "maxent-duckdb"
_WIDTH = 100

_NEW_TICKETS = [
    ("I was charged twice this month", None, None),
    ("荷物がまだ届きません", None, None),
    ("我忘记密码了，无法登录", None, None),
    ("websiet keeeps crashng", None, None),
    ("Can you look into this?", "payments", 9.99),
    ("Can you look into this?", "orders", 84.5),
]

_TRAIN = """CREATE TABLE model AS FROM maxent_train('training',
    text_column := 'body', label_column := 'team', feature_columns := ['page', 'amount'])"""

_STEPS = {
    "Judge it on tickets that were held back": (
        "SELECT documents, accuracy, calibration_error FROM maxent_evaluate('model', 'testing')"
    ),
    "Classify new tickets: any language, typos, or a text that leaves it to the other columns": (
        "SELECT id, body, page, amount, predicted_label, probability\n"
        "FROM maxent_predict('model', 'inbox') ORDER BY id"
    ),
    "Ask why": (
        "SELECT id, predicted_label, list(feature ORDER BY contribution DESC, feature) AS reasons\n"
        "FROM maxent_explain('model', 'inbox', top := 2) WHERE id > 3 GROUP BY ALL ORDER BY id"
    ),
    "Watch for drift, with no labels: a small q_value says that the tickets have changed": (
        "SELECT period, documents, label_shift, q_value, new_features[1] AS top_new_word\n"
        "FROM maxent_drift('model', 'unseen', 'months')"
    ),
}


def demo() -> None:
    """Train, evaluate, explain and watch for drift on the packaged sample."""
    from .._core.packaged import SAMPLE

    say("The sample tickets are synthetic and model-labelled: they show the steps, not accuracy.")
    with connect() as con:
        _create_tables(con, SAMPLE)
        print(f"\n-- Train on support tickets up to November\n{_TRAIN};", flush=True)
        with working("Training"):
            con.execute(_TRAIN)
        for title, query in _STEPS.items():
            print(f"\n-- {title}\n{query};")
            _show(con.sql(query))
    print("\nNext, train a model file. Then put your own CSV, Excel or Parquet file in its place:")
    print(_next_command(SAMPLE))


def _create_tables(con: "DuckDBPyConnection", sample: Path) -> None:
    from .._core.quoting import exact_path

    con.execute(f"""
        CREATE VIEW tickets AS FROM read_parquet({exact_path(sample)}, hive_partitioning := false);
        CREATE VIEW training AS FROM tickets WHERE split = 'train' AND created_at < '2026-12-01';
        CREATE VIEW testing AS
        SELECT *, team AS label FROM tickets WHERE split = 'test' AND created_at < '2026-12-01';
        CREATE VIEW unseen AS
        SELECT *, '2026-01 to 11' AS months FROM testing
        UNION ALL BY NAME
        SELECT *, '2026-12' AS months FROM tickets WHERE created_at >= '2026-12-01';
        CREATE TABLE inbox (id INTEGER, body VARCHAR, page VARCHAR, amount DOUBLE);
    """)
    numbered = [(number, *ticket) for number, ticket in enumerate(_NEW_TICKETS, 1)]
    con.executemany("INSERT INTO inbox VALUES (?, ?, ?, ?)", numbered)


def _show(rows: "DuckDBPyRelation") -> None:
    """A table without the rules and margins of the other commands', so that all fit one screen."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, padding=(0, 0, 0, 3))
    for name, kind in zip(rows.columns, rows.types, strict=True):
        table.add_column(name, justify="right" if str(kind) in ("BIGINT", "DOUBLE") else "left")
    for row in rows.fetchall():
        table.add_row(*(Text(_cell(value)) for value in row))
    Console(width=None if sys.stdout.isatty() else _WIDTH).print(table)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    if isinstance(value, list):
        return ", ".join(value)
    return "" if value is None else str(value)


def _next_command(sample: Path) -> str:
    """One line that works from any folder, whether or not the environment is activated."""
    from subprocess import list2cmdline

    columns = "--text-column", "body", "--label-column", "team"
    words = [_program(), "train", str(sample.resolve()), *columns, "-o", "tickets-model.parquet"]
    return list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _program() -> str:
    """The bare name if the PATH leads to this very program, and otherwise its whole path."""
    started = Path(sys.argv[0])
    folder = started.parent if started.stem == _PROGRAM else Path(sysconfig.get_path("scripts"))
    ours = shutil.which(_PROGRAM, path=folder.resolve())
    on_path = shutil.which(_PROGRAM)
    if ours is None or (on_path and os.path.isabs(on_path) and os.path.samefile(ours, on_path)):
        return _PROGRAM
    return ours
