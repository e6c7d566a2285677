#!/usr/bin/env python3
"""Print the tables of docs/validation.md and draw its figure, from the folder that simulate.py filled."""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import physical_validation as validation
from matplotlib.axes import Axes
from physical_validation.data import EnsembleData, ObservableData, SimulationData, SystemData, UnitData
from plan import PRESSURES, RUNS_OF, TEMPERATURES, TIME_STEPS_FS, WATER_RUN, WATERS
from scipy import constants, stats

ATOMS = 3 * WATERS
FREEDOM = 6 * WATERS - 3
UNITS = UnitData.units("GROMACS")
WATER_MASS = 18.016 * constants.atomic_mass
SETTLING_PS = 20
BLOCKS = 5


def series(results: Path, stem: str, term: str, start: float = 0) -> np.ndarray:
    """Two rows: times in ps, and values."""
    table = np.loadtxt(results / f"{stem}-{term}.xvg")
    return table[table[:, 0] >= start].T


def total_energy(results: Path, stem: str) -> tuple[np.ndarray, np.ndarray]:
    """Without the first frame, whose half step before it was not of this length."""
    time, potential = series(results, stem, "Potential")[:, 1:]
    return time, potential + series(results, stem, "Kinetic")[1, 1:]


def drift(results: Path, axes: Axes) -> None:
    print("\n| Engine | Step, fs | Drift, kJ/(mol ps) an atom |\n|---|---|---|")
    for label, names in RUNS_OF.items():
        for step in (step for step in TIME_STEPS_FS if f"drift-{step}" in names):
            time, energy = total_energy(results, f"{label}-drift-{step}")
            slope, offset = np.polyfit(time, energy, 1)
            print(f"| {label} | {step} | {slope / ATOMS:.1e} |")
            style = "-" if label == "saltus" else ":"
            means = [[block.mean() for block in np.array_split(values, 20)] for values in (time, energy - offset)]
            axes.plot(means[0], 1000 * np.array(means[1]) / ATOMS, style, label=f"{label}, {step} fs")
    axes.set(title="Energy drift", xlabel="time, ps", ylabel="J/mol an atom")


def scaling(results: Path, axes: Axes) -> None:
    spreads = []
    for step in TIME_STEPS_FS:
        time, energy = total_energy(results, f"saltus-tight-{step}")
        spreads.append(np.std(energy - np.polyval(np.polyfit(time, energy, 1), time)))
    print(f"\nRms of the total energy at {TIME_STEPS_FS} fs: {np.round(spreads, 3)} kJ/mol")
    axes.loglog(TIME_STEPS_FS, spreads, "o", label="saltus")
    axes.loglog(TIME_STEPS_FS, spreads[-1] * (np.array(TIME_STEPS_FS) / TIME_STEPS_FS[-1]) ** 2, label="step squared")
    axes.set_xticks(TIME_STEPS_FS, labels=[str(step) for step in TIME_STEPS_FS])
    axes.minorticks_off()
    axes.set(title="Fluctuation of the total energy", xlabel="time step, fs", ylabel="rms, kJ/mol")


def sample(results: Path, name: str, temperature: float, pressure: float | None = None) -> SimulationData:
    terms = {"potential_energy": "Potential", "kinetic_energy": "Kinetic"} | ({"volume": "Volume"} if pressure else {})
    values = {key: series(results, f"saltus-{name}", term, SETTLING_PS)[1] for key, term in terms.items()}
    if pressure:
        ensemble = EnsembleData("NPT", natoms=ATOMS, temperature=temperature, pressure=pressure)
    else:
        ensemble = EnsembleData("NVT", natoms=ATOMS, temperature=temperature, volume=1)
    system = SystemData(natoms=ATOMS, nconstraints=ATOMS, ndof_reduction_tra=3, ndof_reduction_rot=0)
    return SimulationData(units=UNITS, system=system, ensemble=ensemble, observables=ObservableData(**values))


