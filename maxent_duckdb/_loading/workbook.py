"""Excel and OpenDocument workbooks, which `sheets` reads in a process of its own.

The library fills memory for every cell between a sheet's corners, however few are in use, and ends
its process if that fails. Apart, it can be held to a limit.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from .._errors import MaxentError
from .grid import table_of
from .request import Request
from .scratch import Rows


def read_workbook(path: Path, request: Request) -> Rows:
    if path.stat().st_size == 0:
        raise MaxentError(f"{path} is empty.")
    answers = _answers(path, request)
    name, request.notes[:] = next(answers)
    return table_of(answers, request, f"sheet {name!r} of {path}")


def _answers(path: Path, request: Request) -> Iterator[Any]:
    """The sheet's name with the notes, and then its rows."""
    environment = {
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        "PYTHONIOENCODING": "utf-8",
        "RUST_BACKTRACE": "0",
    }
    with TemporaryFile() as answers:
        reader = subprocess.run(
            [sys.executable, "-P", "-m", f"{__package__}.sheets"],
            input=pickle.dumps((path, request)),
            stdout=answers,
            stderr=subprocess.PIPE,
            env=os.environ | environment,
        )
        if reader.returncode:
            said = reader.stderr.decode(errors="replace").strip()
            if "memory allocation" in said or "MemoryError" in said:
                raise MaxentError(
                    f"{path} needs over the limit of 600 MB and 200 times its size in memory; "
                    "delete any stray cell far from the table, or save the sheet as CSV."
                )
            raise MaxentError(said.rpartition("\n")[2] or f"Reading {path} was stopped.")
        end = answers.seek(0, os.SEEK_END)
        answers.seek(0)
        while answers.tell() < end:
            yield pickle.load(answers)
