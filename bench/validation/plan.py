"""The runs of the validation, as .mdp settings. The system is 884 TIP3P waters."""

Settings = dict[str, float | str]

WATERS = 884
TIME_STEPS_FS = [0.5, 1, 2, 4]
TEMPERATURES = [300, 308]
PRESSURES = [1, 400]
TERMS = ["Potential", "Kinetic", "Volume"]

BASE: Settings = {
    "dt": 0.002,
    "nsteps": 250_000,
    "continuation": "yes",
    "coulombtype": "PME",
    "rcoulomb": 1.0,
    "rvdw": 1.0,
    "DispCorr": "EnerPres",
    "nstenergy": 100,
    "nstlog": 0,
    "ld-seed": 1,
}


def isolated(time_step_fs: float, picoseconds: float) -> Settings:
    steps = round(1000 * picoseconds / time_step_fs)
    return {"dt": time_step_fs / 1000, "nsteps": steps, "nstcalcenergy": steps // 1000, "nstenergy": steps // 1000}


def thermostat(temperature: float) -> Settings:
    return {"tcoupl": "v-rescale", "tc-grps": "System", "tau-t": 0.5, "nsttcouple": 10, "ref-t": temperature}


def barostat(pressure: float) -> Settings:
    coupling: Settings = {"pcoupl": "C-rescale", "tau-p": 1, "nstpcouple": 10, "compressibility": 4.5e-5}
    return thermostat(TEMPERATURES[0]) | coupling | {"ref-p": pressure, "nstxout-compressed": 500}


MINIMISATION: Settings = {"integrator": "steep", "nsteps": 200, "continuation": "no"}
EQUILIBRATION: Settings = {**barostat(1), "nsteps": 15_000, "continuation": "no", "gen-vel": "yes", "gen-seed": 1}

# With pairs that the list hardly ever misses, what is left of the error is the integrator's.
TIGHT: Settings = {"verlet-buffer-tolerance": 1e-6, "ewald-rtol": 1e-6, "fourierspacing": 0.08}

RUNS: dict[str, Settings] = {
    **{f"drift-{step}": isolated(step, 50) for step in TIME_STEPS_FS},
    **{f"tight-{step}": isolated(step, 4) | TIGHT for step in TIME_STEPS_FS},
    **{f"nvt-{temperature}": thermostat(temperature) for temperature in TEMPERATURES},
    **{f"npt-{pressure}": barostat(pressure) for pressure in PRESSURES},
}
WATER_RUN = f"npt-{PRESSURES[0]}"
RUNS_OF = {"saltus": list(RUNS), "gromacs": [WATER_RUN, "drift-2", "drift-4"]}
