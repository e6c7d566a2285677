import copy
import dataclasses
import os
import signal
import threading
import warnings

import numpy as np
import pytest
from conftest import DATA, PEPTIDE, ROOT, load, water

import saltus

HELD = ROOT / "tests/api/data/held.tpr"


def chains(**changes):
    """Water's atoms as flexible molecules, with a third type, a pair, uncharged atoms and restraints."""
    system = water(load())
    atoms = np.arange(len(system.masses)).reshape(-1, 3)
    c6, c12 = np.pad(system.c6, (0, 1)), np.pad(system.c12, (0, 1))
    c6[2, [0, 2]], c12[2, [0, 2]] = 1e-3, 2e-6
    terms = [
        saltus.Terms("bond", atoms[:, [0, 1, 0, 2]].reshape(-1, 2), [0.09572, 4e5]),
        saltus.Terms("angle", atoms[:, [1, 0, 2]], [104.52, 600]),
        saltus.Terms("pair", atoms[:3, 1:], [0, 0]),
        saltus.Terms("position_restraint", [[3]], [*system.positions[3], 500, 500, 500]),
    ]
    own = {
        "charges": np.where(atoms.ravel() < 3, 0, system.charges),
        "types": np.where(atoms.ravel() == 6, 2, system.types),
        "c6": np.maximum(c6, c6.T),
        "c12": np.maximum(c12, c12.T),
        "terms": terms,
        "settings": system.settings | {"dt": 0.0005, "DispCorr": "EnerPres", "refcoord-scaling": "all"},
    }
    return dataclasses.replace(system, **own | changes)


def assert_alike(one, other):
    np.testing.assert_allclose(one.forces, other.forces, atol=0.01)
    assert one.energies == pytest.approx(other.energies, rel=1e-5, abs=0.01)


@pytest.mark.parametrize("coulomb", ["PME", "Reaction-Field"])
def test_set_charges_are_like_given_ones(coulomb):
    settings = chains().settings | {"coulombtype": coulomb}
    charges = chains().charges.copy()
    charges[:3], charges[9:12], charges[12] = [0.5, 0.4, 0.6], 0, -0.2
    changed, given = (load(chains(settings=settings, **more), tune_pme=False) for more in ({}, {"charges": charges}))
    before = changed.energies
    changed.charges = charges
    assert_alike(changed, given)
    assert changed.minimise(max_steps=3).potential == pytest.approx(given.minimise(max_steps=3).potential, abs=0.02)
    for each in changed, given:
        each.step(20)
    np.testing.assert_allclose(changed.whole_positions, given.whole_positions, atol=1e-5)
    changed.positions, changed.velocities, changed.box = chains().positions, chains().velocities, chains().box
    changed.charges = chains().charges
    assert changed.energies["Potential"] == pytest.approx(before["Potential"], abs=1e-3)


def test_charges_follow_the_default_ewald_sum():
    charges = load(PEPTIDE).charges * np.where(np.arange(load(PEPTIDE).atom_count) < 30, 0.5, 1)
    charges[40] += 1
    rises = []
    for tune_pme in True, False:
        simulation = load(PEPTIDE, tune_pme=tune_pme)
        before = simulation.energies["Potential"]
        simulation.charges = charges
        rises.append(simulation.energies["Potential"] - before)
    assert abs(rises[0]) > 50 and rises[0] == pytest.approx(rises[1], abs=0.2)


def test_set_lennard_jones_is_like_given():
    changed = load(chains(), tune_pme=False)
    tables = changed.lennard_jones * [[1.1, 1, 0.5], [1, 1, 1], [0.5, 1, 0]]
    changed.lennard_jones = tables
    assert_alike(changed, load(chains(c6=tables[0], c12=tables[1]), tune_pme=False))


