"""OpenMM's barostats on systems that are much stiffer than water."""

import numpy as np
import pytest
from conftest import DEVICE

openmm = pytest.importorskip("openmm")

from openmm_systems import numbers, reference, solvated

from saltus.openmm import Simulation

KELVIN, BOLTZMANN = 50, 0.0083144626
CELLS, LATTICE = 4, 0.41


def gold(stretch=1):
    """With the Lennard-Jones parameters of Heinz and others, J. Phys. Chem. C 112, 17281, 2008."""
    basis = np.array([[0, 0, 0], [1, 1, 0], [1, 0, 1], [0, 1, 1]]) / 2
    positions = stretch * LATTICE * (np.indices([CELLS] * 3).reshape(3, -1).T[:, None] + basis).reshape(-1, 3)
    system, pairs = openmm.System(), openmm.NonbondedForce()
    pairs.setNonbondedMethod(pairs.CutoffPeriodic)
    pairs.setCutoffDistance(0.61)  # between two shells
    pairs.setUseDispersionCorrection(False)
    for _ in positions:
        system.addParticle(197)
        pairs.addParticle(0, 0.2629, 22.1)
    system.addForce(pairs)
    system.setDefaultPeriodicBoxVectors(*stretch * CELLS * LATTICE * np.eye(3))
    return system, positions


def under_pressure(system, positions, barostat, kelvin):
    system.addForce(barostat)
    integrator = openmm.LangevinMiddleIntegrator(kelvin, 10, 0.002)
    integrator.setRandomNumberSeed(1)
    simulation = Simulation(openmm.app.Topology(), system, integrator, device=DEVICE, threads=1)
    simulation.context.setPositions(positions)
    return simulation


def volumes(simulation, count, steps):
    return np.array(
        [simulation.step(steps) or numbers(simulation.context.getState().getPeriodicBoxVolume()) for _ in range(count)]
    )


@pytest.mark.parametrize("is_membrane", [False, True])
def test_a_crystals_volume_fluctuates_as_its_bulk_modulus_says(is_membrane):
    """With water's compressibility the variance would be five times as large."""
    kind = openmm.MonteCarloMembraneBarostat
    barostat = kind(1, 0, KELVIN, kind.XYIsotropic, kind.ZFree) if is_membrane else openmm.MonteCarloBarostat(1, KELVIN)
    sampled = volumes(under_pressure(*gold(), barostat, KELVIN), 600, 300)[20:]
    at = sampled.mean() * np.array([0.997, 1, 1.003])
    energies = [
        reference(*gold(np.cbrt(each) / CELLS / LATTICE)).getState(energy=True).getPotentialEnergy() for each in at
    ]
    curvature = np.diff([*map(numbers, energies)], 2)[0] / (at[1] - at[0]) ** 2
    assert sampled.var() == pytest.approx(BOLTZMANN * KELVIN / curvature, rel=0.4)


def test_a_checkpoint_keeps_the_stiffness():
    first, second = (under_pressure(*gold(), openmm.MonteCarloBarostat(1, KELVIN), KELVIN) for _ in range(2))
    first.step(130)
    second.context.loadCheckpoint(first.context.createCheckpoint())
    np.testing.assert_array_equal(volumes(first, 3, 50), volumes(second, 3, 50))


def test_restraints_far_from_the_origin_do_not_make_the_barostat_overshoot():
    """These few stiffen the box as much as the usual ones do on a large protein. A parameter turns them on."""
    _, system, positions = solvated(["amber14/tip3p.xml"], 1.9, protein=False, nonbondedCutoff=0.8)
    positions = np.array(numbers(positions)) + 3 * 1.9
    held = openmm.CustomExternalForce("k*periodicdistance(x,y,z,x0,y0,z0)^2")
    held.addGlobalParameter("k", 0)
    for name in "x0", "y0", "z0":
        held.addPerParticleParameter(name)
    for oxygen in range(0, 60, 3):
        held.addParticle(oxygen, positions[oxygen])
    system.addForce(held)
    simulation = under_pressure(system, positions, openmm.MonteCarloBarostat(1, 300), 300)
    simulation.minimizeEnergy(maxIterations=50)
    simulation.step(1)
    simulation.context.setParameter("k", 4184)
    assert np.abs(np.diff(np.log(volumes(simulation, 40, 25)))).max() < 0.01
