"""A temperature that is set under 273 K brings the input's own Ewald sum, whose short-range part is another."""

import warnings
from pathlib import Path

import numpy as np
import pytest
from conftest import PEPTIDE, load, run

import saltus

SHORT = "Coulomb (SR)"


def has_own_sum(simulation: saltus.Simulation) -> bool:
    with load(PEPTIDE, tune_pme=False) as own:
        own.box, own.positions, own.charges = simulation.box, simulation.positions, simulation.charges
        return simulation.energies[SHORT] == pytest.approx(own.energies[SHORT], rel=1e-5)


def test_the_sum_changes_under_freezing_and_stays():
    with load(PEPTIDE) as simulation:
        simulation.attach("md")
        for kelvin, is_own in (273, False), (272, True), (350, True):
            simulation.step(3)
            before = simulation.energies["Potential"]
            simulation.temperature = kelvin
            assert has_own_sum(simulation) == is_own
            assert simulation.energies["Potential"] == pytest.approx(before, rel=1e-3)
        simulation.minimise(max_steps=2)
        simulation.detach()
    assert Path("md.log").read_text().count("the input's from here on") == 1


def test_each_checkpoint_comes_back_with_its_own_sum_and_bits():
    ends = {}
    with load(PEPTIDE) as simulation:
        for name, kelvin in ("warm", 290), ("cold", 250), ("thawed", 310):
            simulation.temperature = kelvin
            simulation.step(7)
            simulation.save(f"{name}.cpt")
            simulation.step(5)
            ends[name] = simulation.positions
        with load(PEPTIDE) as new, warnings.catch_warnings():
            warnings.filterwarnings("error", ".*bit for bit")
            for each in simulation, new:
                for name in "thawed", "warm", "cold", "warm":
                    each.restore(f"{name}.cpt")
                    each.step(5)
                    assert np.array_equal(each.positions, ends[name])
    for name in ends:
        run("saltus", "mdrun", "-s", PEPTIDE, *f"-cpi {name}.cpt -noappend -deffnm {name} -nsteps 1 -nb cpu".split())
        assert ("polynomial" in Path(f"{name}.part0002.log").read_text()) == (name == "warm")


def test_parameters_and_forces_are_kept_either_way():
    def push(step):
        step.forces[:] = 100
        step.energy = 1000

    def change(simulation):
        simulation.charges = 0.9 * simulation.charges
        simulation.lennard_jones = 1.05 * simulation.lennard_jones
        simulation.set_forces(push, atoms=[3, 5])

    with load(PEPTIDE) as simulation, load(PEPTIDE) as warm:
        simulation.save("warm.cpt")
        warm.save("other.cpt")
        for cooled in True, False:
            for each in simulation, warm:
                change(each)
            warm.restore("other.cpt")
            if cooled:
                simulation.temperature = 200
            else:
                simulation.restore("warm.cpt")
            assert has_own_sum(simulation) == cooled
            assert simulation.energies["Potential"] == pytest.approx(warm.energies["Potential"], rel=1e-3)
            assert simulation.forces == pytest.approx(warm.forces, abs=20)


def test_cooled_simulations_step_together(monkeypatch):
    monkeypatch.setenv("SALTUS_MERGE_ON_CPU", "1")
    alone, *many = (load(PEPTIDE, shares_device=n > 0) for n in range(7))
    for kelvin in 300, 250:
        for each in alone, *many:
            each.temperature = kelvin
        alone.step(30)
        saltus.step_together(many, 30)
    assert all(np.array_equal(each.positions, alone.positions) for each in many)
