#!/usr/bin/env python3
"""Times a script with the settings and reporters of the first example in OpenMM's user guide.

`make FILE.pdb` writes its input: OpenMM's villin in water, about 24,000 atoms. `saltus FILE.pdb` and `openmm FILE.pdb` run it.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

FORCE_FIELD = "amber19-all.xml", "amber19/tip3pfb.xml"


def make(name: str) -> None:
    from openmm import Vec3, app

    source = app.PDBFile(str(Path(app.__file__).parent / "data/test.pdb"))
    built = app.Modeller(source.topology, source.positions)
    built.delete([each for each in built.topology.residues() if each.name in ("HOH", "Cl", "CL")])
    built.addSolvent(app.ForceField(*FORCE_FIELD), boxSize=Vec3(6.27, 6.27, 6.27))
    app.PDBFile.writeFile(built.topology, built.positions, name)


def run(engine: str, name: str, steps: int, folder: str) -> None:
    """The clock starts before OpenMM is imported."""
    clock = [time.monotonic()]

    def lap(label: str) -> float:
        clock.append(time.monotonic())
        print(f"{label:42}{clock[-1] - clock[-2]:7.2f} s, at {clock[-1] - clock[0]:6.2f} s", file=sys.stderr)
        return clock[-1] - clock[-2]

    import openmm
    from openmm import app, unit

    if engine == "saltus":
        from saltus.openmm import Simulation
    else:
        Simulation = app.Simulation  # type: ignore[misc]
    pdb = app.PDBFile(name)
    system = app.ForceField(*FORCE_FIELD).createSystem(pdb.topology, app.PME, 1 * unit.nanometer, app.HBonds)
    lap(f"OpenMM builds {system.getNumParticles()} atoms")
    integrator = openmm.LangevinMiddleIntegrator(300 * unit.kelvin, 1 / unit.picosecond, 0.004 * unit.picosecond)
    simulation = Simulation(pdb.topology, system, integrator)
    simulation.context.setPositions(pdb.positions)
    lap(f"Simulation, on {simulation.context.getPlatform().getName()}")
    simulation.minimizeEnergy()
    lap("minimizeEnergy")
    simulation.reporters.append(app.DCDReporter(f"{folder}/output.dcd", 1000))
    simulation.reporters.append(app.StateDataReporter(sys.stdout, 1000, step=True, potentialEnergy=True, temperature=True))
    simulation.step(1)
    lap("step 1")
    for count in steps - 1, steps:
        simulation.step(count)
        print(f"{count * 0.004 * 86.4 / lap(f'{count} more steps'):49.0f} ns/day", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=("make", "saltus", "openmm"))
    parser.add_argument("pdb")
    parser.add_argument("--steps", type=int, default=10000, help="they are taken twice")
    given = parser.parse_args()
    if given.command == "make":
        return make(given.pdb)
    with tempfile.TemporaryDirectory() as folder:
        run(given.command, given.pdb, given.steps, folder)


if __name__ == "__main__":
    main()
