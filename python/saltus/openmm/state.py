"""What `Context.getState` gives."""

from functools import cached_property
from typing import Any
from xml.etree import ElementTree

import numpy as np
import openmm
from numpy.typing import NDArray
from openmm import unit


def _vectors(values: NDArray[np.float64], units: unit.Unit, as_numpy: bool) -> unit.Quantity:
    return unit.Quantity(values.copy() if as_numpy else [openmm.Vec3(*row) for row in values.tolist()], units)


class State(openmm.State):
    """It keeps NumPy's arrays. The compiled State is made only if OpenMM's own code asks for it."""

    def __init__(self, time: float, steps: int, box: NDArray[np.float64], parts: dict[str, Any]) -> None:
        """A part may be a function, which gives it when it is first needed."""
        self._time, self._steps, self._box, self._parts = time, steps, box, parts

    def _part(self, name: str) -> Any:
        if name not in self._parts:
            raise openmm.OpenMMException(f"The State has no {name.lower()}: getState was not asked for them.")
        if callable(part := self._parts[name]):
            self._parts[name] = part = part()
        return part

    def getDataTypes(self) -> int:
        return sum(getattr(openmm.State, name) for name in self._parts)

    def getTime(self) -> unit.Quantity:
        return self._time * unit.picosecond

    def getStepCount(self) -> int:
        return self._steps

    def getPeriodicBoxVectors(self, asNumpy: bool = False) -> unit.Quantity:
        return _vectors(self._box, unit.nanometer, asNumpy)

    def getPeriodicBoxVolume(self) -> unit.Quantity:
        return float(self._box.diagonal().prod()) * unit.nanometer**3

    def getPositions(self, asNumpy: bool = False) -> unit.Quantity:
        return _vectors(self._part("Positions"), unit.nanometer, asNumpy)

    def getVelocities(self, asNumpy: bool = False) -> unit.Quantity:
        return _vectors(self._part("Velocities"), unit.nanometer / unit.picosecond, asNumpy)

    def getForces(self, asNumpy: bool = False) -> unit.Quantity:
        return _vectors(self._part("Forces"), unit.kilojoule_per_mole / unit.nanometer, asNumpy)

    def getPotentialEnergy(self) -> unit.Quantity:
        return self._part("Energy")["PotentialEnergy"] * unit.kilojoule_per_mole

    def getKineticEnergy(self) -> unit.Quantity:
        return self._part("Energy")["KineticEnergy"] * unit.kilojoule_per_mole

    def getParameters(self) -> dict[str, float]:
        return dict(self._part("Parameters"))

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds OpenMM's own State."""
        return openmm.XmlSerializer.deserialize, (self._xml(),)

    @cached_property
    def this(self) -> Any:
        """Where OpenMM's bindings look for the compiled object."""
        return openmm.XmlSerializer.deserialize(self._xml()).this

    def _xml(self) -> str:
        root = ElementTree.Element(
            "State", type="State", version="1", time=repr(self._time), stepCount=str(self._steps)
        )

        def add(parent: ElementTree.Element, tag: str, values: dict[str, float]) -> ElementTree.Element:
            return ElementTree.SubElement(parent, tag, {name: repr(float(value)) for name, value in values.items()})

        lists = {"PeriodicBoxVectors": (["A", "B", "C"], self._box)}
        for name, tag in ("Positions", "Position"), ("Velocities", "Velocity"), ("Forces", "Force"):
            if name in self._parts:
                lists[name] = [tag] * len(self._part(name)), self._part(name)
        for name, (tags, rows) in lists.items():
            parent = add(root, name, {})
            for tag, row in zip(tags, rows.tolist(), strict=True):
                add(parent, tag, dict(zip("xyz", row, strict=True)))
        for name, tag in ("Energy", "Energies"), ("Parameters", "Parameters"):
            if name in self._parts:
                add(root, tag, self._parts[name])
        return ElementTree.tostring(root, encoding="unicode")
