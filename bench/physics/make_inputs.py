#!/usr/bin/env python3
"""Write sd.tpr, tip4p.tpr, martini.tpr, salt.tpr and ligand.tpr for race.py, with the `gmx` on the PATH.

PROTEIN is the folder of the `amber24k` benchmark: md.mdp, conf.gro.xz, and topol.top.xz, a preprocessed topology of
AMBER ff99SB-ILDN with TIP3P water.
"""

import argparse
import itertools
import lzma
import re
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path

import membrane

Settings = dict[str, object]

PEPTIDE = Path(__file__).resolve().parents[2] / "examples/demo/peptide.pdb"
FORCE_FIELD = "amber99sb-ildn"
MINIMISATION: Settings = {"integrator": "steep", "nsteps": 200, "continuation": "no", "tcoupl": "no", "pcoupl": "no"}
WARMING: Settings = {"continuation": "no", "gen-vel": "yes", "gen-seed": 1, "nsttcouple": 10, "nstpcouple": 10}
SALT: Settings = {"rcoulomb": 1.2, "rvdw": 1.2, "tc-grps": "System", "tau-t": 1, "ref-t": 1400, "pcoupl": "no"}
DECOUPLING: Settings = {
    "free-energy": "yes",
    "couple-moltype": "Ligand",
    "couple-lambda0": "vdw-q",
    "couple-lambda1": "none",
    "couple-intramol": "yes",
    "coul-lambdas": "0 0.2 0.4 0.6 0.8 1 1 1 1 1 1 1 1 1 1 1",
    "vdw-lambdas": "0 0 0 0 0 0 0.1 0.2 0.3 0.4 0.5 0.6 0.7 0.8 0.9 1",
    "init-lambda-state": 2,
    "calc-lambda-neighbors": -1,
    "sc-alpha": 0.5,
    "nstdhdl": 100,
    "nstcalcenergy": 100,
}


def gmx(line: str) -> None:
    done = subprocess.run(["gmx", "-quiet", "-nobackup", *line.split()], capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"gmx {line} failed:\n{done.stderr[-1500:]}")


def prepare(name: str, settings: Settings, structure: str) -> None:
    Path(f"{name}.mdp").write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))
    gmx(f"grompp -f {name}.mdp -c {structure} -o {name}.tpr -maxwarn 2")


def simulate(name: str, settings: Settings, structure: str) -> str:
    """Returns the file with the last structure."""
    prepare(name, settings, structure)
    gmx(f"mdrun -nt 1 -deffnm {name}")
    return f"{name}.gro"


def unpack(protein: Path) -> Settings:
    for name in "conf.gro", "topol.top":
        Path(name).write_bytes(lzma.decompress((protein / f"{name}.xz").read_bytes()))
    return dict(re.findall(r"(?m)^(\S+)\s*=\s*(.*)$", (protein / "md.mdp").read_text()))


def edit_topology(pattern: str, replacement: str) -> None:
    text, count = re.subn(f"(?sm){pattern}", replacement, Path("topol.top").read_text(), count=1)
    if not count:
        raise SystemExit(f"The topology has nothing like {pattern}")
    Path("topol.top").write_text(text)


def make_sd(protein: Path) -> None:
    prepare("final", unpack(protein) | {"integrator": "sd", "tcoupl": "no"}, "conf.gro")


def make_tip4p(protein: Path) -> None:
    """TIP4P-Ew has TIP3P's geometry, so each water only gains a site, which the engine puts in its place."""
    settings = unpack(protein)
    edit_topology(r"^\[ moleculetype \]\nSOL\b.*?(?=\[ moleculetype \])", f'#include "{FORCE_FIELD}.ff/tip4pew.itp"\n')
    title, _, *atoms, box = Path("conf.gro").read_text().splitlines()
    lines: list[str] = []
    for line in atoms:
        lines.append(line)
        if line[5:15].split() == ["SOL", "HW2"]:
            lines.append(lines[-3].replace("OW", "MW"))
    Path("sites.gro").write_text("\n".join([title, str(len(lines)), *lines, box, ""]))
    warm = simulate("warm", settings | WARMING | {"nsteps": 1000, "tau-t": 0.1, "tau-p": 1}, "sites.gro")
    prepare("final", settings, warm)


