"""Runs the examples of a page of the manual. `python tests/manual.py PAGE…` renews their output.

A command's output is the lines below it. The output of SQL or Python is the `text` block that
comes straight after it. In either, `…` stands for any text, such as a time. A command that is
shown without output is only run, and a block under `<!-- not run -->` is left alone.
"""

import contextlib
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb

import maxent_duckdb as mx

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(
    r"(?m)^(?P<skipped><!-- not run -->\s*)?```(?P<kind>sql|python|console)\n"
    r"(?P<code>(?:(?!```).*\n)*)```\n(?:\n```text\n(?P<output>(?:(?!```).*\n)*)```$)?"
)
COMMAND = re.compile(r"(?m)^\$ (?P<code>(?:.*\\\n)*.*)\n(?P<output>(?:(?!\$ |```).*\n)*)")


def examples(text):
    return [example for example in EXAMPLE.finditer(text) if not example["skipped"]]


def run_command(command, shown):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        command,
        shell=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | {"PATH": path, "COLUMNS": "100"},
    )
    is_refusal = shown.lower().startswith("error")
    assert bool(done.returncode) == is_refusal, f"{command}\n{done.stdout}"
    return done.stdout


def run_block(example, scope):
    if example["kind"] == "python":
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(example["code"], scope)
        return printed.getvalue()
    printed = ""
    for statement in duckdb.extract_statements(example["code"]):
        rows = scope["con"].sql(statement.query)
        with contextlib.redirect_stdout(io.StringIO()) as box:
            if rows is not None:
                rows.show(max_width=120, max_col_width=60)
        printed = box.getvalue()
    return printed


def outputs(text):
    """Runs every example beside a copy of data/, and gives (match, printed) where one is shown."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(ROOT / "data", "data")
        scope = {"con": duckdb.connect(), "__name__": "__main__"}
        scope["con"].execute("SET enable_progress_bar = false")
        mx.install(scope["con"])
        ran = []
        for example in examples(text):
            if example["kind"] != "console":
                ran.append((example, run_block(example, scope)))
                continue
            commands = list(COMMAND.finditer(text, *example.span("code")))
            assert commands, example["code"]
            ran += [(each, run_command(each["code"], each["output"])) for each in commands]
    return [(match, printed) for match, printed in ran if match["output"]]


def agrees(shown, printed):
    pieces = [re.escape(piece.strip()) for piece in " ".join(shown.split()).split("…")]
    return re.fullmatch(".*?".join(pieces), " ".join(printed.split())) is not None


def renew(page):
    text = page.read_text("utf-8")
    for match, printed in reversed(outputs(text)):
        if not agrees(match["output"], printed):
            lines = "".join(line.rstrip() + "\n" for line in printed.strip("\n").splitlines())
            text = text[: match.start("output")] + lines + text[match.end("output") :]
    page.write_text(text, "utf-8")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        renew(Path(argument).resolve())
