"""Commands that a signal ends."""

import os
import signal
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")

# Reading these rows takes days.
ENDLESS = "(SELECT sum(hash(range)) FROM range(100000000000000)) > 0"


@pytest.mark.slow
@pytest.mark.parametrize(("name", "threads"), [("SIGTERM", 1), ("SIGTERM", 2), ("SIGHUP", 2)])
def test_a_signal_in_a_long_query_leaves_nothing(tmp_path, name, threads):
    (tmp_path / "docs.csv").write_text("text,label\nrefund,a\ncrash,b\n")
    # Under nohup the command would inherit, and rightly keep, an ignored SIGHUP.
    heeding = f"import signal; signal.signal(signal.{name}, signal.SIG_DFL)"
    program = [sys.executable, "-c", f"{heeding}; from maxent_duckdb._cli import main; main()"]
    arguments = ["train", "docs.csv", "-o", "m.parquet", "--where", ENDLESS, f"--threads={threads}"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        program + arguments, cwd=tmp_path, env=environment, stderr=subprocess.PIPE
    ) as process:
        try:
            while not list(tmp_path.glob("maxent-*/*")) and process.poll() is None:
                time.sleep(0.05)
            time.sleep(1)
            process.send_signal(signal.Signals[name])
            assert process.communicate(timeout=120)[1] == b""
        finally:
            process.kill()
    assert process.returncode == 128 + signal.Signals[name]
    assert [path.name for path in tmp_path.iterdir()] == ["docs.csv"]
