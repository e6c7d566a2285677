"""What stands in for `openmm.Context`."""

import gc
import io
import json
import operator
import secrets
import tempfile
import warnings
import weakref
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from xml.etree import ElementTree

import numpy as np
import openmm
from numpy.typing import ArrayLike

from .._native import OpenDevice, UnsupportedError
from ..simulation import Simulation
from ..system import Setting, System, checked
from . import _dynamics
from ._backlog import Backlog
from ._dynamics import plain
from ._images import Array, Images, Placement, wrapped
from ._model import Model
from ._source import columns
from ._translation import check_images, check_molecules, translate
from .state import State

CHECKPOINT_MARK = b"Saltus's checkpoint of an OpenMM context, version 1\n"
# Energies are those of the positions as they were set, and are summed only when the script asks.
FIXED_SETTINGS: dict[str, Setting] = {"continuation": True, "nstcalcenergy": 0, "nstenergy": 0, "nstlog": 0}

# For whether a term has grown to half the box. The check goes through all terms on the host.
STRIDES_BETWEEN_CHECKS = 4


def _parse(system: openmm.System) -> ElementTree.Element:
    """The garbage collector would double the time, in search of cycles that a tree does not have."""
    collects = gc.isenabled()
    gc.disable()
    try:
        return ElementTree.fromstring(openmm.XmlSerializer.serialize(system))
    finally:
        if collects:
            gc.enable()


def _check_placement(model: Model, placement: Placement) -> None:
    check_images(model, placement.positions(), placement.box)


def _on_reference(system: openmm.System, integrator: openmm.Integrator) -> openmm.Context:
    return openmm.Context(system, integrator, openmm.Platform.getPlatformByName("Reference"))


