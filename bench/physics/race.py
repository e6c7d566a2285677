#!/usr/bin/env python3
"""Race an engine against GROMACS, on a GPU, on the inputs of make_inputs.py: race.py FOLDER saltus mdrun

GROMACS runs once with each of several sets of flags, and its best speed counts. The engine gets no flag, and the median
of three runs counts. Speeds are in ns/day, after a warm-up. The mean potential energies must agree.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

WARM_STEPS = 1000
POTENTIAL_TOLERANCE = 0.01
GROMACS = "gmx mdrun -ntmpi 1 -pin on -notunepme -nb gpu"

# GROMACS cannot do sd or virtual sites on the GPU, nor Martini's angles.
CPU_UPDATE = [f"-pme gpu -update cpu -bonded {bonded} -nstlist {n}" for bonded in ("gpu", "cpu") for n in (100, 200)]
RESIDENT = "-pme gpu -update gpu -bonded"

# name: (timed steps, GROMACS's flags)
RACES = {
    "sd": (2000, [*CPU_UPDATE, "-pme gpu -update cpu -bonded gpu -nstlist 100 -ntomp 8"]),
    "tip4p": (2000, [*CPU_UPDATE, "-pme gpu -update cpu -bonded gpu -nstlist 100 -ntomp 8"]),
    "martini": (
        2000,
        [
            "-update gpu -bonded cpu -nstlist 20",
            "-update gpu -bonded cpu -nstlist 40",
            "-update gpu -bonded gpu -nstlist 40",
            "-update gpu -bonded cpu -nstlist 60",
            "-update cpu -bonded cpu -nstlist 40",
        ],
    ),
    "ligand": (
        3000,
        [
            f"{RESIDENT} gpu -nbfe gpu -nstlist 100",
            f"{RESIDENT} gpu -nbfe gpu -nstlist 200",
            f"{RESIDENT} cpu -nbfe gpu -nstlist 100",
            f"{RESIDENT} gpu -nbfe cpu -nstlist 100",
            f"GMX_CUDA_GRAPH=1 {RESIDENT} gpu -nbfe gpu -nstlist 200",
        ],
    ),
}


def run(words: list[str], tpr: Path, steps: int) -> tuple[float, float]:
    """The speed and the mean potential energy; the speed is 0 if the run fails. A word with = sets a variable."""
    variables = os.environ | dict(word.split("=", 1) for word in words if "=" in word)
    command = [word for word in words if "=" not in word]
    command += ["-s", str(tpr), "-deffnm", "run", "-noconfout"]
    command += ["-nsteps", str(WARM_STEPS + steps), "-resetstep", str(WARM_STEPS)]
    with tempfile.TemporaryDirectory() as work:
        done = subprocess.run(command, cwd=work, env=variables, capture_output=True, text=True, check=False)
        if done.returncode:
            print(f"{' '.join(words)} failed on {tpr.name}:\n{done.stderr[-600:]}", file=sys.stderr)
            return 0, 0
        speed = re.findall(r"^Performance:\s+([\d.]+)", Path(work, "run.log").read_text(), re.MULTILINE)
        means = subprocess.run(
            ["gmx", "energy", "-f", "run"], cwd=work, input="Potential\n", capture_output=True, text=True, check=True
        )
        return float(speed[0]), float(re.findall(r"^Potential\s+(\S+)", means.stdout, re.MULTILINE)[0])


def race(engine: list[str], tpr: Path, steps: int, flag_sets: list[str]) -> bool:
    peers = []
    for flags in flag_sets:
        peers.append((*run(f"{GROMACS} {flags}".split(), tpr, steps), flags))
        print(f"  {peers[-1][0]:9.1f}  GROMACS {flags}", flush=True)
    best, reference, flags = max(peers)
    speeds, potentials = zip(*(run(engine, tpr, steps) for _ in range(3)))
    speed = statistics.median(speeds)
    agrees = best > 0 and all(abs(potential / reference - 1) < POTENTIAL_TOLERANCE for potential in potentials)
    verdict = f"ratio {speed / best:.2f}" if agrees else "WRONG"
    print(f"  {speed:9.1f}  engine, of {speeds}; potential {potentials[0]:g} against {reference:g}")
    print(f"{tpr.stem}: GROMACS {best:.1f} ({flags}), engine {speed:.1f}, {verdict}", flush=True)
    return agrees


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("engine", nargs=argparse.REMAINDER, metavar="COMMAND")
    options = parser.parse_args()
    program = shutil.which(options.engine[0]) if options.engine else None
    if not program:
        parser.error("name an engine that can be run")
    engine = [os.path.abspath(program), *options.engine[1:]]
    results = [race(engine, options.folder.resolve() / f"{name}.tpr", *plan) for name, plan in RACES.items()]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
