"""What stands in for `openmm.app.Simulation`. Its reporters, clock and files are OpenMM's own code."""

from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

import openmm
import openmm.app
from openmm.app.internal import safesave

from .._native import UnsupportedError
from ._dynamics import plain
from .context import Context

DEVICES = {"CUDA": "cuda", "OpenCL": "opencl", "HIP": "opencl", "CPU": "cpu"}
# They take long, and ask the simulation only for its topology and its time step.
FRAME_WRITERS = openmm.app.DCDReporter, openmm.app.XTCReporter, openmm.app.PDBReporter, openmm.app.PDBxReporter


def _read_platform(platform: openmm.Platform, properties: Mapping[str, str]) -> tuple[str, int]:
    name = platform.getName()
    if name not in DEVICES:
        raise UnsupportedError(f"Saltus does not support the platform {name}.")
    device, threads = DEVICES[name], 0
    for spelt, value in properties.items():
        key = spelt.removeprefix("Cuda").removeprefix("OpenCL").removeprefix("Hip").removeprefix("Cpu")
        if key == "DeviceIndex" and value.isdigit():
            device += f":{value}"
        elif key == "Threads":
            threads = int(value)
        elif key not in ("DeterministicForces", "UseBlockingSync") and (
            key != "Precision" or value not in ("single", "mixed")
        ):
            raise UnsupportedError(f"Saltus does not support the platform property {spelt} = {value}.")
    return device, threads


def _loaded(given: Any) -> Any:
    return openmm.XmlSerializer.deserialize(Path(given).read_text()) if isinstance(given, str) else given


class Simulation(openmm.app.Simulation):
    def __init__(
        self,
        topology: openmm.app.Topology,
        system: openmm.System | str,
        integrator: openmm.Integrator | str,
        platform: openmm.Platform | None = None,
        platformProperties: Mapping[str, str] | None = None,
        state: str | None = None,
        *,
        device: str = "auto",
        threads: int = 0,
    ) -> None:
        """`device` and `threads` are those of `saltus.Simulation`. A platform takes their place."""
        if platform is not None:
            device, threads = _read_platform(platform, platformProperties or {})
        elif platformProperties is not None:
            raise ValueError("There are platformProperties, but no platform.")
        self.topology, self.system, self.integrator = topology, _loaded(system), _loaded(integrator)
        self.reporters: list[Any] = []
        self._usesPBC = True
        is_described = topology is not None and topology.getNumAtoms() == self.system.getNumParticles()
        residues = [atom.residue.index for atom in topology.atoms()] if is_described else None
        self.context = Context(self.system, self.integrator, device=device, threads=threads, residues=residues)
        if state is not None:
            self.loadState(state)

    def minimizeEnergy(self, tolerance: Any = 10, maxIterations: int = 0, reporter: None = None) -> None:
        """By L-BFGS, until the root mean square of the forces is under `tolerance`."""
        if reporter is not None:
            raise UnsupportedError("Saltus does not support a MinimizationReporter.")
        self.context._minimise(plain(tolerance), maxIterations)

    def _simulate(self, endStep: int | None = None, endTime: Any = None) -> None:
        with self.context._gathering_steps():
            super()._simulate(endStep, endTime)

    def _generate_reports(self, reports: list[tuple[Any, Any]], periodic: bool) -> None:
        """Frames are written during the next steps, unless a reporter is due that might count on them."""
        backlog = self.context._backlog

        def later(writer: Any) -> Any:
            return SimpleNamespace(report=lambda *arguments: backlog.add(lambda: writer.report(*arguments)))

        self.context._catch_up()
        if all(type(each) in (*FRAME_WRITERS, openmm.app.StateDataReporter) for each, _ in reports):
            reports = [(later(each) if type(each) in FRAME_WRITERS else each, wish) for each, wish in reports]
        else:
            backlog.finish()
        super()._generate_reports(reports, periodic)

    def saveState(self, file: str | IO[str]) -> None:
        state = self.context.getState(positions=True, velocities=True, parameters=True)
        text = openmm.XmlSerializer.serialize(state.toOpenMM())
        if isinstance(file, str):
            safesave.save(text, file)
        else:
            file.write(text)
