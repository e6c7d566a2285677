import re
import shutil
import sys

import pytest
from conftest import ROOT, run

from saltus._native import FOLDER

COMPILE = """
import ctypes, sys
nvrtc, program = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p()
text = b"__global__ void f(float *x) { *x = sinf(*x); }"
assert nvrtc.nvrtcCreateProgram(ctypes.byref(program), text, None, 0, None, None) == 0
assert nvrtc.nvrtcCompileProgram(program, 0, None) == 0
"""


def test_every_module_is_installed_and_marked_as_typed():
    source = ROOT / "python/saltus"
    names = ["py.typed", *(each.relative_to(source) for each in source.rglob("*.py"))]
    assert [name for name in names if not (FOLDER.parent / name).is_file()] == []


@pytest.mark.parametrize("name", ["libsaltus.so", "saltus"])
def test_nvidias_wheel_is_on_the_search_path_and_finds_its_own_parts(name):
    if not (FOLDER.parents[1] / "nvidia/cuda_nvrtc").exists():
        pytest.skip("this is not a wheel with NVRTC beside it")
    folders = re.search(r"r(?:un)?path: \[(.*)\]", run("readelf", "-d", FOLDER / name))[1].replace("$ORIGIN", str(FOLDER))
    run(sys.executable, "-c", COMPILE, f"{folders.split(':')[0]}/libnvrtc.so.12")


def test_the_command_finds_its_module_for_ranks(monkeypatch):
    if not (FOLDER.exists() and shutil.which("mpiexec") and shutil.which("mpicc")):
        pytest.skip("this is not a wheel, or there is no MPI")
    for setting in ("ALLOW_RUN_AS_ROOT", "ALLOW_RUN_AS_ROOT_CONFIRM", "MCA_rmaps_base_oversubscribe"):
        monkeypatch.setenv(f"OMPI_{setting}", "1")
    assert run("mpiexec", "-n", "2", FOLDER / "saltus", "mdrun", "-version").count("Saltus ") == 1
