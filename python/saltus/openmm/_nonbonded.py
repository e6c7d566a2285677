"""OpenMM's forces between all pairs of particles, which together become one table of types."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._model import COULOMB_FACTOR, Model
from ._source import Refusal, Source, atoms_in, columns

METHODS = ["NoCutoff", "CutoffNonPeriodic", "CutoffPeriodic", "Ewald", "PME", "LJPME"]


@dataclass
class Pairs:
    """One force's Lennard-Jones."""

    types: NDArray[np.intp]
    tables: NDArray[np.float64]
    """Of c6 and of c12."""
    exclusions: NDArray[np.int64]
    cutoff: float
    switch: float | None
    is_corrected: bool


def _method(force: Source) -> str:
    method = METHODS[int(force.number("method"))]
    if method not in ("CutoffPeriodic", "Ewald", "PME"):
        raise Refusal(f"with the method {method}")
    return method


def _pairs(
    force: Source,
    own: NDArray[np.float64],
    coefficients: Callable[[Any, Any], tuple[Any, Any]],
    excluded: NDArray[np.int32],
    correction: str,
) -> Pairs:
    """`own` has a row for each parameter of a particle. `coefficients` gives c6 and c12 from those of two."""
    kinds, types = np.unique(np.vstack([own, np.zeros(own.shape[1])]), axis=1, return_inverse=True)
    shape = (kinds.shape[1],) * 2
    tables = np.array([np.broadcast_to(each, shape) for each in coefficients(kinds[:-1, :, None], kinds[:-1, None])])
    if not np.allclose(tables, tables.swapaxes(1, 2), rtol=1e-12, atol=0):
        raise Refusal("with an energy that is not finite, or changes when the two particles are swapped")
    start = force.number("switchingDistance")
    return Pairs(
        types.ravel(),
        (tables + tables.swapaxes(1, 2)) / 2,
        np.unique(np.sort(excluded).astype(np.int64) @ [1 << 32, 1]),
        force.number("cutoff"),
        start if force.number("useSwitchingFunction") else None,
        bool(force.number(correction)),
    )


def _lennard_jones(sigma: Any, epsilon: Any) -> tuple[Any, Any]:
    return 4 * epsilon * sigma**6, 4 * epsilon * sigma**12


def _lorentz_berthelot(first: Any, second: Any) -> tuple[Any, Any]:
    return _lennard_jones((first[0] + second[0]) / 2, np.sqrt(first[1] * second[1]))


def _ewald(force: Source, model: Model, method: str) -> None:
    """The width of the Gaussian is OpenMM's. At a loose tolerance, splines of order 4 on a finer grid stand in for its
    order 5."""
    cutoff, tolerance, alpha = map(force.number, ("cutoff", "ewaldTolerance", "alpha"))
    if alpha > 0 and method == "PME":
        model.settings |= {"pme-order": 5} | {f"fourier-n{axis}": int(force.number(f"n{axis}")) for axis in "xyz"}
    else:
        alpha = math.sqrt(-math.log(2 * tolerance)) / cutoff
        order, factor = (4, 2.0) if tolerance >= 1e-4 else (5, 1.5)
        model.settings |= {"pme-order": order, "fourierspacing": factor * tolerance ** (1 / order) / alpha}
    model.settings |= {"coulombtype": "PME", "coulomb-modifier": "None", "ewald-rtol": math.erfc(alpha * cutoff)}


def _reaction_field(force: Source, model: Model, excluded: NDArray[np.int32]) -> None:
    """In OpenMM it acts neither between excluded atoms nor on an atom itself, so those shares are taken out again."""
    cutoff, outside, charges = force.number("cutoff"), force.number("rfDielectric"), model.arrays["charges"]
    if not outside > 0:
        raise Refusal(f"with a reaction-field dielectric of {outside}")
    k_rf = (outside - 1) / (2 * outside + 1) / cutoff**3
    products = COULOMB_FACTOR * charges[excluded].prod(axis=1)
    model.within_cutoff = excluded[products != 0]
    model.add("spring", model.within_cutoff, 0, -2 * k_rf * products[products != 0], linked_by=force.name)
    model.offset += (1 / cutoff + k_rf * cutoff**2) * (products.sum() + COULOMB_FACTOR * (charges**2).sum() / 2)
    model.settings |= {"coulombtype": "Reaction-Field", "epsilon-rf": outside}


