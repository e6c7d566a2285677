"""Systems that OpenMM builds from its own files, and their comparison with its Reference platform."""

from pathlib import Path

import numpy as np
import openmm
from openmm import app, unit

DATA = Path(app.__file__).parent / "data"
REFERENCE = openmm.Platform.getPlatformByName("Reference")


def numbers(quantity):
    return quantity.value_in_unit_system(unit.md_unit_system)


def solvated(files, edge, model="tip3p", shape="cube", protein=True, **options):
    """The villin headpiece, or nothing, in water."""
    source, field = app.PDBFile(str(DATA / "test.pdb")), app.ForceField(*files)
    built = app.Modeller(source.topology, source.positions)
    built.delete([each for each in built.topology.residues() if not protein or each.name in ("HOH", "Cl", "CL")])
    third = {"cube": (0, 0, 1), "dodecahedron": (0.5, 0.5, 0.5**0.5)}[shape]
    box = [openmm.Vec3(*row) * edge for row in ((1, 0, 0), (0, 1, 0), third)]
    built.addSolvent(field, model, boxVectors=box, neutralize=False)
    defaults = {"nonbondedMethod": app.PME, "nonbondedCutoff": 0.9, "constraints": app.HBonds}
    return built.topology, field.createSystem(built.topology, **defaults | options), built.positions


def force_of(system, kind):
    return next(each for each in system.getForces() if isinstance(each, kind))


def thermometer(context):
    """Gives the temperature of a State, in a Langevin-middle run. OpenMM's own velocities keep half of the last step's noise along
    each constraint, whose variance is (1 - exp(-2 friction dt)) kT / m. That motion moves no atom, so it is left out."""
    system, integrator = context.getSystem(), context.getIntegrator()
    atoms = sum(numbers(system.getParticleMass(i)) > 0 for i in range(system.getNumParticles()))
    removes_motion = any(isinstance(each, openmm.CMMotionRemover) for each in system.getForces())
    freedom = 3 * (atoms - removes_motion) - system.getNumConstraints()
    noise = -np.expm1(-2 * integrator.getFriction() * integrator.getStepSize()) * numbers(integrator.getTemperature())
    excess = noise / 4 * system.getNumConstraints() if isinstance(context, openmm.Context) else 0
    return lambda state: (2 * numbers(state.getKineticEnergy() / unit.MOLAR_GAS_CONSTANT_R) - excess) / freedom


def reference(system, positions):
    context = openmm.Context(system, openmm.VerletIntegrator(0.001), REFERENCE)
    context.setPositions(positions)
    context.computeVirtualSites()
    return context


def errors(system, state, exact):
    """Of the energy over its size, and of the forces over their root mean square. OpenMM leaves a site its force."""
    real = [not system.isVirtualSite(i) for i in range(system.getNumParticles())]
    own, wanted = (numbers(each.getForces(asNumpy=True))[real] for each in (state, exact))
    energy = abs(state.getPotentialEnergy() / exact.getPotentialEnergy() - 1)
    return energy, np.linalg.norm(own - wanted) / np.linalg.norm(wanted)