def kinetic(runs: list[SimulationData], axes: Axes) -> None:
    for run in reversed(runs):
        mean, width = validation.kinetic_energy.distribution(run, verbosity=0, bootstrap_seed=1)
        print(f"Kinetic energy at {run.ensemble.temperature} K: mean {mean:.1f} and width {width:.1f} standard errors off")
    energy = run.observables.kinetic_energy
    grid = np.linspace(energy.min(), energy.max(), 200)
    axes.hist(energy, bins=30, density=True, label="saltus")
    axes.plot(grid, stats.gamma.pdf(grid, FREEDOM / 2, scale=UNITS.kb * run.ensemble.temperature), label="theory")
    axes.set(title="Kinetic energy", xlabel="kJ/mol", ylabel="density")


def ratio(runs: list[SimulationData], quantity: str, slope: float, axes: Axes) -> None:
    """The logarithm of the ratio of two ensembles' distributions is a line of known slope."""
    errors = validation.ensemble.check(*runs, verbosity=0)
    print(f"Two ensembles, {quantity}: the slope is {errors[0]:.1f} standard errors from theory")
    values = [run.observables[quantity] for run in runs]
    edges = np.linspace(max(v.min() for v in values), min(v.max() for v in values), 20)
    first, second = (np.histogram(v, edges)[0] for v in values)
    shared = np.minimum(first, second) >= 5
    centres = ((edges[1:] + edges[:-1]) / 2)[shared]
    logs = np.log(second[shared] / first[shared])
    axes.plot(centres, logs, "o", label="saltus")
    axes.plot(centres, slope * (centres - centres.mean()) + logs.mean(), label="theory")
    axes.locator_params(axis="x", nbins=4)


def water(results: Path, axes: Axes) -> None:
    print("\n| Engine | Density, kg/m³ | Diffusion, 10⁻⁵ cm²/s |\n|---|---|---|")
    for label in RUNS_OF:
        density = WATERS * WATER_MASS / (series(results, f"{label}-{WATER_RUN}", "Volume", SETTLING_PS)[1] * 1e-27)
        error = stats.sem([block.mean() for block in np.array_split(density, BLOCKS)])
        time, square = series(results, f"{label}-{WATER_RUN}", "msd", 2)
        print(f"| {label} | {density.mean():.1f} ± {error:.1f} | {np.polyfit(time, square, 1)[0] / 6 * 1000:.2f} |")
        axes.plot(time, square, "-" if label == "saltus" else ":", label=label)
    axes.set(title="Diffusion of water", xlabel="time, ps", ylabel="mean square displacement, nm²")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("figure", type=Path)
    options = parser.parse_args()
    results = options.results
    figure, grid = plt.subplots(2, 3, figsize=(13, 7.5), layout="constrained")
    panels = list(grid.flat)
    drift(results, panels[0])
    scaling(results, panels[1])
    nvt = [sample(results, f"nvt-{temperature}", temperature) for temperature in TEMPERATURES]
    npt = [sample(results, f"npt-{pressure}", TEMPERATURES[0], pressure) for pressure in PRESSURES]
    betas = [1 / (UNITS.kb * temperature) for temperature in TEMPERATURES]
    kinetic(nvt, panels[2])
    ratio(nvt, "potential_energy", betas[0] - betas[1], panels[3])
    panels[3].set(title="{} K and {} K".format(*TEMPERATURES), xlabel="potential energy, kJ/mol", ylabel="log ratio")
    work = (PRESSURES[0] - PRESSURES[1]) * constants.bar * 1e-27 * constants.N_A / 1000
    ratio(npt, "volume", betas[0] * work, panels[4])
    panels[4].set(title="{} bar and {} bar".format(*PRESSURES), xlabel="volume, nm³", ylabel="log ratio")
    water(results, panels[5])
    for axes in panels:
        axes.legend()
    figure.savefig(options.figure, dpi=80)


if __name__ == "__main__":
    main()
