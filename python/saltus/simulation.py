"""A simulation that a program steps."""

import ctypes
import math
import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import checked, whole
from ._energy_rows import EnergyRows
from ._signals import held_signals
from ._strides import Strides
from .forces import DeviceStep, HostStep, Relay
from .labels import Labels, read_labels
from .system import System, pack

FileName = str | os.PathLike[str]
Self = TypeVar("Self", bound="Simulation")

# The calls of the library that leave the state and the forces as they are.
READERS = {"get", "get_parameter", "energies", "pressure", "try_pose", "save", "attach", "detach"}
# The mesh keeps its number of points, and its error grows as about the fourth power of the box's edges.
MOST_STRETCH = 1.25


@dataclass(frozen=True)
class Minimum:
    converged: bool
    steps: int
    potential: float
    max_force: float


@dataclass(frozen=True, eq=False)
class Pose:
    potential: float
    forces: NDArray[np.float32]


class Simulation:
    """A .tpr file or a `System` on a device. Arrays that it returns are read-only copies; to change one, assign a whole array."""

    # Assigning to a misspelt name raises, where it would otherwise do nothing.
    __slots__ = (
        "__weakref__",
        "_atom_count",
        "_calls",
        "_changes",
        "_device",
        "_input_notes",
        "_labels",
        "_longest_edges",
        "_open",
        "_relay",
        "_rows",
        "_strides",
        "_units",
    )

    def __init__(
        self,
        run_input: FileName | System,
        device: str = "auto",
        *,
        threads: int = 0,
        max_temperature: float | None = None,
        tables: Sequence[FileName] = (),
        keep_energies: bool = True,
        tune_pme: bool = True,
        shares_device: bool = False,
        seed: int = 0,
    ) -> None:
        """`max_temperature` is only a hint that sizes the first pair lists. `tables` are mdrun's -tableb, and
        `tune_pme=False` is its -notunepme. `shares_device` is for `step_together` on a GPU. A `seed` other than 0
        replaces ld-seed."""
        if isinstance(tables, str | os.PathLike):
            raise TypeError("`tables` takes a list of files.")
        names = (ctypes.c_char_p * (len(tables) + 1))(*map(_native.encode_path, tables))
        size = ctypes.sizeof(_native.Options)
        options = _native.Options(size, device.encode(), whole(threads, 64), max_temperature or 0, names, not tune_pme)
        options.shares_device, options.seed = shares_device, whole(seed, 64)
        source = pack(run_input) if isinstance(run_input, System) else _native.encode_path(run_input)
        handle = _native.Handle(source, options)
        self._open: _native.Handle | None = handle
        self._relay: Relay | None = None
        self._strides = Strides()
        self._changes = 0  # counts the calls after which a copy of the state is stale
        self._calls: list[object] = []  # for each that is under way, the callback that must outlive it
        self._labels: Labels | None = None
        self._atom_count: int = handle.ask("atom_count")
        self._device: str = handle.device.label.decode()
        self._units: dict[str, str] = {
            handle.ask("term_name", term).decode(): handle.ask("term_unit", term).decode()
            for term in range(handle.ask("term_count"))
        }
        self._rows = EnergyRows(self._units)
        handle.do("watch_energies", self._rows.callback if keep_energies else None, None)
        has_mesh = any("recip." in name for name in self._units)
        self._longest_edges = MOST_STRETCH * self.box.diagonal() if has_mesh else np.inf
        self._input_notes = self._warn()

    def __reduce__(self) -> NoReturn:
        """A copy would be another name for the same simulation."""
        raise TypeError("A simulation cannot be copied or pickled. Make another, and set its state or restore it.")

    @property
    def _handle(self) -> _native.Handle:
        if self._open is None:
            raise ValueError("The simulation is closed.")
        return self._open

    def _warn(self, known: Sequence[str] = ()) -> list[str]:
        notes: list[str] = self._handle.ask("notes").decode(errors="replace").splitlines()
        for note in notes:
            if note not in known:
                warnings.warn(note.removeprefix("WARNING: "), stacklevel=3)
        return notes

    def _do(self, name: str, *arguments: Any) -> None:
        """Reading or setting an array calls back only for external forces, and takes less time than holding signals."""
        if name in ("get", "set") and self._relay is None:
            self._changes += name not in READERS
            return self._handle.do(name, *arguments)
        with held_signals():
            self._do_relayed(name, *arguments)

    def _do_relayed(self, name: str, *arguments: Any) -> None:
        relay = self._relay
        self._changes += name not in READERS
        self._calls.append(callback := relay and relay.callback)
        try:
            self._handle.do(name, *arguments)
        except ValueError:
            if relay is None or relay.raised is None:
                raise
        finally:
            self._calls.remove(callback)
            raised = relay.raised if relay else None
            if relay:
                relay.raised = None
        if raised is not None:
            raise raised

    def close(self) -> None:
        """Detaches any outputs and frees the device."""
        if self._calls:
            raise ValueError(
                "The simulation is in another call: a callback for forces or another thread cannot close it."
            )
        try:
            if self._open is not None:
                self.detach()
        finally:
            if self._relay:
                self._relay.release()
            self._open = self._relay = None
            self._strides.intervals.clear()

    def __enter__(self: Self) -> Self:  # noqa: PYI019 - typing.Self needs Python 3.11
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    @property
    def atom_count(self) -> int:
        return self._atom_count

    @property
    def device(self) -> str:
        return self._device

    @property
    def units(self) -> dict[str, str]:
        return dict(self._units)

    @property
    def step_number(self) -> int:
        return int(self._handle.ask("step_number"))

    @property
    def time(self) -> float:
        return float(self._handle.ask("time"))

    def step(self, count: int = 1, *, progress: bool = False) -> None:
        """After Ctrl-C or an exception in a callback, the simulation can go on as if there had been none."""
        (self._strides.take_with_bar if progress else self._strides.take)(self, whole(count, 64))

    def _advance(self, count: int) -> None:
        try:
            self._do("step", count)
        except _native.UnstableError:
            self._rows.forget_from(self.step_number)
            raise

    def every(self: Self, interval: int | None, callback: Callable[[Self], object]) -> None:  # noqa: PYI019
        """Calls `callback(simulation)` whenever the steps reach a multiple of `interval`. It may read and set anything.
        An interval of None ends that."""
        if interval is None:
            del self._strides.intervals[callback]
        elif whole(interval, 64) == 0:
            raise ValueError("The interval must be positive.")
        else:
            self._strides.intervals[callback] = interval

    def minimise(
        self,
        tolerance: float | None = None,
        max_steps: int | None = None,
        *,
        method: str | None = None,
        rms_tolerance: float = 0,
    ) -> Minimum:
        """Goes on until the largest force is under `tolerance`, by default emtol, or their root mean square is under
        `rms_tolerance`. `method` is "steep", "cg" or "l-bfgs". Ctrl-C keeps its gains."""
        if tolerance == 0 or max_steps == 0:
            raise ValueError("The tolerance and the number of steps must be positive.")
        with held_signals() as waiting:
            go_on = _native.MinimiserCallback(lambda *_: not waiting)
            size = ctypes.sizeof(_native.Minimisation)
            search = _native.Minimisation(size, tolerance or 0, whole(max_steps or 0, 64), go_on)
            search.method, search.rms_tolerance = method and method.encode(), rms_tolerance
            self._do_relayed("minimise", search)
        return Minimum(bool(search.converged), search.steps, search.potential, search.max_force)

    def _get(self, quantity: int, *shape: int) -> NDArray[np.float32]:
        values = np.empty(shape, np.float32)
        self._do("get", quantity, values.ctypes.data, values.size)
        values.flags.writeable = False
        return values

    def _set(self, quantity: int, name: str, given: ArrayLike, *shape: int) -> None:
        values = checked(name, given, np.float32, *shape)
        self._do("set", quantity, values.ctypes.data, values.size)

    @property
    def positions(self) -> NDArray[np.float32]:
        """In or near the box, with molecules in pieces."""
        return self._get(_native.POSITIONS, self.atom_count, 3)

    @positions.setter
    def positions(self, values: ArrayLike) -> None:
        self._set(_native.POSITIONS, "positions", values, self.atom_count, 3)

    @property
    def velocities(self) -> NDArray[np.float32]:
        """With leap-frog, of half a step earlier."""
        return self._get(_native.VELOCITIES, self.atom_count, 3)

    @velocities.setter
    def velocities(self, values: ArrayLike) -> None:
        self._set(_native.VELOCITIES, "velocities", values, self.atom_count, 3)

    @property
    def box(self) -> NDArray[np.float32]:
        """One vector a row. Setting it does not scale the positions."""
        return self._get(_native.BOX, 3, 3)

    @box.setter
    def box(self, values: ArrayLike) -> None:
        self._set(_native.BOX, "box", values, 3, 3)
        self._check_mesh(values)

    def _check_mesh(self, box: ArrayLike) -> None:
        if (np.diagonal(box) > self._longest_edges).any():
            message = "The Ewald sum loses accuracy: its mesh was made for the input's box, which is much smaller."
            warnings.warn(message, stacklevel=3)

    @property
    def whole_positions(self) -> NDArray[np.float32]:
        return self._get(_native.WHOLE_POSITIONS, self.atom_count, 3)

    @property
    def forces(self) -> NDArray[np.float32]:
        return self._get(_native.FORCES, self.atom_count, 3)

    @property
    def masses(self) -> NDArray[np.float32]:
        return self._get(_native.MASSES, self.atom_count)

    def draw_velocities(self, temperature: float, seed: int) -> None:
        """Maxwell and Boltzmann's, less what the constraints and comm-mode remove."""
        self._do("draw_velocities", temperature, whole(seed, 64))

    def constrain(self) -> None:
        """Constrains the positions and velocities, builds virtual sites, and removes the motion that comm-mode names."""
        self._do("constrain")

    def try_pose(self, positions: ArrayLike, box: ArrayLike | None = None) -> Pose:
        """The potential energy and the forces at other positions. The state stays as it is."""
        x = checked("positions", positions, np.float32, self.atom_count, 3)
        vectors = None if box is None else checked("box", box, np.float32, 3, 3).ctypes
        potential, forces = ctypes.c_double(), np.empty_like(x)
        self._do("try_pose", x.ctypes, x.size, vectors, potential, forces.ctypes)
        if box is not None:
            self._check_mesh(box)
        return Pose(potential.value, forces)

    @property
    def labels(self) -> Labels:
        self._labels = self._labels or read_labels(self._handle)
        return self._labels

    def _get_parameter(self, parameter: int) -> NDArray[np.float64]:
        values = np.empty(self._handle.ask("parameter_size", parameter))
        self._do("get_parameter", parameter, values.ctypes, values.size)
        values.flags.writeable = False
        return values

    def _set_parameter(self, parameter: int, name: str, given: ArrayLike, *shape: int) -> None:
        values = checked(name, given, np.float64, *shape)
        self._do("set_parameter", parameter, values.ctypes, values.size)

    @property
    def charges(self) -> NDArray[np.float32]:
        return self._get(_native.CHARGES, self.atom_count)

    @charges.setter
    def charges(self, values: ArrayLike) -> None:
        self._set_parameter(_native.PARAMETER_CHARGES, "charges", values, self.atom_count)

    @property
    def lennard_jones(self) -> NDArray[np.float64]:
        """The table of c6 and that of c12, by `labels.types`."""
        values = self._get_parameter(_native.LENNARD_JONES)
        return values.reshape(2, -1, math.isqrt(values.size // 2))

    @lennard_jones.setter
    def lennard_jones(self, tables: ArrayLike) -> None:
        self._set_parameter(_native.LENNARD_JONES, "Lennard-Jones tables", tables, *self.lennard_jones.shape)

    @property
    def restraint_centres(self) -> NDArray[np.float64]:
        """A row for each atom, in the present box. It is NaN where the atom has no position restraint."""
        return self._get_parameter(_native.RESTRAINT_CENTRES).reshape(-1, 3)

    @restraint_centres.setter
    def restraint_centres(self, values: ArrayLike) -> None:
        self._set_parameter(_native.RESTRAINT_CENTRES, "centres", values, self.atom_count, 3)

    @property
    def pull_references(self) -> NDArray[np.float64]:
        """Of each pull coordinate at the present time, in nm or degrees. They move on at the input's rates."""
        return self._get_parameter(_native.PULL_REFERENCES)

    @pull_references.setter
    def pull_references(self, values: ArrayLike) -> None:
        self._set_parameter(_native.PULL_REFERENCES, "references", values, -1)

    @property
    def temperature(self) -> float:
        """The thermostat's target, or NaN without one. The measured one is `energies["Temperature"]`."""
        return float(self._handle.ask("temperature"))

    @temperature.setter
    def temperature(self, kelvin: float) -> None:
        self._do("set_temperature", kelvin)

    @property
    def lambda_state(self) -> int:
        """The input's init-lambda-state, or -1."""
        return int(self._handle.ask("lambda_state"))

    @lambda_state.setter
    def lambda_state(self, state: int) -> None:
        self._do("set_lambda_state", whole(state, 32))

    @property
    def lambda_value(self) -> float:
        """The input's init-lambda, or -1."""
        return float(self._handle.ask("lambda"))

    @lambda_value.setter
    def lambda_value(self, value: float) -> None:
        self._do("set_lambda", value)

    @property
    def energies(self) -> dict[str, float]:
        """The present step's terms, by their names in an .edr file."""
        values = np.empty(len(self._units))
        self._do("energies", values.ctypes.data, values.size)
        return dict(zip(self._units, values.tolist(), strict=True))

    @property
    def pressure(self) -> NDArray[np.float64]:
        tensor = np.empty((3, 3))
        self._do("pressure", tensor.ctypes.data)
        return tensor

    def energy_table(self) -> dict[str, NDArray[Any]]:
        """Columns for `pandas.DataFrame`: Step, Time and each term, of every nstenergy-th step that has been done."""
        return self._rows.columns()

    def save(self, checkpoint: FileName) -> None:
        self._do("save", _native.encode_path(checkpoint))

    def restore(self, checkpoint: FileName) -> None:
        try:
            self._do("restore", _native.encode_path(checkpoint))
            self._strides.due.clear()
        finally:
            self._rows.forget_from(self.step_number)
        self._warn(self._input_notes)

    def attach(self, stem: FileName, *, append: bool = False) -> None:
        """Writes what `mdrun -deffnm STEM` would. `append` continues the files of the checkpoint just restored."""
        self._do("attach", _native.encode_path(stem), append)

    def detach(self) -> None:
        """Ends the files with the present step, STEM.gro and STEM.cpt."""
        self._do("detach")

    def set_forces(self, callback: Callable[[HostStep], None] | None, atoms: ArrayLike | None = None) -> None:
        """Adds forces of the program's own in every step. None removes them. With `atoms`, the callback's positions
        and forces have a row for each of those, and no others are copied."""
        self._set_relay("set_host_forces", None if callback is None else Relay(self._handle, callback, False), atoms)

    def set_device_forces(self, callback: Callable[[DeviceStep], None] | None, atoms: ArrayLike | None = None) -> None:
        """The same, with the arrays left on the device."""
        self._set_relay("set_device_forces", None if callback is None else Relay(self._handle, callback, True), atoms)

    def _set_relay(self, name: str, relay: Relay | None, atoms: ArrayLike | None) -> None:
        chosen = None if atoms is None else checked("atoms", atoms, np.int32, -1)
        self._do("choose_atoms", *((None, 0) if chosen is None else (chosen.ctypes, chosen.size)))
        self._do(name, relay and relay.callback, None)
        if self._relay:
            self._relay.release()
        self._relay = relay
        self._strides.length = 1
