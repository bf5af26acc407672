"""Ctrl-C, SIGTERM and SIGHUP: each unwinds the command, which clears what it had begun."""

import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from .._core.connection import interrupt_queries

_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """For the rest of the process. The exit status is 128 plus the signal's number."""
    received: list[int] = []
    unwinding = Event()

    def unwind(number: int, _: object) -> None:
        # A closing terminal or service sends several, and the later must not cut the clean-up.
        if not received or number == signal.SIGINT:
            received.append(number)
            unwinding.set()
            # Otherwise DuckDB's other threads work on, and the clean-up waits for them.
            interrupt_queries()
            raise KeyboardInterrupt

    def interrupt() -> None:
        # Python runs a handler only when DuckDB hands back control, which may take minutes.
        while alarm.recv(1)[0] not in _SIGNALS:
            pass
        while not unwinding.wait(0.05):
            interrupt_queries()

    alarm, bell = socket.socketpair()
    bell.setblocking(False)
    signal.set_wakeup_fd(bell.detach())
    Thread(target=interrupt, daemon=True).start()
    for number in _SIGNALS:
        # Under nohup, a hang-up stays ignored.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, unwind)
    try:
        yield
    finally:
        if received:
            sys.exit(128 + received[0])
