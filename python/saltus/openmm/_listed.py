"""OpenMM's forces that list their terms."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from ._expressions import NoPolynomial, Polynomial
from ._model import COULOMB_FACTOR, Model
from ._source import Refusal, Source, atoms_in, columns

# How OpenMM's readers spell a dihedral's distance from theta0 around the circle, and the same without the circle.
PI = r"(?:pi|3\.14159\d*)"
AROUND_THE_CIRCLE = {
    rf"min\(dtheta,2\*{PI}-dtheta\)\^2;dtheta=abs\(theta-theta0\)(?:;pi={PI})?;?$": "(theta-theta0)^2",
    rf"thetap=step\(-\(theta-theta0\+pi\)\)\*2\*pi\+theta\+step\(theta-theta0-pi\)\*\(-2\*pi\);pi={PI}$": "thetap=theta",
}
OUT_OF_REACH = 100  # kJ/mol, or 40 kT at room temperature


def _linker(force: Source) -> str | None:
    return None if force.number("usesPeriodic") else force.name


def _bonds(force: Source, model: Model) -> None:
    rows = force.rows("Bonds")
    model.bonds.append(atoms := atoms_in(rows, 2))
    model.add("bond", atoms, *columns(rows, "d", "k"), linked_by=_linker(force))


def _angles(force: Source, model: Model) -> None:
    rows = force.rows("Angles")
    angle, k = columns(rows, "a", "k")
    model.add("angle", atoms_in(rows, 3), np.degrees(angle), k, linked_by=_linker(force))


def _dihedrals(force: Source, model: Model) -> None:
    rows = force.rows("Torsions")
    phase, k, n = columns(rows, "phase", "k", "periodicity")
    model.add("dihedral", atoms_in(rows, 4), np.degrees(phase), k, n, linked_by=_linker(force))


def _ryckaert_bellemans(force: Source, model: Model) -> None:
    rows = force.rows("Torsions")
    series = columns(rows, *(f"c{n}" for n in range(6)))
    model.add("ryckaert_bellemans", atoms_in(rows, 4), *series, linked_by=_linker(force))


def _cmap(force: Source, model: Model) -> None:
    rows, linker = force.rows("Torsions"), _linker(force)
    grids = [columns(each, "e").reshape(int(each.attrib["size"]), -1).T for each in force.rows("Maps")]
    first, second = atoms_in(rows, 4, "a"), atoms_in(rows, 4, "b")
    if not np.array_equal(first[:, 1:], second[:, :3]):
        raise Refusal("with two dihedrals that do not follow each other")
    maps = model.arrays.setdefault("maps", [])
    numbers, used = np.unique(columns(rows, "map")[0].astype(int), return_inverse=True)
    model.add("cmap", np.column_stack([first, second[:, 3]]), len(maps) + used, linked_by=linker)
    # OpenMM's grids start at 0 degrees.
    maps += [np.roll(grids[n], len(grids[n]) // 2, (0, 1)) for n in numbers]
    if any(len(each) != len(maps[0]) or len(each) % 2 for each in maps):
        raise Refusal("with maps of an odd size, or of several sizes")


def _complete_square(energy: Polynomial, variable: str, count: int) -> tuple[Any, Any, float]:
    """Takes the terms of k / 2 (variable - centre)^2. Gives the centres, the k and the sum of the constants left."""
    linear, square = (np.broadcast_to(energy.take(**{variable: n}), count) for n in (1, 2))
    if np.any((square == 0) & (linear != 0)):
        raise NoPolynomial
    centre = np.divide(-linear, 2 * square, out=np.zeros(count), where=square != 0)
    return centre, 2 * square, -float(np.sum(square * centre**2))


def _constant(energy: Polynomial, count: int) -> float:
    """The last term to be taken."""
    constant = energy.take()
    energy.finish()
    return float(np.sum(np.broadcast_to(constant, count)))


def _custom_bonds(force: Source, model: Model) -> None:
    rows, linker = force.rows("Bonds"), _linker(force)
    model.custom_bonds.append(atoms := atoms_in(rows, 2))
    energy = force.energy(["r"], model.parameters | force.own_parameters("PerBondParameters", rows))
    length, k, rest = _complete_square(energy, "r", len(atoms))
    pair = energy.take(r=-1) / COULOMB_FACTOR, -energy.take(r=-6), energy.take(r=-12)
    model.offset += rest + _constant(energy, len(atoms))
    if np.any(k != 0):
        model.add("spring", atoms, length, k, linked_by=linker)
    if any(np.any(each != 0) for each in pair):
        model.add("charged_pair", atoms, *pair, linked_by=linker)


def _custom_torsions(force: Source, model: Model) -> None:
    rows = force.rows("Torsions")
    text = given = re.sub(r"\s", "", force.text("energy"))
    for pattern, plain in AROUND_THE_CIRCLE.items():
        text = re.sub(pattern, plain, text)
    own = force.own_parameters("PerTorsionParameters", rows)
    energy = force.energy(["theta"], model.parameters | own, text)
    angle, k, rest = _complete_square(energy, "theta", len(rows))
    model.offset += rest + _constant(energy, len(rows))
    if text != given and not np.allclose(k * angle, k * (model.parameters | own)["theta0"]):
        raise NoPolynomial
    # Without the circle the energy jumps at 180 degrees, unless its minimum is at 0. Up to there the two forms agree.
    at_jump = k / 2 * np.maximum(np.pi - np.abs(angle), 0) ** 2
    if text == given and np.any((angle != 0) & (at_jump < OUT_OF_REACH)):
        raise Refusal(f"with an energy that jumps at 180 degrees, under {OUT_OF_REACH} kJ/mol above its minimum")
    atoms = atoms_in(rows, 4)
    if text == given and angle.any():
        model.open_dihedrals.append((force.name, atoms[angle != 0], angle[angle != 0]))
    model.add("improper", atoms, np.degrees(angle), k, linked_by=_linker(force))


def _restraints(force: Source, model: Model) -> None:
    rows = force.rows("Particles")
    atoms = columns(rows, "index").T.astype(np.int32)
    count = len(atoms)
    centres: list[Any] = []

    def distance(*points: Polynomial) -> Polynomial:
        own, other = (points[3:], points[:3]) if any(points[3].terms) else (points[:3], points[3:])
        if [each.terms for each in own] != [Polynomial.variable(axis).terms for axis in "xyz"]:
            raise NoPolynomial
        centres.append(np.array([np.broadcast_to(each.constant(), count) for each in other]))
        return Polynomial.variable("distance")

    values = model.parameters | force.own_parameters("PerParticleParameters", rows)
    energy = force.energy(list("xyz"), values, periodicdistance=distance)
    if centres:
        centre, k = centres[0], np.broadcast_to(2 * energy.take(distance=2), (3, count))
        if any(np.any(each != centre) for each in centres):
            raise NoPolynomial
    else:
        centre, k, rests = map(np.array, zip(*(_complete_square(energy, axis, count) for axis in "xyz"), strict=True))
        model.offset += float(rests.sum())
    model.offset += _constant(energy, count)
    held = k.any(axis=0)
    model.add("position_restraint", atoms[held], *centre[:, held], *k[:, held])
    if not centres:
        model.anchors.append((force.name, atoms[held, 0], np.where(k != 0, centre, np.nan).T[held]))


READERS: dict[str, Callable[[Source, Model], None]] = {
    "HarmonicBondForce": _bonds,
    "HarmonicAngleForce": _angles,
    "PeriodicTorsionForce": _dihedrals,
    "RBTorsionForce": _ryckaert_bellemans,
    "CMAPTorsionForce": _cmap,
    "CustomBondForce": _custom_bonds,
    "CustomTorsionForce": _custom_torsions,
    "CustomExternalForce": _restraints,
}
