"""NumPy arrays, and whatever converts to one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from lanesort import _core
from lanesort._frameworks.base import Array, Framework, Placement, require_version
from lanesort._frameworks.column import FOR_STRINGS, Column
from lanesort._frameworks.conversion import read, to_numpy
from lanesort._frameworks.exchange import BFLOAT16, is_foreign

require_version("NumPy", np.__version__, "1.25")

# dtype.name is computed in Python and takes microseconds.
_NAMES = {np.dtype(name): name for name in _core.KEY_TYPES if name != "bfloat16"} | {BFLOAT16: "bfloat16"}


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


def _by_stand_ins(operation: str) -> Any:
    def traced(framework: Framework, *arguments: Any) -> Any:
        from lanesort._frameworks import stand_ins  # which imports the operations, as they do this module

        return getattr(stand_ins, operation)(framework, *arguments)

    return traced


class NumPy(WithNumPyDtypes):
    name = "NumPy"
    module = np

    traced_sort = _by_stand_ins("sort")
    traced_top_k = _by_stand_ins("top_k")
    traced_unique = _by_stand_ins("unique")
    traced_lexsort = _by_stand_ins("lexsort")
    traced_kth = _by_stand_ins("kth")

    def __init__(self, hand_back: Callable[[Array], Array] | None = None, **hooks: Any) -> None:
        super().__init__(array_type=np.ndarray, **hooks)
        self.hand_back = hand_back

    def takes(self, given: Any) -> bool:
        return type(given) is np.ndarray and not given.dtype.hasobject

    def takes_out(self, given: Any) -> bool:
        return self.takes(given) and given.flags.writeable

    def is_traced(self, *arrays: Array | None) -> bool:
        for array in arrays:  # noqa: SIM110 (a generator takes three times as long)
            if type(array) is Column:
                return True
        return False

    def adopt(self, given: Any, name: str) -> Array:
        array = given if type(given) is np.ndarray else to_numpy(given, name)
        if array.dtype.hasobject:
            kind = f"dtype {array.dtype}" if array.ndim else f"type {type(given).__name__}"
            remedy = f". {FOR_STRINGS}" if any(isinstance(each, str) for each in array.flat) else ""
            raise TypeError(f"{name} has {kind}: lanesort cannot sort or move Python objects{remedy}")
        return array

    def adopt_column(self, given: Any, name: str) -> Array | Column:
        """As adopt, for keys and payloads, which may have nulls or ordered categories."""
        found = read(given, name)
        if type(found) is Column:
            self.adopt(found.keys, name)
            return found
        return self.adopt(found if found.ndim or not found.dtype.hasobject else given, name)

    def adopt_out(self, given: Any, name: str) -> Array:
        if not (isinstance(given, np.ndarray) or is_foreign(given)):
            raise TypeError(f"{name} must be a NumPy array, not {type(given).__name__}")
        if type(given) is not np.ndarray and isinstance(given, np.ma.MaskedArray):
            raise TypeError(f"{name} is a masked array, whose mask would not be written: leave it out")
        out = self.adopt(given, name)
        if not out.flags.writeable:
            raise ValueError(f"{name} is read-only")
        return out

    def copy_into(self, target: Array, source: Array) -> None:
        if type(source) is not np.ndarray and np.ma.is_masked(source):
            raise TypeError("out cannot hold nulls: leave it out, and the result is a masked array")
        target[...] = source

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
        if type(array) is Column:
            array = array.keys
        return array.ctypes.data, array.itemsize, array.shape, array.strides


_TYPES = _Types({BFLOAT16: _core.KEY_TYPES["bfloat16"]})
NUMPY = NumPy()
