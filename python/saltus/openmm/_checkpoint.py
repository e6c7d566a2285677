"""A context's checkpoint as bytes. Saltus's own repeats a run's bits only in a simulation that was made from the same
start, so that is stored with it."""

import io
import json
import tempfile
import warnings
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import openmm

from .._native import UnstableError, UnsupportedError
from ..simulation import Simulation
from ._engine import STATE, Engine
from ._images import wrapped
from ._stepper import Stepper
from ._stiffness import Stiffness
from ._translation import check_images

MARK = b"Saltus's checkpoint of an OpenMM context, version 1\n"


def _save(simulation: Simulation) -> bytes:
    """Nothing if its next step would blow up, as before a minimisation."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            simulation.save(path := Path(folder) / "state.cpt")
        except UnstableError:
            return b""
        return path.read_bytes()


def _restore(simulation: Simulation, saved: bytes) -> None:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        (path := Path(folder) / "state.cpt").write_bytes(saved)
        warnings.filterwarnings("ignore", ".* is from a run input that differs")
        simulation.restore(path)


def write(stepper: Stepper) -> bytes:
    engine = stepper.engine
    saved = np.frombuffer(_save(engine.ready()), np.uint8)
    start, settings = engine.start, engine.start_settings
    if saved.size == 0:  # the present state takes the start's place
        start, settings = {name: engine.get(name) for name in STATE}, settings | {"init-step": engine.step_number}
        start["positions"] = wrapped(start["positions"], start["box"])
    facts = [settings, engine.model.parameters, stepper.time, stepper.count, engine.is_constrained, engine.stiffness]
    arrays: dict[str, Any] = {"saved": saved, "unwrapped": engine.get("positions"), "facts": json.dumps(facts)}
    np.savez(out := io.BytesIO(), **arrays, **start)
    return MARK + out.getvalue()


@dataclass(frozen=True, eq=False)
class Checkpoint:
    arrays: dict[str, Any]
    settings: dict[str, Any]
    parameters: dict[str, float]
    time: float
    steps: int
    is_constrained: bool
    stiffness: list[Any] | None

    def restore(self, engine: Engine) -> None:
        """The System may have other forces than the one that was saved, as in the stages of an equilibration."""
        start = {name: self.arrays[name] for name in STATE}
        engine.close()
        made = engine.make(start, self.settings)
        if saved := self.arrays["saved"].tobytes():
            _restore(made, saved)
        check_images(engine.model, self.arrays["unwrapped"], made.box.astype(float))
        engine.start_from({}, made.step_number)
        engine.adopt(made, start, self.settings, self.arrays["unwrapped"])
        engine.is_constrained = self.is_constrained
        engine.stiffness = Stiffness(*self.stiffness) if self.stiffness else None


def read(data: bytes, particles: int) -> Checkpoint:
    if not data.startswith(MARK):
        raise UnsupportedError("The checkpoint is not Saltus's. From OpenMM, take saveState and loadState.")
    try:
        arrays = dict(np.load(io.BytesIO(data.removeprefix(MARK))))
        checkpoint = Checkpoint(arrays, *json.loads(arrays["facts"].item()))
    except (zipfile.BadZipFile, EOFError, KeyError, ValueError) as cause:
        raise openmm.OpenMMException("The checkpoint is damaged or cut short.") from cause
    if len(arrays["unwrapped"]) != particles:
        raise openmm.OpenMMException("The checkpoint has another number of particles than the System.")
    return checkpoint
