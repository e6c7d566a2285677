"""The `saltus.Simulation` behind a context."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np
import openmm
from numpy.typing import ArrayLike

from .. import _native
from .._signals import held_signals
from ..simulation import Simulation
from ..system import Setting, System
from . import _dynamics, _stiffness
from ._images import Array, Images, wrapped
from ._model import Model
from ._snapshot import Snapshot
from ._translation import check_images, check_molecules

# Energies are those of the positions as they were set, and are summed only when the script asks.
FIXED_SETTINGS: dict[str, Setting] = {"continuation": True, "nstcalcenergy": 0, "nstenergy": 0, "nstlog": 0}
STATE = "box", "positions", "velocities"
# A box gets a new mesh for PME when an edge is set so much longer, or has grown so much under a barostat.
MOST_STRETCH, MOST_GROWTH = 1.05, 1.15
# At the multiples of this step, whatever the script's calls, a barostat's box is compared with what was planned for.
REVIEW_INTERVAL = 1000


class UnstableError(_native.UnstableError, openmm.OpenMMException):
    """Scripts catch OpenMM's exception when a system blows up."""


@contextmanager
def failing_as_openmm() -> Iterator[None]:
    try:
        yield
    except _native.UnstableError as failure:
        raise UnstableError(*failure.args) from None


