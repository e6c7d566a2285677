import dataclasses

import numpy as np
import pytest
from conftest import load, water

import saltus


def test_arrays_run_like_their_file():
    file = load(tune_pme=False)
    own = load(water(file), tune_pme=False)
    assert own.units == file.units
    np.testing.assert_allclose(own.forces, file.forces, atol=0.02)
    for each in own, file:
        each.step(25)
    assert own.energies == pytest.approx(file.energies, rel=1e-3, abs=0.1)
    np.testing.assert_allclose(own.whole_positions, file.whole_positions, atol=2e-5)


@pytest.mark.parametrize("integrator", ["md", "md-vv"])
def test_given_velocities_are_those_that_are_read_and_set(integrator):
    system = water(load())
    simulation = load(dataclasses.replace(system, settings=system.settings | {"integrator": integrator}))
    np.testing.assert_array_equal(simulation.velocities, system.velocities)


def test_a_unit_is_not_dropped():
    unit = pytest.importorskip("openmm.unit")
    simulation, system = load(), water(load())
    x = unit.Quantity(10 * simulation.positions, unit.angstrom)
    bond = saltus.Terms("bond", [[0, 1]], unit.Quantity(np.ones(2), unit.angstrom))
    for mistake in (
        lambda: setattr(simulation, "positions", x),
        lambda: simulation.try_pose(list(x)),
        lambda: load(dataclasses.replace(system, positions=x)),
        lambda: load(dataclasses.replace(system, terms=[bond])),
        lambda: setattr(simulation, "positions", [simulation.positions[0], *x[1:]]),
        lambda: load(dataclasses.replace(system, settings=system.settings | {"ref_p": np.ones(1) * unit.atmosphere})),
    ):
        with pytest.raises(TypeError, match="plain numbers"):
            mistake()


def test_outputs_carry_the_names():
    with load(water(load())) as simulation:
        simulation.attach("own")
        simulation.step(2)
    with open("own.gro") as structure:
        assert structure.readlines()[6].startswith("    2SOL    HW1    5")


def test_frames_have_the_true_forces_of_frozen_atoms_that_overlap():
    """The middle atom's two forces would cancel if both were cut."""
    x = np.array([[1 - 1 / 32, 1, 1], [1, 1, 1], [1 + 3 / 64, 1, 1], [1, 1.5, 1]])
    system = saltus.System(
        positions=x,
        box=3 * np.eye(3),
        masses=[10] * 4,
        charges=[0] * 4,
        types=[0] * 4,
        c6=[[0]],
        c12=[[1e-6]],
        frozen=[True, True, True, False],
        settings={"nstfout": 2, "comm-mode": "None"},
    )
    with load(system) as simulation:
        simulation.attach("own")
        simulation.step(3)
    d = x[:, None] - x
    exact = (12e-6 * d / (np.sum(d**2, axis=2) + np.eye(4))[..., None] ** 7).sum(axis=1)
    written = np.fromfile("own.trr", ">f4")[-12:].reshape(4, 3)
    np.testing.assert_allclose(written[:3, 0], exact[:3, 0], rtol=1e-5)
    np.testing.assert_allclose(written[3], exact[3], atol=1e-4)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"charges": [0, 1]}, "charges must have the shape"),
        ({"exclusions": [[0, 1.5]]}, "exclusions must be of the type int32"),
        ({"exclusions": [[0, 2**32 + 1]]}, "exclusions must be of the type int32"),
        ({"exclusions": [[True, False]]}, "exclusions must be of the type int32"),
        ({"atom_names": ["O"]}, "one for each atom"),
        ({"settings": {"dt": "0.001\ntinit = 4"}}, "new line"),
        ({"terms": [saltus.Terms("bond", [0, 1], [0.1, 9])]}, "atoms of bond must have the shape"),
        ({"terms": [saltus.Terms("bond", [[0, 1]], [[0.1, 9]] * 2)]}, "parameters of bond must have the shape"),
        ({"terms": [saltus.Terms("bond", [[0, 1]], [0.1])]}, "Each bond takes 2 atoms and 2 parameters"),
        ({"terms": [saltus.Terms("dihedral", [[0, 1, 2, 3]], [0, 1, 2.5])]}, "n of dihedral 0"),
    ],
)
def test_a_bad_array_is_named(change, words):
    with pytest.raises(ValueError, match=words):
        load(dataclasses.replace(water(load()), **change))
