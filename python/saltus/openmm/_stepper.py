"""A context's steps and its clock."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from ._backlog import Backlog
from ._engine import Engine, failing_as_openmm
from ._images import Placement
from ._model import Model
from ._translation import check_images

# For whether a term has grown to half the box. The check goes through all terms on the host.
STRIDES_BETWEEN_CHECKS = 4


def _check_placement(model: Model, placement: Placement) -> None:
    check_images(model, placement.positions(), placement.box)


class Stepper:
    """It steps in strides, within which no molecule can cross half the box."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.backlog = Backlog()
        self.time, self.count = 0.0, 0  # of the steps that have been taken
        self.waiting = 0  # steps that were asked for, and are still to be taken
        self._gathers = False
        self._unchecked_steps = 0  # since the terms' lengths were last looked at
        self._interruption: BaseException | None = None  # it waits for the reports of the step at which it came

    def _raise_interruption(self) -> None:
        interruption, self._interruption = self._interruption, None
        if interruption is not None:
            raise interruption

    def _prepare(self) -> None:
        with failing_as_openmm():
            self._dt = self.engine.prepare_steps()
        most = max(int(self.engine.images.longest_pause() / self._dt), 1)
        self._stride = most - most % 100 or most

    def step(self, steps: int) -> None:
        self._raise_interruption()
        if steps <= 0:
            return
        if self.waiting == 0:
            self._prepare()
        self.waiting += int(steps)
        if not self._gathers or self.waiting >= self._stride:
            self.catch_up()

    def catch_up(self) -> None:
        engine = self.engine
        left, self.waiting = self.waiting, 0
        while left > 0:
            first, to_review = engine.step_number, engine.steps_to_review()
            try:
                with self.backlog.meanwhile(), failing_as_openmm():
                    engine.step(min(left, self._stride, to_review or left))
            except (KeyboardInterrupt, SystemExit) as interruption:
                if not self._gathers or engine.step_number - first < left:
                    raise
                self._interruption = interruption
            finally:
                done = engine.step_number - first
                self.count += done
                self.time += done * self._dt
            left -= done
            self._unchecked_steps += done
            if self._unchecked_steps >= STRIDES_BETWEEN_CHECKS * self._stride:
                self.backlog.add(partial(_check_placement, engine.model, engine.images.now))
                self._unchecked_steps = 0
            if left > 0 and done == to_review:
                self._prepare()
        if not self._gathers:
            self.backlog.finish()

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """OpenMM's Simulation asks for ten steps at a time, and a wait for the device after each ten would cost speed."""
        self._gathers = True
        try:
            yield
            self.catch_up()
            self._raise_interruption()
        finally:
            self._gathers, self.waiting, self._interruption = False, 0, None
            self.backlog.finish()

    @contextmanager
    def at_once(self) -> Iterator[None]:
        """For a script's own code, which may change the integrator between two of its steps."""
        self.backlog.finish()
        gathered, self._gathers = self._gathers, False
        try:
            yield
        finally:
            self._gathers = gathered
