"""What an OpenMM System comes to in Saltus's terms, before it has positions."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..system import Setting, Terms
from ._graph import connected_sets

COULOMB_FACTOR = 138.93545764438198


@dataclass
class Model:
    parameters: dict[str, float]
    """OpenMM's global ones."""
    arrays: dict[str, Any] = field(default_factory=dict)
    """Members of a `saltus.System`."""
    settings: dict[str, Setting] = field(default_factory=dict)
    terms: list[Terms] = field(default_factory=list)
    offset: float = 0
    offset_by_volume: float = 0
    """OpenMM's potential energy exceeds Saltus's by the first, and by the second over the volume."""
    groups: int = 0
    """A bit for each force group that has energy."""
    barostat: str = ""
    scaled_axes: list[bool] = field(default_factory=lambda: [True] * 3)
    links: list[tuple[str, NDArray[np.int32]]] = field(default_factory=list)
    """By force, the pairs of atoms between which OpenMM takes no periodic image. Saltus takes the nearest."""
    within_cutoff: NDArray[np.int32] = field(default_factory=lambda: np.empty((0, 2), np.int32))
    """Pairs whose terms are OpenMM's only up to the cut-off."""
    anchors: list[tuple[str, NDArray[np.int32], NDArray[np.float64]]] = field(default_factory=list)
    """Like the links: restrained atoms and their centres, which are NaN along a free axis."""
    open_dihedrals: list[tuple[str, NDArray[np.int32], NDArray[np.float64]]] = field(default_factory=list)
    """Harmonic ones and their minima, from which OpenMM does not measure the short way round. Saltus does."""
    bonds: list[NDArray[np.int32]] = field(default_factory=list)
    """Pairs of atoms that Saltus keeps together: harmonic bonds, constraints and virtual sites."""
    custom_bonds: list[NDArray[np.int32]] = field(default_factory=list)

    @property
    def count(self) -> int:
        """Of the particles."""
        return len(self.arrays["masses"])

    @cached_property
    def pieces(self) -> NDArray[np.intp]:
        """For each particle, the number of what its bonds join."""
        return connected_sets(self.count, self.bonds)

    @cached_property
    def molecules(self) -> NDArray[np.intp]:
        """As OpenMM has them."""
        return connected_sets(self.count, self.bonds + self.custom_bonds) if self.custom_bonds else self.pieces

    def add(self, kind: str, atoms: NDArray[np.int32], *parameters: ArrayLike, linked_by: str | None = None) -> None:
        """Each parameter is a number or a column."""
        if len(atoms) == 0:
            return
        self.terms.append(Terms(kind, atoms, np.column_stack([np.broadcast_to(p, len(atoms)) for p in parameters])))
        if linked_by:
            self.links.append((linked_by, np.column_stack([atoms[:, :-1].ravel(), atoms[:, 1:].ravel()])))
