import ctypes
import gc
import os
import signal
import sys
import threading
import weakref
from pathlib import Path

import numpy as np
import pytest
from conftest import DATA, DEVICE, PEPTIDE, ROOT, load, mdrun, run

import saltus


def test_chunks_of_the_demo_give_the_bytes_of_the_command_line():
    mdrun(PEPTIDE, "cli", 110)
    with load(PEPTIDE) as simulation:
        simulation.attach("python")
        for chunk in (37, 63, 10):
            simulation.step(chunk)
            assert 250 < simulation.energies["Temperature"] < 350
    for kind in ("xtc", "edr", "gro"):
        assert Path(f"python.{kind}").read_bytes() == Path(f"cli.{kind}").read_bytes()
    assert run("saltus", "--version").split() == ["Saltus", saltus.__version__]


def test_the_table_is_the_energy_file_and_goes_back_with_a_checkpoint(capsys):
    pandas, pyedr = pytest.importorskip("pandas"), pytest.importorskip("pyedr")
    mdrun(DATA / "md.tpr", "cli", 63)
    simulation = load()
    assert pandas.DataFrame(simulation.energy_table()).empty
    simulation.step(30)
    simulation.save("half.cpt")
    simulation.step(30)
    simulation.restore("half.cpt")
    simulation.step(34, progress=True)
    assert "34/34" in capsys.readouterr().err
    table = pandas.DataFrame(simulation.energy_table())
    assert table["Step"].tolist() == [0, 21, 42, 63]
    for name, column in pyedr.edr_to_dict("cli.edr").items():
        np.testing.assert_array_equal(table[name].astype(np.float32), column.astype(np.float32), name)
    assert simulation.units["Pressure"] == "bar"


def test_the_splitting_of_the_ewald_sum_moves_its_parts_only():
    chosen, own = load(PEPTIDE).energies, load(PEPTIDE, tune_pme=False).energies
    moved = chosen["Coul. recip."] - own["Coul. recip."]
    assert abs(moved) > 50
    assert own["Coulomb (SR)"] - chosen["Coulomb (SR)"] == pytest.approx(moved, abs=1e-4 * abs(own["Coulomb (SR)"]))


def test_state_is_read_and_set():
    one, other = load(), load(max_temperature=320)
    one.step(12)
    other.positions, other.velocities, other.box = one.whole_positions, one.velocities.tolist(), one.box
    np.testing.assert_allclose(other.forces, one.forces, atol=0.2)
    np.testing.assert_allclose(other.pressure, one.pressure, atol=1)
    assert one.masses[:3].sum() == pytest.approx(18.015, abs=1e-3) and one.charges[0] == pytest.approx(-0.834)
    one.temperature = 320
    assert (one.temperature, one.step_number, one.time) == (320, 12, pytest.approx(0.024))
    minimum = one.minimise(tolerance=200)
    assert minimum.converged and minimum.max_force < 200 and minimum.potential < other.energies["Potential"] - 100

    with pytest.warns(UserWarning, match="GROMACS"):
        one.restore(DATA / "gromacs.cpt")
    ions = load(ROOT / "tests/api/data/state-0.tpr")
    ions.lambda_state = 2
    assert (ions.lambda_state, ions.lambda_value) == (2, -1)


@pytest.mark.parametrize("name", ["md", "verlet"])
def test_a_pose_with_overlapping_atoms_has_an_energy_and_leaves_no_trace(name: str):
    simulation, untouched = load(DATA / f"{name}.tpr"), load(DATA / f"{name}.tpr")
    for each in simulation, untouched:
        each.step(7)
    sound, kinetic = simulation.whole_positions, simulation.energies["Kinetic En."]
    repulsions = []
    for distance in 0.04, 0.004:
        pose = sound.copy()
        pose[3:6] += pose[0] - pose[3] + [distance, 0, 0]
        simulation.positions = pose
        energy = simulation.energies["LJ (SR)"]
        repulsions.append(energy * distance**12)
        assert simulation.forces[3, 0] == pytest.approx(12 * energy / distance, rel=0.01)
        assert simulation.energies["Kinetic En."] == pytest.approx(kinetic, rel=0.2)
    assert repulsions[0] == pytest.approx(repulsions[1], rel=0.01)
    for each in simulation, untouched:
        each.positions = sound
        each.step(10)
    np.testing.assert_array_equal(simulation.positions, untouched.positions)


