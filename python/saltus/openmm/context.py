"""What stands in for `openmm.Context`."""

import copy
import operator
import secrets
import weakref
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NoReturn

import numpy as np
import openmm
from numpy.typing import ArrayLike

from .._arguments import checked
from .._native import OpenDevice, UnsupportedError
from . import _checkpoint, _dynamics
from ._dynamics import plain
from ._engine import Engine, failing_as_openmm
from ._images import Array
from ._platform import Platform, read_platform
from ._snapshot import Snapshot, on_reference
from ._source import columns
from ._stepper import Stepper
from ._translation import translate
from .state import State

# OpenMM takes a tolerance of 0 as one that is never met.
LEAST_TOLERANCE = 1e-20


def _vectors(name: str, values: Any, rows: int) -> Array:
    """The unit may be that of the whole, of each row or of each number."""
    if openmm.unit.is_quantity(values):  # its own conversion copies a list deeply, which is slow
        values = np.asarray(values._value, float) * plain(1.0 * values.unit)
    elif not isinstance(values, np.ndarray):
        values = [[plain(each) for each in plain(row)] for row in values]
    numbers = checked(name, values, np.float64, rows, 3).copy()
    if not np.isfinite(numbers).all():
        raise ValueError(f"The {name} must be finite.")
    return numbers


