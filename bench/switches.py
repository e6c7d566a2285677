#!/usr/bin/env python3
"""The wall time of many short runs from one command, beside what the steady rate of 32 copies would take."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

from ensemble import locate, make_folders, run_saltus, wait

AT_ONCE = 32


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("saltus", type=locate)
    parser.add_argument("tpr", type=Path)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--steps", type=int, default=25000, help="of each run")
    parser.add_argument("--dt", type=float, default=0.002, help="the input's time step, in ps")
    parser.add_argument("--seconds", type=float, default=6, help="of the run that gives the steady rate")
    parser.add_argument("--device", default="gpu")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        steady, short = (make_folders(Path(root), given.tpr, count) for count in (AT_ONCE, given.runs))
        flags = f"-device {given.device} -multidir"
        rate = sum(run_saltus(given.saltus, steady, given.seconds, given.device)) / (86.4 * given.dt)
        command = [given.saltus, *f"mdrun -deffnm md -nsteps {given.steps} {flags}".split(), *map(str, short)]
        began = time.monotonic()
        wait(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        seconds = time.monotonic() - began
    print(f"{AT_ONCE} copies make {rate:.0f} steps a second")
    print(f"{given.runs} runs take {seconds:.1f} s: {seconds * rate / (given.runs * given.steps):.2f} times what that rate would")


if __name__ == "__main__":
    main()
