"""OpenMM's platforms, as choices of a device."""

from collections.abc import Mapping

import openmm

from .._native import UnsupportedError

DEVICES = {"CUDA": "cuda", "OpenCL": "opencl", "HIP": "opencl", "CPU": "cpu"}


class Platform:
    """What a context names as its own."""

    getOpenMMVersion = staticmethod(openmm.Platform.getOpenMMVersion)

    def getName(self) -> str:
        return "Saltus"

    def getPropertyNames(self) -> tuple[str, ...]:
        return ()

    def getPropertyValue(self, context: object, property: str) -> str:
        raise openmm.OpenMMException(f"The platform Saltus has no property {property}.")


def read_platform(platform: openmm.Platform, properties: Mapping[str, str]) -> tuple[str, int]:
    """Gives the device and the number of threads."""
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
