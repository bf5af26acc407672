"""The score command with a fault: python failing_scorer.py FAULT NUMBER score …

FAULT is `size`, to limit files to NUMBER bytes, or a step. The process is then killed just
before it takes that step for the NUMBERth time.
"""

import itertools
import os
import resource
import signal
import sys

from maxent_duckdb._archive.folder import OutputFile, ScoredFolder
from maxent_duckdb._cli import app
from maxent_duckdb._cluster import engine

STEPS = {
    "remove": (ScoredFolder, "remove"),
    "write": (OutputFile, "write"),
    "rename": (ScoredFolder, "publish"),
}


def die_before(owner, name, number):
    step, calls = getattr(owner, name), itertools.count(1)

    def dying(*arguments):
        if next(calls) == number:
            os.kill(os.getpid(), signal.SIGKILL)
        return step(*arguments)

    setattr(owner, name, dying)


if __name__ == "__main__":
    fault, number, *arguments = sys.argv[1:]
    engine._LARGEST_PIECE = 20_000
    if fault == "size":
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(number), int(number)))
    else:
        die_before(*STEPS[fault], int(number))
    app(arguments)
