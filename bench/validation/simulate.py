#!/usr/bin/env python3
"""Run the simulations of docs/validation.md, and leave their time series in a folder for summarise.py.

Call it once for each engine, with `gmx` on the PATH: simulate.py results saltus saltus mdrun
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from plan import BASE, EQUILIBRATION, MINIMISATION, RUNS, RUNS_OF, TERMS, WATER_RUN, Settings

TOPOLOGY = """#include "amber99sb-ildn.ff/forcefield.itp"
#include "amber99sb-ildn.ff/{model}.itp"
[ system ]
Water
[ molecules ]
"""


def gmx(work: Path, *words: str, answers: str = "") -> None:
    subprocess.run(["gmx", "-quiet", *words], cwd=work, input=answers, text=True, check=True, capture_output=True)


def prepare(work: Path, name: str, settings: Settings, start: str) -> None:
    (work / f"{name}.mdp").write_text("".join(f"{key} = {value}\n" for key, value in (BASE | settings).items()))
    checkpoint = ["-t", f"{start}.cpt"] if (work / f"{start}.cpt").exists() else []
    gmx(work, "grompp", "-f", name, "-po", f"{name}-full", "-c", f"{start}.gro", *checkpoint, "-o", name, "-maxwarn", "1")


def simulate(work: Path, engine: list[str], name: str, settings: Settings, start: str) -> None:
    prepare(work, name, settings, start)
    subprocess.run([*engine, "-deffnm", name], cwd=work, check=True, capture_output=True)


def equilibrate(work: Path, engine: list[str], model: str = "tip3p") -> None:
    """Leaves the water in `equilibrated.gro`."""
    (work / "topol.top").write_text(TOPOLOGY.format(model=model))
    gmx(work, "solvate", "-cs", "spc216", "-box", "3", "-p", "topol.top", "-o", "water.gro")
    simulate(work, engine, "minimised", MINIMISATION, "water")
    simulate(work, engine, "equilibrated", EQUILIBRATION, "minimised")


def measure(work: Path, results: Path, label: str, engine: list[str], names: list[str]) -> None:
    for name in names:
        stem = f"{label}-{name}"
        simulate(work, engine, stem, RUNS[name], "equilibrated")
        for term in TERMS if "pcoupl" in RUNS[name] else TERMS[:2]:
            series = results / f"{stem}-{term}.xvg"
            gmx(work, "energy", "-f", stem, "-dp", "-xvg", "none", "-o", str(series), answers=f"{term}\n")
        if name == WATER_RUN:
            series = results / f"{stem}-msd.xvg"
            selection = ["-sel", "name OW", "-maxtau", "20"]
            gmx(work, "msd", "-f", f"{stem}.xtc", "-s", stem, *selection, "-xvg", "none", "-o", str(series))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("label", choices=RUNS_OF)
    parser.add_argument("engine", nargs=argparse.REMAINDER, help="the mdrun command")
    options = parser.parse_args()
    results = options.results.resolve()
    results.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        equilibrate(work, options.engine)
        measure(work, results, options.label, options.engine, RUNS_OF[options.label])


if __name__ == "__main__":
    main()
