"""Arrays of any library, by way of DLPack or the CUDA array interface."""

from __future__ import annotations

import math
import re
import sys
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from lanesort import _core
from lanesort._frameworks import cuda
from lanesort._frameworks.base import Array, Placement

ON_HOST = -1

_CPU, _CUDA, _PINNED_HOST, _CUDA_MANAGED = 1, 2, 3, 13
_TYPE_CODES = {"int": 0, "uint": 1, "float": 2, "bfloat": 4, "complex": 5, "bool": 6, "code": None}
_KINDS = {code: kind for kind, code in _TYPE_CODES.items()}

# Unless ml_dtypes is loaded, a type that NumPy lacks is a struct with one field, named for DLPack's code.
BFLOAT16 = np.dtype([("code4", "V2")])


def offers_arrow(given: Any) -> bool:
    return hasattr(given, "__arrow_c_stream__") or hasattr(given, "__arrow_c_array__")


def lies_on_gpu(given: Any) -> bool:
    return _device_type(given) in (_CUDA, _CUDA_MANAGED) or hasattr(given, "__cuda_array_interface__")


def is_foreign(given: Any) -> bool:
    """Whether `read` is the way to it. Arrow's DLPack lacks nulls, and NumPy's lacks most dtypes."""
    if isinstance(given, np.ndarray):
        return False
    if (device_type := _device_type(given)) is None:
        return lies_on_gpu(given)
    return device_type in (_CPU, _CUDA, _PINNED_HOST, _CUDA_MANAGED) or not hasattr(given, "__array__")


def _device_type(given: Any) -> int | None:
    if not hasattr(given, "__dlpack__") or offers_arrow(given):
        return None
    return int(given.__dlpack_device__()[0])


@dataclass(frozen=True, eq=False)
class Strided:
    """Elements in memory that `owner` keeps alive. It is the result for GPU arrays without a namespace.

    Whatever takes DLPack or the CUDA array interface takes it without a copy, and no work on it is pending.
    """

    owner: object = field(repr=False)
    address: int = field(repr=False)
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    dtype: Any
    gpu: int
    is_read_only: bool = False

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def itemsize(self) -> int:
        return int(self.dtype.itemsize)

    @property
    def placement(self) -> Placement:
        return self.address, self.itemsize, self.shape, self.strides

    @property
    def is_dense(self) -> bool:
        steps = zip(self.shape, self.strides, dense_strides(self.shape, self.itemsize), strict=True)
        return 0 in self.shape or all(size == 1 or found == wanted for size, found, wanted in steps)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, place: Any) -> Strided:
        """Takes integers and slices."""
        address, shape, strides = self.address, [], []
        parts = [each for each in (place if isinstance(place, tuple) else (place,)) if each is not ...]
        for d, (size, stride) in enumerate(zip(self.shape, self.strides, strict=True)):
            chosen = range(size)[parts[d] if d < len(parts) else slice(None)]
            if isinstance(chosen, range):
                shape.append(len(chosen))
                strides.append(stride * chosen.step)
            address += stride * (chosen.start if isinstance(chosen, range) else chosen)
        return replace(self, address=address, shape=tuple(shape), strides=tuple(strides))

    def transpose(self, order: Any) -> Strided:
        return replace(
            self, shape=tuple(self.shape[d] for d in order), strides=tuple(self.strides[d] for d in order)
        )

    def reshape(self, shape: Any) -> Strided:
        shape = (math.prod(self.shape),) if shape == -1 else tuple(shape)
        if shape == self.shape:
            return self
        dense = self if self.is_dense else to_gpu(self.to_host(), self.gpu)
        return replace(dense, shape=shape, strides=dense_strides(shape, self.itemsize))

    def as_numpy(self) -> Array:
        """Only for host memory."""
        if 0 in self.shape:
            return np.empty(self.shape, self.dtype)
        interface = self._interface(f"|V{self.itemsize}")
        return np.asarray(SimpleNamespace(__array_interface__=interface, owner=self.owner)).view(self.dtype)

    def to_host(self) -> Array:
        return self._copy_span()[0]

    def tolist(self) -> Any:
        return self.to_host().tolist()

    def assign(self, source: Array) -> None:
        """Takes a host array. The driver copies only whole spans, so any gaps go to the host and back."""
        target, span, start = self._copy_span()
        target[...] = source
        cuda.copy(self.gpu, start, span.ctypes.data, span.size)

    def _copy_span(self) -> tuple[Array, Array, int]:
        """The elements on the host, all bytes from the first to the last, and those bytes' address."""
        if 0 in self.shape:
            return np.empty(self.shape, self.dtype), np.empty(0, np.uint8), self.address
        reaches = [(size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True)]
        before = -sum(min(each, 0) for each in reaches)
        span = np.empty(sum(map(abs, reaches)) + self.itemsize, np.uint8)
        cuda.copy(self.gpu, span.ctypes.data, self.address - before, span.size)
        return np.ndarray(self.shape, self.dtype, span, before, self.strides), span, self.address - before

    def _interface(self, typestr: str) -> dict[str, Any]:
        data, strides = (self.address, self.is_read_only), None if self.is_dense else self.strides
        return {"version": 3, "data": data, "typestr": typestr, "shape": self.shape, "strides": strides}

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self.gpu == ON_HOST:
            raise AttributeError("the array lies on the host")
        return self._interface(self.dtype.str)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_CPU, 0) if self.gpu == ON_HOST else (_CUDA, self.gpu)

    def __dlpack__(
        self, *, stream: Any = None, max_version: Any = None, dl_device: Any = None, copy: Any = None
    ) -> object:
        code = type_code(self.dtype)
        if code is None or copy or tuple(dl_device or self.__dlpack_device__()) != self.__dlpack_device__():
            raise BufferError("lanesort exports only DLPack's own dtypes, where they lie and without a copy")
        is_versioned = max_version is not None and max_version[0] >= 1
        return _core.to_dlpack(self, (*self.placement, self.gpu), code, is_versioned)