def test_restore_brings_back_temperature_and_lambda():
    water, ions = load(), load(ROOT / "tests/api/data/state-0.tpr")
    for simulation, name, values in (water, "temperature", (300, 500)), (ions, "lambda_state", (0, 2)):
        simulation.save("unset.cpt")
        setattr(simulation, name, values[1])
        simulation.save("set.cpt")
        for checkpoint, value in zip(("unset.cpt", "set.cpt"), values):
            simulation.restore(checkpoint)
            assert getattr(simulation, name) == value


def test_mistakes_are_exceptions():
    simulation = load()
    with pytest.raises(OSError, match="absent"):
        load("absent.tpr")
    with pytest.raises(saltus.UnsupportedError, match="integrator"):
        load(DATA / "unsupported.tpr")
    with pytest.raises(saltus.UnstableError, match="step 131"):
        load(DATA / "snap.tpr").step(200)
    with pytest.raises(ValueError, match="shape"):
        simulation.positions = simulation.positions.T
    with pytest.raises(ValueError, match="read-only"):
        simulation.positions[0] = 0
    for count in (-1, 2**64):
        with pytest.raises(ValueError, match="negative or too large"):
            simulation.step(count)
    with pytest.raises(TypeError):
        simulation.step(1e3)
    simulation.set_forces(lambda step: step.positions)
    with pytest.raises(TypeError, match="ignored"):
        simulation.step()
    simulation.set_forces(lambda step: simulation.step())
    with pytest.raises(ValueError, match="another call"):
        simulation.step()
    simulation.close()
    with pytest.raises(ValueError, match="closed"):
        simulation.step()


def test_an_assignment_has_an_effect_or_raises():
    simulation = load()
    for name in "position", "temprature", "atom_count", "device", "units", "forces", "time", "step":
        with pytest.raises(AttributeError, match=name):
            setattr(simulation, name, 1)
    simulation.units.clear()
    assert simulation.units.keys() == simulation.energies.keys() > {"Potential"}
    simulation.set_device_forces(lambda step: setattr(step.forces, "pointer", 0))
    with pytest.raises(AttributeError, match="pointer"):
        simulation.step()


def tether(step):
    step.forces[0, 0] = -512 * step.positions[0, 0]


@pytest.mark.parametrize("callback", [None, tether])
def test_ctrl_c_from_another_thread_is_heard_and_changes_no_bit(callback):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    stopped, unbroken = load(), load()
    for simulation in (stopped, unbroken):
        simulation.set_forces(callback)
    for _ in range(3):
        timer = threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            stopped.step(10**12)
        timer.join()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    stopped.step(5)
    unbroken.step(stopped.step_number)
    np.testing.assert_array_equal(stopped.positions, unbroken.positions)


def test_other_threads_run_during_a_step():
    """Python's threads take turns only where the GIL is given up, so the other one can meet nothing but a call."""
    simulation, met = load(keep_energies=False), threading.Event()

    def intrude():
        while not met.wait(0.001):
            try:
                simulation.detach()
            except ValueError:
                met.set()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    thread = threading.Thread(target=intrude)
    try:
        thread.start()
        for _ in range(300):
            if met.is_set():
                break
            try:
                simulation.step(10)
            except ValueError:
                continue
        assert met.is_set()
    finally:
        met.set()
        thread.join()
        sys.setswitchinterval(interval)