def test_what_the_kernels_cannot_follow_is_refused_and_changes_nothing():
    simulation, twin = load(chains()), load(chains())
    charges, tables = simulation.charges, simulation.lennard_jones
    for name, values, words in [
        ("charges", np.where(np.arange(len(charges)) == 0, 5, charges), "too large for the PME grid"),
        ("charges", 1.5 * charges, "times as strong"),
        ("lennard_jones", 3 * tables, "times as strong"),
        ("lennard_jones", tables + 1e-9, "start without Lennard-Jones"),
    ]:
        with pytest.raises(saltus.UnsupportedError, match=words):
            setattr(simulation, name, values)
    with pytest.raises(ValueError, match="charge of atom 0"):
        simulation.charges = charges * np.nan
    for each in simulation, twin:
        each.step(5)
    assert np.array_equal(simulation.positions, twin.positions) and simulation.energies == twin.energies
    for other, words in (
        (ROOT / "tests/api/data/lambda-0.tpr", "free-energy"),
        (ROOT / "tests/api/data/verlet.tpr", "cannot follow"),
    ):
        simulation = load(other)
        with pytest.raises(saltus.UnsupportedError, match=words):
            simulation.charges = simulation.charges / 2


@pytest.mark.parametrize(("source", "k"), [(chains, 500), (lambda: HELD, 100)])
def test_restraint_centres(source, k):
    simulation = load(source())
    simulation.box = simulation.box * 1.01 + np.tril(np.full((3, 3), 0.02), -1)
    centres = simulation.restraint_centres
    held = ~np.isnan(centres[:, 0])
    for shift in 0, np.array([0.05, -0.1, 0.02]):
        if np.any(shift):
            simulation.restraint_centres = centres + shift
        wanted = k / 2 * ((simulation.positions - centres - shift)[held] ** 2).sum()
        assert simulation.energies["Position Rest."] == pytest.approx(wanted, abs=1e-4)
    np.testing.assert_allclose(simulation.restraint_centres, centres + shift, atol=1e-6)
    with pytest.raises(ValueError, match="Atom 0 is not restrained"):
        simulation.restraint_centres = np.nan_to_num(centres)


def test_pull_references():
    simulation = load(HELD)
    simulation.step(10)
    assert simulation.pull_references == pytest.approx([0.52])
    simulation.pull_references = [0.8]
    simulation.step(5)
    x, box = simulation.positions, simulation.box.diagonal()
    arms = (x[1:] - x[0] + box / 2) % box - box / 2
    assert simulation.energies["COM Pull En."] == pytest.approx(
        100 * (np.linalg.norm(arms.mean(0)) - 0.81) ** 2, rel=1e-4
    )
    assert simulation.try_pose(x).potential == pytest.approx(simulation.energies["Potential"], abs=1e-3)
    assert simulation.minimise(max_steps=5).potential == pytest.approx(simulation.energies["Potential"], abs=1e-3)


@pytest.mark.parametrize(
    ("name", "parameter", "shift", "words"),
    [
        ("expanded", "charges", 0, "free-energy = yes"),
        ("tempering", "lennard_jones", 0, "Lambda states"),
        ("awh/lambda", "pull_references", 0.1, "external-potential"),
        ("restraints/shells", "charges", 0, "Shells"),
        ("restraints/mixed", "lennard_jones", 0, "Distance restraints"),
    ],
)
def test_a_method_with_state_keeps_it_through_poses_and_refusals(name, parameter, shift, words):
    simulation, twin = (load(ROOT / f"tests/forces/data/{name}.tpr") for _ in range(2))
    for each in simulation, twin:
        each.step(100)
    # At a list build on any device, so that both have the same lists. Between builds, shells differ by up to 3e-3.
    assert simulation.try_pose(simulation.positions).potential == pytest.approx(twin.energies["Potential"], abs=1e-3)
    for each in simulation, twin:
        each.step(17)
    x = simulation.positions
    simulation.try_pose(x + np.random.default_rng(1).normal(0, 0.002, x.shape))
    with pytest.raises((saltus.UnsupportedError, ValueError), match=words):
        setattr(simulation, parameter, getattr(simulation, parameter) * 0.9 + shift)
    for each in simulation, twin:
        each.step(20)
    assert simulation.energies["Potential"] == pytest.approx(twin.energies["Potential"], abs=0.01)


