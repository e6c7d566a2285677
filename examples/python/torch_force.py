"""Restrains the solute's radius of gyration with PyTorch's gradients. On a GPU, nothing is copied to the host."""

import argparse
from contextlib import nullcontext

import torch

import saltus

SPRING = 20000.0  # kJ/(mol nm^2)


def radius_of_gyration(x: torch.Tensor, box: torch.Tensor) -> torch.Tensor:
    """Each atom is taken in the image that is nearest to the one before it."""
    links = x.diff(dim=0, prepend=x[:1])
    for row in (2, 1, 0):
        links = links - torch.round(links[:, row : row + 1] / box[row, row]) * box[row]
    return links.cumsum(dim=0).var(dim=0, correction=0).sum().sqrt()


def restrain(step: saltus.DeviceStep, solute: int, radius: float) -> None:
    with torch.cuda.stream(torch.cuda.ExternalStream(step.stream)) if step.stream else nullcontext():
        x = torch.from_dlpack(step.positions)[:solute].requires_grad_()
        box = torch.from_dlpack(step.box)
        # The virial is half the energy's derivative by a strain of positions and box.
        strain = torch.eye(3, device=x.device, requires_grad=True)
        energy = 0.5 * SPRING * (radius_of_gyration(x @ strain, box @ strain) - radius) ** 2
        by_position, by_strain = torch.autograd.grad(energy, (x, strain))
        torch.from_dlpack(step.forces)[:solute] = -by_position
        torch.from_dlpack(step.energy).copy_(energy.detach())
        torch.from_dlpack(step.virial).copy_(0.5 * by_strain)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tpr")
    parser.add_argument("--solute", type=int, default=72, help="the first so many atoms")
    parser.add_argument("--radius", type=float, default=0.4, help="nm")
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    arguments = parser.parse_args()

    with saltus.Simulation(arguments.tpr, arguments.device) as simulation:
        simulation.set_device_forces(lambda step: restrain(step, arguments.solute, arguments.radius))
        print("time/ps  radius/nm")
        for _ in range(10):
            solute = torch.tensor(simulation.positions[: arguments.solute])
            print(f"{simulation.time:7.3f} {radius_of_gyration(solute, torch.tensor(simulation.box)):10.4f}")
            simulation.step(arguments.steps // 10)


if __name__ == "__main__":
    main()
