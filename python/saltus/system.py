"""A system from arrays, in place of a .tpr file."""

import ctypes
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._arguments import checked, unitless

Setting = str | bool | int | float | Sequence[float]


class Terms(NamedTuple):
    """Listed terms, constraints or virtual sites of one kind, with a row for each. One row of parameters serves all."""

    kind: str
    atoms: ArrayLike
    parameters: ArrayLike = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class System:
    """What saltus/system.h describes. It is checked and copied when a `Simulation` is made of it."""

    positions: ArrayLike
    box: ArrayLike
    masses: ArrayLike
    types: ArrayLike
    c6: ArrayLike
    c12: ArrayLike
    settings: Mapping[str, Setting]
    """Options of an .mdp file."""
    charges: ArrayLike | None = None
    velocities: ArrayLike | None = None
    frozen: ArrayLike | None = None
    exclusions: ArrayLike = ()
    terms: Sequence[Terms] = ()
    maps: ArrayLike = ()
    atom_names: Sequence[str] | None = None
    residue_names: Sequence[str] | None = None
    residue_numbers: ArrayLike | None = None
    atomic_numbers: ArrayLike | None = None


def _encoded(text: str) -> bytes:
    if "\0" in text or "\n" in text:
        raise ValueError(f"{text!r} holds a null byte or a new line.")
    return text.encode()


def _spelt(name: str, value: Setting) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, str):
        return value
    return " ".join(map(str, unitless(f"values of {name}", value).ravel().tolist()))


def pack(system: System) -> _native.System:
    """The struct keeps the arrays that it points to."""
    kept: list[NDArray[Any]] = []

    def address(name: str, given: ArrayLike | None, dtype: DTypeLike, *shape: int) -> int | None:
        if given is None:
            return None
        kept.append(checked(name, given, dtype, *shape))
        return kept[-1].ctypes.data

    def texts(name: str, given: Sequence[str] | None) -> Any:
        if given is not None and (isinstance(given, str) or len(given) != atoms):
            raise ValueError(f"There must be {atoms} {name}, one for each atom.")
        return None if given is None else (ctypes.c_char_p * atoms)(*map(_encoded, given))

    def terms(kind: str, members: ArrayLike, parameters: ArrayLike) -> _native.Terms:
        count, width = checked(f"atoms of {kind}", members, np.int32, -1, -1).shape
        rows = unitless(f"parameters of {kind}", parameters)
        rows = np.tile(rows, (count, 1)) if rows.ndim == 1 else rows
        numbers = address(f"parameters of {kind}", rows, np.float64, count, -1)
        return _native.Terms(
            _encoded(kind), count, width, rows.shape[1], address(kind, members, np.int32, -1, -1), numbers
        )

    atoms = len(checked("masses", system.masses, np.float64, -1))
    types = len(checked("c6", system.c6, np.float64, -1, -1))
    exclusions = checked("exclusions", system.exclusions, np.int32, -1, 2)
    maps = checked("maps", system.maps, np.float64, -1, -1, -1)
    lists = [terms(*each) for each in system.terms if np.size(each[1]) > 0]
    packed = _native.System(
        ctypes.sizeof(_native.System),
        b"\n".join(_encoded(f"{name} = {_spelt(name, value)}") for name, value in system.settings.items()),
        atoms,
        address("positions", system.positions, np.float32, atoms, 3),
        address("velocities", system.velocities, np.float32, atoms, 3),
        address("box", system.box, np.float32, 3, 3),
        address("masses", system.masses, np.float64, atoms),
        address("charges", system.charges, np.float64, atoms),
        address("frozen", system.frozen, bool, atoms),
        address("types", system.types, np.int32, atoms),
        types,
        address("c6", system.c6, np.float64, types, types),
        address("c12", system.c12, np.float64, types, types),
        len(exclusions),
        address("exclusions", exclusions, np.int32, -1, 2),
        len(lists),
        (_native.Terms * len(lists))(*lists),
        len(maps),
        maps.shape[1],
        address("maps", maps, np.float64, -1, maps.shape[1], maps.shape[1]),
        texts("atom_names", system.atom_names),
        texts("residue_names", system.residue_names),
        address("residue_numbers", system.residue_numbers, np.int32, atoms),
        address("atomic_numbers", system.atomic_numbers, np.int32, atoms),
    )
    packed.arrays = kept
    return packed
