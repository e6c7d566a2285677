"""The default Ewald splitting in liquid water, whose order no random mixture has."""

import numpy as np
import pytest

import saltus

SIDE, EDGE = 9, 2.8
COUNT = SIDE**3
ICE_CELL = 0.635
EXACT = {"pme-order": 8, "ewald-rtol": 1e-7, "fourierspacing": 0.05}


def spce(positions: np.ndarray, settings: dict, tune_pme=True, stretch=(1, 1, 1), edge=EDGE) -> saltus.Simulation:
    """The input's box is one from which the edges have grown by the factors `stretch`."""
    waters = np.arange(len(positions)).reshape(-1, 3)
    system = saltus.System(
        positions=positions + np.repeat(positions[::3], 3, axis=0) * (np.reciprocal(stretch, dtype=float) - 1),
        box=edge * np.eye(3) / stretch,
        masses=[15.999, 1.008, 1.008] * len(waters),
        charges=[-0.8476, 0.4238, 0.4238] * len(waters),
        types=[0, 1, 1] * len(waters),
        c6=[[2.6173e-3, 0], [0, 0]],
        c12=[[2.6341e-6, 0], [0, 0]],
        exclusions=waters[:, [0, 1, 0, 2, 1, 2]].reshape(-1, 2),
        terms=[saltus.Terms("settle", waters, [0.1, 0.1633])],
        settings={"integrator": "sd", "dt": 0.002, "ref-t": 300, "tau-t": 0.2, "ld-seed": 1, "coulombtype": "PME"}
        | {"rcoulomb": 1.2, "rvdw": 0.9}
        | settings,
    )
    return saltus.Simulation(system, "cpu", threads=1, tune_pme=tune_pme)


def mean_pressure(frames: list[np.ndarray], settings: dict, tune_pme: bool = True, stretch=(1, 1, 1)) -> np.ndarray:
    """Along each axis."""
    pressures = []
    with spce(frames[0], settings, tune_pme, stretch) as simulation:
        simulation.box = EDGE * np.eye(3)
        for frame in frames:
            simulation.positions, simulation.velocities = frame, np.zeros_like(frame)
            pressures.append(simulation.pressure.diagonal())
    return np.mean(pressures, axis=0)


@pytest.fixture(scope="module")
def liquid() -> tuple[list[np.ndarray], np.ndarray]:
    """Frames, and their mean pressure with a converged sum."""
    turns = np.linalg.qr(np.random.default_rng(1).normal(size=(COUNT, 3, 3))).Q
    sites = EDGE / SIDE * np.indices([SIDE] * 3).reshape(3, -1, 1).transpose(1, 2, 0)
    start = sites + [[0, 0, 0], [0.08165, 0.05773, 0], [-0.08165, 0.05773, 0]] @ turns
    frames = []
    with spce(start.reshape(-1, 3), {"rcoulomb": 0.9}) as simulation:
        simulation.minimise(1000, 50)
        simulation.step(1500)
        for _ in range(40):
            simulation.step(100)
            frames.append(simulation.positions)
    return frames, mean_pressure(frames, EXACT, tune_pme=False)


@pytest.mark.parametrize("spacing", [0.12, 0.14, 0.156])
def test_the_mean_pressure_is_right_on_coarse_grids(liquid, spacing):
    """Over 400 frames the errors are 0.3, -1.2 and -0.7 bar, and these frames' means scatter by under 0.15. The least
    force errors alone would give up to -2.8."""
    frames, exact = liquid
    assert mean_pressure(frames, {"fourierspacing": spacing}).mean() == pytest.approx(exact.mean(), abs=2)


@pytest.mark.parametrize(("cutoff", "order", "spacing", "share"), [(0.9, 4, 0.16, 0.5), (1, 3, 0.12, 1)])
def test_it_is_better_than_that_of_a_crude_input(liquid, cutoff, order, spacing, share):
    """Over 400 frames the errors are 1.7 and 2.2 bar, and the inputs' own 7.6 and -6.5."""
    frames, exact = liquid
    settings = {"rcoulomb": cutoff, "pme-order": order, "fourierspacing": spacing}
    chosen, own = (np.mean(mean_pressure(frames, settings, tune_pme) - exact) for tune_pme in (True, False))
    assert abs(chosen) < share * abs(own)


@pytest.mark.parametrize("stretch", [(0.9, 0.9, 1.24), (1.24, 1.24, 0.65)])
def test_a_box_that_changes_its_shape_gets_no_surface_tension(liquid, stretch):
    """A splitting for the input's spacing alone is off by 7 to 9 bar along the edges that have grown, and this by 2."""
    frames, exact = liquid
    barostat = {"pcoupl": "C-rescale", "pcoupltype": "semiisotropic", "tau-p": 5}
    barostat |= {"compressibility": [4.5e-5] * 2, "ref-p": [1, 1]}
    assert mean_pressure(frames, {"rcoulomb": 1} | barostat, stretch=stretch) == pytest.approx(exact, abs=4)


def cubic_ice(cells: int) -> np.ndarray:
    """The hydrogens follow random closed walks over the bonds, so each oxygen gives two and takes two."""
    random = np.random.default_rng(1)
    corners = 4 * np.indices([cells] * 3).reshape(3, -1, 1).transpose(1, 2, 0)
    faces = (corners + [[0, 0, 0], [0, 2, 2], [2, 0, 2], [2, 2, 0]]).reshape(-1, 3)
    bonds = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
    free = {tuple(site): (sign * bonds).tolist() for sign, half in ((1, faces), (-1, faces + 1)) for site in half}
    given: dict[tuple, list] = {site: [] for site in free}
    for site in list(given):
        while free[site]:
            bond = free[site].pop(random.integers(len(free[site])))
            given[site].append(bond)
            site = tuple(np.add(site, bond) % (4 * cells))
            free[site].remove([-part for part in bond])
    oxygens = np.array(list(given))[:, np.newaxis] * ICE_CELL / 4
    return np.hstack([oxygens, oxygens + np.array(list(given.values())) * 0.1 / np.sqrt(3)]).reshape(-1, 3)


def test_cold_water_has_the_right_pressure_when_it_has_frozen():
    """The splitting of warm water is off by 34 bar, and the input's own by 9."""
    with spce(cubic_ice(5), {"ref-t": 200, "rcoulomb": 1}, edge=5 * ICE_CELL) as simulation:
        simulation.step(500)
        ice = simulation.positions
    waters = ice.reshape(-1, 3, 3)
    melt = waters + np.random.default_rng(2).uniform(-0.15, 0.15, (len(waters), 1, 3))

    def pressure(settings: dict, tune_pme: bool = True, later: tuple[float, ...] = ()) -> float:
        with spce(melt.reshape(-1, 3), {"rcoulomb": 1} | settings, tune_pme, edge=5 * ICE_CELL) as simulation:
            for kelvin in later:
                simulation.temperature = kelvin
            simulation.positions = ice
            return simulation.pressure.trace() / 3

    exact = pressure(EXACT, tune_pme=False)
    assert pressure({"ref-t": 250}) == pytest.approx(exact, abs=20)
    assert pressure({"ref-t": 300}, later=(250, 280)) == pytest.approx(exact, abs=20)
    assert pressure({"ref-t": 300}) != pytest.approx(exact, abs=20)
