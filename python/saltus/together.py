"""Simulations that are stepped side by side."""

import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from ._arguments import whole
from ._signals import held_signals
from .simulation import Simulation

# Its threads are kept between calls: starting 32 takes as long as dozens of steps of a small system.
_pool: ThreadPoolExecutor


def _renew() -> None:
    """It adds a thread whenever none is idle."""
    global _pool
    _pool = ThreadPoolExecutor(sys.maxsize, "saltus")


_renew()
os.register_at_fork(after_in_child=_renew)


def _step_each(simulations: Sequence[Simulation], count: int) -> list[BaseException | None]:
    """Gives what each has raised. Ctrl-C waits until all have ended."""
    with held_signals():
        tasks = [_pool.submit(each._strides.take, each, count) for each in simulations]
        return [each.exception() for each in tasks]


def step_together(simulations: Sequence[Simulation], count: int) -> None:
    """Each takes `count` steps on a thread of its own, with the bits that it would have alone. If one fails, the others
    still finish, and the first failure is raised. After Ctrl-C they may stand at different steps."""
    if len(set(map(id, simulations))) < len(simulations):
        raise ValueError("A simulation is in the list twice.")
    left, going = whole(count, 64), list(simulations)
    failures: dict[int, BaseException] = {}
    # All take the same strides, so that their launches can be merged.
    while left > 0 and going:
        slowest = min(going, key=lambda each: each._strides.length)
        steps = min(left, slowest._strides.next_length(slowest.step_number))
        outcomes = _step_each(going, steps)
        failures |= {id(each): failure for each, failure in zip(going, outcomes, strict=True) if failure}
        left, going = left - steps, [each for each in going if id(each) not in failures]
    for failure in (failures[id(each)] for each in simulations if id(each) in failures):
        raise failure
