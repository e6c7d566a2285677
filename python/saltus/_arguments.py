"""Checks of what a program passes, where NumPy or ctypes would silently make something else of it."""

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray


def whole(number: int, bits: int) -> int:
    """ctypes would wrap a number that does not fit."""
    if not 0 <= operator.index(number) < 2 ** (bits - 2):
        raise ValueError(f"{number} is negative or too large.")
    return operator.index(number)


def unitless(name: str, given: Any) -> NDArray[Any]:
    """NumPy would drop the unit of OpenMM's or Pint's quantities, be it the Angstrom."""
    items = given if isinstance(given, list | tuple) else [given]
    one_of_each_type = dict(zip(map(type, items), items, strict=True)).values()
    if any(hasattr(each, "unit") or hasattr(each, "units") for each in one_of_each_type):
        raise TypeError(f"The {name} must be plain numbers in GROMACS's units, and not a quantity with a unit.")
    return np.asarray(given)


def checked(name: str, given: ArrayLike, dtype: DTypeLike, *shape: int) -> NDArray[Any]:
    """A length of -1 in `shape` is free. NumPy alone would round or wrap what is no integer of the type."""
    values = unitless(name, given)
    if values.size == 0 and values.ndim < len(shape) and shape[0] == -1:
        values = values.reshape([max(length, 0) for length in shape])
    if values.ndim != len(shape) or any(n not in (-1, m) for n, m in zip(shape, values.shape, strict=True)):
        raise ValueError(f"The {name} must have the shape {str(shape).replace('-1', 'n')}, not {values.shape}.")
    with np.errstate(invalid="ignore", over="ignore"):
        converted = np.ascontiguousarray(values, dtype)
    is_mask = values.dtype.kind == "b" and values.size > 0
    if converted.dtype.kind != "f" and not (np.array_equal(converted, values) and is_mask <= (dtype is bool)):
        raise ValueError(f"The {name} must be of the type {converted.dtype}.")
    return converted
