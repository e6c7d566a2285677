"""Holds back Python's signal handlers while the library runs.

ctypes drops an exception that is raised as a callback starts, and with it a Ctrl-C and that step's external forces.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

HELD = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM, signal.SIGUSR1, signal.SIGUSR2)


@contextmanager
def held_signals() -> Iterator[list[int]]:
    """Gives the list of those that are waiting. A second Ctrl-C is not held, since a callback may hang."""
    waiting: list[int] = []
    handlers: dict[int, Any] = {}

    def hold(number: int, frame: FrameType | None) -> None:
        if number not in waiting:
            waiting.append(number)
        elif number == signal.SIGINT:
            handlers[number](number, frame)

    try:
        for number in HELD if threading.current_thread() is threading.main_thread() else ():
            if callable(handler := signal.getsignal(number)):
                handlers[number] = handler
                signal.signal(number, hold)
        yield waiting
    finally:
        for held, handler in handlers.items():
            signal.signal(held, handler)
        for held in waiting:
            signal.raise_signal(held)
