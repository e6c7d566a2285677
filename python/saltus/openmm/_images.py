"""Saltus keeps atoms in the box, and OpenMM lets them wander."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..simulation import Simulation

Array = NDArray[np.float64]

# How far a molecule is taken to get: so many nm, and so many more in each ps. One that gets further may jump by a box
# vector, but stays whole.
FIRST_REACH, SPEED = 0.5, 1.0


def wrapped(x: Array, box: Array) -> Array:
    """Atom by atom, before single precision costs digits."""
    return x - np.floor(x @ np.linalg.inv(box)) @ box


@dataclass(frozen=True, eq=False)
class Placement:
    """Whole molecules, and the box vectors by which OpenMM has each atom and each molecule elsewhere."""

    whole: NDArray[np.float32]
    box: Array
    molecules: NDArray[np.int32]
    atom_turns: Array
    molecule_turns: Array

    def positions(self, in_box: bool = False) -> Array:
        """`in_box` moves each molecule's centre there."""
        x = self.whole + (self.atom_turns + self.molecule_turns[self.molecules]) @ self.box
        if not in_box:
            return x
        sums = np.column_stack([np.bincount(self.molecules, each) for each in x.T])
        centres = sums / np.bincount(self.molecules)[:, None]
        moved = centres.copy()
        for axis in (2, 1, 0):
            moved -= np.floor(moved[:, axis] / self.box[axis, axis])[:, None] * self.box[axis]
        return x + (moved - centres)[self.molecules]


class Images:
    """Counts the box vectors by which each molecule has been moved since the simulation was at `x`."""

    def __init__(self, simulation: Simulation, x: Array) -> None:
        self._simulation = simulation
        molecules = simulation.labels.molecules
        self._firsts = np.unique(molecules, return_index=True)[1]
        whole, box, self._places = self._look()
        turns = np.rint((x - whole) @ np.linalg.inv(box))
        self.now = Placement(whole, box, molecules, turns, np.zeros((len(self._firsts), 3)))

    def _look(self) -> tuple[NDArray[np.float32], Array, Array]:
        """The last is each molecule's place in box vectors."""
        whole, box = self._simulation.whole_positions, self._simulation.box.astype(float)
        return whole, box, whole.take(self._firsts, axis=0).astype(float) @ np.linalg.inv(box)

    def longest_pause(self) -> float:
        """The time after which `follow` is due."""
        half = float(self.now.box.diagonal().min() / 2)
        return max(half - FIRST_REACH, half / 4) / SPEED

    def follow(self) -> None:
        before = self._places
        whole, box, self._places = self._look()
        turns = self.now.molecule_turns + np.rint(before - self._places)
        self.now = replace(self.now, whole=whole, box=box, molecule_turns=turns)