class Context:
    def __init__(
        self,
        system: openmm.System,
        integrator: openmm.Integrator,
        platform: openmm.Platform | None = None,
        properties: Mapping[str, str] | None = None,
        *,
        device: str = "auto",
        threads: int = 0,
        residues: ArrayLike | None = None,
    ) -> None:
        """`device` and `threads` are those of `saltus.Simulation`. A platform takes their place. `residues` has a number
        for each particle, and helps to choose the Ewald sum."""
        if platform is not None:
            device, threads = read_platform(platform, properties or {})
        elif properties is not None:
            raise ValueError("There are properties of a platform, but no platform.")
        self._system, self._integrator = system, integrator
        self._stepper = Stepper(Engine(integrator, device, threads, residues))
        with ThreadPoolExecutor(1) as aside:  # a GPU's driver takes as long to start as the System does to be read
            self._open_device = aside.submit(OpenDevice, device)
            self.reinitialize()
        # OpenMM then refuses to share the integrator with another context, whose steps would come here.
        lone = openmm.System()
        lone.addParticle(1)
        self._claim = on_reference(lone, integrator)
        stepper = weakref.proxy(self._stepper)
        integrator.step = lambda steps: stepper.step(steps)  # a bound method would keep the device open

    def __reduce__(self) -> NoReturn:
        raise TypeError("A context cannot be copied or pickled. Make another, and give it a State or a checkpoint.")

    @property
    def _engine(self) -> Engine:
        """With all steps taken."""
        self._stepper.catch_up()
        return self._stepper.engine

    # The System.

    def reinitialize(self, preserveState: bool = False) -> None:
        """Reads the System anew."""
        engine, snapshot = self._engine, Snapshot(self._system)
        model = translate(snapshot.xml, {})
        _dynamics.of_integrator(self._integrator, model)
        if preserveState and model.count != engine.model.count:
            raise openmm.OpenMMException("The state cannot be preserved, since the number of particles has changed.")
        kept = self.getParameters() if preserveState else {}
        engine.use(snapshot, model)
        if not preserveState:
            box = columns(snapshot.xml.findall("PeriodicBoxVectors/*"), "x", "y", "z").T
            engine.start_from({"box": box, "velocities": np.zeros((model.count, 3))}, 0)
            self._stepper.time, self._stepper.count = 0.0, 0
        engine.is_constrained, engine.stiffness = False, None
        own_seed, barostats_seed = getattr(self._integrator, "getRandomNumberSeed", int)(), snapshot.barostats_seed
        seed = own_seed % 2**32 + barostats_seed % 2**32 * 2**32
        engine.seed = seed % (2**61 - 1) if own_seed else secrets.randbits(62)
        self._keep_parameters(kept)

    def _update(self, force: openmm.Force) -> None:
        """The force's `updateParametersInContext`."""
        engine = self._engine
        snapshot = engine.snapshot.with_terms_of(force)
        engine.use(snapshot, translate(snapshot.xml, engine.model.parameters))

    def getSystem(self) -> openmm.System:
        return self._system

    def getIntegrator(self) -> openmm.Integrator:
        return self._integrator

    def getPlatform(self) -> Platform:
        return Platform()

    def getMolecules(self) -> tuple[tuple[int, ...], ...]:
        return self._engine.snapshot.in_openmm().getMolecules()

    # The state.

    @failing_as_openmm()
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
        engine = self._engine
        forces, energy = forces or getForces, energy or getEnergy
        mask = sum(1 << int(group) for group in groups) if isinstance(groups, set) else int(groups)
        if (forces or energy) and engine.model.groups & ~mask:
            raise UnsupportedError("Saltus does not support getState with only some of the force groups.")
        if parameterDerivatives or getParameterDerivatives:
            raise UnsupportedError("Saltus does not support getState with parameterDerivatives.")
        parts: dict[str, Any] = {}
        if positions or getPositions:
            if enforcePeriodicBox:
                engine.ready()
                parts["Positions"] = partial(engine.images.now.positions, True)
            else:
                parts["Positions"] = engine.get("positions")
        if velocities or getVelocities:
            parts["Velocities"] = engine.get("velocities")
        if forces:
            parts["Forces"] = engine.ready().forces.astype(float)
        if energy:
            parts["Energy"] = engine.energies()
        if parameters or getParameters:
            parts["Parameters"] = self.getParameters()
        # Rounding must not leave a vector more skewed than OpenMM allows.
        box = engine.get("box")
        box = np.tril(box.clip(-box.diagonal() / 2, box.diagonal() / 2), -1) + np.diag(box.diagonal())
        return State(self._stepper.time, self._stepper.count, box, parts)

    def setState(self, state: openmm.State) -> None:
        if not isinstance(state, State):
            state = copy.copy(state)  # it would give the same arrays again, which the script may have changed
        parts = state.getDataTypes()
        if parts & openmm.State.Positions:
            self.setPositions(state.getPositions(asNumpy=True))
        if parts & openmm.State.Velocities:
            self.setVelocities(state.getVelocities(asNumpy=True))
        self.setPeriodicBoxVectors(*state.getPeriodicBoxVectors())
        self.setTime(state.getTime())
        self.setStepCount(state.getStepCount())
        if parts & openmm.State.Parameters:
            self._set_parameters(dict(state.getParameters()))

    def getTime(self) -> openmm.unit.Quantity:
        self._stepper.catch_up()
        return self._stepper.time * openmm.unit.picosecond

    def setTime(self, time: Any) -> None:
        self._stepper.catch_up()
        self._stepper.time = float(plain(time))

    def getStepCount(self) -> int:
        return self._stepper.count + self._stepper.waiting

    def setStepCount(self, count: int) -> None:
        self._stepper.catch_up()
        self._stepper.count = operator.index(count)

    def setPositions(self, positions: Any) -> None:
        self._engine.set("positions", _vectors("positions", positions, self._engine.model.count))

    def setVelocities(self, velocities: Any) -> None:
        self._engine.set("velocities", _vectors("velocities", velocities, self._engine.model.count))

    def setPeriodicBoxVectors(self, a: Any, b: Any, c: Any) -> None:
        box = _vectors("box", [a, b, c], 3)
        openmm.System().setDefaultPeriodicBoxVectors(*box)  # it raises unless they are in OpenMM's reduced form
        self._engine.set("box", box)

    @failing_as_openmm()
    def setVelocitiesToTemperature(self, temperature: Any, randomSeed: int | None = None) -> None:
        seed = secrets.randbits(61) if randomSeed is None else operator.index(randomSeed) % 2**32
        self._engine.ready().draw_velocities(plain(temperature), seed)

    @failing_as_openmm()
    def _constrain(self, untouched: str) -> None:
        simulation = self._engine.ready()
        kept = getattr(simulation, untouched)
        simulation.constrain()
        setattr(simulation, untouched, kept)
        self._engine.images.follow()

    def applyConstraints(self, tol: float) -> None:
        """To the accuracy of a step."""
        self._constrain("velocities")

    def applyVelocityConstraints(self, tol: float) -> None:
        self._constrain("positions")

    def computeVirtualSites(self) -> None:
        """Energies and steps always do so themselves."""
        context = self._engine.snapshot.in_openmm(without=("Forces", "Constraints"))
        context.setPositions(self._engine.get("positions"))
        context.computeVirtualSites()
        self.setPositions(context.getState(getPositions=True).getPositions(asNumpy=True))

    @failing_as_openmm()
    def _minimise(self, tolerance: Any = 10, maxIterations: int = 0, reporter: object = None) -> None:
        """`LocalEnergyMinimizer.minimize`: by L-BFGS, until the forces' root mean square is under `tolerance`."""
        if reporter is not None:
            raise UnsupportedError("Saltus does not support a MinimizationReporter.")
        engine, limit = self._engine, plain(tolerance) or LEAST_TOLERANCE
        _dynamics.of_integrator(self._integrator, engine.model)
        engine.ready().minimise(limit, maxIterations or None, method="l-bfgs", rms_tolerance=limit)
        engine.images.follow()
        engine.is_constrained = False

    # Global parameters.

    def getParameters(self) -> dict[str, float]:
        return dict(self._stepper.engine.model.parameters)

    def getParameter(self, name: str) -> float:
        if name not in (parameters := self.getParameters()):
            raise openmm.OpenMMException(f"There is no parameter {name}.")
        return parameters[name]

    def setParameter(self, name: str, value: Any) -> None:
        self._set_parameters({name: float(plain(value))})

    def _set_parameters(self, values: Mapping[str, float]) -> None:
        engine = self._engine
        changed = {name for name, value in values.items() if value != self.getParameter(name)}
        if changed & engine.snapshot.parameters_of_forces():
            engine.use(engine.snapshot, translate(engine.snapshot.xml, engine.model.parameters | dict(values)))
        engine.model.parameters.update(values)

    def _keep_parameters(self, earlier: Mapping[str, float]) -> None:
        """Those of forces that the System no longer has are dropped."""
        self._set_parameters({name: earlier[name] for name in self.getParameters() if name in earlier})

    # Checkpoints.

    @failing_as_openmm()
    def createCheckpoint(self) -> bytes:
        self._stepper.catch_up()
        return _checkpoint.write(self._stepper)

    def loadCheckpoint(self, checkpoint: bytes) -> None:
        saved = _checkpoint.read(checkpoint, self._engine.model.count)
        self._keep_parameters(saved.parameters)
        saved.restore(self._engine)
        self._stepper.time, self._stepper.count = saved.time, saved.steps
