"""NumPy arrays, and whatever converts to one."""

from __future__ import annotations

from typing import Any

import numpy as np

from lanesort import _core
from lanesort._frameworks.base import Array, Framework, Placement, require_version
from lanesort._frameworks.conversion import to_numpy

require_version("NumPy", np.__version__, "1.25")

# dtype.name is computed in Python and takes microseconds.
_NAMES = {np.dtype(name): name for name in _core.KEY_TYPES if name != "bfloat16"}


class _Types(dict[Any, int]):
    """Fills itself, since bfloat16 is a dtype only once another package has defined it."""

    def __missing__(self, dtype: Any) -> int:
        if not dtype.isnative or dtype.name not in _core.KEY_TYPES:
            return 0
        return self.setdefault(dtype, _core.KEY_TYPES[dtype.name])


class WithNumPyDtypes(Framework):
    def __init__(self, reader: object = None, **hooks: Any) -> None:
        super().__init__(reader, _TYPES, **hooks)

    def dtype(self, name: str) -> Any:
        return np.dtype(name)

    def dtype_name(self, array: Array) -> str:
        return _NAMES.get(array.dtype) or str(array.dtype.name)


class NumPy(WithNumPyDtypes):
    name = "NumPy"
    module = np

    def adopt(self, given: Any, name: str) -> Array:
        array = given if type(given) is np.ndarray else to_numpy(given, name)
        if array.dtype.hasobject:
            kind = f"dtype {array.dtype}" if array.ndim else f"type {type(given).__name__}"
            raise TypeError(f"{name} has {kind}: lanesort cannot sort or move Python objects")
        return array

    def adopt_out(self, given: Any, name: str) -> Array:
        if not isinstance(given, np.ndarray):
            raise TypeError(f"{name} must be a NumPy array, not {type(given).__name__}")
        if not given.flags.writeable:
            raise ValueError(f"{name} is read-only")
        return self.adopt(given, name)

    def from_host(self, like: Array, numbers: Any, name: str) -> Array:
        return self.dense(self.adopt(numbers, name))

    def empty(self, like: Array, shape: tuple[int, ...], dtype: Any) -> Array:
        return np.empty(shape, dtype)

    def empty_like(self, like: Array, dtype: Any) -> Array:
        return np.empty_like(like, dtype)

    def dense(self, array: Array) -> Array:
        flags = array.flags
        if flags.c_contiguous and flags.aligned and array.dtype.isnative:
            return array
        return array.astype(array.dtype.newbyteorder("="), order="C")

    def is_byte_swapped(self, array: Array) -> bool:
        return not array.dtype.isnative

    def placement(self, array: Array) -> Placement:
        return array.ctypes.data, array.itemsize, array.shape, array.strides


_TYPES = _Types()
NUMPY = NumPy()
