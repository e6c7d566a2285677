"""Molecular dynamics from a GROMACS run input or from arrays. Units are GROMACS's: nm, ps, kJ/mol, e, u, K, bar."""

from ._native import Error, UnstableError, UnsupportedError, library
from .forces import DeviceArray, DeviceStep, HostStep
from .labels import Labels, read_index
from .simulation import Minimum, Pose, Simulation
from .system import System, Terms
from .together import step_together

__version__: str = library.saltus_version().decode()
__all__ = [
    "DeviceArray",
    "DeviceStep",
    "Error",
    "HostStep",
    "Labels",
    "Minimum",
    "Pose",
    "Simulation",
    "System",
    "Terms",
    "UnstableError",
    "UnsupportedError",
    "read_index",
    "step_together",
]
