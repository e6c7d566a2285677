"""The tests use whichever `saltus` is installed, module and command. SALTUS_TEST_DEVICE replaces the CPU."""

import os
import subprocess
from pathlib import Path

import pytest

import saltus

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests/run/data"
PEPTIDE = ROOT / "examples/demo/peptide.tpr"
DEVICE = os.environ.get("SALTUS_TEST_DEVICE", "cpu")


@pytest.fixture(autouse=True)
def in_a_folder_with_one_thread(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")


def load(path=DATA / "md.tpr", **options):
    return saltus.Simulation(path, DEVICE, threads=1, **options)


def run(*words, code=0):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stderr if code else done.stdout


def mdrun(tpr, stem, steps):
    run("saltus", "mdrun", "-s", tpr, "-deffnm", stem, "-nsteps", steps, "-device", DEVICE, "-nt", 1)
