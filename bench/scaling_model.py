#!/usr/bin/env python3
"""Print the modelled table for ranks in docs/scaling.md: a cube of the CHARMM benchmark's liquid on many H100s."""

# Measured on charmm380k; docs/scaling.md has the figures. Times are in seconds a step, lengths in nm.
DENSITY = 100.0
HALO_DEPTH = 1.77
GRID_POINTS_AN_ATOM = 3.12
KERNELS_A_HOME_ATOM = 2.9e-9
KERNELS_A_HALO_ATOM = 2.2e-9
DIVISION_A_HOME_ATOM = 1.9e-9
ALONE_AN_ATOM = 1.68e-9

# From the code.
HALO_BYTES_AN_ATOM = 16 + 24
GRID_BYTES_A_POINT = 4
WINDOW_MARGIN = 6  # grid points
EXCHANGES = 7
NEIGHBOUR_MESSAGES = 26

# Assumed.
BYTES_A_SECOND = 25e9
SECONDS_AN_EXCHANGE = 30e-6
SECONDS_A_MESSAGE = 1e-6

NS_A_STEP = 2e-6


def model(atoms: float, gpus: int) -> str:
    home = atoms / gpus
    edge = (home / DENSITY) ** (1 / 3)
    halo = DENSITY * ((edge + 2 * HALO_DEPTH) ** 3 - edge**3) / 2
    points = GRID_POINTS_AN_ATOM * home
    window = (points ** (1 / 3) + WINDOW_MARGIN) ** 3
    slabs = min(gpus, (GRID_POINTS_AN_ATOM * atoms) ** (1 / 3))
    sent = HALO_BYTES_AN_ATOM * halo + 2 * GRID_BYTES_A_POINT * (window + points * gpus / slabs)
    messages = NEIGHBOUR_MESSAGES + 2 * slabs * (1 + gpus ** (-1 / 3))
    parts = (
        KERNELS_A_HOME_ATOM * home + KERNELS_A_HALO_ATOM * halo,
        DIVISION_A_HOME_ATOM * home,
        sent / BYTES_A_SECOND + EXCHANGES * SECONDS_AN_EXCHANGE + messages * SECONDS_A_MESSAGE,
    )
    step = sum(parts)
    times = " | ".join(f"{1e3 * part:.2f}" for part in parts)
    speed = f"{86400 * NS_A_STEP / step:.1f} | {ALONE_AN_ATOM * atoms / step:.1f}"
    return f"| {atoms / 1e6:.0f}M | {gpus} | {sent / 1e6:.1f} | {times} | {speed} |"


def main() -> None:
    print("| Atoms | GPUs | MB a rank | Kernels, ms | Division, ms | Messages, ms | ns/day | Times one GPU |")
    print("|---" * 8 + "|")
    for atoms, counts in ((1e6, (8, 64)), (1e7, (8, 64, 512)), (1e8, (8, 64, 512))):
        for gpus in counts:
            print(model(atoms, gpus))


if __name__ == "__main__":
    main()