def read_standard(force: Source, model: Model) -> Pairs:
    method = _method(force)
    if "charges" in model.arrays:
        raise Refusal("twice")
    if not force.number("includeDirectSpace"):
        raise Refusal("without its direct space")
    force.ignore("ljAlpha", "ljnx", "ljny", "ljnz", "alpha", "nx", "ny", "nz", "ewaldTolerance", "rfDielectric")
    own = columns(force.rows("Particles"), "q", "sig", "eps")
    model.arrays["charges"] = own[0]
    model.settings["rcoulomb"] = force.number("cutoff")

    rows = force.rows("Exceptions")
    excluded, (product, sigma, epsilon) = atoms_in(rows, 2), columns(rows, "q", "sig", "eps")
    acts = (product != 0) | (epsilon != 0)
    model.add("charged_pair", excluded[acts], product[acts], *_lennard_jones(sigma[acts], epsilon[acts]))
    if not force.number("exceptionsUsePeriodic"):
        model.links.append((f"an exception of {force.name}", excluded[acts | own[0][excluded].all(axis=1)]))
    reciprocal_group = int(force.number("recipForceGroup"))
    if method == "CutoffPeriodic":
        _reaction_field(force, model, excluded)
    else:
        _ewald(force, model, method)
        model.groups |= 1 << reciprocal_group if reciprocal_group >= 0 else 0
    return _pairs(force, own[1:], _lorentz_berthelot, excluded, "dispersionCorrection")


def read_custom(force: Source, model: Model) -> Pairs:
    _method(force)
    rows = force.rows("Particles")
    own = force.own_parameters("PerParticleParameters", rows)

    def coefficients(*sides: Any) -> tuple[Any, Any]:
        values = {f"{name}{n + 1}": each for n in (0, 1) for name, each in zip(own, sides[n], strict=True)}
        energy = force.energy(["r"], model.parameters | values)
        found = -energy.take(r=-6), energy.take(r=-12)
        energy.finish()
        return found

    table = np.array(list(own.values())).reshape(len(own), len(rows))
    return _pairs(force, table, coefficients, atoms_in(force.rows("Exclusions"), 2), "useLongRangeCorrection")


def _correct_dispersion(sources: list[Pairs], model: Model) -> None:
    """OpenMM's mean is over all pairs: the excluded ones too, and each particle with itself.

    Its barostat also feels the jump of a potential that is cut off with no correction. In a uniform fluid that pressure
    is a half of the missing one for r^-6 and three quarters for r^-12, and it comes without energy."""
    means = np.zeros(2)
    for each in sources:
        counts, atoms = np.bincount(each.types), len(each.types)
        mean = (each.tables @ counts + each.tables.diagonal(axis1=1, axis2=2)) @ counts / (atoms * (atoms + 1))
        if not each.is_corrected:
            mean *= [0.5, 0.75] if each.switch is None else 0
            tail = mean[1] / (9 * each.cutoff**9) - mean[0] / (3 * each.cutoff**3)
            model.offset_by_volume -= 2 * np.pi * atoms**2 * tail
        means += mean
    if means.any():
        model.settings |= {"DispCorr": "AllEnerPres", "DispCorr-means": means.tolist()}


def combine(sources: list[Pairs], model: Model) -> None:
    if any(len(each.types) != model.count for each in sources):
        raise Refusal("with another number of particles than the System")
    acting = [each for each in sources if each.tables.any()] or sources[:1]
    cutoff, switch, exclusions = acting[0].cutoff, acting[0].switch, acting[0].exclusions
    if any((each.cutoff, each.switch) != (cutoff, switch) for each in acting):
        raise Refusal("that differ in the cut-off or the switching function of Lennard-Jones")
    if any(not np.array_equal(each.exclusions, exclusions) for each in sources):
        raise Refusal("that differ in their exclusions")
    kinds, types = np.unique([each.types for each in acting], axis=1, return_inverse=True)
    c6, c12 = np.sum([each.tables[:, own[:, None], own] for each, own in zip(acting, kinds, strict=True)], axis=0)
    model.arrays |= {"types": types.ravel(), "c6": c6, "c12": c12}
    model.arrays["exclusions"] = np.column_stack(np.divmod(exclusions, 1 << 32))
    model.settings.setdefault("rcoulomb", cutoff)
    model.settings |= {"rvdw": cutoff, "vdw-modifier": "None"}
    if switch is not None:
        model.settings |= {"vdw-modifier": "Potential-switch", "rvdw-switch": switch}
    _correct_dispersion(acting, model)


READERS = {"NonbondedForce": read_standard, "CustomNonbondedForce": read_custom}
