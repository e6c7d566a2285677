#!/usr/bin/env python3
"""What replica exchange costs: the total speed of many lambda states of one window, with and without -replex.

The input must have only `fep-lambdas`. They are replaced by evenly spaced ones, so no topology is needed.
"""

import argparse
import struct
import tempfile
from pathlib import Path

from ensemble import locate, make_folders, run_saltus

COMPONENTS = 7
# From a .tpr's count of atoms: that of temperature groups, the lambda state, lambda, six flags and the body's size.
HEADER = struct.Struct(">iiif6iq")
FILE_TAG = b"release\0"
# init-lambda-state, init-lambda, delta-lambda and the number of states. Each component's lambdas follow.
STATES = struct.Struct(">iddi")


def with_states(tpr: bytes, state: int, count: int) -> bytes:
    head = tpr.index(FILE_TAG) + len(FILE_TAG)
    atoms, groups, old_state, _, *flags, size = HEADER.unpack_from(tpr, head)
    at = tpr.index(STATES.pack(old_state, -1, 0, 0)[:-4], head)
    old_count, rest = STATES.unpack_from(tpr, at)[-1], tpr[at + STATES.size :]
    old, new = rest[: 8 * old_count], struct.pack(f">{count}d", *(n / (count - 1) for n in range(count)))
    if rest.count(old) != COMPONENTS:
        raise SystemExit("The input has other lambdas than fep-lambdas.")
    header = HEADER.pack(atoms, groups, state, state / (count - 1), *flags, size + COMPONENTS * (len(new) - len(old)))
    return tpr[:head] + header + tpr[head + HEADER.size : at] + STATES.pack(state, -1, 0, count) + rest.replace(old, new)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("saltus", type=locate)
    parser.add_argument("tpr", type=Path)
    parser.add_argument("--states", type=int, default=32)
    parser.add_argument("--replex", type=int, default=500)
    parser.add_argument("--seconds", type=float, default=8, help="of each run")
    parser.add_argument("--device", default="gpu")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        folders = make_folders(Path(root), given.tpr, given.states)
        for state, folder in enumerate(folders):
            (folder / "md.tpr").write_bytes(with_states(given.tpr.read_bytes(), state, given.states))
        plain, exchanging = (
            sum(run_saltus(given.saltus, folders, given.seconds, given.device, flags))
            for flags in ("", f"-replex {given.replex}")
        )
    print(f"{plain:.0f} ns/day in all, and {exchanging:.0f} with exchanges: {1 - exchanging / plain:.1%} less")


if __name__ == "__main__":
    main()
