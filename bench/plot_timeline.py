#!/usr/bin/env python3
"""Draw one step of a timeline from `mpirun saltus mdrun -profile-trace`, and say how much of the local pairs' time the
halo's positions were under way: plot_timeline.py TRACE.json FIGURE.png
"""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt

LOCAL, HALO = "pairs, pruned list", "halo: positions"
COLOURS = {
    "pairs": "tab:blue",
    "non-local pairs": "tab:cyan",
    "halo": "tab:orange",
    "PME": "tab:green",
    "Bonded": "tab:purple",
    "update": "tab:gray",
}


def overlap(a: dict, b: dict) -> float:
    return max(0.0, min(a["ts"] + a["dur"], b["ts"] + b["dur"]) - max(a["ts"], b["ts"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path)
    parser.add_argument("figure", type=Path)
    options = parser.parse_args()
    spans = sorted((s for s in json.loads(options.trace.read_text()) if s["ph"] == "X"), key=lambda s: s["ts"])
    pairs, halos = ([s for s in spans if s["name"] == name] for name in (LOCAL, HALO))
    if len(pairs) < 3 or not halos:
        parser.error("the timeline must have a few steps on several ranks")
    share = sum(overlap(a, b) for a in pairs for b in halos) / sum(s["dur"] for s in pairs)
    print(f"The halo was under way for {share:.0%} of the local pairs' time, over {len(pairs)} steps.")

    ends = [s["ts"] + s["dur"] for s in spans if s["name"] == "update"]
    start, end = ends[len(ends) // 4], ends[len(ends) // 4 + 1]
    step = [s for s in spans if start <= s["ts"] < end]
    streams = sorted({s["tid"] for s in step})
    figure, axes = plt.subplots(figsize=(8, 2.6), layout="constrained")
    for kind, colour in COLOURS.items():
        own = [s for s in step if s["name"].startswith(kind)]
        rows = [streams.index(s["tid"]) + 1 for s in own]
        starts = [s["ts"] - start for s in own]
        axes.barh(rows, [s["dur"] for s in own], left=starts, color=colour, edgecolor="white", lw=0.3, label=kind)
    axes.set(xlabel="µs", ylabel="Stream", yticks=range(1, len(streams) + 1))
    figure.legend(loc="outside upper center", ncols=len(COLOURS), frameon=False)
    figure.savefig(options.figure, dpi=110)


if __name__ == "__main__":
    main()
