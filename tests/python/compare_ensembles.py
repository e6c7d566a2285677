"""Holds the mean temperature, density and potential energy of saltus.openmm to OpenMM's, at 300 K and 1 bar.

`build FOLDER` writes compare_openmm.py's systems, minimised. `run FOLDER` simulates all of them with both programs,
each in a process of its own. Saltus equilibrates, and both go on from there. They set themselves up side by side, but
take turns to step: on a GPU that another process keeps busy, each of OpenMM's steps waits for milliseconds.
"""

import argparse
import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import openmm
from compare_openmm import SYSTEMS
from openmm_systems import numbers, thermometer

from saltus.openmm import Context, Simulation

NAMES = "protein", "membrane", "water", "triclinic"
KELVIN, STEP, STEPS_A_SAMPLE, SAMPLES_A_TURN, BLOCKS = 300, 0.002, 250, 4, 10
PICOSECONDS_A_SAMPLE = STEP * STEPS_A_SAMPLE
# A difference may be this many times its standard error. Of twelve, each with 18 degrees of freedom, one is beyond it
# by chance in 3% of all runs.
MOST_ERRORS = 3.5


def langevin():
    return openmm.LangevinMiddleIntegrator(KELVIN, 2, STEP)


def state_of(context):
    state = context.getState(positions=True, velocities=True)
    parts = {"box": state.getPeriodicBoxVectors, "positions": state.getPositions, "velocities": state.getVelocities}
    return {name: numbers(part(asNumpy=True)) for name, part in parts.items()}


def place(context, state):
    context.setPeriodicBoxVectors(*state["box"].tolist())
    context.setPositions(state["positions"].astype(float))


def build(name, given):
    topology, system, positions = SYSTEMS[name]()
    flat = openmm.MonteCarloMembraneBarostat
    system.addForce(
        flat(1, 0, KELVIN, flat.XYIsotropic, flat.ZFree) if name == "membrane" else openmm.MonteCarloBarostat(1, KELVIN)
    )
    simulation = Simulation(topology, system, langevin(), device=given.device)
    simulation.context.setPositions(positions)
    simulation.minimizeEnergy(maxIterations=100)
    state, residues = state_of(simulation.context), [atom.residue.index for atom in topology.atoms()]
    (given.folder / f"{name}.xml").write_text(openmm.XmlSerializer.serialize(system))
    np.savez(given.folder / name, box=state["box"], positions=state["positions"].astype(np.float32), residues=residues)


def read(name, given):
    system = openmm.XmlSerializer.deserialize((given.folder / f"{name}.xml").read_text())
    return system, np.load(given.folder / f"{name}.npz")


def sample(context, given):
    """Rows of the temperature, the density and the potential energy."""
    system, rows = context.getSystem(), []
    masses = np.array([system.getParticleMass(i) / openmm.unit.dalton for i in range(system.getNumParticles())])
    temperature = thermometer(context)

    def next_row():
        context.getIntegrator().step(STEPS_A_SAMPLE)
        state = context.getState(energy=True)
        density = 1.66053907 * masses.sum() / numbers(state.getPeriodicBoxVolume())
        return temperature(state), density, numbers(state.getPotentialEnergy())

    while (left := round((given.settle + given.ps) / PICOSECONDS_A_SAMPLE) - len(rows)) > 0:
        with given.turn:
            if time.time() > given.deadline:
                break
            rows += [next_row() for _ in range(min(left, SAMPLES_A_TURN))]
    return np.array(rows[round(given.settle / PICOSECONDS_A_SAMPLE) :])


def run_saltus(name, given, handover):
    try:
        system, start = read(name, given)
        context = Context(system, langevin(), device=given.device, residues=start["residues"])
        place(context, start)
        context.setVelocitiesToTemperature(KELVIN)
        context.getIntegrator().step(round(given.equilibrate / STEP))
        handover.put(state_of(context))
    finally:
        handover.put(None)
    return sample(context, given)


def run_openmm(name, given, handover):
    system, start = read(name, given)
    platform = [openmm.Platform.getPlatformByName(given.platform)] if given.platform else []
    integrator = langevin()
    context = openmm.Context(system, integrator, *platform)
    place(context, start)
    integrator.step(1)  # it compiles while Saltus equilibrates
    if (state := handover.get()) is None:
        raise RuntimeError("Saltus gave no state.")
    place(context, state)
    context.setVelocities(state["velocities"])
    return sample(context, given)


def report(label, task):
    """Gives the means, and their variances by blocks. A run that failed has NaN."""
    if task.exception() or len(task.result()) < BLOCKS:
        print(label, repr(task.exception() or "too few samples"))
        return np.full((2, 3), np.nan)
    rows = task.result()
    blocks = np.array([each.mean(axis=0) for each in np.array_split(rows, BLOCKS)])
    means, variances = rows.mean(axis=0), blocks.var(axis=0, ddof=1) / BLOCKS
    columns = zip(means, np.sqrt(variances), ["K", "g/l", "kJ/mol"], strict=True)
    label += f"{len(rows) * PICOSECONDS_A_SAMPLE:6.0f} ps"
    print(label, *(f"{mean:11.2f} +- {error:.2f} {unit}" for mean, error, unit in columns), flush=True)
    return means, variances


def run(given):
    given.deadline = time.time() + given.seconds
    fresh, agree = multiprocessing.get_context("spawn"), True
    with fresh.Manager() as manager, ProcessPoolExecutor(2 * len(given.systems), fresh) as processes:
        given.turn = manager.Lock()
        handovers = {name: manager.Queue() for name in given.systems}
        tasks = {
            name: [processes.submit(each, name, given, handover) for each in (run_saltus, run_openmm)]
            for name, handover in handovers.items()
        }
        for name, (own, theirs) in tasks.items():
            mean, variance = report(f"{name:10}Saltus", own)
            other, others_variance = report(f"{name:10}OpenMM", theirs)
            distances = (mean - other) / np.sqrt(variance + others_variance)
            print(f"{name:10}differences in standard errors:", *(f"{each:+.1f}" for each in distances), flush=True)
            agree &= np.all(np.abs(distances) < MOST_ERRORS)
    return agree


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=("build", "run"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--systems", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--device", default="auto", help="Saltus's")
    parser.add_argument("--platform", help="OpenMM's; by default its fastest")
    parser.add_argument("--equilibrate", type=float, default=100, help="ps, by Saltus")
    parser.add_argument("--settle", type=float, default=5, help="ps that each program then leaves out")
    parser.add_argument("--ps", type=float, default=200, help="that are averaged")
    parser.add_argument("--seconds", type=float, default=np.inf, help="after which all stop sampling")
    given = parser.parse_args()
    if given.command == "run":
        sys.exit(not run(given))
    given.folder.mkdir(parents=True, exist_ok=True)
    for name in given.systems:
        build(name, given)


if __name__ == "__main__":
    main()
