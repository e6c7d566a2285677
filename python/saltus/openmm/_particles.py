"""OpenMM's particles, with their constraints and virtual sites."""

from collections import defaultdict
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from .._native import UnsupportedError
from ..system import Terms
from ._graph import connected_sets
from ._model import Model
from ._source import atoms_in, columns

Site = tuple[str, list[int], list[float]]

# The largest set of coupled constraints that SHAKE solves. LINCS takes the larger ones.
SHAKE_ATOMS, SHAKE_CONSTRAINTS = 384, 512


def _local_site(parents: list[int], given: dict[str, float]) -> Site | None:
    """Those whose origin is an atom, and which lie in the plane of their atoms."""
    origin, x, y = ([given[f"{name}{n + 1}"] for n in range(len(parents))] for name in ("wo", "wx", "wy"))
    if sorted(origin) != [0] * (len(parents) - 1) + [1] or given["pos3"] != 0:
        return None
    first = origin.index(1)
    along, across = ([n for n, weight in enumerate(each) if weight != 0 and n != first] for each in (x, y))
    beside = [n for n in across if n not in along]
    atoms, distance = [parents[n] for n in (first, *along)], -np.sign(x[first]) * given["pos1"]
    if x[first] == 0 or len(along) > 2:
        return None
    if given["pos2"] == 0:
        return (
            ("site2fd", atoms, [distance])
            if len(along) == 1
            else ("site3fd", atoms, [-x[along[1]] / x[first], distance])
        )
    if len(along) == len(beside) == 1:
        return "site3fad", [*atoms, parents[beside[0]]], [distance, np.sign(y[beside[0]]) * given["pos2"]]
    return None


def _site(element: Element) -> Site | None:
    given = {name: float(value) for name, value in element.attrib.items()}
    parents = [int(given[f"p{n}"]) for n in range(1, len(given) + 1) if f"p{n}" in given]
    if element.tag in ("TwoParticleAverageSite", "ThreeParticleAverageSite"):
        weights = [given[f"w{n + 1}"] for n in range(len(parents))]
        return (f"site{len(parents)}", parents, weights[1:]) if abs(sum(weights) - 1) < 1e-6 else None
    if element.tag == "OutOfPlaneSite":
        return "site3out", parents, [given["w12"], given["w13"], given["wc"]]
    return _local_site(parents, given) if element.tag == "LocalCoordinatesSite" else None


def _read_sites(particles: Element, model: Model) -> None:
    found: dict[str, list[tuple[list[int], list[float]]]] = defaultdict(list)
    for atom, particle in enumerate(particles):
        for element in particle:
            if not (site := _site(element)):
                raise UnsupportedError(
                    f"Saltus does not support the {element.tag} of particle {atom}: {element.attrib}."
                )
            found[site[0]].append(([atom, *site[1]], site[2]))
    for kind, sites in found.items():
        atoms, parameters = map(np.array, zip(*sites, strict=True))
        model.terms.append(Terms(kind, atoms, parameters))
        model.links += [("a virtual site", atoms[:, [1, other]]) for other in range(2, atoms.shape[1])]
        model.bonds += [atoms[:, [0, other]] for other in range(1, atoms.shape[1])]


def _take_waters(atoms: NDArray[np.int32], lengths: NDArray[np.float64], model: Model) -> NDArray[np.bool_]:
    """Triangles of constraints that touch no other and have two equal sides. Gives which constraints those are."""
    count = model.count
    ends = np.argsort(atoms.ravel(), kind="stable")
    ends = ends[np.bincount(atoms.ravel(), minlength=count)[atoms.ravel()[ends]] == 2].reshape(-1, 2)
    partners, sides = np.full((count, 2), -1), np.zeros((count, 2))
    tips = atoms.ravel()[ends[:, 0]]
    partners[tips], sides[tips] = atoms.ravel()[ends ^ 1], lengths[ends // 2]
    first, second = partners[tips].T
    closing = partners[first] == second[:, None]
    leg, base = sides[tips, 0], (sides[first] * closing).sum(axis=1)
    is_tip = closing.any(axis=1) & (partners[second, 0] >= 0) & (leg == sides[tips, 1]) & (first != second)
    is_tip &= (base != leg) | ((tips < first) & (tips < second))
    waters = np.column_stack([tips, np.sort(partners[tips])])[is_tip]
    model.add("settle", waters, leg[is_tip], base[is_tip], linked_by="a constraint")
    return np.isin(atoms[:, 0], waters)


def _check_angles(atoms: NDArray[np.int32], lengths: NDArray[np.float64], count: int) -> None:
    """A constrained angle is an obtuse triangle of constraints, for which the series of LINCS does not converge."""
    sets = connected_sets(count, [atoms])
    own = sets[atoms[:, 0]]
    large = (np.bincount(sets)[own] > SHAKE_ATOMS) | (np.bincount(own)[own] > SHAKE_CONSTRAINTS)
    squares: dict[int, dict[int, float]] = defaultdict(dict)
    for (a, b), length in zip(atoms[large].tolist(), lengths[large].tolist(), strict=True):
        squares[a][b] = squares[b][a] = length**2
    for a, b in atoms[large].tolist():
        for tip in squares[a].keys() & squares[b].keys():
            if squares[a][b] > squares[a][tip] + squares[b][tip]:
                raise UnsupportedError(
                    f"Saltus does not support constrained angles, as of HAngles, among over {SHAKE_ATOMS} particles or "
                    f"{SHAKE_CONSTRAINTS} constraints that are coupled: there is one at particle {tip}."
                )


def _read_constraints(rows: Element, model: Model) -> None:
    atoms, lengths = atoms_in(rows, 2), columns(rows, "d")[0]
    model.bonds.append(atoms)
    frozen = model.arrays["frozen"][atoms]
    if np.any(frozen[:, 0] != frozen[:, 1]):
        raise ValueError("A constraint cannot join a particle without mass to one with mass.")
    model.terms.append(Terms("connection", atoms[frozen[:, 0]]))
    atoms, lengths = atoms[~frozen[:, 0]], lengths[~frozen[:, 0]]
    rest = ~_take_waters(atoms, lengths, model)
    model.add("constraint", atoms[rest], lengths[rest], linked_by="a constraint")
    are_coupled = (np.bincount(atoms[rest].ravel())[atoms[rest]] > 1).all(axis=1).any()
    if are_coupled:
        _check_angles(atoms[rest], lengths[rest], model.count)
    model.settings |= {"constraint-algorithm": "SHAKE"} if are_coupled else {"lincs-order": 6, "lincs-iter": 2}


def read(system: Element, model: Model) -> None:
    """A particle that has no mass and is no site stands still."""
    particles = system.find("Particles")
    constraints = system.find("Constraints")
    assert particles is not None and constraints is not None
    masses = columns(particles, "mass")[0]
    frozen = (masses == 0) & np.array([len(each) == 0 for each in particles], bool)
    model.arrays |= {"masses": np.where(frozen, 1, masses), "frozen": frozen}
    _read_sites(particles, model)
    _read_constraints(constraints, model)
