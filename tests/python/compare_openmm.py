"""Holds saltus.openmm to OpenMM. It takes minutes, so CI does not run it.

compare_openmm.py forces [DEVICE]               energies and forces of each system, against the Reference platform
compare_openmm.py ensemble SYSTEM PS [DEVICE]   means of one of them at 1 bar, against OpenMM's fastest platform
"""

import importlib.util
import sys

import numpy as np
import openmm
from openmm import app
from openmm_systems import DATA, errors, force_of, numbers, reference, solvated

from saltus.openmm import Simulation

AMBER = ["amber14/protein.ff14SB.xml", "amber14/tip3p.xml"]
STEP, STEPS_A_SAMPLE, BLOCKS = 0.002, 100, 10


def membrane():
    source = app.PDBFile(str(DATA / "POPC.pdb"))
    field = app.ForceField("charmm36.xml", "charmm36/water.xml")
    system = field.createSystem(source.topology, app.PME, 1.2, app.HBonds, switchDistance=1.0)
    return source.topology, system, source.positions


def ligands():
    """Three small molecules in OPC water, by OpenFF's Sage, which come from conda-forge."""
    from openff import toolkit

    solutes = [toolkit.Molecule.from_smiles(each) for each in ("CC(=O)Nc1ccc(O)cc1", "ClCC#N", "c1ccncc1")]
    places = []
    for n, each in enumerate(solutes):
        each.generate_conformers(n_conformers=1)
        each.assign_partial_charges("mmff94")
        x = each.conformers[0].m_as("nanometer")
        places.append(x - x.mean(axis=0) + 0.5 + n)
    waters = np.reshape(numbers(solvated(AMBER, 3, protein=False)[2]), (-1, 3, 3))
    waters = waters - waters.min(axis=(0, 1))
    waters = waters[np.linalg.norm(waters[:, :1] - np.vstack(places), axis=2).min(axis=1) > 0.3]
    topology = toolkit.Topology.from_molecules(solutes + [toolkit.Molecule.from_smiles("O")] * len(waters))
    topology.box_vectors = toolkit.Quantity(3 * np.eye(3), "nanometer")
    field = toolkit.ForceField("openff-2.2.1.offxml", "opc.offxml")
    made = field.create_interchange(topology, charge_from_molecules=solutes)
    sites = np.zeros((len(waters), 3))
    return made.to_openmm_topology(), made.to_openmm_system(), np.vstack([*places, *waters, sites])


SYSTEMS = {
    "protein": lambda: solvated(AMBER, 4.4),
    "membrane": membrane,
    "water": lambda: solvated(["amber14/tip4pew.xml"], 3, "tip4pew", protein=False),
    "triclinic": lambda: solvated(["amber19-all.xml", "amber19/tip3p.xml"], 4.6, shape="dodecahedron"),
} | ({"OpenFF": ligands} if importlib.util.find_spec("openff") else {})


def forces(device):
    """With a converged Ewald sum on both sides; and each side's error at OpenMM's default tolerance."""
    print(f"{'':20}{'atoms':>7}{'converged':>20}{'Saltus at 5e-4':>20}{'OpenMM at 5e-4':>20}")
    passed = True
    for name, build in SYSTEMS.items():
        topology, system, positions = build()
        positions = reference(system, positions).getState(positions=True).getPositions()
        states = []
        for tolerance in 1e-7, 5e-4:
            force_of(system, openmm.NonbondedForce).setEwaldErrorTolerance(tolerance)
            own = Simulation(topology, system, openmm.VerletIntegrator(0.001), device=device).context
            own.setPositions(positions)
            states += [each.getState(energy=True, forces=True) for each in (own, reference(system, positions))]
        tight, loose, theirs = (errors(system, states[n], states[1]) for n in (0, 2, 3))
        print(f"{name:20}{len(positions):7}", *(f"{each:9.1e}" for each in (*tight, *loose, *theirs)), flush=True)
        passed &= tight[0] < 1e-5 and tight[1] < 1e-4 and loose[1] < theirs[1]
    return passed


def sample(simulation, count):
    """Rows of the temperature, the density and the potential energy."""
    system = simulation.system
    masses = np.array([numbers(system.getParticleMass(i)) for i in range(system.getNumParticles())])
    freedom = 3 * np.count_nonzero(masses) - system.getNumConstraints() - 3
    for _ in range(count):
        simulation.step(STEPS_A_SAMPLE)
        state = simulation.context.getState(energy=True)
        kelvin = 2 * numbers(state.getKineticEnergy()) / freedom / 8.314462618e-3
        density = 1.66053907 * masses.sum() / numbers(state.getPeriodicBoxVolume())
        yield kelvin, density, numbers(state.getPotentialEnergy())


def report_means(name, simulation, picoseconds):
    """After a tenth as long. Returns the means and their variances."""
    each = round(picoseconds / STEP / STEPS_A_SAMPLE / BLOCKS)
    blocks = np.reshape(list(sample(simulation, (BLOCKS + 1) * each)), (-1, each, 3)).mean(axis=1)[1:]
    means, variances = blocks.mean(axis=0), blocks.var(axis=0, ddof=1) / BLOCKS
    columns = zip(means, np.sqrt(variances), ["K", "g/l", "kJ/mol"], strict=True)
    label = f"{name:10}{simulation.context.getPlatform().getName():8}"
    print(label, *(f"{mean:11.2f} +- {error:.2f} {unit}" for mean, error, unit in columns), flush=True)
    return means, variances


def langevin():
    return openmm.LangevinMiddleIntegrator(300, 2, STEP)


def equilibrated(name, picoseconds, device):
    topology, system, positions = SYSTEMS[name]()
    flat = openmm.MonteCarloMembraneBarostat
    system.addForce(
        flat(1, 0, 300, flat.XYIsotropic, flat.ZFree) if name == "membrane" else openmm.MonteCarloBarostat(1, 300)
    )
    simulation = Simulation(topology, system, langevin(), device=device)
    simulation.context.setPositions(positions)
    simulation.minimizeEnergy(maxIterations=100)
    simulation.context.setVelocitiesToTemperature(300)
    simulation.step(round(picoseconds / STEP))
    return simulation


def ensemble(name, picoseconds, device):
    """Saltus equilibrates for half as long, and both go on from there."""
    own = equilibrated(name, picoseconds / 2, device)
    theirs = app.Simulation(own.topology, own.system, langevin())
    theirs.context.setState(own.context.getState(positions=True, velocities=True).toOpenMM())
    (mean, variance), (other, others_variance) = (report_means(name, each, picoseconds) for each in (own, theirs))
    return np.all((mean - other) ** 2 < 9 * (variance + others_variance))


if __name__ == "__main__":
    words = [*sys.argv[1:], "auto"]
    sys.exit(not (forces(words[1]) if words[0] == "forces" else ensemble(words[1], float(words[2]), words[3])))
