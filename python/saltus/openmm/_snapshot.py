"""An OpenMM System as it was when a context read it. Later changes count only once the script hands them over."""

import copy
import gc
from collections.abc import Container
from xml.etree import ElementTree

import openmm

from ._dynamics import BAROSTATS


def _parse(given: openmm.System | openmm.Force) -> ElementTree.Element:
    """The garbage collector would double the time, in search of cycles that a tree does not have."""
    collects = gc.isenabled()
    gc.disable()
    try:
        return ElementTree.fromstring(openmm.XmlSerializer.serialize(given))
    finally:
        if collects:
            gc.enable()


def _identity(force: openmm.Force) -> tuple[str, int]:
    """It is safe to keep. The force itself is not: the System frees one that is removed."""
    return type(force).__name__, int(force.this)


def on_reference(system: openmm.System, integrator: openmm.Integrator) -> openmm.Context:
    return openmm.Context(system, integrator, openmm.Platform.getPlatformByName("Reference"))


class Snapshot:
    def __init__(self, system: openmm.System) -> None:
        self.xml = _parse(system)
        self._system, self._forces = system, [_identity(each) for each in system.getForces()]
        barostats = [each for each in self.xml.iterfind("Forces/Force") if each.get("type") in BAROSTATS]
        self.barostats_seed = sum(int(each.attrib["randomSeed"]) for each in barostats)
        self._frequency = sum(int(each.attrib["frequency"]) for each in barostats)

    def barostat_is_on(self) -> bool:
        """OpenMM follows a barostat's frequency at once."""
        if any(kind in BAROSTATS for kind, _ in self._forces):
            for force in self._system.getForces():
                if type(force).__name__ in BAROSTATS and _identity(force) in self._forces:
                    self._frequency = force.getFrequency()
        return self._frequency > 0

    def parameters_of_forces(self) -> set[str]:
        """The global ones that enter the energy."""
        return {each.attrib["name"] for each in self.xml.iterfind("Forces/Force/GlobalParameters/*")}

    def with_terms_of(self, force: openmm.Force) -> "Snapshot":
        """The force's lists of particles and terms are read anew. Its expression and its settings stay."""
        new, forces = _parse(force), self.xml.findall("Forces/Force")
        if (identity := (new.attrib["type"], int(force.this))) not in self._forces:
            raise openmm.OpenMMException("The force was not in the System when the context read it. Call reinitialize.")
        place = self._forces.index(identity)
        forces[place] = _with_children(forces[place], list(new))
        made = copy.copy(self)
        made.xml = _with_children(self.xml, [_with_children(e, forces) if e.tag == "Forces" else e for e in self.xml])
        return made

    def in_openmm(self, without: Container[str] = ()) -> openmm.Context:
        """For what takes no energy. `without` names lists of the System that are left empty."""
        bare = _with_children(self.xml, [_with_children(e, []) if e.tag in without else e for e in self.xml])
        system = openmm.XmlSerializer.deserialize(ElementTree.tostring(bare, encoding="unicode"))
        return on_reference(system, openmm.VerletIntegrator(1))


def _with_children(element: ElementTree.Element, children: list[ElementTree.Element]) -> ElementTree.Element:
    made = ElementTree.Element(element.tag, element.attrib)
    made.extend(children)
    return made