def test_assigning_to_a_step_writes_into_its_arrays():
    def push(step):
        step.forces += [0, 0, 100]
        step.energy = 7
        with pytest.raises(AttributeError, match="force cannot be assigned"):
            step.force = 1

    simulation = load()
    forces, potential = simulation.forces, simulation.energies["Potential"]
    simulation.set_forces(push, [4])
    assert simulation.forces[4] - forces[4] == pytest.approx([0, 0, 100], abs=1e-3)
    assert simulation.energies["Potential"] - potential == pytest.approx(7, abs=1e-3)


@pytest.mark.parametrize("name", ["energy", "virial"])
def test_an_external_energy_or_virial_that_is_not_finite_is_a_blow_up(name):
    simulation = load()
    simulation.set_forces(lambda step: setattr(step, name, np.nan))
    for use in lambda: simulation.energies, lambda: simulation.step(1):
        with pytest.raises(saltus.UnstableError):
            use()


def test_a_callback_for_forces_cannot_close_its_simulation():
    def close(_step):
        with pytest.raises(ValueError, match="in another call"):
            simulation.close()

    simulation = load()
    simulation.set_forces(close)
    simulation.step(30)
    assert simulation.step_number == 30


def test_an_exception_in_a_callback_leaves_the_simulation_before_that_step():
    def fail(step):
        if step.step == 7:
            raise ZeroDivisionError

    simulation = load()
    simulation.set_forces(fail)
    with pytest.raises(ZeroDivisionError):
        simulation.step(20)
    assert simulation.step_number == 7


@pytest.mark.parametrize("name", ["numpy", "torch", "cupy"])
def test_device_arrays_are_shared_without_a_copy(name):
    module = pytest.importorskip(name)
    on_gpu = DEVICE.startswith("cuda")
    if name != "torch" and (name == "cupy") != on_gpu:
        pytest.skip(f"{name} does not work on {DEVICE}")

    def write(step):
        module.from_dlpack(step.forces)[0, 0] = -512 * module.from_dlpack(step.positions)[0, 0]

    def on_the_stream(step):
        cuda = module.cuda
        with cuda.stream(cuda.ExternalStream(step.stream)) if name == "torch" else cuda.Stream.from_external(step):
            write(step)

    shared, copied, free = load(), load(), load()
    shared.set_device_forces(on_the_stream if on_gpu else write)
    copied.set_forces(tether)
    for simulation in (shared, copied, free):
        simulation.step(60)
    np.testing.assert_array_equal(shared.positions, copied.positions)
    assert not np.array_equal(shared.positions, free.positions)


def test_a_cuda_array_says_where_it_is_and_wants_its_own_stream():
    array = saltus.DeviceArray(saltus.forces._Memory(None, 0x7000, (5, 3), "=f4"), backend=1, index=3, stream=0x100)
    with pytest.raises(BufferError, match="ExternalStream"):
        array.__dlpack__(stream=1)
    capsule = array.__dlpack__(stream=0x100, max_version=(1, 0))
    tensor = saltus.forces._capsule_pointer(capsule, b"dltensor")
    assert list((ctypes.c_int32 * 5).from_address(tensor)) == [0x7000, 0, 2, 3, 2]


def test_the_device_lasts_as_long_as_a_view_of_it():
    kept = []
    gc.disable()
    try:
        with load() as simulation:
            handle = weakref.ref(simulation._handle)
            simulation.set_forces(lambda step: kept.append(step.box))
            simulation.step()
        assert handle() is not None and kept.pop()[0, 0] == pytest.approx(1.3)
        assert handle() is None
    finally:
        gc.enable()


def test_steps_that_were_launched_before_follow_what_is_set():
    """The first simulation has graphs of its steps by then, and the second has none."""
    used = load()
    used.step(200)
    for change in {"velocities": -used.velocities}, {"temperature": 350}:
        used.save("before.cpt")
        new = load()
        new.restore("before.cpt")
        for each in used, new:
            for name, value in change.items():
                setattr(each, name, value)
            each.step(100)
        assert np.array_equal(used.positions, new.positions)
