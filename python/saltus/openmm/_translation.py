"""From the XML of an OpenMM System to a model, or to every reason why there is none."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element

import numpy as np
import openmm
from numpy.typing import NDArray

from .._native import UnsupportedError
from . import _dynamics, _listed, _nonbonded, _particles
from ._expressions import NoPolynomial
from ._model import Model
from ._source import Refusal, Source

# Of the box's least height. Saltus's nearest image is OpenMM's plain difference up to a half.
LONGEST_LINK = 0.45


def _read(force: Source, model: Model, pairs: list[_nonbonded.Pairs]) -> None:
    if force.kind in _dynamics.READERS:
        _dynamics.READERS[force.kind](force, model)
        force.finish()
        return
    model.groups |= 1 << force.group
    if force.kind not in _listed.READERS | _nonbonded.READERS:
        raise Refusal("")
    try:
        if force.kind in _listed.READERS:
            _listed.READERS[force.kind](force, model)
        else:
            pairs.append(_nonbonded.READERS[force.kind](force, model))
    except NoPolynomial:
        raise Refusal(f"with the energy {force.text('energy')}") from None
    force.finish()


def _defaults(forces: list[Source]) -> dict[str, float]:
    defaults: dict[str, float] = {}
    for force in forces:
        for name, value in force.global_parameters().items():
            if defaults.setdefault(name, value) != value:
                raise openmm.OpenMMException(f"Two forces have different defaults for the global parameter {name}.")
    return defaults


def translate(system: Element, parameters: Mapping[str, float]) -> Model:
    """`parameters` replace the global ones' defaults."""
    forces = [Source(each) for each in system.iterfind("Forces/Force")]
    model = Model(_defaults(forces) | dict(parameters))
    _particles.read(system, model)
    pairs: list[_nonbonded.Pairs] = []
    reasons = []
    for force in forces:
        try:
            _read(force, model, pairs)
        except Refusal as refusal:
            reasons.append(f"{force.name} {refusal}".strip())
    if not any(force.kind in _nonbonded.READERS for force in forces):
        reasons.append("a System without a periodic NonbondedForce")
    if reasons:
        raise UnsupportedError("Saltus does not support " + ";\n  ".join(reasons) + ".")
    try:
        _nonbonded.combine(pairs, model)
    except Refusal as refusal:
        raise UnsupportedError(f"Saltus does not support NonbondedForce and CustomNonbondedForce {refusal}.") from None
    _dynamics.finish(model)
    return model


def _dihedrals(corners: NDArray[np.float64], box: NDArray[np.float64]) -> NDArray[np.float64]:
    """`corners` has four positions for each."""
    sides = np.diff(corners, axis=1)
    for axis in 2, 1, 0:
        sides -= np.rint(sides[..., axis, None] / box[axis, axis]) * box[axis]
    first, middle, last = sides.swapaxes(0, 1)
    before, after = np.cross(first, middle), np.cross(middle, last)
    return np.arctan2(np.linalg.norm(middle, axis=1) * (first * after).sum(axis=1), (before * after).sum(axis=1))


def check_images(model: Model, x: NDArray[np.float64], box: NDArray[np.float64]) -> None:
    """Refuses positions at which a nearest image, in the box or on the circle, would give another energy than OpenMM's."""
    excluded = np.linalg.norm(x[model.within_cutoff[:, 0]] - x[model.within_cutoff[:, 1]], axis=1)
    if np.any(excluded >= model.settings["rcoulomb"]):
        pair = model.within_cutoff[excluded.argmax()]
        raise UnsupportedError(f"Saltus does not support CutoffPeriodic with an exception beyond the cut-off: {pair}.")
    spans = [(name, atoms, x[atoms[:, 0]] - x[atoms[:, 1]]) for name, atoms in model.links]
    for name, atoms, centres in model.anchors:
        spans.append((name, atoms, np.nan_to_num(x[atoms] - centres)))
        if np.isnan(centres).any() and np.tril(box, -1).any():
            raise UnsupportedError(f"Saltus does not support {name} along only some axes of a triclinic box.")
    for name, atoms, vectors in spans:
        lengths = np.linalg.norm(vectors, axis=1)
        if lengths.max(initial=0) > LONGEST_LINK * box.diagonal().min():
            raise UnsupportedError(
                f"Saltus does not support {name} that spans half the box without periodic images: {lengths.max():.3g} "
                f"nm at particle {atoms[lengths.argmax()].flat[0]}. Is a molecule in pieces?"
            )
    for name, atoms, minima in model.open_dihedrals:
        if len(beyond := atoms[np.abs(_dihedrals(x[atoms], box) - minima) > np.pi]):
            raise UnsupportedError(
                f"Saltus does not support {name} with a dihedral that is over 180 degrees from its minimum, at "
                f"particles {beyond[0]}. Spell it as min(dtheta, 2*pi-dtheta)^2; dtheta=abs(theta-theta0)."
            )


def check_molecules(model: Model, molecules: NDArray[np.int32]) -> None:
    """Refuses the links that nothing keeps short."""
    for name, atoms in model.links:
        if len(apart := atoms[molecules[atoms[:, 0]] != molecules[atoms[:, 1]]]):
            raise UnsupportedError(
                f"Saltus does not support {name} between the molecules of particles {apart[0, 0]} and {apart[0, 1]}, "
                "unless it is set to use periodic boundary conditions."
            )
