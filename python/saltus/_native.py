"""saltus/saltus.h, for ctypes, which releases the GIL during each call."""

import os
import weakref
from ctypes import (
    CDLL,
    CFUNCTYPE,
    POINTER,
    Structure,
    byref,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_void_p,
)
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent / "native"
OK, ARGUMENT, MEMORY, FILE, FORMAT, UNSUPPORTED, DEVICE, UNSTABLE = range(8)
POSITIONS, VELOCITIES, BOX, WHOLE_POSITIONS, FORCES, MASSES, CHARGES = range(7)
PARAMETER_CHARGES, LENNARD_JONES, RESTRAINT_CENTRES, PULL_REFERENCES = range(4)


class Error(RuntimeError):
    """A damaged file or a failed device. A bad argument is a ValueError, and a file out of reach an OSError."""


class UnsupportedError(Error):
    """The input asks for something that Saltus cannot do."""


class UnstableError(Error):
    """The simulated system blew up."""


EXCEPTIONS: dict[int, type[Exception]] = {
    ARGUMENT: ValueError,
    MEMORY: MemoryError,
    FILE: OSError,
    UNSUPPORTED: UnsupportedError,
    UNSTABLE: UnstableError,
}


class Failure(Structure):
    _fields_ = [("status", c_int), ("message", c_char * 4092)]


class Options(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("device", c_char_p),
        ("host_threads", c_int64),
        ("max_temperature", c_double),
        ("tables", POINTER(c_char_p)),
        ("no_tune_pme", c_int64),
        ("shares_device", c_int64),
        ("seed", c_int64),
    ]


class Terms(Structure):
    _fields_ = [
        ("kind", c_char_p),
        *((name, c_int64) for name in ("count", "atoms_each", "parameters_each")),
        *((name, c_void_p) for name in ("atoms", "parameters")),
    ]


class System(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("settings", c_char_p),
        ("atom_count", c_int64),
        *((name, c_void_p) for name in ("positions", "velocities", "box", "masses", "charges", "frozen", "types")),
        ("type_count", c_int64),
        *((name, c_void_p) for name in ("c6", "c12")),
        ("exclusion_count", c_int64),
        ("exclusions", c_void_p),
        ("term_list_count", c_int64),
        ("term_lists", POINTER(Terms)),
        *((name, c_int64) for name in ("map_count", "map_size")),
        ("maps", c_void_p),
        *((name, POINTER(c_char_p)) for name in ("atom_names", "residue_names")),
        *((name, c_void_p) for name in ("residue_numbers", "atomic_numbers")),
    ]


class Labels(Structure):
    _fields_ = [
        *((name, POINTER(c_char_p)) for name in ("atom_names", "type_names", "residue_names")),
        *((name, POINTER(c_int32)) for name in ("types", "residues", "residue_numbers", "molecules")),
        *((name, POINTER(c_int32)) for name in ("atomic_numbers", "frozen_axes")),
        *((name, c_int64) for name in ("bond_count", "constraint_count")),
        *((name, POINTER(c_int32)) for name in ("bonds", "constraints")),
        ("group_count", c_int64),
        ("group_names", POINTER(c_char_p)),
        ("group_starts", POINTER(c_int64)),
        ("group_atoms", POINTER(c_int32)),
    ]


class DeviceInfo(Structure):
    _fields_ = [("backend", c_int), ("index", c_int), ("label", c_char * 24)]


class ForceStep(Structure):
    _fields_ = [("step", c_int64), ("time", c_double), ("atom_count", c_int), ("trial", c_bool)]


MinimiserCallback = CFUNCTYPE(c_bool, c_void_p, c_int64, c_double)
EnergyCallback = CFUNCTYPE(None, c_void_p, c_int64, c_double, c_void_p)
# Either struct of arrays is read as an array of pointers.
ForceCallback = CFUNCTYPE(c_int, c_void_p, POINTER(ForceStep), POINTER(c_void_p), c_void_p)


class Minimisation(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("tolerance", c_double),
        ("max_steps", c_int64),
        ("progress", MinimiserCallback),
        ("self", c_void_p),
        ("steps", c_int64),
        ("converged", c_int64),
        ("potential", c_double),
        ("max_force", c_double),
        ("method", c_char_p),
        ("rms_tolerance", c_double),
    ]


