"""OpenMM's integrators and barostats, as settings. A script may change them between any two steps."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import openmm
from openmm import unit

from .._native import UnsupportedError
from ..system import Setting
from ._model import Model
from ._source import Refusal, Source
from ._stiffness import Stiffness, compressibility

# For each barostat, its global parameters by their names in its XML.
BAROSTATS = {
    "MonteCarloBarostat": {"temperature": "MonteCarloTemperature", "pressure": "MonteCarloPressure"},
    "MonteCarloMembraneBarostat": {
        "temperature": "MembraneMonteCarloTemperature",
        "pressure": "MembraneMonteCarloPressure",
        "surfaceTension": "MembraneMonteCarloSurfaceTension",
    },
    "MonteCarloAnisotropicBarostat": {
        "temperature": "AnisotropicMonteCarloTemperature",
        **{f"pressure{axis}": f"MonteCarloPressure{axis.upper()}" for axis in "xyz"},
    },
}
PRESSURE_INTERVAL = 25
MOTION_INTERVAL = 100
LEAST_TOLERANCE = 1e-5  # of a constraint's length, in single precision


def plain(quantity: Any) -> Any:
    """In nm, ps, kJ/mol, K and bar, as OpenMM takes a number without a unit."""
    if not unit.is_quantity(quantity):
        return quantity
    if quantity.unit.is_compatible(unit.bar):
        return quantity.value_in_unit(unit.bar)
    if quantity.unit.is_compatible(unit.bar * unit.nanometer):
        return quantity.value_in_unit(unit.bar * unit.nanometer)
    return quantity.value_in_unit_system(unit.md_unit_system)


def read_barostat(force: Source, model: Model) -> None:
    if model.barostat:
        raise Refusal("beside another barostat")
    # The context reads the first two. The last chooses a trial move, which does not change the ensemble.
    force.ignore("frequency", "randomSeed", "rigidScaling")
    model.barostat = force.kind
    model.parameters = {name: force.number(key) for key, name in BAROSTATS[force.kind].items()} | model.parameters
    if force.kind == "MonteCarloMembraneBarostat":
        if force.number("xymode") != openmm.MonteCarloMembraneBarostat.XYIsotropic:
            raise Refusal("with XYAnisotropic")
        if force.number("zmode") == openmm.MonteCarloMembraneBarostat.ConstantVolume:
            raise Refusal("with ConstantVolume")
        model.scaled_axes = [True, True, force.number("zmode") == openmm.MonteCarloMembraneBarostat.ZFree]
    if force.kind == "MonteCarloAnisotropicBarostat":
        model.scaled_axes = [bool(force.number(f"scale{axis}")) for axis in "xyz"]


def read_motion_remover(force: Source, model: Model) -> None:
    interval = int(force.number("frequency"))
    model.settings["nstcomm"] = min(interval, int(np.asarray(model.settings.get("nstcomm", interval))))


def finish(model: Model) -> None:
    """Where no force acts from outside, the centre of mass moves by itself, so it may be stopped less often."""
    interval = model.settings.get("nstcomm")
    is_held = model.arrays["frozen"].any() or any(each.kind == "position_restraint" for each in model.terms)
    if not isinstance(interval, int):
        model.settings["comm-mode"] = "None"
    elif not is_held:
        model.settings["nstcomm"] = max(interval, MOTION_INTERVAL)


def of_integrator(integrator: openmm.Integrator, model: Model) -> dict[str, Setting]:
    # A subclass with a step of its own would not be followed.
    steps_like = next(each for each in type(integrator).__mro__ if "step" in vars(each))
    if steps_like not in (openmm.VerletIntegrator, openmm.LangevinMiddleIntegrator):
        raise UnsupportedError(f"Saltus does not support {type(integrator).__name__}.")
    if model.groups & ~integrator.getIntegrationForceGroups():
        raise UnsupportedError("Saltus does not support setIntegrationForceGroups with only some of the forces.")
    settings: dict[str, Setting] = {
        "dt": plain(integrator.getStepSize()),
        "shake-tol": max(integrator.getConstraintTolerance(), LEAST_TOLERANCE),
    }
    if steps_like is openmm.LangevinMiddleIntegrator and (friction := plain(integrator.getFriction())) != 0:
        settings |= {"integrator": "sd", "tau-t": 1 / friction, "ref-t": plain(integrator.getTemperature())}
    return settings


def of_barostat(model: Model, integrator: Mapping[str, Any], stiffness: Stiffness | None) -> dict[str, Setting]:
    """`integrator` is what `of_integrator` gave."""
    given = {key: model.parameters[name] for key, name in BAROSTATS[model.barostat].items()}
    if not math.isclose(given["temperature"], integrator.get("ref-t", math.nan), rel_tol=1e-6):
        bath = f"whose temperature is {integrator['ref-t']:g} K" if "ref-t" in integrator else "without friction"
        raise UnsupportedError(
            f"Saltus does not support a {model.barostat} at {given['temperature']:g} K with an integrator {bath}. The "
            f"barostat's is the context's parameter {BAROSTATS[model.barostat]['temperature']}."
        )
    if model.arrays["frozen"].any():
        raise UnsupportedError(f"Saltus does not support a {model.barostat} with particles that have no mass.")
    interval = PRESSURE_INTERVAL * integrator["dt"]
    relaxation_time = max(2.0, 25 * interval)
    pressures = [value for key, value in given.items() if key.startswith("pressure")]
    share, greatest = interval / relaxation_time, max(pressures, key=abs)

    def along(*axes: int) -> float:
        return compressibility(stiffness, model, axes, greatest, share) * model.scaled_axes[axes[0]]

    shape: tuple[str, list[float], list[float]]
    if model.barostat == "MonteCarloBarostat":
        shape = "isotropic", [along(0, 1, 2)], pressures
    elif model.barostat == "MonteCarloMembraneBarostat":
        shape = "surface-tension", [along(0, 1), along(2)], [given["surfaceTension"], *pressures]
    else:
        shape = "anisotropic", [*map(along, range(3)), 0, 0, 0], [*pressures, 0, 0, 0]
    settings: dict[str, Setting] = dict(zip(("pcoupltype", "compressibility", "ref-p"), shape, strict=True))
    return settings | {"pcoupl": "C-rescale", "nstpcouple": PRESSURE_INTERVAL, "tau-p": relaxation_time}


READERS = {"CMMotionRemover": read_motion_remover} | dict.fromkeys(BAROSTATS, read_barostat)
