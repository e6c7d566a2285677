"""Work on the host that waits for the next steps, so that the device does not stand still for it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .._signals import held_signals

# In seconds. The work holds the GIL, which the steps need until they are under way.
HEAD_START = 0.001


class Backlog:
    def __init__(self) -> None:
        self._jobs: list[Callable[[], object]] = []

    def add(self, job: Callable[[], object]) -> None:
        self._jobs.append(job)

    def finish(self) -> None:
        """If a job fails, the later ones are dropped."""
        jobs, self._jobs = self._jobs, []
        for job in jobs:
            job()

    @contextmanager
    def meanwhile(self) -> Iterator[None]:
        """Another thread does the jobs during the block. A job's exception is raised after it."""
        if not self._jobs:
            yield
            return
        failures: list[Exception] = []

        def work() -> None:
            try:
                self.finish()
            except Exception as failure:  # noqa: BLE001
                failures.append(failure)

        thread = threading.Timer(HEAD_START, work)
        thread.start()
        try:
            yield
        finally:
            with held_signals():  # or the next jobs could overtake these
                thread.cancel()
                thread.join()
        if failures:
            raise failures[0]
        self.finish()