class Engine:
    """The simulation is made when the first energy or step is needed, since Saltus plans by the positions. It is made
    again when the time step, the friction, the barostat, the model or, by much, the box has changed."""

    snapshot: Snapshot
    model: Model
    seed: int

    def __init__(self, integrator: openmm.Integrator, device: str, threads: int, residues: ArrayLike | None) -> None:
        self._integrator, self._device, self._threads, self._residues = integrator, device, threads, residues
        self._simulation: Simulation | None = None
        self.given: dict[str, Array] = {}  # the parts of the state that the simulation has yet to get
        self.is_constrained = False
        self.step_number = 0  # the random numbers go by it, so a State or `setStepCount` does not set it back
        self.stiffness: _stiffness.Stiffness | None = None  # measured before steps under a barostat

    def use(self, snapshot: Snapshot, model: Model) -> None:
        self.close()
        self.snapshot, self.model = snapshot, model

    def start_from(self, state: Mapping[str, Array], step_number: int) -> None:
        """Nothing is kept of earlier steps."""
        self.close()
        self.given, self.step_number = dict(state), step_number

    def close(self) -> None:
        """The state stays."""
        if self._simulation is not None:
            self.given = {name: self.get(name) for name in STATE}
            self._simulation.close()
            self._simulation = None

    def make(self, start: Mapping[str, Any], settings: Mapping[str, Setting], without: str = "") -> Simulation:
        """`without` is a kind of term."""
        model, residues = self.model, self._residues
        system = System(
            **model.arrays,
            **start,
            terms=[each for each in model.terms if each.kind != without],
            settings=FIXED_SETTINGS | model.settings | dict(settings),
            residue_numbers=residues if np.asarray(residues).shape == (model.count,) else None,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # advice on .mdp options
            simulation = Simulation(system, self._device, threads=self._threads, keep_energies=False)
        check_molecules(model, simulation.labels.molecules)
        return simulation

    def adopt(self, made: Simulation, start: Mapping[str, Any], settings: Mapping[str, Any], positions: Array) -> None:
        """`start` and `settings` are what it was made from, and `positions` are its present ones as OpenMM has them."""
        self.close()
        self._simulation, self.given, self.images = made, {}, Images(made, self.model, positions)
        self.start, self.start_settings = dict(start), dict(settings)
        self._settings = dict(settings)
        self.seed, self.step_number = self._settings.pop("ld-seed"), made.step_number
        del self._settings["init-step"]
        if "ref-t" in settings:
            self._settings["ref-t"] = made.temperature

    def _wanted_settings(self) -> dict[str, Setting]:
        settings = _dynamics.of_integrator(self._integrator, self.model)
        if self.snapshot.barostat_is_on():
            settings |= _dynamics.of_barostat(self.model, settings, self.stiffness)
        return settings

    def ready(self) -> Simulation:
        """The simulation, at the present state."""
        given = dict(self.given)
        if self._simulation is None or "positions" in given:
            positions, box = self.get("positions"), self.get("box")
            check_images(self.model, positions, box)
            given["positions"] = wrapped(positions, box)
        if self._simulation is None:
            try:
                settings = self._wanted_settings()
            except _native.UnsupportedError:  # a script may set the temperatures later, before it steps
                settings = _dynamics.of_integrator(self._integrator, self.model)
            settings |= {"ld-seed": self.seed, "init-step": self.step_number}
            made = self.make(given, settings)
            self.adopt(made, given, settings, positions)
            return made
        for name, values in given.items():
            setattr(self._simulation, name, values)
        if "positions" in given:
            self.images = Images(self._simulation, self.model, positions)
        self.given = {}
        return self._simulation

    def _measure_stiffness(self) -> None:
        """A state that blows up is left for the true steps to report."""
        start = {name: self.get(name) for name in STATE}
        start["positions"] = wrapped(start["positions"], start["box"])
        settings = _dynamics.of_integrator(self._integrator, self.model) | {"ld-seed": 1}
        make = partial(self.make, start, settings, without="position_restraint")
        with suppress(_native.UnstableError), make() as one, make() as strained:
            self.stiffness = _stiffness.measure(one, strained)

    def _is_stretched(self, box: Array, most: float) -> bool:
        return bool(np.any(np.linalg.norm(box, axis=1) > most * np.linalg.norm(self.start["box"], axis=1)))

    def _review_box(self) -> None:
        """The compressibility, the mesh and the lists were chosen for one box."""
        box = self.get("box")
        is_stale = self.stiffness is not None and not self.stiffness.holds_at(box.diagonal().prod())
        if self._simulation is not None and (is_stale or self._is_stretched(box, MOST_GROWTH)):
            self.close()
        if is_stale or self.stiffness is None:
            self._measure_stiffness()

    def steps_to_review(self) -> int | None:
        """`prepare_steps` is due again after these."""
        return REVIEW_INTERVAL - self.step_number % REVIEW_INTERVAL if "pcoupl" in self._settings else None

    def prepare_steps(self) -> float:
        """Follows the integrator and the barostat, constrains what was set, and gives the time step."""
        wanted = self._wanted_settings()
        is_new = self.stiffness is None or not self.is_constrained
        if "pcoupl" in wanted and (is_new or self.step_number % REVIEW_INTERVAL == 0):
            self._review_box()
            wanted = self._wanted_settings()
        if self._simulation is not None and wanted != self._settings:
            if wanted | {"ref-t": 0} == self._settings | {"ref-t": 0} and wanted["ref-t"] != 0:
                self._simulation.temperature = float(np.asarray(wanted["ref-t"]))
                self._settings = wanted
            else:
                self.close()
        simulation = self.ready()
        if not self.is_constrained:
            simulation.constrain()
            self.is_constrained = True
        return float(np.asarray(wanted["dt"]))

    def step(self, count: int) -> None:
        simulation = self.ready()
        try:
            simulation.step(count)
        finally:
            with held_signals():  # or a State could have an earlier step's positions
                self.step_number = simulation.step_number
                self.images.follow()

    def get(self, name: str) -> Array:
        if name in self.given:
            return self.given[name].copy()
        if self._simulation is None:
            raise openmm.OpenMMException("The particles' positions have not been set.")
        return self.images.now.positions() if name == "positions" else getattr(self._simulation, name).astype(float)

    def set(self, name: str, values: Array) -> None:
        if name == "box" and self._simulation is not None:
            self.given["positions"] = self.get("positions")
            if self._is_stretched(values, MOST_STRETCH):
                self.close()
        self.given[name] = values
        self.is_constrained = False

    def energies(self) -> dict[str, float]:
        """As OpenMM counts them."""
        terms, model = self.ready().energies, self.model
        kinetic = terms["Kinetic En."]
        if isinstance(self._integrator, openmm.LangevinMiddleIntegrator):
            v = self.get("velocities")
            kinetic = float(np.einsum("i,ij,ij", model.arrays["masses"] * ~model.arrays["frozen"], v, v) / 2)
        offset = model.offset + model.offset_by_volume / self.get("box").diagonal().prod()
        return {"PotentialEnergy": terms["Potential"] + float(offset), "KineticEnergy": kinetic}
