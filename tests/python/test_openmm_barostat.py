"""OpenMM's barostats on systems that are much stiffer or softer than water."""

import numpy as np
import pytest
from conftest import DEVICE

openmm = pytest.importorskip("openmm")

from openmm_systems import errors, force_of, numbers, reference, solvated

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


def helium(volume):
    edge = np.cbrt(volume)
    positions = np.indices([5] * 3).reshape(3, -1).T * edge / 5
    system, pairs = openmm.System(), openmm.NonbondedForce()
    pairs.setNonbondedMethod(pairs.CutoffPeriodic)
    for _ in positions:
        system.addParticle(4)
        pairs.addParticle(0, 0.256, 0.085)
    system.addForce(pairs)
    system.setDefaultPeriodicBoxVectors(*edge * np.eye(3))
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


MEMBRANE = openmm.MonteCarloMembraneBarostat
BAROSTATS = {
    "isotropic": lambda: openmm.MonteCarloBarostat(1, KELVIN),
    "membrane": lambda: MEMBRANE(1, 0, KELVIN, MEMBRANE.XYIsotropic, MEMBRANE.ZFree),
    "anisotropic": lambda: openmm.MonteCarloAnisotropicBarostat(openmm.Vec3(1, 1, 1), KELVIN),
}


@pytest.mark.parametrize(("kind", "stretch"), [("isotropic", 1.08), ("membrane", 1), ("anisotropic", 1)])
def test_a_crystals_volume_fluctuates_as_its_bulk_modulus_says(kind, stretch):
    """With water's compressibility the variance would be five times as large, and with a piston that rings a hundred
    times. The stretched crystal is soft at first."""
    sampled = volumes(under_pressure(*gold(stretch), BAROSTATS[kind](), KELVIN), 600, 300)[30:]
    at = sampled.mean() * np.array([0.997, 1, 1.003])
    energies = [
        reference(*gold(np.cbrt(each) / CELLS / LATTICE)).getState(energy=True).getPotentialEnergy() for each in at
    ]
    curvature = np.diff([*map(numbers, energies)], 2)[0] / (at[1] - at[0]) ** 2
    assert sampled.var() == pytest.approx(BOLTZMANN * KELVIN / curvature, rel=0.4)


def test_an_anisotropic_barostat_scales_a_skew_with_its_axis():
    system, positions = gold()
    box = LATTICE * np.array([[CELLS, 0, 0], [1, CELLS, 0], [-1, 1, CELLS]])
    system.setDefaultPeriodicBoxVectors(*box)
    barostat = openmm.MonteCarloAnisotropicBarostat(openmm.Vec3(3e4, -3e4, 0), KELVIN, True, True, False)
    simulation = under_pressure(system, positions, barostat, KELVIN)
    simulation.step(2000)
    scaled = numbers(simulation.context.getState().getPeriodicBoxVectors(asNumpy=True))
    factors = scaled.diagonal() / box.diagonal()
    assert factors[0] < 0.99 and factors[1] > 1.005 and factors[2] == pytest.approx(1)
    np.testing.assert_allclose(scaled, box * factors, atol=1e-5)


@pytest.mark.parametrize("first", [0.1, 3])
def test_a_gas_finds_its_volume(first):
    """At 10 bar it is ideal to 0.5%. With water's compressibility it would take millions of steps."""
    ideal = 126 * BOLTZMANN * 300 * 16.6054 / 10
    simulation = under_pressure(*helium(first * ideal), openmm.MonteCarloBarostat(10, 300), 300)
    assert volumes(simulation, 150, 1000)[50:].mean() == pytest.approx(ideal, rel=0.15)


def test_a_shrinking_box_has_the_same_bits_in_any_calls_and_from_a_checkpoint():
    whole, cut, resumed = (under_pressure(*helium(500), openmm.MonteCarloBarostat(100, 300), 300) for _ in range(3))
    whole.step(3500)
    for steps in 700, 1300:
        cut.integrator.step(steps)
    resumed.context.loadCheckpoint(cut.context.createCheckpoint())
    ends = [volumes(whole, 1, 0), volumes(cut, 3, 500)[-1], volumes(resumed, 1, 1500)]
    assert ends[0] == ends[1] == ends[2] < 300


def test_the_mesh_follows_a_box_that_changes_its_shape():
    """The first mesh would leave twice the error."""
    _, system, positions = solvated(["amber14/tip3p.xml"], 2.2, protein=False, nonbondedCutoff=0.8)
    barostat = MEMBRANE(1, -20000, 300, MEMBRANE.XYIsotropic, MEMBRANE.ZFree)  # apart, x or y could fall below two cut-offs
    simulation = under_pressure(system, positions, barostat, 300)
    simulation.minimizeEnergy(maxIterations=50)
    for _ in range(40):
        simulation.step(500)
        state = simulation.context.getState(positions=True, forces=True, energy=True)
        if (height := numbers(state.getPeriodicBoxVectors()[2][2])) > 3.1:
            break
    system.setDefaultPeriodicBoxVectors(*state.getPeriodicBoxVectors())
    force_of(system, openmm.NonbondedForce).setEwaldErrorTolerance(1e-6)
    exact = reference(system, state.getPositions()).getState(forces=True, energy=True)
    assert height > 3.1 and errors(system, state, exact)[1] < 1.5e-3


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