def dense_strides(shape: tuple[int, ...], item_size: int) -> tuple[int, ...]:
    return tuple(item_size * math.prod(shape[d + 1 :]) for d in range(len(shape)))


def allocate(shape: tuple[int, ...], dtype: Any, gpu: int) -> Strided:
    memory = cuda.Memory(gpu, math.prod(shape) * dtype.itemsize)
    return Strided(memory, memory.address, shape, dense_strides(shape, dtype.itemsize), dtype, gpu)


def to_gpu(array: Array, gpu: int) -> Strided:
    array = np.asarray(array, order="C")
    copy = allocate(array.shape, array.dtype, gpu)
    cuda.copy(gpu, copy.address, array.ctypes.data, array.nbytes)
    return copy


def type_code(dtype: Any) -> int | None:
    name = dtype.names[0] if dtype.names else dtype.name
    match = re.fullmatch("([a-z]+)([0-9]*)", name)
    if match and match[1] == "code":
        return int(match[2])
    return _TYPE_CODES.get(match[1]) if match else None


def _dtype_of(code: int, size: int) -> Any:
    name = "bool" if _KINDS.get(code) == "bool" else f"{_KINDS.get(code)}{8 * size}"
    if name in ("complex64", "complex128") or (
        name in _core.KEY_TYPES and (name != "bfloat16" or "ml_dtypes" in sys.modules)
    ):
        return np.dtype(name)
    return np.dtype([(f"code{code}", f"V{size}")])


def read(given: Any, name: str) -> Strided:
    """Later work in the legacy default stream follows the work that is pending on the array."""
    if type(given) is Strided:
        return given
    if _device_type(given) is None:
        return _from_interface(given, name)
    stream = {"stream": cuda.LEGACY_STREAM} if _device_type(given) in (_CUDA, _CUDA_MANAGED) else {}
    try:
        capsule = given.__dlpack__(**stream, max_version=(1, 0))
    except TypeError:  # a library from before DLPack 1.0
        capsule = given.__dlpack__(**stream)
    address, size, shape, strides, gpu, code, is_read_only = _core.read_dlpack(capsule)
    return Strided(capsule, address, shape, strides, _dtype_of(code, size), gpu, is_read_only)


def _from_interface(given: Any, name: str) -> Strided:
    interface = given.__cuda_array_interface__
    dtype, shape = np.dtype(interface["typestr"]), tuple(map(int, interface["shape"]))
    if interface.get("mask") is not None or not dtype.isnative or dtype.hasobject:
        raise TypeError(
            f"{name} is a GPU array that is masked, byte-swapped or of objects, which is not supported"
        )
    address, is_read_only = interface["data"]
    gpu = cuda.gpu_of(address) if address else cuda.current_gpu()
    if interface.get("stream") is not None:
        cuda.wait(gpu, interface["stream"])
    strides = tuple(map(int, interface.get("strides") or dense_strides(shape, dtype.itemsize)))
    return Strided(given, address or 0, shape, strides, dtype, gpu, bool(is_read_only))
