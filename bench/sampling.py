#!/usr/bin/env python3
"""The speed of a bias on two backbone torsions, by AWH and by PLUMED's metadynamics, beside the plain run and GROMACS.

`make SYSTEM FOLDER` writes the inputs with `gmx`, from the conf.gro.xz, topol.top.xz and md.mdp of a protein.
`time FOLDER SALTUS` runs them.
"""

import argparse
import lzma
import os
import subprocess
import tempfile
from pathlib import Path

from ensemble import locate
from logs import speed_in

RESIDUE = 15
METADYNAMICS = "METAD ARG=phi,psi SIGMA=0.2,0.2 HEIGHT=1.2 PACE=500 BIASFACTOR=8 GRID_MIN=-pi,-pi GRID_MAX=pi,pi"
GROMACS = "-ntmpi 1 -pin on -nb gpu -pme gpu -update gpu -bonded gpu -nstlist 200 -notunepme"


def backbone(gro: str) -> list[int]:
    """The five atoms of the residue's two torsions, counted from 1."""
    atoms = [(line[:5].strip(), line[10:15].strip()) for line in gro.splitlines()[2:]]
    wanted = (-1, "C"), (0, "N"), (0, "CA"), (0, "C"), (1, "N")
    return [atoms.index((str(RESIDUE + shift), name)) + 1 for shift, name in wanted]


def awh_options() -> list[str]:
    lines = ["pull=yes", "pull-ngroups=5", "pull-ncoords=2", *(f"pull-group{n}-name=atom{n}" for n in range(1, 6))]
    lines += ["pull-coord1-groups=1 2 2 3 3 4", "pull-coord2-groups=2 3 3 4 4 5", "pull-nstxout=500", "pull-nstfout=0"]
    lines += ["awh=yes", "awh-seed=1", "awh1-ndim=2", "awh1-error-init=10"]
    for d in 1, 2:
        pull = "geometry=dihedral", "type=external-potential", "potential-provider=awh"
        axis = f"coord-index={d}", "start=-180", "end=180", "force-constant=1000", "diffusion=0.05"
        lines += [f"pull-coord{d}-{each}" for each in pull] + [f"awh1-dim{d}-{each}" for each in axis]
    return lines


def make(system: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        for file in "conf.gro", "topol.top":
            (work / file).write_bytes(lzma.decompress((system / f"{file}.xz").read_bytes()))
        gro, options = (work / "conf.gro").read_text(), (system / "md.mdp").read_text()
        atoms, everything = backbone(gro), range(1, int(gro.splitlines()[1]) + 1)
        groups = {"System": everything} | {f"atom{n + 1}": [atom] for n, atom in enumerate(atoms)}
        (work / "index.ndx").write_text("".join(f"[ {k} ]\n" + "".join(f"{a}\n" for a in v) for k, v in groups.items()))
        for stem, more in ("plain", []), ("awh", awh_options()):
            (work / "grompp.mdp").write_text("\n".join([options, *more, ""]))
            command = f"gmx -quiet -nobackup grompp -n index.ndx -maxwarn 2 -o {folder.resolve()}/{stem}.tpr"
            subprocess.run(command.split(), cwd=work, check=True)
    phi, psi = (",".join(map(str, atoms[first : first + 4])) for first in (0, 1))
    lines = f"phi: TORSION ATOMS={phi}", f"psi: TORSION ATOMS={psi}", METADYNAMICS, "PRINT ARG=* STRIDE=500 FILE=COLVAR"
    (folder / "plumed.dat").write_text("\n".join([*lines, ""]))


def speed_of(program: str, flags: str, steps: int) -> float:
    """After a quarter as many steps to warm up."""
    with tempfile.TemporaryDirectory() as work:
        command = f"{program} mdrun {flags} -deffnm md -nsteps {steps + steps // 4} -resetstep {steps // 4} -noconfout"
        done = subprocess.run(command.split(), cwd=work, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise SystemExit(done.stderr)
        return speed_in(Path(work) / "md.log")


def time(folder: Path, saltus: str, gmx: str | None, gmx_flags: str, device: str, steps: int) -> None:
    plumed = f"-s {folder}/plain.tpr -plumed {folder}/plumed.dat"
    speeds: dict[str, float] = {}
    for name, flags in ("plain", f"-s {folder}/plain.tpr"), ("AWH", f"-s {folder}/awh.tpr"), ("PLUMED", plumed):
        speeds[name] = speed_of(saltus, f"{flags} -device {device}", steps)
        print(f"{name:8}{speeds[name]:8.1f} ns/day, {speeds[name] / speeds['plain']:.0%} of plain", flush=True)
    if gmx:
        speed = speed_of(gmx, f"{plumed} {gmx_flags}", steps // 2)
        print(f"GROMACS {speed:8.1f} ns/day with PLUMED; Saltus is {speeds['PLUMED'] / speed:.2f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    maker, timer = commands.add_parser("make"), commands.add_parser("time")
    maker.set_defaults(command=make)
    maker.add_argument("system", type=Path)
    maker.add_argument("folder", type=Path)
    timer.set_defaults(command=time)
    timer.add_argument("folder", type=lambda name: Path(os.path.abspath(name)))
    timer.add_argument("saltus", type=locate)
    timer.add_argument("--gmx", type=locate, help="GROMACS's CUDA build")
    timer.add_argument("--gmx-flags", default=GROMACS)
    timer.add_argument("--device", default="gpu")
    timer.add_argument("--steps", type=int, default=20000, help="that are timed")
    given = vars(parser.parse_args())
    given.pop("command")(**given)


if __name__ == "__main__":
    main()
