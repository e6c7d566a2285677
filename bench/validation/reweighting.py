#!/usr/bin/env python3
"""The shift in water's density that each Ewald splitting causes, against a converged sum. Needs `gmx` on the PATH.

To first order it is -cov(density, error of the energy) / kT. That error is small, so one run resolves a shift that
separate runs would need microseconds for.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from plan import TEMPERATURES, WATERS, Settings, barostat
from simulate import equilibrate, prepare

import saltus

CONVERGED: Settings = {"fourierspacing": 0.05, "pme-order": 8, "ewald-rtol": 1e-8}
SUMS = {"default": ("given", True), "-notunepme": ("given", False), "converged": ("converged", False)}
STEPS_A_FRAME, BLOCKS = 100, 20
THERMAL_ENERGY = 8.314462618e-3 * TEMPERATURES[0]
MASS = WATERS * 18.0154 * 1.66054  # over nm³, it gives kg/m³


def sample(work: Path, device: str, frames: int) -> np.ndarray:
    """Rows of the density, and the potential energy by each of the SUMS."""
    run = saltus.Simulation(work / "given.tpr", device, seed=77)
    sums = [saltus.Simulation(work / f"{name}.tpr", device, tune_pme=tunes) for name, tunes in SUMS.values()]
    rows = []
    for _ in range(frames):
        run.step(STEPS_A_FRAME)
        for each in sums:
            each.box, each.positions = run.box, run.positions
        rows.append([MASS / np.linalg.det(run.box), *(each.energies["Potential"] for each in sums)])
    return np.array(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=5000)
    parser.add_argument("--device", default="auto")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        equilibrate(work, ["saltus", "mdrun", "-device", given.device])
        prepare(work, "given", barostat(1), "equilibrated")
        prepare(work, "converged", barostat(1) | CONVERGED, "equilibrated")
        rows = sample(work, given.device, given.frames)
    density, *energies, converged = (rows - rows.mean(axis=0)).T
    for name, energy in zip(SUMS, energies, strict=False):
        shifts = -density * (energy - converged) / THERMAL_ENERGY
        error = np.std([block.mean() for block in np.array_split(shifts, BLOCKS)], ddof=1) / np.sqrt(BLOCKS)
        print(f"{name:12}{shifts.mean():+.3f} ± {error:.3f} kg/m³")


if __name__ == "__main__":
    main()
