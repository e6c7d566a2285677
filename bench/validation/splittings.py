#!/usr/bin/env python3
"""Compare water's properties under the default Ewald splitting and under the input's, and print a table.

With `gmx` on the PATH: splittings.py $PWD/build/saltus mdrun
"""

import argparse
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from plan import Settings, barostat
from simulate import equilibrate, gmx, prepare

SPLITTINGS = {"default": [], "notunepme": ["-notunepme"]}
PROPERTIES = ["Density, kg/m³", "Diffusion, 10⁻⁵ cm²/s", "Dielectric constant", "First peak of g(r)"]
SETTLING_PS = "20"
BIN_NM = 0.005
COMPARED_NM = (0.25, 0.95)


def table(box: Path, name: str) -> np.ndarray:
    return np.loadtxt(box / f"{name}.xvg", comments=["#", "@", "&"])


def analyse(box: Path) -> np.ndarray:
    """The PROPERTIES, and then g(r) over COMPARED_NM."""
    frames = ["-f", "run.xtc", "-s", "run", "-b", SETTLING_PS]
    gmx(box, "energy", "-f", "run", "-b", SETTLING_PS, "-o", "density", answers="Density\n")
    gmx(box, "msd", *frames, "-sel", "name OW", "-maxtau", "10", "-o", "msd")
    gmx(box, "dipoles", *frames, "-temp", "300", answers="System\n")
    gmx(box, "rdf", *frames, "-ref", "name OW", "-sel", "name OW", "-bin", str(BIN_NM), "-rmax", "1", "-o", "rdf")
    time, square = table(box, "msd").T
    diffusion = 1000 / 6 * np.polyfit(time[time >= 2], square[time >= 2], 1)[0]
    distance, rdf = table(box, "rdf").T
    compared = rdf[(distance >= COMPARED_NM[0]) & (distance <= COMPARED_NM[1])]
    return np.array([table(box, "density")[:, 1].mean(), diffusion, table(box, "epsilon")[-1, 1], rdf.max(), *compared])


def make_box(work: Path, name: str, seed: int, picoseconds: float) -> Path:
    own: Settings = {"nsteps": round(500 * picoseconds), "continuation": "no", "gen-vel": "yes"}
    own |= {"gen-seed": seed, "ld-seed": seed}
    prepare(work, f"start{seed}", barostat(1) | own, "start")
    box = work / f"{name}{seed}"
    box.mkdir()
    (work / f"start{seed}.tpr").rename(box / "run.tpr")
    return box


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boxes", type=int, default=8, help="independent ones, for each splitting")
    parser.add_argument("--picoseconds", type=float, default=1000, help="of each box")
    parser.add_argument("engine", nargs=argparse.REMAINDER, help="the mdrun command")
    options = parser.parse_args()
    means, errors = [], []
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        work = Path(folder)
        equilibrate(work, options.engine)
        (work / "equilibrated.gro").rename(work / "start.gro")
        for n, (name, flags) in enumerate(SPLITTINGS.items()):
            seeds = range(n * options.boxes + 1, (n + 1) * options.boxes + 1)
            boxes = [make_box(work, name, seed, options.picoseconds) for seed in seeds]
            subprocess.run([*options.engine, *flags, "-deffnm", "run", "-multidir", *boxes], check=True, capture_output=True)
            samples = np.array(list(pool.map(analyse, boxes)))
            means.append(samples.mean(axis=0))
            errors.append(samples.std(axis=0, ddof=1) / np.sqrt(options.boxes))
    print("| | Default | `-notunepme` |\n|---|---|---|")
    for p, title in enumerate(PROPERTIES):
        print(f"| {title} |", *(f"{mean[p]:.4f} ± {error[p]:.4f} |" for mean, error in zip(means, errors, strict=True)))
    apart = ((means[0] - means[1]) / np.hypot(*errors))[len(PROPERTIES) :]
    print(f"\nFrom {COMPARED_NM[0]} to {COMPARED_NM[1]} nm, the g(r) are {np.sqrt(np.mean(apart**2)):.2f} standard errors apart (rms).")


if __name__ == "__main__":
    main()
