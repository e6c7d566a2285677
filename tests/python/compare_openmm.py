"""Holds the energies and forces of saltus.openmm to OpenMM's Reference platform: compare_openmm.py [DEVICE]

It takes minutes, so CI does not run it.
"""

import importlib.util
import sys

import numpy as np
import openmm
from openmm import app
from openmm_systems import DATA, errors, force_of, numbers, reference, solvated

from saltus.openmm import Simulation

AMBER = ["amber14/protein.ff14SB.xml", "amber14/tip3p.xml"]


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


if __name__ == "__main__":
    sys.exit(not forces([*sys.argv[1:], "auto"][0]))
