"""What stands in for `openmm.app.Simulation`. Its reporters, clock and files are OpenMM's own code."""

from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import openmm
import openmm.app

from .context import Context

# They take long, and ask the simulation only for its topology and its time step.
FRAME_WRITERS = openmm.app.DCDReporter, openmm.app.XTCReporter, openmm.app.PDBReporter, openmm.app.PDBxReporter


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
        self.topology, self.system, self.integrator = topology, _loaded(system), _loaded(integrator)
        self.reporters: list[Any] = []
        self._usesPBC = True
        residues = None if topology is None else [atom.residue.index for atom in topology.atoms()]
        self.context = Context(
            self.system,
            self.integrator,
            platform,
            platformProperties,
            device=device,
            threads=threads,
            residues=residues,
        )
        if state is not None:
            self.loadState(state)

    def _simulate(self, endStep: int | None = None, endTime: Any = None) -> None:
        with self.context._stepper.gathering():
            super()._simulate(endStep, endTime)

    def _generate_reports(self, reports: list[tuple[Any, Any]], periodic: bool) -> None:
        """Frames are written during the next steps, unless a reporter is due that might count on them."""
        stepper = self.context._stepper

        def later(writer: Any) -> Any:
            return SimpleNamespace(report=lambda *arguments: stepper.backlog.add(lambda: writer.report(*arguments)))

        stepper.catch_up()
        if all(type(each) in (*FRAME_WRITERS, openmm.app.StateDataReporter) for each, _ in reports):
            reports = [(later(each) if type(each) in FRAME_WRITERS else each, wish) for each, wish in reports]
            super()._generate_reports(reports, periodic)
        else:
            with stepper.at_once():
                super()._generate_reports(reports, periodic)
