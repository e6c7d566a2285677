"""Against the real OpenMM. compare_openmm.py has the larger systems, and compare_ensembles.py their means."""

import copy
import io
import pickle
import runpy
import signal

import numpy as np
import pytest
from conftest import DEVICE

openmm = pytest.importorskip("openmm")

from openmm import app, unit
from openmm_systems import DATA, REFERENCE, errors, force_of, numbers, reference, solvated, thermometer

import saltus
from saltus.openmm import Context, Simulation


@pytest.fixture(scope="module")
def cached_drop():
    """The villin headpiece in a little water."""
    source, field = (
        app.PDBFile(str(DATA / "test.pdb")),
        app.ForceField("amber19/protein.ff19SB.xml", "amber19/tip3p.xml"),
    )
    built = app.Modeller(source.topology, source.positions)
    built.delete([each for each in built.topology.residues() if each.name in ("HOH", "Cl", "CL")])
    built.addSolvent(
        field, boxVectors=[openmm.Vec3(3.2, 0, 0), openmm.Vec3(0.8, 3.2, 0), openmm.Vec3(-1, 1.2, 3)], neutralize=False
    )
    return built, field


@pytest.fixture(scope="module")
def cached_water():
    return solvated(["amber14/tip3p.xml"], 1.6, protein=False, nonbondedCutoff=0.7, ewaldErrorTolerance=1e-6)


@pytest.fixture
def water(cached_water):
    topology, system, positions = cached_water
    return topology, copy.deepcopy(system), numbers(positions)


def start(topology, system, positions, integrator=None):
    simulation = Simulation(topology, system, integrator or openmm.VerletIntegrator(0.001), device=DEVICE, threads=1)
    simulation.context.setPositions(positions)
    return simulation


def langevin(kelvin=300):
    return openmm.LangevinMiddleIntegrator(kelvin, 5, 0.002)


def assert_agrees(topology, system, positions, **parameters):
    exact = reference(system, positions)
    own = start(topology, system, exact.getState(positions=True).getPositions()).context
    for values in {}, parameters:
        for name, value in values.items():
            own.setParameter(name, value)
            exact.setParameter(name, value)
        energy, forces = errors(system, *(each.getState(energy=True, forces=True) for each in (own, exact)))
        assert energy < 1e-5 and forces < 1e-4


def positions_of(simulation, **options):
    return numbers(simulation.context.getState(positions=True, **options).getPositions(asNumpy=True))


def test_a_charged_protein_with_cmap_in_a_triclinic_box(cached_drop):
    built, field = cached_drop
    system = field.createSystem(built.topology, app.PME, 0.9, app.HBonds, hydrogenMass=1.5, ewaldErrorTolerance=1e-6)
    assert force_of(system, openmm.CMAPTorsionForce).getNumTorsions() > 30
    assert_agrees(built.topology, system, built.positions)


@pytest.mark.parametrize("model", ["tip4pew", "tip5p"])
def test_virtual_sites(model):
    assert_agrees(*solvated([f"{model}.xml"], 1.6, model, protein=False, nonbondedCutoff=0.7, ewaldErrorTolerance=1e-6))


@pytest.mark.parametrize(
    "calls",
    [
        {"setUseDispersionCorrection": [False]},
        {"setUseSwitchingFunction": [True], "setSwitchingDistance": [0.55]},
        {"setUseSwitchingFunction": [True], "setSwitchingDistance": [0.55], "setUseDispersionCorrection": [False]},
        {"setNonbondedMethod": [openmm.NonbondedForce.CutoffPeriodic], "setReactionFieldDielectric": [20]},
        {"setNonbondedMethod": [openmm.NonbondedForce.Ewald]},
        {"setPMEParameters": [5.2, 54, 56, 60]},
    ],
    ids=str,
)
def test_the_forms_of_the_nonbonded_force(water, calls):
    for name, arguments in calls.items():
        getattr(force_of(water[1], openmm.NonbondedForce), name)(*arguments)
    assert_agrees(*water)


def add(system, force, per_term, *terms):
    """`per_term` names the methods that add a parameter and a term, and then the parameters."""
    for name in per_term[2:]:
        getattr(force, per_term[0])(name)
    for term in terms:
        getattr(force, per_term[1])(*term)
    system.addForce(force)
    return force


def neighbours(positions, count):
    """Oxygens near the middle of the box."""
    x = np.array(positions)[::3]
    return (3 * np.argsort(np.linalg.norm(x - x.mean(axis=0), axis=1))[:count]).tolist()


