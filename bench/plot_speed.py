#!/usr/bin/env python3
"""Draw the figure of speed against system size from the first table of docs/performance.md."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).resolve().parent.parent / "docs"
ROW = re.compile(r"^\| `(\w+)` \| ([\d,]+) \| ([\d,.]+) \| ([\d,.]+) \| [\d.]+ \|", re.MULTILINE)


def main() -> None:
    table = (DOCS / "performance.md").read_text(encoding="utf-8").split("\n## ")[1]
    rows = {name: [float(cell.replace(",", "")) for cell in cells] for name, *cells in ROW.findall(table)}
    figure, axes = plt.subplots(figsize=(7, 4.2), layout="constrained")
    for family, is_charmm, style in (("AMBER", False, "o-"), ("CHARMM", True, "s--")):
        atoms, peer, ours = zip(*(row for name, row in rows.items() if name.startswith("charmm") == is_charmm))
        axes.loglog(atoms, ours, style, color="C0", label=f"Saltus, {family}")
        axes.loglog(atoms, peer, style, color="C7", label=f"GROMACS 2026.3, {family}")
    axes.set(title="One H100, 2 fs steps", xlabel="atoms", ylabel="ns/day")
    axes.grid(which="both", alpha=0.2)
    axes.legend()
    figure.savefig(DOCS / "figures" / "speed.png", dpi=100)


if __name__ == "__main__":
    main()
