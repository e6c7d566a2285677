"""The compressibility that suits a system. OpenMM's Monte Carlo moves need none. A barostat that takes a system for softer
than it is overshoots, so the volume fluctuates too much, or blows up. One that takes it for stiffer is slow."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from openmm import unit

from ..simulation import Simulation
from ._model import Model

WATER_COMPRESSIBILITY = 4.5e-5  # in 1 / bar
WATER_DENSITY = 600  # in u / nm^3
BAR = (unit.kilojoule_per_mole / unit.nanometer**3 / unit.AVOGADRO_CONSTANT_NA).value_in_unit(unit.bar)

# The share of the volume's distance from its mean that one step of the barostat may take away. The variance is then too
# large by half of it. What restraints stiffen is only a quick vibration of the box, with little of the variance.
MOST_RELAXATION, MOST_FOR_RESTRAINTS = 0.08, 0.5

# What is under a pressure or a tension, or is to come under one, may end with a modulus of 4 to 10 times that.
MODULUS_PER_PRESSURE = 8

# A measurement holds for these multiples of its volume. Growth only softens, and the upper limit is so wide that no
# fluctuation reaches both: a compressibility that followed those would bias the volume.
LEAST_VOLUME, MOST_VOLUME = 0.9, 4

VOLUME_STRAIN = 0.01
SETTLING_STEPS = 100  # a structure that was not minimised is much stiffer at first
# A few of the barostat's intervals. The strain makes bonds ring, and a window that fades at its ends leaves that out.
WINDOW = np.hanning(101)[1:-1]


class Stiffness(NamedTuple):
    moduli: Sequence[float]  # the fall of each axis's pressure with the logarithm of the volume, in bar
    volume: float

    def holds_at(self, volume: float) -> bool:
        return LEAST_VOLUME <= volume / self.volume <= MOST_VOLUME


def _mean_pressures(simulation: Simulation, strain: float) -> NDArray[np.float64]:
    simulation.constrain()
    simulation.step(SETTLING_STEPS)
    stretch = math.exp(strain / 3)
    simulation.box, simulation.positions = stretch * simulation.box, stretch * simulation.positions
    simulation.constrain()
    pressures = []
    for _ in WINDOW:
        simulation.step(1)
        pressures.append(simulation.pressure.diagonal())
    return np.average(pressures, axis=0, weights=WINDOW)


def measure(one: Simulation, strained: Simulation) -> Stiffness:
    """It steps two equal simulations, which have no barostat and no restraints."""
    pressures = _mean_pressures(one, 0)
    fall = pressures - _mean_pressures(strained, VOLUME_STRAIN)
    moduli = np.maximum(fall / VOLUME_STRAIN, MODULUS_PER_PRESSURE * np.abs(pressures))
    return Stiffness(moduli.tolist(), float(one.box.diagonal().prod()))


def _restraint_moduli(model: Model, volume: float) -> NDArray[np.float64]:
    """The atoms are scaled about the origin, and their centres stay."""
    rows = [np.asarray(each.parameters) for each in model.terms if each.kind == "position_restraint"]
    centres, constants = np.hsplit(np.vstack([np.zeros(6), *rows]), 2)
    return BAR * (constants * centres**2).sum(axis=0) / (3 * volume)


def compressibility(
    stiffness: Stiffness | None, model: Model, axes: Sequence[int], pressure: float, share: float
) -> float:
    """Water's times a power of two, for axes that move together. `share` is the barostat's interval over its time
    constant.

    A vapour may condense at any time, so it counts as no softer than a drop of water with its mass in its box."""
    if stiffness is None:
        return WATER_COMPRESSIBILITY
    own = np.maximum(stiffness.moduli, MODULUS_PER_PRESSURE * abs(pressure))
    held = _restraint_moduli(model, stiffness.volume)
    excess = WATER_COMPRESSIBILITY * share * np.maximum(own / MOST_RELAXATION, held / MOST_FOR_RESTRAINTS)
    filling = min(model.arrays["masses"].sum() / (WATER_DENSITY * stiffness.volume), 1)
    return math.ldexp(WATER_COMPRESSIBILITY, -math.ceil(math.log2(max(excess[list(axes)].mean(), filling))))
