"""What a callback for external forces is given."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import unitless

BACKEND_HOST, BACKEND_CUDA = 0, 1
DLPACK_DEVICES = (1, 2, 4, 10)  # for each saltus_backend: kDLCPU, kDLCUDA, kDLOpenCL, kDLROCM

_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Memory:
    """What NumPy needs to make an array of an address, which then keeps `owner` alive."""

    def __init__(self, owner: object, address: int, shape: tuple[int, ...], dtype: str) -> None:
        self.owner = owner
        self.__array_interface__ = {"version": 3, "data": (address, False), "shape": shape, "typestr": dtype}


class DeviceArray:
    """Memory on the simulation's device, for `torch.from_dlpack` or `cupy.from_dlpack`. Nothing is copied."""

    __slots__ = ("__weakref__", "_backend", "_described", "_index", "_stream")

    def __init__(self, memory: _Memory, backend: int, index: int, stream: int) -> None:
        self._described = np.asarray(memory)  # never read: its address may be a GPU's
        self._backend, self._index, self._stream = backend, index, stream

    @property
    def shape(self) -> tuple[int, ...]:
        return self._described.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._described.dtype

    @property
    def pointer(self) -> int:
        """A CUdeviceptr, cl_mem or host address."""
        return self._described.ctypes.data

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_DEVICES[self._backend], self._index

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any:
        if self._backend == BACKEND_HOST:
            return self._described.__dlpack__(**options)
        if self._backend != BACKEND_CUDA:
            raise BufferError("Only CUDA and CPU arrays can be shared by DLPack. Use `pointer`: in OpenCL, a cl_mem.")
        if options.get("copy") or options.get("dl_device") not in (None, self.__dlpack_device__()):
            raise BufferError("The array can only be shared where it is, without a copy.")
        # Forces that another stream wrote could come too late, and nothing would tell.
        if stream not in (self._stream, -1):
            raise BufferError(
                "Work on the simulation's stream: `with torch.cuda.stream(torch.cuda.ExternalStream(step.stream))` "
                "or `with cupy.cuda.Stream.from_external(step)`."
            )
        # NumPy makes the capsule and looks after its life. A DLTensor has its device just after its address.
        capsule = self._described.__dlpack__()
        device = _capsule_pointer(capsule, b"dltensor") + ctypes.sizeof(ctypes.c_void_p)
        (ctypes.c_int32 * 2).from_address(device)[:] = list(self.__dlpack_device__())
        return capsule


@dataclass
class HostStep:
    """Write into `forces`, `energy` and `virial`, which start as zeros. The arrays are reused in the next step."""

    step: int
    time: float
    trial: bool
    """The step is only being looked at or replayed, so a bias should not learn from it."""
    positions: NDArray[np.float32]
    box: NDArray[np.float32]
    forces: NDArray[np.float32]
    energy: NDArray[np.float64]
    virial: NDArray[np.float64]

    def __setattr__(self, name: str, value: Any) -> None:
        """`step.forces += f` and `step.energy = u` write into the arrays."""
        if name in self.__dataclass_fields__ and name not in vars(self):
            vars(self)[name] = value
        elif name in ("forces", "energy", "virial"):
            vars(self)[name][...] = unitless(name, value)
        else:
            raise AttributeError(f"A step's {name} cannot be assigned. Its forces, energy and virial can.")


@dataclass(frozen=True)
class DeviceStep:
    """The same on the device. Enqueue all work on `stream`: a CUstream, a cl_command_queue, or 0 on the CPU."""

    step: int
    time: float
    trial: bool
    stream: int
    positions: DeviceArray
    box: DeviceArray
    forces: DeviceArray
    energy: DeviceArray
    virial: DeviceArray

    def __cuda_stream__(self) -> tuple[int, int]:
        """CUDA's stream protocol, for `cupy.cuda.Stream.from_external(step)`."""
        if self.positions.__dlpack_device__()[0] != DLPACK_DEVICES[BACKEND_CUDA]:
            raise TypeError("The simulation is not on a CUDA device.")
        return 0, self.stream


class Relay:
    """Calls a Python function for the library, and keeps what it raises."""

    def __init__(self, handle: _native.Handle, function: Callable[[Any], object], on_device: bool) -> None:
        self.raised: BaseException | None = None
        self.callback = _native.ForceCallback(self._call)
        self._handle, self._function, self._on_device = handle, function, on_device
        self._arrays: list[Any] = []

    def release(self) -> None:
        """Breaks the cycle through the callback, which would keep the device open until a garbage collection."""
        del self.callback

    def _view(self, atoms: int, pointers: Any) -> list[Any]:
        handle = self._handle
        layouts = [((atoms, 3), "=f4"), ((3, 3), "=f4"), ((atoms, 3), "=f4"), ((1,), "=f8"), ((3, 3), "=f8")]
        if not self._on_device:
            arrays = [np.asarray(_Memory(handle, pointers[n], *layout)) for n, layout in enumerate(layouts)]
            arrays[0].flags.writeable = arrays[1].flags.writeable = False
            return arrays
        stream = _native.library.saltus_stream_native(pointers[0]) or 0
        addresses = map(_native.library.saltus_buffer_native, pointers[1 : 1 + len(layouts)])
        memories = [_Memory(handle, address, *layout) for address, layout in zip(addresses, layouts, strict=True)]
        return [stream, *(DeviceArray(each, handle.device.backend, handle.device.index, stream) for each in memories)]

    def _call(self, _self: None, step: Any, pointers: Any, _error: int) -> int:
        try:
            when = step.contents
            self._arrays = self._arrays or self._view(when.atom_count, pointers)
            kind = DeviceStep if self._on_device else HostStep
            if self._function(kind(when.step, when.time, when.trial, *self._arrays)) is not None:
                raise TypeError("The callback's result would be ignored. Write into step.forces and step.energy.")
        except BaseException as raised:  # noqa: BLE001 - raised again when the library has returned
            self.raised = raised
            return _native.ARGUMENT
        return _native.OK
