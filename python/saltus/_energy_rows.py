"""The energies of the steps that have been done."""

import ctypes
from array import array
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native


class EnergyRows:
    def __init__(self, terms: Iterable[str]) -> None:
        self._names = ["Step", "Time", *terms]
        rows = self._rows = array("d")
        term_bytes = (len(self._names) - 2) * rows.itemsize

        def keep(_self: None, step: int, picoseconds: float, values: int) -> None:
            rows.extend((step, picoseconds))
            rows.frombytes(ctypes.string_at(values, term_bytes))

        self.callback = _native.EnergyCallback(keep)

    def columns(self) -> dict[str, NDArray[Any]]:
        columns = np.array(self._rows).reshape(-1, len(self._names)).T
        return dict(zip(self._names, columns, strict=True)) | {"Step": columns[0].astype(np.int64)}

    def forget_from(self, step: int) -> None:
        width = len(self._names)
        while self._rows and self._rows[-width] >= step:
            del self._rows[-width:]
