"""Workers that multiprocessing forks from a program that has stepped."""

import multiprocessing
from collections.abc import Callable

import pytest
from conftest import DATA

import saltus

inherited: list[saltus.Simulation] = []


def in_fork(job: Callable[[], float]) -> float:
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(job).get(60)


def step_own() -> float:
    with saltus.Simulation(DATA / "md.tpr", "cpu", threads=2) as simulation:
        simulation.step(10)
        return simulation.energies["Potential"]


def step_inherited() -> float:
    saltus.step_together(inherited[-1:], 10)
    return inherited[-1].energies["Potential"]


def test_a_fork_gets_its_parents_numbers_but_not_its_files() -> None:
    assert step_own() == in_fork(step_own)
    with saltus.Simulation(DATA / "md.tpr", "cpu", threads=2) as simulation:
        inherited.append(simulation)
        saltus.step_together([simulation], 5)
        assert in_fork(step_inherited) == step_inherited()
        simulation.attach("parent")
        with pytest.raises(Exception, match="fork"):
            in_fork(step_inherited)