@pytest.mark.parametrize(
    "energy",
    [
        "k*periodicdistance(x, y, z, x0, y0, z0)^2",
        "0.5*k*((x-x0)^2+(y-y0)^2+(z-z0)^2)",
        "k/2*d^2 + 3; d=periodicdistance(x0,y0,z0,x,y,z)",
        "k*(z0-z)*(z0-z)",
        "a*(x-x0)^2; k=1; a=k; a=7",
    ],
)
def test_positional_restraints_and_their_global_parameter(water, energy):
    terms = [(atom, np.add(water[2][atom], [0.1, -0.2, 0.15])) for atom in (0, 4, 30)]
    force = add(
        water[1],
        openmm.CustomExternalForce(energy),
        ("addPerParticleParameter", "addParticle", "x0", "y0", "z0"),
        *terms,
    )
    force.addGlobalParameter("k", 3000)
    assert_agrees(*water, k=500)


def test_the_custom_forces_that_the_readers_make(water):
    system, four = water[1], neighbours(water[2], 4)
    bond, torsion = ("addPerBondParameter", "addBond"), ("addPerTorsionParameter", "addTorsion", "k", "theta0")
    add(
        system,
        openmm.CustomBondForce("4*lambda*((s/r)^12-(s/r)^6)+20/r"),
        (*bond, "lambda", "s"),
        (*four[:2], [50, 0.3]),
    )
    add(system, openmm.CustomBondForce("k*(r-r0)^2"), (*bond, "k", "r0"), (*four[1:3], [900, 0.1]))
    for text in (
        "k*min(dtheta, 2*pi-dtheta)^2; dtheta = abs(theta-theta0);pi = 3.141593;",
        "0.5*k*(thetap-theta0)^2; thetap = step(-(theta-theta0+pi))*2*pi+theta+step(theta-theta0-pi)*(-2*pi); pi = 3.14159265358979",
    ):
        add(system, openmm.CustomTorsionForce(text), torsion, (*four, [40, 3]), (*four, [30, -3]))
    add(system, openmm.CustomTorsionForce("k*(theta-theta0)^2"), torsion, (*four, [40, 0]))
    add(system, openmm.RBTorsionForce(), ("", "addTorsion"), (*four, 10, 20, -30, 40, 50, -60))

    standard = force_of(system, openmm.NonbondedForce)
    nbfix = openmm.CustomNonbondedForce("(a/r6)^2-b/r6; r6=r^6; a=acoef(type1, type2); b=bcoef(type1, type2)")
    add(
        system,
        nbfix,
        ("addPerParticleParameter", "addParticle", "type"),
        *(([n % 3 > 0],) for n in range(len(water[2]))),
    )
    nbfix.addTabulatedFunction("acoef", openmm.Discrete2DFunction(2, 2, [5e-4, 3e-5, 3e-5, 0]))
    nbfix.addTabulatedFunction("bcoef", openmm.Discrete2DFunction(2, 2, [1e-3, 1e-4, 1e-4, 0]))
    for n in range(standard.getNumExceptions()):
        nbfix.addExclusion(*standard.getExceptionParameters(n)[:2])
    nbfix.setNonbondedMethod(nbfix.CutoffPeriodic)
    nbfix.setCutoffDistance(0.7)
    nbfix.setUseLongRangeCorrection(True)
    assert_agrees(*water)
    nbfix.setCutoffDistance(0.6)
    with pytest.raises(saltus.UnsupportedError, match="differ in the cut-off"):
        start(*water)


@pytest.mark.parametrize(
    ("x", "y", "place"),
    [
        ([1, -1, 0], [0, -1, 1], (0.05, 0, 0)),
        ([-1, 0.3, 0.7], [0, -1, 1], (-0.04, 0, 0)),
        ([-1, 0, 1], [1, -1, 0], (0.02, 0.03, 0)),
    ],
)
def test_sites_in_local_coordinates(water, x, y, place):
    topology, system, positions = water
    site, standard = system.addParticle(0), force_of(system, openmm.NonbondedForce)
    system.setVirtualSite(site, openmm.LocalCoordinatesSite([0, 1, 2], [1, 0, 0], x, y, openmm.Vec3(*place)))
    standard.addParticle(0.3, 0.1, 0)
    for atom in range(3):
        standard.addException(atom, site, 0, 1, 0)
    assert_agrees(topology, system, [*positions, positions[0]])
    own = start(topology, system, [*positions, positions[0]])
    own.context.computeVirtualSites()
    assert np.linalg.norm(positions_of(own)[-1] - positions[0]) == pytest.approx(np.linalg.norm(place))


