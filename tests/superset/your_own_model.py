"""The section "Publish your own model" of docs/superset.md, as a reader would follow it."""

import contextlib
import re

from manual import COMMAND, ROOT, agrees, run_command

PAGE = (ROOT / "docs/superset.md").read_text("utf-8")
TRAIN, PUBLISH, SCORE = COMMAND.finditer(PAGE)
SHARES_ROUTED = list(re.search(r"from\s(\S+%)\sto\s(\S+%)", PAGE).groups())


def follow(folder, *commands):
    with contextlib.chdir(folder):
        for command in commands:
            printed = run_command(command["code"], command["output"])
            assert not command["output"] or agrees(command["output"], printed), printed
