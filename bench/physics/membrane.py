"""A DPPC bilayer in water, in the Martini 2 force field.

The model is that of S. J. Marrink, H. J. Risselada, S. Yefimov, D. P. Tieleman and A. H. de Vries, J. Phys. Chem. B 111,
7812 (2007). The numbers were checked against their martini_v2.2.itp and martini_v2.0_DPPC_01.itp, as kept in
github.com/maccallumlab/martini_openmm.
"""

from itertools import pairwise, product

SETTINGS: dict[str, object] = {
    "integrator": "md",
    "dt": 0.02,
    "nsteps": 500000,
    "continuation": "yes",
    "coulombtype": "reaction-field",
    "rcoulomb": 1.1,
    "rvdw": 1.1,
    "epsilon-r": 15,
    "nstlist": 20,
    "tcoupl": "v-rescale",
    "tc-grps": "System",
    "tau-t": 2,
    "ref-t": 323,
    "nsttcouple": 20,
    "pcoupl": "C-rescale",
    "pcoupltype": "semiisotropic",
    "tau-p": 12,
    "ref-p": "1 1",
    "compressibility": "3e-4 3e-4",
    "nstpcouple": 20,
    "nstcomm": 1000,
    "nstcalcenergy": 1000,
    "nstenergy": 1000,
    "nstlog": 5000,
    "nstxout-compressed": 5000,
    "ld-seed": 1,
}

# The depth of the well, in kJ/mol, of each type with itself and those before it.
DEPTHS = {
    "P4": [5.0],
    "Q0": [5.6, 3.5],
    "Qa": [5.6, 4.5, 5.0],
    "Na": [4.0, 4.0, 4.0, 4.0],
    "C1": [2.0, 2.0, 2.0, 2.7, 3.5],
}
# Name, type, charge, and the place in a straight lipid: sideways, and in beads from the middle of the bilayer.
BEADS = [("NC3", "Q0", 1, 0, 6), ("PO4", "Qa", -1, 0, 5), ("GL1", "Na", 0, 0, 4), ("GL2", "Na", 0, 1, 4)] + [
    (f"C{n + 1}{tail}", "C1", 0, side, 3 - n) for side, tail in enumerate("AB") for n in range(4)
]
CHAINS = [(1, 2, 3, 5, 6, 7, 8), (4, 9, 10, 11, 12)]

LIPIDS_A_SIDE, WATERS_A_SIDE, WATER_LAYERS = 8, 13, 10
WIDTH, HEIGHT, RISE = 6.4, 10.0, 0.36  # nm
LIPIDS, WATERS = 2 * LIPIDS_A_SIDE**2, WATER_LAYERS * WATERS_A_SIDE**2


def topology(patches: int) -> str:
    lines = ["[ defaults ]", "1 2", "[ atomtypes ]", *(f"{name} 72 0 A 0 0" for name in DEPTHS), "[ nonbond_params ]"]
    for name, depths in DEPTHS.items():
        for other, depth in zip(DEPTHS, depths):
            lines.append(f"{name} {other} 1 {0.62 if name == 'C1' and other[0] == 'Q' else 0.47} {depth}")
    lines += ["[ moleculetype ]", "DPPC 1", "[ atoms ]"]
    lines += [f"{n} {kind} 1 DPPC {name} {n} {charge}" for n, (name, kind, charge, *_) in enumerate(BEADS, 1)]
    lines += ["[ bonds ]", "3 4 1 0.37 1250"]
    lines += [f"{i} {j} 1 0.47 1250" for chain in CHAINS for i, j in pairwise(chain)]
    lines += ["[ angles ]", "2 3 4 2 120 25"]
    for chain in CHAINS[0][1:], CHAINS[1]:
        lines += [f"{i} {j} {k} 2 180 25" for i, j, k in zip(chain, chain[1:], chain[2:])]
    lines += ["[ moleculetype ]", "W 1", "[ atoms ]", "1 P4 1 W W 1 0", "[ system ]", "DPPC in water", "[ molecules ]"]
    return "\n".join(lines + [f"DPPC {LIPIDS}", f"W {WATERS}"] * patches + [""])


def patch() -> str:
    """A .gro file of straight lipids and water on lattices."""
    beads = []
    step = WIDTH / LIPIDS_A_SIDE
    for lipid, (sign, i, j) in enumerate(product((1, -1), range(LIPIDS_A_SIDE), range(LIPIDS_A_SIDE))):
        for name, _, _, side, level in BEADS:
            place = (i + 0.4 * side) * step, (j + 0.4 * side) * step, HEIGHT / 2 + sign * (level + 0.6) * RISE
            beads.append((lipid + 1, "DPPC", name, place))
    step = WIDTH / WATERS_A_SIDE
    for water, (i, j, k) in enumerate(product(range(WATERS_A_SIDE), range(WATERS_A_SIDE), range(WATER_LAYERS))):
        place = (i + k % 2 / 3) * step, j * step, (k - (WATER_LAYERS - 1) / 2) * step % HEIGHT
        beads.append((LIPIDS + water + 1, "W", "W", place))
    lines = [
        f"{number:5}{residue:5}{name:>5}{n:5}" + "".join(f"{x:8.3f}" for x in place)
        for n, (number, residue, name, place) in enumerate(beads, 1)
    ]
    return "\n".join(["DPPC in water", str(len(lines)), *lines, f"{WIDTH} {WIDTH} {HEIGHT}", ""])
