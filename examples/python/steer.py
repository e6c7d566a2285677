"""Pulls two atoms apart with a moving spring, and prints the work. By default they are the demo peptide's ends."""

import argparse

import numpy as np

import saltus

SPRING = 2000.0  # kJ/(mol nm^2)
SPEED = 0.05  # nm/ps


class Steering:
    def __init__(self, first: int, last: int) -> None:
        self.first, self.last = first, last
        self.target = self.distance = np.nan
        self.time = self.work = 0.0

    def __call__(self, step: saltus.HostStep) -> None:
        link = step.positions[self.last] - step.positions[self.first]
        for row in (2, 1, 0):
            link = link - np.rint(link[row] / step.box[row, row]) * step.box[row]
        distance = float(np.linalg.norm(link))
        moved = 0.0 if np.isnan(self.target) else SPEED * (step.time - self.time)
        target = distance if np.isnan(self.target) else self.target + moved
        tension = SPRING * (target - distance)

        step.forces[self.last] += tension * link / distance
        step.forces[self.first] -= tension * link / distance
        step.energy[0] = 0.5 * tension * (target - distance)
        step.virial[:] = -0.5 * tension * np.outer(link, link) / distance
        if not step.trial:
            self.time, self.target, self.distance = step.time, target, distance
            self.work += tension * moved


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tpr")
    parser.add_argument("--atoms", type=int, nargs=2, default=(0, 68), help="counted from 0")
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()

    steering = Steering(*arguments.atoms)
    with saltus.Simulation(arguments.tpr, arguments.device) as simulation:
        simulation.set_forces(steering)
        print("time/ps  target/nm  distance/nm  work/(kJ/mol)")
        for _ in range(10):
            simulation.step(arguments.steps // 10)
            print(f"{steering.time:7.3f} {steering.target:10.4f} {steering.distance:12.4f} {steering.work:14.4f}")


if __name__ == "__main__":
    main()