def test_every_force_that_is_not_honoured_is_named(water):
    system, standard = water[1], force_of(water[1], openmm.NonbondedForce)
    standard.addGlobalParameter("lambda", 1)
    standard.addParticleParameterOffset("lambda", 0, 1, 0, 0)
    add(system, openmm.CustomBondForce("r^4"), ("", "addBond"), (0, 3)).setName("Quartic")
    add(system, openmm.CustomExternalForce("x"), ("", "addParticle"), (0,))
    add(system, openmm.CustomTorsionForce("(theta-1)^2"), ("", "addTorsion"), (0, 1, 2, 3))
    grouped = add(system, openmm.CustomNonbondedForce("1/r^12"), ("", "addParticle"), *[()] * len(water[2]))
    grouped.setNonbondedMethod(grouped.CutoffPeriodic)
    grouped.addInteractionGroup([0], [3])
    for force in (
        openmm.GBSAOBCForce(),
        openmm.AndersenThermostat(300, 1),
        openmm.NonbondedForce(),
        openmm.MonteCarloMembraneBarostat(1, 0, 300, 1, 0),
    ):
        system.addForce(force)
    with pytest.raises(saltus.UnsupportedError) as refusal:
        start(*water)
    assert str(refusal.value).removeprefix("Saltus does not support ").split(";\n  ") == [
        "NonbondedForce with ParticleOffsets",
        "CustomBondForce 'Quartic' with the energy r^4",
        "CustomExternalForce with the energy x",
        "CustomTorsionForce with an energy that jumps at 180 degrees, under 100 kJ/mol above its minimum",
        "CustomNonbondedForce with InteractionGroups",
        "GBSAOBCForce",
        "AndersenThermostat",
        "NonbondedForce with the method NoCutoff",
        "MonteCarloMembraneBarostat with XYAnisotropic.",
    ]


def test_settings_and_positions_that_would_change_the_model_are_refused(water):
    topology, system, positions = water

    def refused(words):
        return pytest.raises(saltus.UnsupportedError, match=words)

    with refused("NoseHooverIntegrator"):
        start(*water, openmm.NoseHooverIntegrator(300, 1, 0.002))
    with refused("platform Reference"):
        Simulation(topology, system, langevin(), REFERENCE)
    force_of(system, openmm.NonbondedForce).setReciprocalSpaceForceGroup(3)
    simulation = start(*water)
    with refused("force groups"):
        simulation.context.getState(energy=True, groups={0})
    simulation.integrator.setIntegrationForceGroups({0})
    with refused("setIntegrationForceGroups"):
        simulation.step(1)
    with refused("in pieces"):
        start(topology, system, np.array(positions) % 1.6).step(1)
    system.addForce(openmm.MonteCarloBarostat(1, 300))
    with refused("at 300 K with an integrator whose temperature is 350 K"):
        start(*water, langevin(350)).step(1)
    force_of(system, openmm.NonbondedForce).addException(*neighbours(positions, 2), 0, 1, 0)
    with refused("between the molecules"):
        start(*water, langevin()).step(1)
    force_of(system, openmm.NonbondedForce).setNonbondedMethod(openmm.NonbondedForce.CutoffPeriodic)
    force_of(system, openmm.NonbondedForce).addException(*neighbours(positions, 90)[::89], 0, 1, 0)
    with refused("beyond the cut-off"):
        start(*water, langevin()).step(1)


def test_a_site_between_distant_particles_is_refused(water):
    topology, system, positions = water
    system.setVirtualSite(
        system.addParticle(0), openmm.TwoParticleAverageSite(*neighbours(positions, 120)[::119], 0.5, 0.5)
    )
    force_of(system, openmm.NonbondedForce).addParticle(0, 0.1, 0)
    with pytest.raises(saltus.UnsupportedError, match="a virtual site that spans half the box"):
        start(topology, system, [*positions, positions[0]]).step(1)


def dimer():
    system = openmm.System()
    system.setDefaultPeriodicBoxVectors([2, 0, 0], [0, 2, 0], [0, 0, 2])
    pairs = openmm.NonbondedForce()
    pairs.setNonbondedMethod(pairs.CutoffPeriodic)
    pairs.setCutoffDistance(0.5)
    for _ in range(2):
        system.addParticle(40)
        pairs.addParticle(0, 0.3, 0.1)
    system.addForce(pairs)
    return system


def test_a_restrained_atom_that_strays_half_a_box_ends_the_run():
    system = dimer()
    add(system, openmm.CustomExternalForce("1e-3*((x-1)^2+(y-1)^2+(z-1)^2)"), ("", "addParticle"), (0,))
    simulation = start(app.Topology(), system, [[1, 1, 1], [0, 0, 0]], openmm.VerletIntegrator(0.005))
    simulation.context.setVelocities([[0.5, 0, 0], [0, 0, 0]])
    simulation.step(100)
    with pytest.raises(saltus.UnsupportedError, match="spans half the box"):
        simulation.step(500)


