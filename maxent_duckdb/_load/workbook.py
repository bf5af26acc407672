"""Excel and OpenDocument workbooks, which `sheets` reads in a process of its own.

The library fills memory for every cell between a sheet's corners, however few are in use, and ends
its process if that fails. Apart, it can be held to a limit.
"""

import os
import pickle
import subprocess
import sys
from pathlib import Path

from .._core.errors import MaxentError
from .grid import table_of
from .request import Request
from .scratch import Origin, Rows


def read_workbook(path: Path, request: Request) -> Rows:
    if path.stat().st_size == 0:
        raise MaxentError(f"{path} is empty.")
    modules = os.pathsep.join(map(os.path.abspath, sys.path))
    reader = subprocess.run(
        [sys.executable, "-P", "-m", f"{__package__}.sheets"],
        input=pickle.dumps((path, request)),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": modules, "PYTHONIOENCODING": "utf8", "RUST_BACKTRACE": "0"},
    )
    said = reader.stderr.decode(errors="replace").strip()
    if reader.returncode and ("memory allocation" in said or "MemoryError" in said):
        raise MaxentError(
            f"{path} is over the limit of 600 MB and 200 times its size in memory; "
            "delete any stray cell far from the table, or save the sheet as CSV."
        )
    if reader.returncode:
        raise MaxentError(said.rpartition("\n")[2] or f"Reading {path} was stopped.")
    name, request.notes[:], rows = pickle.loads(reader.stdout)
    return table_of(enumerate(rows, 1), request, f"sheet {name!r} of {path}", Origin.MIXED)
