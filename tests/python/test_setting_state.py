"""What follows when a part of the state is set, under each integrator."""

import dataclasses

import numpy as np
import pytest
from conftest import DEVICE, ROOT, load, water

import saltus

MTTK = ROOT / "tests/dynamics/data/mttk.tpr"


def in_water(**settings):
    system = water(load())
    kept = {
        name: value for name, value in system.settings.items() if name not in ("pcoupl", "ref_p", "compressibility")
    }
    return saltus.Simulation(dataclasses.replace(system, settings=kept | settings), DEVICE, threads=1)


def test_velocities_that_are_set_in_each_step_leave_a_chain_its_whole_work():
    plain, renewed = (in_water(integrator="md-vv", tcoupl="nose-hoover", nsttcouple=1, tau_t=0.1) for _ in range(2))
    plain.step(30)
    for _ in range(30):
        renewed.step(1)
        renewed.velocities = renewed.velocities
    for term in "Kinetic En.", "Conserved En.":
        assert renewed.energies[term] == pytest.approx(plain.energies[term], abs=0.1)


def test_velocities_that_are_set_in_each_step_leave_mttk_its_whole_work():
    plain, renewed = load(MTTK), load(MTTK)
    first = plain.box[0, 0]
    plain.step(60)
    for _ in range(60):
        renewed.step(1)
        renewed.velocities = renewed.velocities
    assert renewed.box[0, 0] - first == pytest.approx(plain.box[0, 0] - first, rel=0.01)


@pytest.mark.filterwarnings("ignore:tcoupl = Berendsen")
def test_a_thermostat_acts_on_the_half_steps_of_velocities_that_were_set():
    simulation = in_water(integrator="md-vv-avek", tcoupl="berendsen", nsttcouple=1, tau_t=0.02, ref_t=900)
    for _ in range(50):
        simulation.velocities = simulation.velocities
        simulation.step(1)
    assert simulation.energies["Temperature"] > 700


CHANGES = {
    "positions": lambda each: setattr(each, "positions", each.positions * 0.98),
    "box": lambda each: setattr(each, "box", each.box * 0.98),
    "charges": lambda each: setattr(each, "charges", each.charges / 2),
    "minimise": lambda each: each.minimise(max_steps=10),
}


@pytest.mark.parametrize("integrator", ["md-vv", "md-vv-avek"])
@pytest.mark.parametrize("change", CHANGES)
def test_other_forces_leave_velocity_verlets_velocities(integrator, change):
    simulation = in_water(integrator=integrator, nsttcouple=1)
    simulation.step(7)
    before = simulation.velocities
    CHANGES[change](simulation)
    np.testing.assert_array_equal(simulation.velocities, before)


@pytest.mark.parametrize("integrator", ["md-vv", "md-vv-avek"])
def test_velocities_before_the_first_step_are_those_of_a_full_step(integrator):
    simulation = in_water(integrator=integrator, nsttcouple=1, continuation=False)
    simulation.constrain()
    simulation.draw_velocities(300, 1)
    x, v = (each.reshape(-1, 3, 3) for each in (simulation.whole_positions, simulation.velocities))
    assert np.abs(((x[:, 1] - x[:, 0]) * (v[:, 1] - v[:, 0])).sum(axis=1)).max() < 1e-4
    simulation.velocities = np.zeros((simulation.atom_count, 3))
    assert np.abs(simulation.velocities).max() < 1e-3


@pytest.mark.parametrize("integrator", ["md", "sd", "bd", "md-vv", "md-vv-avek"])
def test_drawn_velocities_have_their_temperature(integrator):
    """A mean of 20, with a standard error of 1.6%."""
    thermostat = "no" if integrator in ("sd", "bd") else "v-rescale"
    simulation = in_water(
        integrator=integrator, tcoupl=thermostat, nsttcouple=1, dt=2e-4, tau_t=1e-3 if integrator == "bd" else 1
    )
    simulation.constrain()
    drawn = [simulation.draw_velocities(300, seed) or simulation.energies["Temperature"] for seed in range(20)]
    assert np.mean(drawn) == pytest.approx(300, rel=0.08)