class Context:
    """The engine is made when the first energy or step is needed, since Saltus plans by the positions. It is made
    again when the time step, the friction, the barostat or a force's global parameter has changed."""

    _model: Model

    def __init__(
        self,
        system: openmm.System,
        integrator: openmm.Integrator,
        *,
        device: str = "auto",
        threads: int = 0,
        residues: ArrayLike | None = None,
    ) -> None:
        """`residues` has a number for each particle. It helps to choose the Ewald sum."""
        self._system, self._integrator, self._residues = system, integrator, residues
        self._device, self._threads = device, threads
        self._engine: Simulation | None = None
        self._waiting = 0  # steps that were asked for, and are still to be taken
        self._gathers = False
        self._backlog = Backlog()
        self._engine_step = 0  # it only grows, since the random numbers go by it
        self._unchecked_steps = 0  # since the terms' lengths were last looked at
        with ThreadPoolExecutor(1) as aside:  # a GPU's driver takes as long to start as the System does to be read
            self._open_device = aside.submit(OpenDevice, device)
            self.reinitialize()
        # OpenMM then refuses to share the integrator with another context, whose steps would come here.
        lone = openmm.System()
        lone.addParticle(1)
        self._claim = _on_reference(lone, integrator)
        context = weakref.proxy(self)
        integrator.step = lambda steps: context._step(steps)  # a bound method would keep the device open

    def reinitialize(self, preserveState: bool = False) -> None:
        """Reads the System anew."""
        self._catch_up()
        xml = _parse(self._system)
        model = translate(xml, {})
        _dynamics.of_integrator(self._integrator, model)
        kept: dict[str, float] = {}
        if preserveState:
            if len(model.arrays["masses"]) != len(self._model.arrays["masses"]):
                raise ValueError("The state cannot be preserved, since the number of particles has changed.")
            kept = {name: value for name, value in self._model.parameters.items() if name in model.parameters}
        self._close()
        if not preserveState:
            box = columns(xml.findall("PeriodicBoxVectors/*"), "x", "y", "z").T
            self._given: dict[str, Array] = {"box": box, "velocities": np.zeros((len(model.arrays["masses"]), 3))}
            self._time, self._steps = 0.0, 0
        self._xml, self._model, self._is_constrained = xml, model, False
        self._barostats = [each for each in self._system.getForces() if type(each).__name__ in _dynamics.BAROSTATS]
        own_seed = getattr(self._integrator, "getRandomNumberSeed", int)() % 2**32
        barostats_seed = sum(each.getRandomNumberSeed() for each in self._barostats) % 2**32
        self._seed = (own_seed + barostats_seed * 2**32) % (2**61 - 1) if own_seed else secrets.randbits(62)
        self._set_parameters(kept)

    def getSystem(self) -> openmm.System:
        return self._system

    def getIntegrator(self) -> openmm.Integrator:
        return self._integrator

    def getPlatform(self) -> Any:
        """It has only `getName`."""
        return SimpleNamespace(getName=lambda: "Saltus")

    # The engine, and what waits to be given to it.

    def _close(self) -> None:
        if self._engine is not None:
            self._given = {name: self._get(name) for name in ("box", "positions", "velocities")}
            self._engine.close()
            self._engine = None

    def _open(self, start: Mapping[str, Any], settings: Mapping[str, Setting]) -> Simulation:
        model = self._model
        system = System(
            **model.arrays,
            **start,
            terms=model.terms,
            settings=FIXED_SETTINGS | model.settings | dict(settings),
            residue_numbers=self._residues,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # advice on .mdp options
            engine = Simulation(system, self._device, threads=self._threads, keep_energies=False)
        check_molecules(model, engine.labels.molecules)
        self._start, self._start_settings = dict(start), dict(settings)
        self._settings = {name: value for name, value in settings.items() if name not in ("ld-seed", "init-step")}
        return engine

    def _wanted_settings(self) -> dict[str, Setting]:
        settings = _dynamics.of_integrator(self._integrator, self._model)
        if any(each.getFrequency() > 0 for each in self._barostats):
            settings |= _dynamics.of_barostat(self._model, self._get("box"), settings)
        return settings

    def _ready(self) -> Simulation:
        """The engine, at the present state."""
        self._catch_up()
        given = dict(self._given)
        if self._engine is None and "positions" not in given:
            raise openmm.OpenMMException("The particles' positions have not been set.")
        if "positions" in given:
            box = self._get("box")
            check_images(self._model, given["positions"], box)
            given["positions"] = wrapped(given["positions"], box)
        if self._engine is None:
            try:
                settings = self._wanted_settings()
            except UnsupportedError:  # a script may set the temperatures later, before it steps
                settings = _dynamics.of_integrator(self._integrator, self._model)
            self._engine = self._open(given, settings | {"ld-seed": self._seed, "init-step": self._engine_step})
        else:
            for name, values in given.items():
                setattr(self._engine, name, values)
        if "positions" in given:
            self._images = Images(self._engine, self._given["positions"])
        self._given = {}
        return self._engine

    def _get(self, name: str) -> Array:
        if name in self._given:
            return self._given[name].copy()
        if self._engine is None:
            raise openmm.OpenMMException("The particles' positions have not been set.")
        return self._images.now.positions() if name == "positions" else getattr(self._engine, name).astype(float)

    def _set(self, name: str, values: Any, rows: int) -> None:
        self._catch_up()
        if openmm.unit.is_quantity(values):  # its own conversion copies a list deeply, which is slow
            numbers = np.asarray(values._value, float) * plain(1.0 * values.unit)
        else:
            numbers = values if isinstance(values, np.ndarray) else [plain(row) for row in values]
        checked_values = checked(name, numbers, np.float64, rows, 3).copy()
        if not np.isfinite(checked_values).all():
            raise ValueError(f"The {name} must be finite.")
        if name == "box" and self._engine is not None:
            self._given["positions"] = self._get("positions")
        self._given[name] = checked_values
        self._is_constrained = False

    # Steps.

    def _follow_settings(self) -> None:
        wanted = self._wanted_settings()
        if self._engine is not None and wanted != self._settings:
            if wanted | {"ref-t": 0} == self._settings | {"ref-t": 0} and wanted["ref-t"] != 0:
                self._engine.temperature = float(np.asarray(wanted["ref-t"]))
                self._settings = wanted
            else:
                self._close()
        engine = self._ready()
        if not self._is_constrained:
            engine.constrain()
            self._is_constrained = True
        self._dt = float(np.asarray(wanted["dt"]))
        steps = max(int(self._images.longest_pause() / self._dt), 1)
        self._stride = steps - steps % 100 or steps

    def _step(self, steps: int) -> None:
        if steps <= 0:
            return
        if self._waiting == 0:
            self._follow_settings()
        self._waiting += int(steps)
        if not self._gathers or self._waiting >= self._stride:
            self._catch_up()

    def _catch_up(self) -> None:
        left, self._waiting = self._waiting, 0
        while left > 0 and self._engine is not None:
            try:
                with self._backlog.meanwhile():
                    self._engine.step(min(left, self._stride))
            finally:
                done = self._engine.step_number - self._engine_step
                self._engine_step += done
                self._steps += done
                self._time += done * self._dt
                self._images.follow()
            left -= done
            self._unchecked_steps += done
            if self._unchecked_steps >= STRIDES_BETWEEN_CHECKS * self._stride:
                self._backlog.add(partial(_check_placement, self._model, self._images.now))
                self._unchecked_steps = 0
        if not self._gathers:
            self._backlog.finish()

    @contextmanager
    def _gathering_steps(self) -> Iterator[None]:
        """OpenMM's Simulation asks for ten at a time, and a wait for the device after each ten would cost speed."""
        self._gathers = True
        try:
            yield
            self._catch_up()
        finally:
            self._gathers, self._waiting = False, 0
            self._backlog.finish()

    def _minimise(self, tolerance: float, iterations: int) -> None:
        _dynamics.of_integrator(self._integrator, self._model)
        self._ready().minimise(tolerance, iterations or None, method="l-bfgs", rms_tolerance=tolerance)
        self._images.follow()
        self._is_constrained = False

    # The state.

    def getState(
        self,
        positions: bool = False,
        velocities: bool = False,
        forces: bool = False,
        energy: bool = False,
        parameters: bool = False,
        parameterDerivatives: bool = False,
        integratorParameters: bool = False,
        enforcePeriodicBox: bool = False,
        groups: int | set[int] = -1,
        *,
        getPositions: bool = False,
        getVelocities: bool = False,
        getForces: bool = False,
        getEnergy: bool = False,
        getParameters: bool = False,
        getParameterDerivatives: bool = False,
        getIntegratorParameters: bool = False,
    ) -> State:
        """These integrators have no parameters."""
        self._catch_up()
        forces, energy = forces or getForces, energy or getEnergy
        mask = sum(1 << group for group in groups) if isinstance(groups, set) else int(groups)
        if (forces or energy) and self._model.groups & ~mask:
            raise UnsupportedError("Saltus does not support getState with only some of the force groups.")
        if parameterDerivatives or getParameterDerivatives:
            raise UnsupportedError("Saltus does not support getState with parameterDerivatives.")
        parts: dict[str, Any] = {}
        if positions or getPositions:
            if enforcePeriodicBox:
                self._ready()
            parts["Positions"] = (
                partial(self._images.now.positions, True) if enforcePeriodicBox else self._get("positions")
            )
        if velocities or getVelocities:
            parts["Velocities"] = self._get("velocities")
        if forces:
            parts["Forces"] = self._ready().forces.astype(float)
        if energy:
            parts["Energy"] = self._energies()
        if parameters or getParameters:
            parts["Parameters"] = self.getParameters()
        # Rounding must not leave a vector more skewed than OpenMM allows.
        box = self._get("box")
        return State(
            self._time,
            self._steps,
            np.tril(box.clip(-box.diagonal() / 2, box.diagonal() / 2), -1) + np.diag(box.diagonal()),
            parts,
        )

    def _energies(self) -> dict[str, float]:
        engine, model = self._ready(), self._model
        terms = engine.energies
        kinetic = terms["Kinetic En."]
        if isinstance(self._integrator, openmm.LangevinMiddleIntegrator):
            v = self._get("velocities")
            kinetic = float(np.einsum("i,ij,ij", model.arrays["masses"] * ~model.arrays["frozen"], v, v) / 2)
        offset = model.offset + model.offset_by_volume / self._get("box").diagonal().prod()
        return {"PotentialEnergy": terms["Potential"] + float(offset), "KineticEnergy": kinetic}

    def setState(self, state: State | openmm.State) -> None:
        parts = state.getDataTypes()
        if parts & openmm.State.Parameters:
            self._set_parameters(dict(state.getParameters()))
        self.setTime(state.getTime())
        self.setStepCount(state.getStepCount())
        self.setPeriodicBoxVectors(*state.getPeriodicBoxVectors())
        if parts & openmm.State.Positions:
            self.setPositions(state.getPositions(asNumpy=True))
        if parts & openmm.State.Velocities:
            self.setVelocities(state.getVelocities(asNumpy=True))

    def getTime(self) -> openmm.unit.Quantity:
        self._catch_up()
        return self._time * openmm.unit.picosecond

    def setTime(self, time: Any) -> None:
        self._catch_up()
        self._time = float(plain(time))

    def getStepCount(self) -> int:
        return self._steps + self._waiting

    def setStepCount(self, count: int) -> None:
        self._catch_up()
        self._steps = operator.index(count)

    def setPositions(self, positions: Any) -> None:
        self._set("positions", positions, len(self._model.arrays["masses"]))

    def setVelocities(self, velocities: Any) -> None:
        self._set("velocities", velocities, len(self._model.arrays["masses"]))

    def setPeriodicBoxVectors(self, a: Any, b: Any, c: Any) -> None:
        box = np.array([[plain(each) for each in plain(vector)] for vector in (a, b, c)], float)
        openmm.System().setDefaultPeriodicBoxVectors(*box)  # it raises unless they are in OpenMM's reduced form
        self._set("box", box, 3)

    def setVelocitiesToTemperature(self, temperature: Any, randomSeed: int | None = None) -> None:
        self._ready().draw_velocities(
            plain(temperature), secrets.randbits(61) if randomSeed is None else randomSeed % 2**32
        )

    def _constrain(self, untouched: str) -> None:
        engine = self._ready()
        kept = getattr(engine, untouched)
        engine.constrain()
        setattr(engine, untouched, kept)
        self._images.follow()

    def applyConstraints(self, tol: float) -> None:
        """To the accuracy of a step."""
        self._constrain("velocities")

    def applyVelocityConstraints(self, tol: float) -> None:
        self._constrain("positions")

    def computeVirtualSites(self) -> None:
        """Energies and steps always do so themselves."""
        self._catch_up()
        bare = ElementTree.Element(self._xml.tag, self._xml.attrib)
        bare.extend(ElementTree.Element(e.tag) if e.tag in ("Forces", "Constraints") else e for e in self._xml)
        system = openmm.XmlSerializer.deserialize(ElementTree.tostring(bare, encoding="unicode"))
        context = _on_reference(system, openmm.VerletIntegrator(1))
        context.setPositions(self._get("positions"))
        context.computeVirtualSites()
        self.setPositions(context.getState(getPositions=True).getPositions(asNumpy=True))

    # Global parameters.

    def getParameters(self) -> dict[str, float]:
        return dict(self._model.parameters)

    def getParameter(self, name: str) -> float:
        if name not in self._model.parameters:
            raise openmm.OpenMMException(f"There is no parameter {name}.")
        return self._model.parameters[name]

    def setParameter(self, name: str, value: Any) -> None:
        self._set_parameters({name: float(plain(value))})

    def _set_parameters(self, values: Mapping[str, float]) -> None:
        self._catch_up()
        changed = {name for name, value in values.items() if value != self.getParameter(name)}
        of_forces = {each.get("name") for each in self._xml.iterfind("Forces/Force/GlobalParameters/*")}
        if changed & of_forces:
            model = translate(self._xml, self._model.parameters | dict(values))
            self._close()
            self._model = model
        self._model.parameters.update(values)

    # Checkpoints. Saltus's own repeats a run's bits only in an engine that was made from the same start.

    def createCheckpoint(self) -> bytes:
        engine = self._ready()
        with tempfile.TemporaryDirectory() as folder:
            engine.save(path := Path(folder) / "state.cpt")
            saved = np.fromfile(path, np.uint8)
        facts = [self._start_settings, self.getParameters(), self._time, self._steps, self._is_constrained]
        arrays: dict[str, Any] = {"saved": saved, "unwrapped": self._get("positions"), "facts": json.dumps(facts)}
        np.savez(out := io.BytesIO(), **arrays, **self._start)
        return CHECKPOINT_MARK + out.getvalue()

    def loadCheckpoint(self, checkpoint: bytes) -> None:
        if not checkpoint.startswith(CHECKPOINT_MARK):
            raise UnsupportedError("The checkpoint is not Saltus's. From OpenMM, take saveState and loadState.")
        arrays = dict(np.load(io.BytesIO(checkpoint.removeprefix(CHECKPOINT_MARK))))
        settings, parameters, time, steps, is_constrained = json.loads(arrays["facts"].item())
        if len(arrays["unwrapped"]) != len(self._model.arrays["masses"]):
            raise ValueError("The checkpoint has another number of particles than the System.")
        self._set_parameters(parameters)
        self._close()
        engine = self._open({name: arrays[name] for name in ("box", "positions", "velocities")}, settings)
        with tempfile.TemporaryDirectory() as folder:
            arrays["saved"].tofile(path := Path(folder) / "state.cpt")
            engine.restore(path)
        if "ref-t" in settings:
            self._settings["ref-t"] = engine.temperature
        self._engine, self._given, self._images = engine, {}, Images(engine, arrays["unwrapped"])
        self._seed, self._engine_step = settings["ld-seed"], engine.step_number
        self._time, self._steps, self._is_constrained = time, steps, is_constrained
