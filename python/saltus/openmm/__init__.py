"""Runs a script for OpenMM on Saltus: `from saltus.openmm import Simulation`, after OpenMM's own imports."""

from . import _functions
from .context import Context
from .simulation import Simulation
from .state import State

__all__ = ["Context", "Simulation", "State"]

_functions.wrap_all()
