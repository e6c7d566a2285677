"""MDAnalysis on a simulation as it goes. Its units are MDAnalysis's: Angstrom and ps."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import MDAnalysis
import numpy as np
from MDAnalysis.coordinates.base import SingleFrameReaderBase
from MDAnalysis.coordinates.memory import MemoryReader
from MDAnalysis.guesser.tables import Z2SYMB
from MDAnalysis.lib.mdamath import triclinic_box

from .simulation import Simulation

__all__ = ["universe"]

ANGSTROM = 0.1  # nm


class _Follower(SingleFrameReaderBase):
    """A trajectory whose one frame is the present state. It is copied only when it is looked at, and has changed."""

    units = {"time": "ps", "length": "Angstrom"}  # noqa: RUF012 - as in MDAnalysis

    def __init__(self, simulation: Simulation, whole: bool) -> None:
        self._simulation, self._whole = simulation, whole
        self.n_atoms = simulation.atom_count
        super().__init__("simulation", n_atoms=self.n_atoms)

    def _read_first_frame(self) -> None:
        self._frame = self._Timestep(self.n_atoms)

    @property
    def ts(self) -> Any:
        simulation, frame = self._simulation, self._frame
        # Selections that update go by the frame's number.
        if frame.frame != simulation._changes:
            frame.positions = (simulation.whole_positions if self._whole else simulation.positions) / ANGSTROM
            frame.dimensions = triclinic_box(*simulation.box / ANGSTROM)
            frame.time, frame.data["step"], frame.frame = simulation.time, simulation.step_number, simulation._changes
            for transformation in self.transformations:
                frame = self._frame = transformation(frame)
        return frame

    def add_transformations(self, *transformations: Callable[[Any], Any]) -> None:
        """They act on each new state."""
        self.transformations = transformations
        self._read_first_frame()

    def copy(self) -> MemoryReader:
        """`Universe.copy` keeps the present frame, as a reference to compare later ones with."""
        return MemoryReader(self.ts.positions[None].copy(), dimensions=self.ts.dimensions, time_offset=self.ts.time)

    def __getitem__(self, frame: Any) -> Any:
        """An analysis goes back to the frame at which it began."""
        return self.ts if isinstance(frame, Integral) and frame == self.ts.frame else super().__getitem__(frame)


def universe(simulation: Simulation, whole: bool = True) -> MDAnalysis.Universe:
    """Its positions and box follow the simulation. Changing them changes nothing there."""
    labels = simulation.labels
    firsts = np.unique(labels.residues, return_index=True)[1]
    made = MDAnalysis.Universe.empty(
        simulation.atom_count, len(firsts), atom_resindex=labels.residues, residue_segindex=np.zeros_like(firsts)
    )
    attributes = {
        "ids": np.arange(simulation.atom_count) + 1,
        "names": labels.atom_names.tolist(),
        "types": labels.type_names.tolist(),
        "elements": [Z2SYMB.get(number, "") for number in labels.atomic_numbers.tolist()],
        "masses": simulation.masses,
        "charges": simulation.charges,
        "resnames": labels.residue_names[firsts].tolist(),
        "resids": labels.residue_numbers[firsts],
        "resnums": labels.residue_numbers[firsts],
        "molnums": labels.molecules[firsts],
        "segids": ["SYST"],
        "bonds": list(map(tuple, labels.bonds.tolist())),
    }
    for name, values in attributes.items():
        made.add_TopologyAttr(name, values)
    made.trajectory = _Follower(simulation, whole)
    return made
