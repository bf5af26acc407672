import os
import sys

import pytest
from support import command, run

OTHER_PYTHONS = [path for path in os.environ.get("MAXENT_OTHER_PYTHONS", "").split(":") if path]


@pytest.fixture(params=[sys.executable, *OTHER_PYTHONS], ids=lambda path: path.split(os.sep)[-3])
def python(request):
    """Ours, and each environment that CI sets up with an older DuckDB and SQLAlchemy."""
    return request.param


@pytest.fixture(scope="session")
def dashboard_database(tmp_path_factory):
    """A file made by `install`, with the tables `tickets`, `closed_form` and `inequality`."""
    path = tmp_path_factory.mktemp("dashboard") / "support.duckdb"
    command("install", path)
    script = """if True:
        import sys, duckdb, maxent_duckdb as mx
        from maxent_duckdb._core.packaged import SAMPLE
        with duckdb.connect(sys.argv[1]) as con:
            mx.load_corpus(con, SAMPLE, "tickets", text_column="body", label_column="team")
            mx.train(con, "tickets", "closed_form")
            mx.train(con, "tickets", "inequality", method="inequality")
    """
    run(sys.executable, "-c", script, path)
    return path
