"""NumPy arrays, and whatever converts to one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from lanesort import _core
from lanesort._frameworks.base import Array, Framework, Placement

# dtype.name is computed in Python and takes microseconds.
_NAMES = {np.dtype(name): name for name in _core.KEY_TYPES if name != "bfloat16"}


def name_of_dtype(dtype: Any) -> str:
    return _NAMES.get(dtype) or str(dtype.name)


def importable(numbers: Any) -> Any:
    """A copy of a NumPy array that is reversed or byte-swapped, which not every framework takes."""
    if isinstance(numbers, np.ndarray) and (not numbers.dtype.isnative or min((0, *numbers.strides)) < 0):
        return numbers.astype(numbers.dtype.newbyteorder("="), order="C")
    return numbers


class NumPy(Framework):
    name = "NumPy"

    def adopt(self, given: Any, name: str) -> Array:
        array = given if type(given) is np.ndarray else self._convert(given, name)
        if array.dtype.hasobject:
            kind = f"dtype {array.dtype}" if array.ndim else f"type {type(given).__name__}"
            raise TypeError(f"{name} has {kind}: lanesort cannot sort or move Python objects")
        return array

    def _convert(self, given: Any, name: str) -> Array:
        kind = type(given).__name__
        if isinstance(given, np.ma.MaskedArray):
            raise TypeError(f"{name} is a masked array, which is not supported: use filled() or compressed()")
        if hasattr(given, "todense"):
            raise TypeError(f"{name} is a sparse array ({kind}), which is not supported")
        if hasattr(given, "__cuda_array_interface__"):
            raise TypeError(f"{name} is a GPU array of type {kind}: pass it as a torch, CuPy or JAX array")
        return np.asarray(given)

    def from_list(self, like: Array, numbers: Any) -> Array:
        return np.asarray(numbers)

    def empty(self, like: Array, shape: tuple[int, ...], dtype: Any) -> Array:
        return np.empty(shape, dtype)

    def empty_like(self, like: Array, dtype: Any) -> Array:
        return np.empty_like(like, dtype)

    def dense(self, array: Array) -> Array:
        return np.require(array, array.dtype.newbyteorder("="), ("C", "A"))

    def dtype_name(self, array: Array) -> str:
        return name_of_dtype(array.dtype)

    def is_byte_swapped(self, array: Array) -> bool:
        return not array.dtype.isnative

    def placement(self, array: Array) -> Placement:
        return Placement.of(array.ctypes.data, array.itemsize, array.shape, array.strides)

    def prepare_out(self, out: Array, name: str) -> None:
        if not isinstance(out, np.ndarray):
            raise TypeError(f"{name} must be a NumPy array, not {type(out).__name__}")
        if not out.flags.writeable:
            raise ValueError(f"{name} is read-only")


class NumPyOnGpu(NumPy):
    """The library copies the arrays to a GPU and back."""

    def __init__(self, gpu: int, memory_limit: int) -> None:
        self._place = gpu, memory_limit

    def run(self, operation: Callable[..., bool], threads: int, keys: Array, *arguments: object) -> bool:
        return operation(self.reader, self.scratch, self._place, threads, keys, *arguments)


NUMPY = NumPy()