def test_positions_are_taken_in_any_unit_and_form(water):
    context, x = start(*water).context, np.array(water[2])
    rows = [openmm.Vec3(*row) for row in 10 * x]
    by_row = [row * unit.angstrom for row in rows]
    for given in rows * unit.angstrom, by_row, [list(row) for row in by_row], unit.Quantity(10 * x, unit.angstrom), x:
        context.setPositions(given)
        np.testing.assert_allclose(numbers(context.getState(positions=True).getPositions(asNumpy=True)), x, rtol=1e-14)


def test_an_integrator_serves_one_simulation(water):
    own = start(*water)
    for kind in Simulation, app.Simulation:
        with pytest.raises(openmm.OpenMMException, match="already bound"):
            kind(own.topology, own.system, own.integrator)


@pytest.mark.parametrize("frozen", [[], [0, 1, 2]])
def test_verlet_follows_openmms_trajectory_out_of_the_box(water, frozen):
    topology, system, positions = water
    force_of(system, openmm.NonbondedForce).setNonbondedMethod(openmm.NonbondedForce.Ewald)
    force_of(system, openmm.NonbondedForce).setEwaldErrorTolerance(1e-5)
    for atom in frozen:
        system.setParticleMass(atom, 0)
    positions = np.array(positions) + (np.arange(len(positions)) // 3 % 5 - 2)[:, None] * [1.6, 0, -3.2]
    theirs = app.Simulation(topology, system, openmm.VerletIntegrator(0.001), REFERENCE)
    theirs.integrator.setConstraintTolerance(1e-8)
    theirs.context.setPositions(positions)
    theirs.context.applyConstraints(1e-8)
    theirs.context.setVelocitiesToTemperature(300, 1)
    theirs.step(1)
    own = start(*water)
    own.context.setState(theirs.context.getState(positions=True, velocities=True))
    for each in own, theirs:
        each.step(10)
        each.integrator.setStepSize(0.0005)
        each.integrator.step(4)
    for wraps in False, True:
        np.testing.assert_allclose(*(positions_of(each, enforcePeriodicBox=wraps) for each in (own, theirs)), atol=3e-5)
    assert own.currentStep == 15 and numbers(own.context.getTime()) == pytest.approx(0.013)
    kinetic = [numbers(each.context.getState(energy=True).getKineticEnergy()) for each in (own, theirs)]
    assert kinetic[0] == pytest.approx(kinetic[1], rel=3e-3)


@pytest.fixture
def quick_water(water):
    force_of(water[1], openmm.NonbondedForce).setEwaldErrorTolerance(5e-4)
    return water


def test_velocities_lack_the_noise_that_openmms_keep_along_constraints(quick_water):
    """At this friction it makes OpenMM's 12 K too hot. The means' standard errors are under 1 K."""
    topology, system, positions = quick_water
    integrators = [openmm.LangevinMiddleIntegrator(300, 100, 0.002) for _ in range(2)]
    for integrator in integrators:
        integrator.setRandomNumberSeed(1)
    own = start(topology, system, positions, integrators[0]).context
    gas = copy.deepcopy(system)
    while gas.getNumForces():
        gas.removeForce(0)
    theirs = openmm.Context(gas, integrators[1], REFERENCE)
    theirs.setPositions(positions)
    for context, integrator in zip((own, theirs), integrators, strict=True):
        temperature, samples = thermometer(context), []
        integrator.step(500)
        for _ in range(500):
            integrator.step(4)
            samples.append(temperature(context.getState(energy=True)))
        assert np.mean(samples) == pytest.approx(300, abs=4)


def test_molecules_wander_on(quick_water):
    topology, system, positions = quick_water
    system.removeForce([type(each) for each in system.getForces()].index(openmm.CMMotionRemover))
    simulation = start(topology, system, positions, openmm.VerletIntegrator(0.002))
    simulation.minimizeEnergy(maxIterations=20)
    positions = positions_of(simulation)
    simulation.context.setVelocities(np.tile([0.8, 0, -0.8], (len(positions), 1)))
    simulation.step(1200)
    masses = np.array([numbers(system.getParticleMass(n)) for n in range(len(positions))])
    assert np.average(positions_of(simulation) - positions, 0, masses) == pytest.approx([1.92, 0, -1.92], abs=0.01)


@pytest.mark.parametrize(
    ("barostat", "moves"),
    [
        (openmm.MonteCarloBarostat(1, 300), "aaa"),
        (openmm.MonteCarloMembraneBarostat(1, 100, 300, 0, 0), "aab"),
        (openmm.MonteCarloMembraneBarostat(1, 0, 300, 0, 1), "aa-"),
        (openmm.MonteCarloAnisotropicBarostat(openmm.Vec3(1, 1, 1), 300, False, False, True), "--a"),
        (openmm.MonteCarloAnisotropicBarostat(openmm.Vec3(1, 1, 1), 300, True, False, True), "a-b"),
        (openmm.MonteCarloBarostat(1, 300, 0), "---"),
    ],
)
def test_barostats_move_their_own_axes(quick_water, barostat, moves):
    quick_water[1].addForce(copy.deepcopy(barostat))
    simulation = start(*quick_water, langevin())
    simulation.step(60)
    edges = numbers(simulation.context.getState().getPeriodicBoxVectors(asNumpy=True)).diagonal()
    letters = {np.float32(1.6): "-"}
    assert "".join(letters.setdefault(np.float32(each), "abc"[len(letters) - 1]) for each in edges) == moves


def test_the_barostats_seed_counts(quick_water):
    barostat = openmm.MonteCarloBarostat(1, 300)
    quick_water[1].addForce(barostat)
    volumes = []
    for seed in 1, 1, 2:
        barostat.setRandomNumberSeed(seed)
        integrator = langevin()
        integrator.setRandomNumberSeed(7)
        simulation = start(*quick_water, integrator)
        simulation.step(30)
        volumes.append(simulation.context.getState().getPeriodicBoxVolume())
    assert volumes[0] == volumes[1] != volumes[2]


def test_a_script_that_cools_water_gets_the_ewald_sum_of_cold_water(quick_water):
    def forces_at(temperature: float, first: float) -> np.ndarray:
        simulation = start(*quick_water, langevin(first))
        simulation.step(1)
        simulation.integrator.setTemperature(temperature)
        simulation.step(1)
        simulation.context.setPositions(quick_water[2])
        forces = simulation.context.getState(forces=True).getForces(asNumpy=True)
        return forces.value_in_unit_system(unit.md_unit_system)

    warm, cold = forces_at(300, first=300), forces_at(250, first=250)
    gap = np.std(warm - cold)
    assert np.std(forces_at(280, first=300) - warm) < 0.1 * gap
    assert np.std(forces_at(250, first=300) - cold) < 0.1 * gap


def test_checkpoints_repeat_the_bits_and_states_go_to_openmm(quick_water):
    topology, system, _ = quick_water
    system.addForce(openmm.MonteCarloBarostat(1 * unit.atmosphere, 300))
    simulation = start(*quick_water, langevin())
    simulation.context.setVelocitiesToTemperature(300 * unit.kelvin, 5)
    simulation.step(20)
    simulation.integrator.setTemperature(320)
    simulation.context.setParameter("MonteCarloTemperature", 320 * unit.kelvin)
    simulation.reporters.append(app.CheckpointReporter("own.chk", 47))
    simulation.step(40)
    second = Simulation(topology, system, langevin(320), device=DEVICE, threads=1)
    second.loadCheckpoint("own.chk")
    second.step(13)
    assert second.currentStep == 60 and np.array_equal(positions_of(second), positions_of(simulation))

    simulation.context.setParameter("MonteCarloPressure", 2 * unit.atmosphere)
    simulation.saveState("own.xml")
    theirs = app.Simulation(topology, system, langevin(), REFERENCE, state="own.xml")
    assert np.array_equal(positions_of(theirs), positions_of(simulation)) and theirs.currentStep == 60
    assert theirs.context.getParameter("MonteCarloPressure") == pytest.approx(2.0265)
    kinetic = [each.context.getState(energy=True).getKineticEnergy() for each in (simulation, theirs)]
    assert kinetic[0] / kinetic[1] == pytest.approx(1, abs=1e-4)
    with pytest.raises(saltus.UnsupportedError, match="not Saltus's"):
        simulation.loadCheckpoint(io.BytesIO(theirs.context.createCheckpoint()))


def restrain(system, positions):
    force = openmm.CustomExternalForce("k*periodicdistance(x,y,z,x0,y0,z0)^2")
    force.addGlobalParameter("k", 1000)
    return add(system, force, ("addPerParticleParameter", "addParticle", "x0", "y0", "z0"), (0, positions[0]))


@pytest.mark.filterwarnings("error")
def test_a_checkpoint_goes_on_to_a_stage_with_other_forces(quick_water):
    topology, system, positions = quick_water
    free = start(topology, system, positions, langevin())
    restrain(system, positions)
    system.addForce(openmm.MonteCarloBarostat(1, 300))
    held = start(topology, system, positions, langevin())
    held.step(37)
    checkpoint, box = held.context.createCheckpoint(), held.context.getState().getPeriodicBoxVolume()
    with pytest.raises(openmm.OpenMMException, match="damaged"):
        free.context.loadCheckpoint(checkpoint[:-100])
    free.context.loadCheckpoint(checkpoint)
    assert np.array_equal(positions_of(free), positions_of(held))
    free.step(30)
    assert free.currentStep == 67 and free.context.getState().getPeriodicBoxVolume() == box


def test_an_update_takes_the_terms_of_that_force_alone(water):
    _, system, positions = water
    restraint, standard = restrain(system, positions), force_of(system, openmm.NonbondedForce)
    own, exact = start(*water).context, reference(system, positions)
    restraint.setParticleParameters(0, 0, np.add(positions[0], 0.3))
    restraint.setEnergyFunction("0")
    standard.setParticleParameters(3, -0.4, 0.3, 2)
    for context in own, exact:
        context.setParameter("k", 4000)
    for force in restraint, standard:
        for context in own, exact:
            force.updateParametersInContext(context)
        energy, forces = errors(system, *(each.getState(energy=True, forces=True) for each in (own, exact)))
        assert energy < 1e-5 and forces < 1e-4
    with pytest.raises(openmm.OpenMMException, match="Call reinitialize"):
        restrain(system, positions).updateParametersInContext(own)
    with pytest.raises(saltus.UnsupportedError, match=r"NonbondedForce\.getPMEParametersInContext"):
        standard.getPMEParametersInContext(own)


def test_a_context_serves_without_a_simulation(quick_water):
    _, system, positions = quick_water
    context = Context(system, langevin(), openmm.Platform.getPlatformByName("CPU"), {"Threads": "1"})
    assert context.getMolecules()[1] == (3, 4, 5) and context.getPlatform().getPropertyNames() == ()
    context.setPositions(positions)
    before = context.getState(energy=True).getPotentialEnergy()
    openmm.LocalEnergyMinimizer.minimize(context, 0, 5)
    assert context.getState(energy=True).getPotentialEnergy() < before
    context.setVelocitiesToTemperature(300, np.int32(1))
    context.getIntegrator().setStepSize(0.05)
    with pytest.raises(openmm.OpenMMException, match="blew up") as failure:
        context.getIntegrator().step(100)
    assert isinstance(failure.value, saltus.UnstableError)


def test_openmm_takes_a_state_and_a_script_cannot_change_one(quick_water):
    own, exact = start(*quick_water), reference(*quick_water[1:])
    own.step(2)
    x, state = positions_of(own), own.context.getState(positions=True)
    exact.setState(state)
    text = openmm.XmlSerializer.serialize(state)
    others = openmm.XmlSerializer.deserialize(text), pickle.loads(pickle.dumps(state)), exact.getState(positions=True)
    for each in state, *others:
        each.getPositions(asNumpy=True)[0] += np.ones(3) * unit.nanometer
        own.step(1)
        own.context.setState(each)
        assert np.array_equal(positions_of(own), x) and own.currentStep == 2


def test_a_system_may_change_for_another_simulation(quick_water):
    topology, system, positions = quick_water
    place = system.addForce(openmm.MonteCarloBarostat(1, 300))
    simulation = start(*quick_water, langevin())
    system.getForce(place).setFrequency(0)
    simulation.step(30)
    volume = simulation.context.getState().getPeriodicBoxVolume()
    assert numbers(volume) == pytest.approx(1.6**3)
    system.getForce(place).setFrequency(25)
    simulation.step(1)
    system.removeForce(place)
    in_its_memory = [openmm.MonteCarloBarostat(1, 300, 0) for _ in range(50)]
    simulation.step(len(in_its_memory))
    assert simulation.context.getState().getPeriodicBoxVolume() != volume

    system.addParticle(40)
    force_of(system, openmm.NonbondedForce).addParticle(0, 0.1, 0)
    simulation.context.reinitialize()
    simulation.context.setPositions([*positions, [0, 0, 0]])
    simulation.step(1)
    assert len(positions_of(simulation)) == topology.getNumAtoms() + 1


def test_a_larger_box_gets_a_mesh_of_its_own(water):
    own = start(*water).context
    own.getState(energy=True)
    own.setPeriodicBoxVectors(*2.4 * np.eye(3))
    water[1].setDefaultPeriodicBoxVectors(*2.4 * np.eye(3))
    states = (each.getState(energy=True, forces=True) for each in (own, reference(*water[1:])))
    energy, forces = errors(water[1], *states)
    assert energy < 1e-5 and forces < 1e-4


def test_frames_that_are_written_beside_the_steps_are_the_same_and_in_time(quick_water, tmp_path):
    class Watcher:
        def describeNextReport(self, simulation):
            return {"steps": self.interval - simulation.currentStep % self.interval, "include": []}

        def report(self, simulation, state):
            frames = int.from_bytes((tmp_path / f"{self.interval}.dcd").read_bytes()[8:12], "little")
            assert frames == simulation.currentStep // 5

    for interval in 5, 15:
        simulation, watcher = start(*quick_water), Watcher()
        watcher.interval = interval
        simulation.reporters += [app.DCDReporter(str(tmp_path / f"{interval}.dcd"), 5), watcher]
        simulation.step(40)
    every, some = ((tmp_path / f"{interval}.dcd").read_bytes()[276:] for interval in (5, 15))  # after the date
    assert every == some
    simulation.reporters[0]._out.close()
    with pytest.raises(ValueError, match="closed file"):
        simulation.step(30)


@pytest.mark.parametrize("last", [10, 30])
def test_ctrl_c_at_the_step_of_a_report_does_not_lose_it(quick_water, monkeypatch, last):
    simulation, advance, log = start(*quick_water), saltus.Simulation._advance, io.StringIO()

    def interrupted(self, count):
        advance(self, count)
        if self.step_number == 10:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(saltus.Simulation, "_advance", interrupted)
    simulation.reporters.append(app.StateDataReporter(log, 5, step=True))
    with pytest.raises(KeyboardInterrupt):
        simulation.step(last)
    assert simulation.currentStep == 10
    simulation.step(10)
    assert log.getvalue().split()[1:] == ["5", "10", "15", "20"]


def test_a_reporter_may_step_and_change_the_integrator(quick_water):
    class Switcher:
        def describeNextReport(self, simulation):
            return {"steps": 2 if simulation.currentStep == 0 else 100, "include": []}

        def report(self, simulation, state):
            for dt in 0.0005, 0.002:
                simulation.integrator.setStepSize(dt)
                simulation.integrator.step(3)

    inside, outside = start(*quick_water), start(*quick_water)
    inside.reporters.append(Switcher())
    inside.step(10)
    outside.step(2)
    Switcher().report(outside, None)
    outside.step(2)
    assert numbers(inside.context.getTime()) == pytest.approx(2 * 0.001 + 3 * 0.0005 + 5 * 0.002)
    assert np.array_equal(positions_of(inside), positions_of(outside))


def test_reinitialize_repeats_the_random_numbers_of_a_seed(quick_water):
    integrator = langevin()
    integrator.setRandomNumberSeed(7)
    simulation = start(*quick_water, integrator)
    simulation.step(5)
    first = positions_of(simulation)
    simulation.context.reinitialize()
    simulation.context.setPositions(quick_water[2])
    simulation.step(5)
    assert np.array_equal(positions_of(simulation), first)


def test_a_checkpoint_holds_atoms_that_overlap(quick_water):
    topology, system, x = *quick_water[:2], np.array(quick_water[2])
    first, second = start(*quick_water), Simulation(topology, system, langevin(), device=DEVICE, threads=1)
    first.step(3)
    x[3:6] += x[0] - x[3] + [0.1, 0, 0]
    first.context.setPositions(x)
    second.context.loadCheckpoint(first.context.createCheckpoint())
    np.testing.assert_allclose(positions_of(second), x, atol=1e-6)
    velocities = (numbers(each.context.getState(velocities=True).getVelocities(True)) for each in (first, second))
    assert np.array_equal(*velocities)
    second.minimizeEnergy(maxIterations=30)
    second.step(2)
    assert second.currentStep == 5


def test_only_bonds_join_the_molecules_that_are_put_in_the_box(quick_water):
    topology, system, x = *quick_water[:2], np.array(quick_water[2])
    a, b, c, d = neighbours(x, 4)
    add(system, openmm.HarmonicAngleForce(), ("", "addAngle"), (a + 1, a, b, 1, 10))
    add(system, openmm.CustomBondForce("0*r^2"), ("", "addBond"), (c, d))
    for force in system.getForces()[-2:]:
        force.setUsesPeriodicBoundaryConditions(True)
    for atom in b, d:
        x[atom : atom + 3] += [3.2, 0, -1.6]
    wanted = reference(system, x).getState(positions=True, enforcePeriodicBox=True).getPositions(asNumpy=True)
    own = positions_of(start(topology, system, x), enforcePeriodicBox=True)
    np.testing.assert_allclose(own, numbers(wanted), atol=1e-6)


def test_particles_that_a_periodic_term_joins_wander_apart():
    system = dimer()
    add(system, openmm.CustomBondForce("1e-3*r^2"), ("", "addBond"), (0, 1)).setUsesPeriodicBoundaryConditions(True)
    simulation = start(app.Topology(), system, [[0, 0, 0], [0.6, 0, 0]], openmm.VerletIntegrator(0.005))
    simulation.context.setVelocities([[0, 0, 0], [0.5, 0, 0]])
    simulation.step(300)
    assert positions_of(simulation)[1] == pytest.approx([1.35, 0, 0], abs=1e-3)


def test_a_harmonic_dihedral_is_refused_beyond_its_jump(water):
    topology, system, x = *water[:2], np.array(water[2])
    four = neighbours(x, 4)
    probe = openmm.System()
    for _ in x:
        probe.addParticle(1)
    add(probe, openmm.CustomTorsionForce("theta"), ("", "addTorsion"), four)
    theta = numbers(reference(probe, x).getState(energy=True).getPotentialEnergy())
    force = add(system, openmm.CustomTorsionForce("k*(theta-theta0)^2"), ("", "addTorsion"), four)
    force.addGlobalParameter("k", 500 / theta**2)
    force.addGlobalParameter("theta0", theta / 2)
    near, far = (theta - np.sign(theta) * (np.pi + share * abs(theta)) for share in (-0.1, 0.1))
    assert_agrees(topology, system, x, theta0=near)
    context = start(topology, system, x).context
    context.setParameter("theta0", far)
    with pytest.raises(saltus.UnsupportedError, match="over 180 degrees from its minimum"):
        context.getState(energy=True)


def test_constrained_angles_are_refused_only_in_a_large_molecule(cached_drop):
    built, field = cached_drop
    with pytest.raises(saltus.UnsupportedError, match="HAngles"):
        start(built.topology, field.createSystem(built.topology, app.PME, 0.9, app.HAngles), built.positions)
    short = app.Modeller(built.topology, built.positions)
    short.delete(list(short.topology.residues())[4:])
    for each, constraints in (built, app.AllBonds), (short, app.HAngles):
        system = field.createSystem(each.topology, app.PME, 0.9, constraints, ignoreExternalBonds=each is short)
        simulation = start(each.topology, system, each.positions)
        simulation.step(2)
        x = positions_of(simulation)
        for a, b, length in map(system.getConstraintParameters, range(system.getNumConstraints())):
            assert np.linalg.norm(x[a] - x[b]) == pytest.approx(numbers(length), rel=3e-5)


def test_forces_that_share_a_setting(quick_water):
    topology, system, positions = quick_water
    restrain(system, np.add(positions, 0.3))
    once = start(*quick_water)
    system.addForce(openmm.CMMotionRemover(1000))
    twice = start(*quick_water)
    for each in once, twice:
        each.step(5)
    assert np.array_equal(positions_of(once), positions_of(twice))
    restrain(system, np.add(positions, 0.3)).setGlobalParameterDefaultValue(0, 10)
    with pytest.raises(openmm.OpenMMException, match="different defaults for the global parameter k"):
        start(topology, system, positions)


def test_a_script_changes_one_line(cached_water, capsys, tmp_path):
    topology, _, positions = cached_water
    with open("input.pdb", "w") as file:
        app.PDBFile.writeFile(topology, positions, file)
    (tmp_path / "script.py").write_text(
        """
from openmm.app import *
from openmm import *
from openmm.unit import *
from sys import stdout
from saltus.openmm import Simulation

pdb = PDBFile("input.pdb")
system = ForceField("amber14/tip3pfb.xml").createSystem(pdb.topology, PME, 0.7 * nanometer, HBonds)
simulation = Simulation(pdb.topology, system, LangevinMiddleIntegrator(300 * kelvin, 20 / picosecond, 4 * femtosecond))
simulation.context.setPositions(pdb.positions)
simulation.minimizeEnergy()
simulation.reporters += [PDBReporter("output.pdb", 200), DCDReporter("output.dcd", 200), XTCReporter("output.xtc", 200)]
simulation.reporters.append(StateDataReporter(stdout, 25, step=True, potentialEnergy=True, temperature=True, density=True))
simulation.step(400)
simulation.reporters.clear()
"""
    )
    runpy.run_path("script.py")
    step, potential, kelvin, density = np.loadtxt(io.StringIO(capsys.readouterr().out), delimiter=",").T
    assert step.tolist() == list(range(25, 401, 25)) and kelvin[6:].mean() == pytest.approx(300, abs=30)
    assert -52 < potential[-1] / topology.getNumResidues() < -42 and 0.8 < density[0] < 1.05
    frames = app.PDBFile("output.pdb")
    x = numbers(frames.getPositions(asNumpy=True, frame=1))
    np.testing.assert_allclose(np.linalg.norm(x[::3] - x[1::3], axis=1), 0.1012, atol=3e-4)
