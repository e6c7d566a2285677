#!/usr/bin/env python3
"""The parallel efficiency of one system on CPU cores, beside GROMACS's: scaling.py TPR SALTUS

Efficiency is the speed of N ranks with a core each, over N times that of one rank on one core. Each program's best
way to split counts. The two runs on one core take longest, so they go side by side. Speeds are in ns/day.

Virtual cores may share real ones. So work without any communication first runs on one core and then on all at once,
which shows the efficiency that the machine allows: saltus-cores, from beside SALTUS, and with --share an input of one
rank's size. Ranks keep in step, so the slowest of those runs bounds them.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from logs import speed_in

# Whole list intervals of both programs: (warm-up steps, timed steps).
ALONE_STEPS = (20, 39)
SHARED_STEPS = (40, 199)
SALTUS = "SALTUS mdrun -nb cpu -ntomp 1"
GROMACS = "gmx mdrun -nb cpu -pme cpu -notunepme -nstlist 40 -ntomp 1"


def speed_of(command: str, program: str, tpr: Path, steps: tuple[int, int], quiet: bool = False) -> float:
    warm, timed = steps
    words = [program if word == "SALTUS" else word for word in command.split()]
    words += ["-s", str(tpr), "-deffnm", "run", "-noconfout", "-nsteps", str(warm + timed), "-resetstep", str(warm)]
    with tempfile.TemporaryDirectory() as work:
        done = subprocess.run(words, cwd=work, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stderr[-1000:]}")
        log = Path(work, "run.log")
        speed = speed_in(log)
        lines = re.findall(r"^(?:Ranks|Domains|Rank 0):.*", log.read_text(), re.MULTILINE)
    notes = "".join(f"\n           {line}" for line in lines)
    if not quiet:
        print(f"{speed:9.3f}  {command}{notes}", flush=True)
    return speed


def show_machine(names: list[str], on_core: Callable[[int], list[float]], count: int) -> None:
    cores = sorted(os.sched_getaffinity(0))[:count]
    singles = on_core(cores[-1])
    with ThreadPoolExecutor(count) as pool:
        together = list(pool.map(on_core, cores))
    for name, single, speeds in zip(names, singles, zip(*together)):
        mean = sum(speeds) / len(speeds)
        print(
            f"{name}: {single:.3f} on one core, {mean:.3f} on each of {len(cores)}, efficiency {mean / single:.0%} "
            f"(the slowest {min(speeds) / single:.0%})",
            flush=True,
        )


def products_on(core: int, program: str) -> list[float]:
    command = ["taskset", "-c", str(core), str(Path(program).with_name("saltus-cores"))]
    return [float(word) for word in subprocess.check_output(command).split()]


def share_on(core: int, program: str, tpr: Path) -> list[float]:
    return [speed_of(f"taskset -c {core} {SALTUS}", program, tpr, SHARED_STEPS, quiet=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tpr", type=Path)
    parser.add_argument("saltus", type=os.path.abspath)
    parser.add_argument("--ranks", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--share", type=Path, metavar="TPR")
    options = parser.parse_args()
    count, tpr = options.ranks, options.tpr.resolve()
    products = ["1e9 products a second in one chain", "1e9 products a second in many chains"]
    show_machine(products, lambda core: products_on(core, options.saltus), count)
    if options.share:
        show_machine(["Separate runs"], lambda core: share_on(core, options.saltus, options.share.resolve()), count)
    alone = {"Saltus": SALTUS, "GROMACS": f"{GROMACS} -ntmpi 1"}
    shared = {
        "Saltus": [f"mpirun -np {count} {SALTUS} -npme {mesh}" for mesh in sorted({0, count // 16})],
        "GROMACS": [f"{GROMACS} -ntmpi {count} -pin on -npme {mesh}" for mesh in sorted({0, count // 4})],
    }
    with ThreadPoolExecutor() as pool:
        singles = list(pool.map(lambda command: speed_of(command, options.saltus, tpr, ALONE_STEPS), alone.values()))
    for (name, commands), single in zip(shared.items(), singles):
        best = max(speed_of(command, options.saltus, tpr, SHARED_STEPS) for command in commands)
        print(f"{name}: {single:.3f} on one core, {best:.3f} on {count} ranks, efficiency {best / single / count:.0%}")


if __name__ == "__main__":
    main()
