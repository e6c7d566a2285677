#!/usr/bin/env python3
"""What it costs to return to Python every 100 steps: a callback beside one long call, and beside the command line."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

from logs import speed_in

import saltus

INTERVAL = 100
CALLBACKS = {"no callback": None, "a callback": "time", "reading positions": "positions", "reading energies": "energies"}


def speed_of(simulation: saltus.Simulation, steps: int) -> float:
    """In ns/day, after as many steps to warm up."""
    simulation.step(steps)
    began, first = time.monotonic(), simulation.time
    simulation.step(steps)
    return (simulation.time - first) * 86.4 / (time.monotonic() - began)


def run_python(tpr: str, device: str, steps: int, stem: Path, reads: str | None) -> float:
    with saltus.Simulation(tpr, device) as simulation:
        simulation.attach(stem)
        if reads:
            simulation.every(INTERVAL, lambda each: getattr(each, reads))
        return speed_of(simulation, steps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tpr")
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--steps", type=int, default=20000, help="that are timed")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        flags = f"-deffnm {folder}/command -device {given.device} -nsteps {2 * given.steps} -resethway"
        subprocess.run(["saltus", "mdrun", "-s", given.tpr, *flags.split()], capture_output=True, check=True)
        print(f"{'command line':18}{speed_in(folder / 'command.log'):9.1f} ns/day", flush=True)
        speeds = []
        for label, reads in CALLBACKS.items():
            speeds.append(run_python(given.tpr, given.device, given.steps, folder / str(reads), reads))
            same = (folder / f"{reads}.edr").read_bytes() == (folder / "command.edr").read_bytes()
            cost = speeds[0] / speeds[-1] - 1
            print(f"{label:18}{speeds[-1]:9.1f} ns/day, {cost:+.1%} in time; same energy file: {same}", flush=True)


if __name__ == "__main__":
    main()