def test_labels():
    simulation = load(PEPTIDE)
    labels = simulation.labels
    waters = (simulation.atom_count - 72) // 3
    assert labels.atom_names[-3:].tolist() == ["OW", "HW1", "HW2"] and labels.residue_names[-1] == "SOL"
    assert labels.atomic_numbers[-3:].tolist() == [8, 1, 1] and not labels.frozen.any()
    assert labels.molecules.tolist() == [0] * 72 + np.repeat(np.arange(waters) + 1, 3).tolist()
    assert np.array_equal(labels.residues + 1, labels.residue_numbers)
    lengths = np.linalg.norm(np.diff(simulation.whole_positions[labels.bonds], axis=1), axis=2)
    assert len(lengths) >= 71 + 2 * waters and lengths.max() < 0.17
    assert (labels.constraints >= 72).sum() == 6 * waters
    assert {name: atoms.tolist() for name, atoms in load(HELD).labels.groups.items()} == {
        "Guest": [0],
        "Host": [1, 2, 3, 4, 5, 6, 7],
        "System": list(range(8)),
    }


def test_index_files(tmp_path):
    (tmp_path / "a.ndx").write_text("[ One two ] ; none\n1 2\n 7\n[Empty]\n[ One two ]\n3\n")
    assert {name: atoms.tolist() for name, atoms in saltus.read_index("a.ndx").items()} == {
        "One two": [0, 1, 6],
        "Empty": [],
    }
    (tmp_path / "a.ndx").write_text("[ A ]\n0\n")
    with pytest.raises(ValueError, match="group A"):
        saltus.read_index("a.ndx")


def test_the_universe_follows():
    MDAnalysis = pytest.importorskip("MDAnalysis")
    from saltus import mdanalysis

    simulation = load(PEPTIDE)
    universe = mdanalysis.universe(simulation)
    shell = universe.select_atoms("name OW and around 3.5 protein", updating=True)
    assert len(universe.select_atoms("protein").fragments[0]) == 72 and len(shell) > 15
    seen = []
    with MDAnalysis.Writer("own.xtc", simulation.atom_count) as writer:
        simulation.every(2, lambda each: (writer.write(universe), seen.append(each.whole_positions)))
        simulation.step(4)
    universe.atoms.write("own.gro")
    for frame, x in zip(MDAnalysis.Universe("own.gro", "own.xtc").trajectory, seen, strict=True):
        np.testing.assert_allclose(frame.positions, 10 * x, atol=0.006)
        assert frame.time == pytest.approx(0.004 * (frame.frame + 1))
    simulation.positions = simulation.whole_positions + (np.arange(simulation.atom_count) < 72)[:, None] * 0.5
    assert set(shell.ix) == set(universe.select_atoms("name OW and around 3.5 protein").ix)


@pytest.mark.parametrize("source", [PEPTIDE, DATA / "verlet.tpr"])
def test_new_velocities(source):
    simulation = load(source)
    simulation.step(3)
    x, temperatures = simulation.positions, []
    for seed in range(8):
        simulation.draw_velocities(400, seed)
        v, m = simulation.velocities, simulation.masses
        freedom = 3 * len(m) - len(simulation.labels.constraints) - 3
        temperatures.append(m @ (v**2).sum(1) / freedom / 8.314462618e-3)
    assert np.mean(temperatures) == pytest.approx(400, abs=3 * 400 * np.sqrt(2 / freedom / 8))
    assert len(set(temperatures)) == 8 and np.abs(m @ v).max() < 0.01 and np.array_equal(simulation.positions, x)
    simulation.draw_velocities(400, 7)
    assert np.array_equal(simulation.velocities, v)


