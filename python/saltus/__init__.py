"""Molecular dynamics from a GROMACS run input. Units are GROMACS's: nm, ps, kJ/mol, e, u, K, bar."""

from ._native import Error, UnstableError, UnsupportedError, library
from .forces import DeviceArray, DeviceStep, HostStep
from .simulation import Minimum, Simulation

__version__: str = library.saltus_version().decode()
__all__ = [
    "DeviceArray",
    "DeviceStep",
    "Error",
    "HostStep",
    "Minimum",
    "Simulation",
    "UnstableError",
    "UnsupportedError",
]
