#!/usr/bin/env python3
"""Simulate SPC/E water, and print its density and the two tables of src/model/split_choice/water_pairs.c.

With `gmx` on the PATH: water_pairs.py $PWD/build/saltus mdrun
"""

import argparse
import tempfile
from pathlib import Path

import MDAnalysis
import numpy as np
from plan import Settings, barostat
from simulate import equilibrate, simulate

CHARGES = np.array([-0.8476, 0.4238, 0.4238])
STEP_NM, DISTANCES = 0.02, 55
FULL_NM = 0.7  # From here on the pairs fade out, so that the tables' end makes no waves of its own.
RUN: Settings = barostat(1) | {"nsteps": 50000, "nstxout-compressed": 100, "compressed-x-precision": 10000}


def pair_sums(x: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """By distance: the products of two molecules' charges, and those times how fast a growing box parts the atoms."""

    def nearest(vectors: np.ndarray) -> np.ndarray:
        return vectors - edges * np.rint(vectors / edges)

    oxygens, arms = x[:, 0], nearest(x - x[:, :1])
    first, second = np.triu_indices(len(x), 1)
    between = nearest(oxygens[second] - oxygens[first])
    near = np.linalg.norm(between, axis=1) < DISTANCES * STEP_NM + 0.2
    between = between[near, None, None]
    pairs = between + arms[second[near], None] - arms[first[near], :, None]
    r = np.linalg.norm(pairs, axis=-1)
    products = 2 * np.outer(CHARGES, CHARGES) * np.ones_like(r) / (len(x) * (CHARGES**2).sum())
    below, above = np.divmod(r / STEP_NM, 1)
    sums = np.zeros((2, DISTANCES))
    for total, weights in zip(sums, (products, products * (pairs * between).sum(-1) / r), strict=True):
        for place, share in (below, 1 - above), (below + 1, above):
            total += np.bincount(place.astype(int).ravel(), (weights * share).ravel())[:DISTANCES]
    return sums


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", nargs=argparse.REMAINDER, help="the mdrun command")
    engine = [*parser.parse_args().engine, "-notunepme"]
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        equilibrate(work, engine, "spce")
        simulate(work, engine, "run", RUN, "equilibrated")
        sums, densities = [], []
        for frame in MDAnalysis.Universe(work / "run.gro", work / "run.xtc").trajectory:
            x, edges = frame.positions.reshape(-1, 3, 3) / 10, frame.dimensions[:3] / 10
            sums.append(pair_sums(x, edges))
            densities.append(len(x) / edges.prod())
    fading = np.clip((STEP_NM * np.arange(DISTANCES) - FULL_NM) / (STEP_NM * DISTANCES - FULL_NM), 0, 1)
    print(f"{np.mean(densities):.1f} molecules in a cubic nm")
    for table in np.mean(sums, axis=0) * np.cos(np.pi / 2 * fading) ** 2:
        print(", ".join(str(round(1000 * value)) for value in table))


if __name__ == "__main__":
    main()
