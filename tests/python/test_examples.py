import io
import runpy
import sys

import numpy as np
import pytest
from conftest import DEVICE, PEPTIDE, ROOT, load, run


def table_of(name, steps):
    text = run(sys.executable, ROOT / "examples/python" / name, PEPTIDE, "--steps", steps, "--device", DEVICE)
    return np.loadtxt(io.StringIO(text), skiprows=1).T


def test_steering():
    time, target, distance, work = table_of("steer.py", 50)
    np.testing.assert_allclose(np.diff(target), 0.05 * np.diff(time), atol=2e-4)
    assert np.abs(distance - target).max() < 0.1 and np.isfinite(work).all() and work[-1] != 0


def test_analysis():
    pytest.importorskip("MDAnalysis")
    _, gyration, waters = table_of("analyse.py", 20)
    assert (0.3 < gyration).all() and (gyration < 0.8).all() and (waters > 15).all() and np.ptp(gyration) > 0


def test_torch():
    pytest.importorskip("torch")
    example = runpy.run_path(str(ROOT / "examples/python/torch_force.py"))
    simulation = load(PEPTIDE)
    offsets = simulation.whole_positions[:72] - simulation.whole_positions[:72].mean(axis=0)
    radius = np.sqrt((offsets**2).sum() / 72)
    forces, potential = simulation.forces, simulation.energies["Potential"]
    simulation.set_device_forces(lambda step: example["restrain"](step, 72, 0.4))
    tension = example["SPRING"] * (radius - 0.4)
    np.testing.assert_allclose((simulation.forces - forces)[:72], -tension * offsets / (72 * radius), atol=0.01)
    assert simulation.energies["Potential"] - potential == pytest.approx(0.5 * tension * (radius - 0.4), rel=1e-3)
    assert table_of("torch_force.py", 20)[1, 0] == pytest.approx(radius, abs=2e-4)