# After the handle: the parameters of those that can fail, and the result and parameters of the others.
FALLIBLE: dict[str, list[Any]] = {
    "step": [c_int64],
    "minimise": [POINTER(Minimisation)],
    "get": [c_int, c_void_p, c_size_t],
    "set": [c_int, c_void_p, c_size_t],
    "draw_velocities": [c_double, c_int64],
    "constrain": [],
    "get_parameter": [c_int, c_void_p, c_size_t],
    "set_parameter": [c_int, c_void_p, c_size_t],
    "labels": [POINTER(POINTER(Labels))],
    "try_pose": [c_void_p, c_size_t, c_void_p, POINTER(c_double), c_void_p],
    "choose_atoms": [c_void_p, c_size_t],
    "set_temperature": [c_double],
    "set_lambda_state": [c_int],
    "set_lambda": [c_double],
    "energies": [c_void_p, c_size_t],
    "pressure": [c_void_p],
    "watch_energies": [c_void_p, c_void_p],
    "save": [c_char_p],
    "restore": [c_char_p],
    "attach": [c_char_p, c_bool],
    "detach": [],
    "set_host_forces": [c_void_p, c_void_p],
    "set_device_forces": [c_void_p, c_void_p],
}
INFALLIBLE: dict[str, list[Any]] = {
    "destroy": [None],
    "atom_count": [c_int],
    "step_number": [c_int64],
    "time": [c_double],
    "device": [c_void_p],
    "notes": [c_char_p],
    "temperature": [c_double],
    "lambda_state": [c_int],
    "lambda": [c_double],
    "parameter_size": [c_size_t, c_int],
    "term_count": [c_int],
    "term_name": [c_char_p, c_int],
    "term_unit": [c_char_p, c_int],
}

library = CDLL(os.environ.get("SALTUS_LIBRARY") or str(FOLDER / "libsaltus.so"))


def declare(name: str, result: Any, *parameters: Any) -> Any:
    function = getattr(library, f"saltus_{name}")
    function.restype, function.argtypes = result, parameters
    return function


METHODS = {
    **{name: declare(f"simulation_{name}", c_int, c_void_p, *rest, c_void_p) for name, rest in FALLIBLE.items()},
    **{name: declare(f"simulation_{name}", result, c_void_p, *rest) for name, (result, *rest) in INFALLIBLE.items()},
}
declare("simulation_create", c_int, c_char_p, POINTER(Options), POINTER(c_void_p), c_void_p)
declare("simulation_create_from", c_int, POINTER(System), POINTER(Options), POINTER(c_void_p), c_void_p)
declare("version", c_char_p)
declare("device_open", c_int, c_char_p, c_int, POINTER(c_void_p), c_void_p)
declare("device_close", None, c_void_p)
declare("device_get_info", POINTER(DeviceInfo), c_void_p)
declare("buffer_native", c_void_p, c_void_p)
declare("stream_native", c_void_p, c_void_p)


def attempt(function: Any, *arguments: Any) -> None:
    failure = Failure()
    status = function(*arguments, byref(failure))
    if status != OK:
        raise EXCEPTIONS.get(status, Error)(failure.message.decode(errors="replace"))


def encode_path(path: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError("A file name cannot hold a null byte.")
    return encoded


class OpenDevice:
    """Keeps a device's driver started. If it cannot be opened, a simulation on it will say why."""

    def __init__(self, choice: str) -> None:
        pointer = c_void_p()
        library.saltus_device_open(choice.encode(), 1, pointer, None)
        weakref.finalize(self, library.saltus_device_close, pointer)


class Handle:
    """A saltus_simulation. Views of its memory refer to it, so it ends only after the last of them."""

    def __init__(self, source: bytes | System, options: Options) -> None:
        self.pointer = c_void_p()
        create = (
            library.saltus_simulation_create if isinstance(source, bytes) else library.saltus_simulation_create_from
        )
        attempt(create, source, options, self.pointer)
        weakref.finalize(self, METHODS["destroy"], self.pointer)
        self.device = library.saltus_device_get_info(self.ask("device")).contents

    def do(self, name: str, *arguments: Any) -> None:
        attempt(METHODS[name], self.pointer, *arguments)

    def ask(self, name: str, *arguments: Any) -> Any:
        return METHODS[name](self.pointer, *arguments)
