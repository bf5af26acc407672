"""Where the SQL and the sample live: beside the package in a checkout, inside it in a wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_ROOT = _PACKAGE if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent

SQL_FOLDER = _ROOT / "sql"
SAMPLE = _ROOT / "data" / "tickets.parquet"