@pytest.mark.parametrize("name", ["avek-rigid", "avek-chain"])
def test_the_half_steps_temperature_is_that_of_velocities_that_were_set(name):
    """They stand for the step's first half, and half a kick changes the energy by a few hundredths."""
    simulation = load(ROOT / f"tests/dynamics/data/{name}.tpr")
    simulation.step(23)
    for renew in lambda: setattr(simulation, "velocities", 2 * simulation.velocities), lambda: simulation.draw_velocities(400, 1):
        renew()
        kinetic = simulation.masses @ (simulation.velocities**2).sum(1) / 2
        assert simulation.energies["Kinetic En."] == pytest.approx(kinetic, rel=0.05)


def test_constraining():
    simulation = load(PEPTIDE)

    def lengths():
        return np.linalg.norm(np.diff(simulation.whole_positions[simulation.labels.constraints], axis=1), axis=2)

    before = lengths()
    simulation.positions = simulation.positions + np.random.default_rng(1).normal(0, 0.002, (simulation.atom_count, 3))
    assert np.abs(lengths() - before).max() > 0.004
    simulation.constrain()
    np.testing.assert_allclose(lengths(), before, atol=1e-5)


def test_a_pose_leaves_the_state_alone():
    simulation, other = load(), load()
    simulation.step(7)
    x, v, potential = simulation.positions, simulation.velocities, simulation.energies["Potential"]
    other.positions, other.box = x * 1.02, simulation.box * 1.02
    pose = simulation.try_pose(other.positions, other.box)
    assert (
        pose.potential == pytest.approx(other.energies["Potential"], abs=1e-3) and abs(pose.potential - potential) > 10
    )
    np.testing.assert_allclose(pose.forces, other.forces, atol=0.01)
    assert np.array_equal(simulation.positions, x) and np.array_equal(simulation.velocities, v)
    twin = load()
    for each, steps in (simulation, 5), (twin, 12):
        each.step(steps)
    assert simulation.energies == pytest.approx(twin.energies, rel=1e-3, abs=0.05)


def test_callbacks_keep_the_bits():
    simulation, twin, calls = load(), load(), []

    def note(each):
        calls.append((each.step_number, each.energies["Potential"]))

    simulation.step(3)
    simulation.every(10, note)
    simulation.step(29)
    simulation.every(None, note)
    simulation.step(10)
    twin.step(42)
    assert [step for step, _ in calls] == [10, 20, 30] and np.array_equal(simulation.positions, twin.positions)


@pytest.mark.parametrize("by_signal", [False, True])
def test_no_callback_is_lost_to_an_interruption(by_signal):
    simulation, calls = load(), []

    def interrupt(_):
        raise KeyboardInterrupt

    if by_signal:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        simulation.set_forces(lambda step: signal.raise_signal(signal.SIGINT) if step.step == 3 else None)
    else:
        simulation.every(4, interrupt)
    simulation.every(2, lambda each: calls.append(each.step_number))
    with pytest.raises(KeyboardInterrupt):
        simulation.step(7)
    assert simulation.step_number == 4 and calls == [2]
    simulation.step(3)
    assert calls == [2, 4, 6]


def test_pull_groups_centres_follow_the_positions():
    """The input has pull-pbc-ref-prev-step-com."""
    simulation = load(ROOT / "tests/forces/data/averaged.tpr", tune_pme=False)
    simulation.step(2)
    before, x = simulation.energies, simulation.positions + simulation.box.diagonal() / 2
    assert simulation.try_pose(x).potential == pytest.approx(before["Potential"], abs=0.1)
    simulation.positions = x
    assert simulation.energies["COM Pull En."] == pytest.approx(before["COM Pull En."], abs=1e-3)


