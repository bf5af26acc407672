"""Independent fits on threads, with progress and a prompt stop.

SciPy's sparse products and NumPy's loops release the GIL. No task reads another's result, so the
number of threads changes nothing but the time.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from dataclasses import dataclass
from threading import Event
from typing import TypeVar

from .._core.progress import Progress

# A task calls this often with its share done. It raises once the task is no longer wanted.
Report = Callable[[float], None]
Result = TypeVar("Result")


def unwatched(share: float) -> None:
    """A Report that nobody reads."""


@dataclass(frozen=True)
class Workers:
    threads: int = 1
    progress: Progress | None = None

    def announce(self, stage: str, share: float | None = None) -> None:
        if self.progress:
            self.progress(stage, share)

    def run(self, stage: str, tasks: Sequence[Callable[[Report], Result]]) -> list[Result]:
        """The tasks' results, in order. Progress is announced from the calling thread."""
        shares = [0.0] * len(tasks)
        stopped = Event()

        def perform(place: int) -> Result:
            def report(share: float) -> None:
                if stopped.is_set():
                    raise CancelledError
                shares[place] = max(shares[place], min(share, 1.0))

            result = tasks[place](report)
            shares[place] = 1.0
            return result

        pool = ThreadPoolExecutor(self.threads)
        try:
            futures = [pool.submit(perform, place) for place in range(len(tasks))]
            waiting = set(futures)
            while waiting:
                done, waiting = wait(waiting, timeout=0.2, return_when=FIRST_EXCEPTION)
                for future in done:
                    future.result()
                self.announce(stage, sum(shares) / len(shares))
            return [future.result() for future in futures]
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)
