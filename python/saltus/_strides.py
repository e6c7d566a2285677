"""Steps are taken in strides, between which Ctrl-C is heard and callbacks have their turn."""

import time
from collections.abc import Callable
from typing import Any, Protocol

# The longest that a stride should take, in seconds.
PAUSE = 0.3


class Steppable(Protocol):
    @property
    def step_number(self) -> int: ...

    @property
    def time(self) -> float: ...

    def _advance(self, count: int) -> None: ...


class Strides:
    """It is handed its simulation in each call. Keeping it would make a cycle, which holds the device open."""

    def __init__(self) -> None:
        self.length = 1
        self.intervals: dict[Callable[[Any], object], int] = {}
        self.due: list[Callable[[Any], object]] = []  # those of the present step that have not been called yet

    def next_length(self, start: int) -> int:
        """It ends at a multiple of a power of ten, where the engine's own launches end too."""
        return self.length - (start + self.length) % int(10 ** (len(str(self.length)) - 1))

    def take(self, simulation: Steppable, count: int, after_each: Callable[[int], None] = lambda _: None) -> None:
        end = simulation.step_number + count
        self._call_back(simulation)
        while simulation.step_number < end:
            after_each(self._stride_towards(simulation, end))

    def take_with_bar(self, simulation: Steppable, count: int) -> None:
        from tqdm.auto import tqdm

        began, first = time.monotonic(), simulation.time

        def show(steps: int) -> None:
            bar.update(steps)
            speed = (simulation.time - first) / 1000 * 86400 / (time.monotonic() - began)
            bar.set_postfix_str(f"{speed:.1f} ns/day", refresh=False)

        with tqdm(total=count, unit="step") as bar:
            self.take(simulation, count, show)

    def _stride_towards(self, simulation: Steppable, end: int) -> int:
        start = simulation.step_number
        count = min(end - start, self.next_length(start), *(each - start % each for each in self.intervals.values()))
        began = time.monotonic()
        try:
            simulation._advance(count)
        finally:
            if simulation.step_number == start + count:
                self.due = [each for each, interval in self.intervals.items() if (start + count) % interval == 0]
        self.length = max(int(PAUSE * count / (time.monotonic() - began)), 1)
        self._call_back(simulation)
        return count

    def _call_back(self, simulation: Steppable) -> None:
        """Those that Ctrl-C or another's exception kept from their turn have it before the next step."""
        while self.due:
            if (callback := self.due.pop(0)) in self.intervals:
                callback(simulation)
