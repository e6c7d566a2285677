"""Saltus keeps atoms in the box, and OpenMM lets them wander."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..simulation import Simulation
from ._model import Model

Array = NDArray[np.float64]

# How far a molecule is taken to get: so many nm, and so many more in each ps. One that gets further may jump by a box
# vector, but stays whole.
FIRST_REACH, SPEED = 0.5, 1.0


def wrapped(x: Array, box: Array) -> Array:
    """Atom by atom, before single precision costs digits."""
    return x - np.floor(x @ np.linalg.inv(box)) @ box


@dataclass(frozen=True, eq=False)
class Placement:
    """Whole molecules, and the box vectors by which OpenMM has each atom and each of the model's pieces elsewhere."""

    whole: NDArray[np.float32]
    box: Array
    model: Model
    atom_turns: Array
    piece_turns: Array

    def positions(self, in_box: bool = False) -> Array:
        """`in_box` moves each molecule's centre there."""
        x = self.whole + (self.atom_turns + self.piece_turns[self.model.pieces]) @ self.box
        if not in_box:
            return x
        molecules = self.model.molecules
        sums = np.column_stack([np.bincount(molecules, each) for each in x.T])
        centres = sums / np.bincount(molecules)[:, None]
        moved = centres.copy()
        for axis in (2, 1, 0):
            moved -= np.floor(moved[:, axis] / self.box[axis, axis])[:, None] * self.box[axis]
        return x + (moved - centres)[molecules]


class Images:
    """Counts the box vectors by which each piece has been moved since the simulation was at `x`."""

    def __init__(self, simulation: Simulation, model: Model, x: Array) -> None:
        self._simulation = simulation
        self._firsts = np.unique(model.pieces, return_index=True)[1]
        whole, box, self._places = self._look()
        turns = np.rint((x - whole) @ np.linalg.inv(box))
        self.now = Placement(whole, box, model, turns, np.zeros((len(self._firsts), 3)))

    def _look(self) -> tuple[NDArray[np.float32], Array, Array]:
        """The last is each piece's place in box vectors."""
        whole, box = self._simulation.whole_positions, self._simulation.box.astype(float)
        return whole, box, whole.take(self._firsts, axis=0).astype(float) @ np.linalg.inv(box)

    def longest_pause(self) -> float:
        """The time after which `follow` is due."""
        half = float(self.now.box.diagonal().min() / 2)
        return max(half - FIRST_REACH, half / 4) / SPEED

    def follow(self) -> None:
        before = self._places
        whole, box, self._places = self._look()
        turns = self.now.piece_turns + np.rint(before - self._places)
        self.now = replace(self.now, whole=whole, box=box, piece_turns=turns)