def test_frozen_atoms_have_no_velocity():
    frozen = np.arange(load().atom_count) < 90
    simulation = load(chains(frozen=frozen))
    v, kinetic = simulation.velocities, simulation.energies["Kinetic En."]
    assert not v[frozen].any() and v[~frozen].all()
    simulation.velocities = v + 5 * frozen[:, None]
    assert simulation.energies["Kinetic En."] == kinetic


def test_a_box_that_outgrows_the_mesh_gets_a_warning():
    simulation = load()
    with pytest.warns(UserWarning, match="Ewald"):
        simulation.try_pose(simulation.positions, 1.3 * simulation.box)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        simulation.box = 1.2 * simulation.box
    with pytest.warns(UserWarning, match="Ewald"):
        simulation.box = 1.2 * simulation.box


def spring(rows):
    def pull(step):
        stretch = step.positions[rows] - [0.6, 0.6, 0.6]
        step.forces[rows] = -2000 * stretch
        step.energy[0] = 1000 * (stretch.astype(float) ** 2).sum()

    return pull


def test_forces_on_chosen_atoms():
    few, whole = load(), load()
    atoms = np.argsort(np.linalg.norm(whole.positions - 0.6, axis=1))[[5, 2]]
    few.set_forces(spring([0]), [7])
    few.set_forces(spring([0, 1]), atoms)
    whole.set_forces(spring(atoms))
    for each in few, whole:
        each.step(12)
    assert np.array_equal(few.positions, whole.positions) and few.energies == whole.energies
    for wrong, words in ([1, 1], "twice"), ([999], "atom of row 0"), ([], "No atom"):
        with pytest.raises(ValueError, match=words):
            few.set_forces(print, wrong)


@pytest.mark.parametrize("source", [DATA / "md.tpr", DATA / "steep.tpr"])
def test_a_minimisation_feels_external_forces(source):
    simulation = load(source)
    atom = 3 * np.argsort(np.linalg.norm(simulation.positions[::3] - 0.6, axis=1))[1]
    simulation.set_forces(spring([0]), [atom])
    minimum = simulation.minimise(1, method="l-bfgs", rms_tolerance=40)
    assert minimum.converged and minimum.max_force > 40
    assert minimum.potential == pytest.approx(simulation.energies["Potential"], abs=0.01)
    assert np.linalg.norm(simulation.positions[atom] - 0.6) < 0.15
    x = simulation.positions
    simulation.set_forces(lambda step: 1 / 0)
    for call in simulation.minimise, lambda: simulation.try_pose(x):
        with pytest.raises(ZeroDivisionError):
            call()
    assert np.array_equal(simulation.positions, x)


def test_stepping_together():
    alone, together = (
        [load(name, shares_device=shares) for name in (DATA / "md.tpr", DATA / "hot.tpr")] for shares in (False, True)
    )
    for each in alone:
        each.step(25)
    with pytest.raises(saltus.UnstableError):
        saltus.step_together([together[0], load(DATA / "unstable.tpr"), together[1]], 25)
    assert all(np.array_equal(a.positions, b.positions) for a, b in zip(alone, together, strict=True))


def test_steps_that_a_callback_takes_count_together_as_they_do_alone(monkeypatch):
    monkeypatch.setattr(saltus._strides, "PAUSE", 0)  # as for a large system, whose strides are short
    alone, together, plain = load(), load(), load()
    for each in alone, together:
        each.every(10, lambda simulation: simulation.step(3))
    alone.step(25)
    saltus.step_together([together, plain], 25)
    assert alone.step_number == together.step_number == plain.step_number == 25
    assert np.array_equal(alone.positions, together.positions)


