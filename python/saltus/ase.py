"""A simulation's forces for ASE. Its units are ASE's: Angstrom and eV."""

from collections.abc import Sequence

import ase
import numpy as np
from ase.calculators import calculator
from ase.constraints import FixBondLengths, FixCartesian

from ._native import UnsupportedError
from .simulation import Simulation

__all__ = ["Calculator", "atoms"]

NM = ase.units.nm
KILOJOULE_PER_MOLE = ase.units.kJ / ase.units.mol


class Calculator(calculator.Calculator):
    """Each calculation is a `Simulation.try_pose`. The cell must be lower triangular."""

    implemented_properties = ["energy", "free_energy", "forces"]  # noqa: RUF012 - as in ASE

    def __init__(self, simulation: Simulation) -> None:
        super().__init__()
        self.simulation = simulation
        self._changes = simulation._changes

    def check_state(self, atoms: ase.Atoms, tol: float = 1e-15) -> list[str]:
        """The simulation's parameters may have been set."""
        is_stale = self._changes != self.simulation._changes
        return list(calculator.all_changes) if is_stale else super().check_state(atoms, tol)

    def calculate(
        self,
        atoms: ase.Atoms | None = None,
        properties: Sequence[str] = ("energy",),
        system_changes: Sequence[str] = tuple(calculator.all_changes),
    ) -> None:
        super().calculate(atoms, properties, system_changes)
        assert self.atoms is not None
        if not self.atoms.pbc.all():
            raise UnsupportedError("Saltus does not support atoms that are not periodic along all axes.")
        own = self.simulation.labels.atomic_numbers
        if len(own) == len(self.atoms) and len(others := np.flatnonzero((own > 0) & (own != self.atoms.numbers))):
            raise ValueError(f"Atom {others[0]} is of another element than in the simulation.")
        pose = self.simulation.try_pose(self.atoms.positions / NM, self.atoms.cell[:] / NM)
        energy = pose.potential * KILOJOULE_PER_MOLE
        self.results = {
            "energy": energy,
            "free_energy": energy,
            "forces": pose.forces * np.float64(KILOJOULE_PER_MOLE / NM),
        }
        self._changes = self.simulation._changes


def atoms(simulation: Simulation) -> ase.Atoms:
    """At the present state, with a `Calculator`. Frozen atoms are fixed, and constraints keep their present lengths."""
    labels = simulation.labels
    made = ase.Atoms(
        numbers=labels.atomic_numbers,
        positions=simulation.whole_positions * NM,
        cell=simulation.box * NM,
        pbc=True,
        masses=simulation.masses,
        calculator=Calculator(simulation),
    )
    ways = [way for way in np.unique(labels.frozen, axis=0) if way.any()]
    held = [FixCartesian(np.flatnonzero((labels.frozen == way).all(axis=1)), way) for way in ways]
    made.set_constraint(
        ([FixBondLengths(labels.constraints, tolerance=1e-8)] if len(labels.constraints) else []) + held
    )
    return made
