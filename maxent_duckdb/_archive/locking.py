"""One run at a time in an output folder."""

import json
import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from threading import Event, Thread
from uuid import uuid4

from filelock import FileLock, Timeout

from .._core.errors import MaxentError
from .._core.storage import StoragePath

_RENEW_SECONDS = 20
_LEASE_SECONDS = 120


def locked(folder: StoragePath) -> AbstractContextManager[Callable[[], None]]:
    """Hold the folder. The function yielded raises an error if another run has taken it over."""
    return _file_lock(folder) if folder.is_local else _lease(folder)


@contextmanager
def _file_lock(folder: StoragePath) -> Iterator[Callable[[], None]]:
    """The operating system frees it when the process ends, however that happens."""
    lock = FileLock((folder / "_lock").path, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise _busy(folder, "wait for it to end") from None
    try:
        yield lambda: None
    finally:
        lock.release()


@contextmanager
def _lease(folder: StoragePath) -> Iterator[Callable[[], None]]:
    """Object stores have no locks. A run writes a lease of its own and then looks for others'.

    Of two runs that start together, at least the later writer sees the other, and gives way.
    """
    leases = folder / "_leases"
    ours = leases / uuid4().hex
    ended = Event()

    def confirm() -> None:
        if ours.name not in leases.files():
            raise MaxentError(f"Another run has taken over {folder}; let it finish.")

    def keep_renewing() -> None:
        while not ended.wait(_RENEW_SECONDS):
            with suppress(OSError, MaxentError):
                confirm()
                _renew(ours)

    leases.make_folder()
    _renew(ours)
    renewer = Thread(target=keep_renewing, daemon=True)
    renewer.start()
    try:
        for other in (leases / name for name in leases.files() if name != ours.name):
            if _is_live(other):
                raise _busy(folder, f"wait for it to end, or {_LEASE_SECONDS} s if it has died")
            other.delete()
        yield confirm
    finally:
        ended.set()
        renewer.join()
        with suppress(OSError):
            ours.delete()


def _renew(lease: StoragePath) -> None:
    holder = {"host": socket.gethostname(), "pid": os.getpid(), "renewed": time.time()}
    lease.write(json.dumps(holder).encode())


def _is_live(lease: StoragePath) -> bool:
    try:
        holder = json.loads(lease.read())
    except (FileNotFoundError, ValueError):
        # It has just ended, or is being written.
        return lease.is_file
    if holder["host"] == socket.gethostname() and _has_ended(holder["pid"]):
        return False
    return time.time() - holder["renewed"] < _LEASE_SECONDS


def _has_ended(pid: int) -> bool:
    # Signal 0 only asks whether the process is there, but Windows has no such signal.
    if os.name == "posix":
        try:
            os.kill(pid, 0)
        except OSError as error:
            return isinstance(error, ProcessLookupError)
    return False


def _busy(folder: StoragePath, fix: str) -> MaxentError:
    return MaxentError(f"Another run is writing to {folder}; {fix}.")
