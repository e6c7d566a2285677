#!/usr/bin/env python3
"""Total speed of several copies of one input on one GPU: `saltus mdrun -multidir` beside as many GROMACS processes.

Every run is endless, is stopped by -maxh and is timed over its second half, so all copies share the card throughout.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from logs import speed_in

GROMACS_FLAGS = "-ntmpi 1 -pin on -pinstride 1 -nb gpu -pme gpu -bonded gpu -update gpu -nstlist 200 -notunepme"


def make_folders(root: Path, tpr: Path, copies: int) -> list[Path]:
    folders = [Path(tempfile.mkdtemp(dir=root)) for _ in range(copies)]
    for folder in folders:
        shutil.copy(tpr, folder / "md.tpr")
    return folders


def timed_flags(seconds: float) -> list[str]:
    return f"mdrun -deffnm md -nsteps -1 -maxh {seconds / 3600} -resethway -noconfout".split()


def wait(process: subprocess.Popen[str]) -> None:
    said = process.communicate()[1]
    if process.returncode != 0:
        raise SystemExit(said)


def warm_up(program: str, flags: str, folder: Path) -> None:
    """Either engine may have to compile its kernels for the card, and then keeps them."""
    command = [program, *f"mdrun -deffnm md -nsteps 200 {flags}".split()]
    wait(subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True))


def speeds(folders: list[Path]) -> list[float]:
    return [speed_in(folder / "md.log") for folder in folders]


def run_saltus(program: str, folders: list[Path], seconds: float, device: str, flags: str = "") -> list[float]:
    """An ensemble has kernels of its own, and -maxh would count the time to compile them."""
    flags += f" -device {device}" + (f" -multidir {' '.join(map(str, folders))}" if len(folders) > 1 else "")
    warm_up(program, flags, folders[0])
    command = [program, *timed_flags(seconds), *flags.split()]
    wait(subprocess.Popen(command, cwd=folders[0], stderr=subprocess.PIPE, text=True))
    return speeds(folders)


def run_gromacs(program: str, folders: list[Path], seconds: float) -> list[float]:
    threads = max(1, len(os.sched_getaffinity(0)) // len(folders))
    command = [program, *timed_flags(seconds), *GROMACS_FLAGS.split(), "-ntomp", str(threads), "-pinoffset"]
    environment = {**os.environ, "GMX_CUDA_GRAPH": "1"}
    processes = [
        subprocess.Popen([*command, str(n * threads)], cwd=folder, env=environment, stderr=subprocess.PIPE, text=True)
        for n, folder in enumerate(folders)
    ]
    for process in processes:
        wait(process)
    return speeds(folders)


def show(name: str, one: list[float], many: list[float]) -> None:
    print(
        f"{name:8} one: {one[0]:7.0f} ns/day   {len(many)} copies: {sum(many):7.0f} ns/day in all "
        f"({min(many):.0f} to {max(many):.0f} each), {sum(many) / one[0]:.2f} times one",
        flush=True,
    )


def locate(program: str) -> str:
    return os.path.abspath(shutil.which(program) or program)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("saltus", type=locate)
    parser.add_argument("tpr", type=Path)
    parser.add_argument("--gmx", type=locate, help="GROMACS's CUDA build")
    parser.add_argument("--copies", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=20, help="of each run")
    parser.add_argument("--device", default="gpu")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        one, many = (make_folders(Path(root), given.tpr, copies) for copies in (1, given.copies))
        show("Saltus", *(run_saltus(given.saltus, folders, given.seconds, given.device) for folders in (one, many)))
        if given.gmx:
            warm_up(given.gmx, f"{GROMACS_FLAGS} -ntomp 2", one[0])
            show("GROMACS", *(run_gromacs(given.gmx, folders, given.seconds) for folders in (one, many)))


if __name__ == "__main__":
    main()
