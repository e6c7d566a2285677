"""Threads that are kept between calls: starting 32 takes as long as dozens of steps of a small system."""

import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from ._signals import held_signals

_pool: ThreadPoolExecutor


def _renew() -> None:
    """It adds a thread whenever none is idle."""
    global _pool
    _pool = ThreadPoolExecutor(sys.maxsize, "saltus")


_renew()
os.register_at_fork(after_in_child=_renew)


def run_side_by_side(jobs: Iterable[Callable[[], object]]) -> list[BaseException | None]:
    """Gives what each has raised. Ctrl-C waits until all have ended."""
    with held_signals():
        tasks = [_pool.submit(each) for each in jobs]
        return [each.exception() for each in tasks]
