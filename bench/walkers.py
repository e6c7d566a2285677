#!/usr/bin/env python3
"""The total speed of examples/python/weighted_ensemble.py, with its resampling, beside as many runs under -multidir."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ensemble import locate, make_folders, run_saltus

EXAMPLE = Path(__file__).parents[1] / "examples/python/weighted_ensemble.py"


def run_example(tpr: Path, walkers: int, steps: int, device: str) -> float:
    """In ns/day, from the end of the first round to that of the last. Each prints a row that starts with its time."""
    command = [sys.executable, "-u", str(EXAMPLE), str(tpr), f"--walkers={walkers}", f"--steps={steps}"]
    with subprocess.Popen([*command, f"--device={device}"], stdout=subprocess.PIPE, text=True) as process:
        rows = [(time.monotonic(), line.split()[0]) for line in process.stdout or []]
    if process.returncode != 0:
        raise SystemExit(process.returncode)
    (began, first), (ended, last) = rows[1], rows[-1]
    return walkers * (float(last) - float(first)) * 86.4 / (ended - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("saltus", type=locate)
    parser.add_argument("tpr", type=Path)
    parser.add_argument("--walkers", type=int, default=32)
    parser.add_argument("--steps", type=int, nargs="+", default=[5000, 25000], help="of each walker, in all five rounds")
    parser.add_argument("--seconds", type=float, default=10, help="of the run under -multidir")
    parser.add_argument("--device", default="gpu")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        folders = make_folders(Path(root), given.tpr, given.walkers)
        plain = sum(run_saltus(given.saltus, folders, given.seconds, given.device))
    print(f"-multidir          {plain:9.1f} ns/day", flush=True)
    for steps in given.steps:
        weighted = run_example(given.tpr, given.walkers, steps, given.device)
        print(f"weighted ensemble  {weighted:9.1f} ns/day, {weighted / plain:.0%}, with {steps} steps", flush=True)


if __name__ == "__main__":
    main()