def make_ligand(protein: Path) -> None:
    """The demo's peptide, Ace-Ala6-NMe, takes the place of some of the water."""
    settings = unpack(protein)
    gmx(f"pdb2gmx -f {PEPTIDE} -ff {FORCE_FIELD} -water none -p ligand.top -o ligand.gro")
    molecule = re.findall(r"(?sm)^\[ moleculetype \].*?(?=^; Include Position)", Path("ligand.top").read_text())
    Path("ligand.itp").write_text(re.sub(r"(?m)^Protein\S*", "Ligand", molecule[0], count=1))
    gmx("insert-molecules -f conf.gro -ci ligand.gro -nmol 1 -replace SOL -try 1000 -seed 1 -o both.gro")
    waters = sum(line[5:15].split() == ["SOL", "OW"] for line in Path("both.gro").read_text().splitlines())
    edit_topology(r"^\[ system \](.*)^SOL +\d+(.*)", rf'#include "ligand.itp"\n[ system ]\1SOL {waters}\2Ligand 1\n')
    relaxed = simulate("relax", settings | MINIMISATION | {"nsteps": 50}, "both.gro")
    warm = simulate("warm", settings | WARMING | {"nsteps": 1000, "tau-t": 0.1, "tau-p": 1}, relaxed)
    prepare("final", settings | DECOUPLING, warm)


def make_martini(_: Path) -> None:
    """A patch is equilibrated for 0.4 ns, and then tiled."""
    side = 6
    Path("patch.gro").write_text(membrane.patch())
    Path("topol.top").write_text(membrane.topology(1))
    relaxed = simulate("relax", membrane.SETTINGS | MINIMISATION, "patch.gro")
    warm = simulate("warm", membrane.SETTINGS | WARMING | {"nsteps": 20000, "tau-p": 5}, relaxed)
    gmx(f"genconf -f {warm} -nbox {side} {side} 1 -o tiled.gro")
    Path("topol.top").write_text(membrane.topology(side * side))
    prepare("final", membrane.SETTINGS, "tiled.gro")


def make_salt(protein: Path) -> None:
    """A crystal of 1,728 ions of NaCl is melted at the liquid's density, cooled to 1,400 K, and then tiled."""
    side, spacing = 12, 0.325
    settings = unpack(protein) | SALT
    sites = sorted(itertools.product(range(side), repeat=3), key=lambda site: sum(site) % 2)
    lines = []
    for n, site in enumerate(sites, 1):
        name = "CL" if sum(site) % 2 else "NA"
        lines.append(f"{n:5}{name:5}{name:>5}{n:5}" + "".join(f"{spacing * at:8.3f}" for at in site))
    Path("crystal.gro").write_text("\n".join(["NaCl", str(len(lines)), *lines, f" {side * spacing:.3f}" * 3, ""]))
    ions = f"NA {len(sites) // 2}\nCL {len(sites) // 2}\n"
    includes = "".join(f'#include "{FORCE_FIELD}.ff/{name}.itp"\n' for name in ("forcefield", "ions"))
    Path("topol.top").write_text(f"{includes}[ system ]\nNaCl\n[ molecules ]\n{ions}")
    hot: Settings = {"nsteps": 1500, "tau-t": 0.1, "pcoupl": "no"}
    melt = simulate("melt", settings | WARMING | hot | {"ref-t": 3000, "gen-temp": 3000}, "crystal.gro")
    gmx(f"genconf -f {simulate('cool', settings | hot, melt)} -nbox 4 3 3 -o tiled.gro")
    edit_topology(r"\Z", ions * (4 * 3 * 3 - 1))
    prepare("final", settings, "tiled.gro")


MAKERS = {"sd": make_sd, "tip4p": make_tip4p, "martini": make_martini, "salt": make_salt, "ligand": make_ligand}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("protein", type=Path, metavar="PROTEIN")
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="gets the inputs that it does not have yet")
    options = parser.parse_args()
    protein, folder = options.protein.resolve(), options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    for name, make in MAKERS.items():
        if (folder / f"{name}.tpr").exists():
            continue
        with tempfile.TemporaryDirectory() as work, chdir(work):
            make(protein)
            (folder / f"{name}.tpr").write_bytes(Path("final.tpr").read_bytes())


if __name__ == "__main__":
    main()
