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


def _step_each(simulations: Sequence[Simulation], counts: Sequence[int]) -> list[BaseException | None]:
    """Gives what each has raised. Ctrl-C waits until all have ended."""
    with held_signals():
        tasks = [_pool.submit(each._strides.take, each, count) for each, count in zip(simulations, counts, strict=True)]
        return [each.exception() for each in tasks]


def step_together(simulations: Sequence[Simulation], count: int) -> None:
    """Each takes `count` steps on a thread of its own, with the bits that it would have alone. If one fails, the others
    still finish, and the first failure is raised. After Ctrl-C they may stand at different steps."""
    if len(set(map(id, simulations))) < len(simulations):
        raise ValueError("A simulation is in the list twice.")
    # A callback may step or restore its simulation, so each goes by its own end and not by a count.
    ends = {id(each): each.step_number + whole(count, 64) for each in simulations}
    failures: dict[int, BaseException] = {}
    # All take the same strides, so that their launches can be merged.
    while going := [each for each in simulations if id(each) not in failures and each.step_number < ends[id(each)]]:
        slowest = min(going, key=lambda each: each._strides.length)
        stride = slowest._strides.next_length(slowest.step_number)
        outcomes = _step_each(going, [min(stride, ends[id(each)] - each.step_number) for each in going])
        failures |= {id(each): failure for each, failure in zip(going, outcomes, strict=True) if failure}
    for failure in (failures[id(each)] for each in simulations if id(each) in failures):
        raise failure