@pytest.mark.parametrize("integrator", ["md", "md-vv"])
@pytest.mark.parametrize("tries_first", [False, True])
def test_a_walker_that_gets_a_denser_state_keeps_its_bits(monkeypatch, integrator, tries_first):
    """Its lists lack room, or have been replaced since its graphs were made."""
    monkeypatch.setenv("SALTUS_MERGE_ON_CPU", "1")
    dense, x = water(load()), load().whole_positions
    thin = {"positions": x + np.repeat(x[::3], 3, axis=0), "box": 2 * dense.box}
    settings = dense.settings | {"integrator": integrator, "nstcalcenergy": 0, "nstenergy": 0, "nstcomm": 10}
    system = dataclasses.replace(dense, **thin, settings=settings)
    walkers = [load(system, shares_device=shares) for shares in (False, True)]
    for each in walkers:
        each.step(60)
        if tries_first:
            each.try_pose(x, dense.box)
        each.positions, each.velocities, each.box = x, dense.velocities, dense.box
        each.step(60)
    assert walkers[0].energies == walkers[1].energies and np.array_equal(*(each.positions for each in walkers))


def test_walkers_meet_on_threads_that_are_kept_and_end_before_ctrl_c_is_raised():
    walkers, meeting, threads = [load() for _ in range(3)], threading.Barrier(3, timeout=60), set()

    def meet(walker):
        threads.add(threading.current_thread())
        if meeting.wait() == 0 and walker.step_number == 6:
            os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    for each in walkers:
        each.every(1, meet)
    for _ in range(5):
        saltus.step_together(walkers, 1)
    with pytest.raises(KeyboardInterrupt):
        saltus.step_together(walkers, 10**9)
    assert all(each.is_alive() for each in threads)
    assert all(np.array_equal(each.positions, walkers[0].positions) for each in walkers)


def test_a_seed_replaces_the_inputs():
    simulations = [load(seed=seed) for seed in (0, 7, 8)]
    saltus.step_together(simulations, 15)
    given, same, other = (each.velocities for each in simulations)
    assert np.array_equal(given, same) and not np.array_equal(given, other)
    with pytest.warns(UserWarning, match="seed has no effect"):
        load(chains(settings={"rcoulomb": 0.55, "rvdw": 0.55, "coulombtype": "PME"}), seed=7)
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(simulations[0])


def test_ase_has_the_gradient_and_the_constraints():
    pytest.importorskip("ase")
    from saltus import ase as interface

    simulation = load(chains(frozen=np.arange(load().atom_count) == 4))
    atoms = interface.atoms(simulation)
    assert atoms.get_potential_energy() == pytest.approx(simulation.energies["Potential"] / 96.485332, rel=1e-5)
    forces = atoms.get_forces()
    assert not forces[4].any()
    energies = []
    for shift in 0.01, -0.02:
        atoms.positions[7, 0] += shift
        energies.append(atoms.get_potential_energy())
    assert (energies[1] - energies[0]) / 0.02 == pytest.approx(forces[7, 0], abs=0.01)
    simulation.charges = simulation.charges / 2
    assert atoms.get_potential_energy() > energies[1] + 1
    assert len(interface.atoms(load()).constraints[0].pairs) == simulation.atom_count
    with pytest.raises(ValueError, match="Atom 0 is of another element"):
        interface.Calculator(load()).get_potential_energy(interface.atoms(load())[::-1])
    atoms.pbc = True, True, False
    with pytest.raises(saltus.UnsupportedError, match="periodic"):
        atoms.get_potential_energy()


def test_transformations_and_analyses_follow_too():
    transformations = pytest.importorskip("MDAnalysis.transformations")
    from saltus.mdanalysis import universe

    simulation = load()
    followed = universe(simulation)
    followed.trajectory.add_transformations(transformations.translate([100, 0, 0]))
    for _ in range(2):
        np.testing.assert_allclose(followed.atoms.positions, 10 * simulation.whole_positions + [100, 0, 0], atol=1e-4)
        simulation.step(2)
    kept, x = followed.copy(), followed.atoms.positions
    simulation.step(1)
    assert np.array_equal(kept.atoms.positions, x) and not np.array_equal(followed.atoms.positions, x)
    assert followed.trajectory[followed.trajectory.frame].time == pytest.approx(simulation.time)
