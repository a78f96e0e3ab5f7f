"""Turns lists, columns and tables into NumPy arrays exactly, or refuses them.

numpy.asarray alone rounds integers to floats beside a float or a null, drops masks, and forgets the order of
categories. No library is imported here: each is recognised by its attributes.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from lanesort._frameworks.base import Array

_SCALARS = (int, float, complex, str, bytes, np.generic, type(None))
_INTEGERS = (int, np.integer, np.bool_)

# Every integer of smaller magnitude is a float64.
_EXACT_BELOW = 2.0**53


def to_numpy(given: Any, name: str) -> Array:
    if type(given) is np.ndarray:
        return given
    if isinstance(given, Sequence) and not isinstance(given, (str, bytes, bytearray, memoryview)):
        return _from_sequence(given, name)
    if columns := columns_of_table(given):
        return _from_sequence(columns, f"a column of {name}").T
    kind = type(given).__name__
    if hasattr(given, "todense"):
        raise TypeError(f"{name} is a sparse array ({kind}), which is not supported: use todense()")
    if hasattr(given, "__cuda_array_interface__"):
        raise TypeError(f"{name} is a GPU array of type {kind}: pass it as a torch, CuPy or JAX array")
    declared = getattr(given, "dtype", getattr(given, "type", None))
    if declared is not None and not isinstance(declared, np.dtype):
        return _from_column(given, declared, name)
    array = np.asanyarray(given)
    if _has_mask(given) or _has_mask(array):
        raise TypeError(f"{name} is a masked array, which is not supported: use filled() or compressed()")
    return np.asarray(array)


def columns_of_table(given: Any) -> list[Any] | None:
    """The columns of a table of pandas, polars or Arrow, or None for anything else."""
    if len(getattr(given, "shape", ())) != 2 or not hasattr(given, "columns"):
        return None
    if hasattr(given, "items"):
        return [column for _, column in given.items()]
    return list(given.get_columns() if hasattr(given, "get_columns") else given.itercolumns())


def _has_mask(given: Any) -> bool:
    """A field or a label that is called "mask" is none, and nor is pandas's method."""
    is_declared = hasattr(type(given), "mask") or "mask" in getattr(given, "__dict__", ())
    return is_declared and given.mask is not None and not callable(given.mask)


def _from_column(given: Any, declared: Any, name: str) -> Array:
    """For anything whose type of element is not one of NumPy's."""
    described = str(declared).lower()
    if getattr(declared, "ordered", False) or "ordered=1" in described:
        raise TypeError(
            f"{name} is an ordered categorical, whose order would be lost: pass its integer codes"
        )
    nulls = given.isna().any() if hasattr(given, "isna") else getattr(given, "null_count", 0)
    if nulls() if callable(nulls) else nulls:
        raise TypeError(f"{name} has missing values, which NumPy cannot hold: fill them or drop them first")
    array = np.asarray(given)
    holds_floats = ("float" in described or "double" in described) and "struct" not in described
    if array.dtype.kind == "f" and not holds_floats:
        raise TypeError(
            f"{name} has type {declared}, which would be rounded: cast it to a plain number first"
        )
    return array


def _from_sequence(given: Sequence[Any], name: str) -> Array:
    kinds = set(map(type, given))
    if not all(issubclass(kind, _SCALARS) for kind in kinds):
        given = [to_numpy(each, name) for each in given]
    array = np.asarray(given)
    if array.dtype.kind in "SU":
        is_exact = np.array_equal(array.astype(object), np.array(given, object))
    elif (
        array.dtype.kind in "fc"
        and kinds != {float}
        and (np.abs(array.real) >= np.float64(_EXACT_BELOW)).any()
    ):
        items = np.array(given, object)
        integers = {i: int(each) for i, each in enumerate(items.flat) if isinstance(each, _INTEGERS)}
        if len(integers) == array.size:
            for dtype in (np.int64, np.uint64):
                if (
                    np.iinfo(dtype).min <= min(integers.values())
                    and max(integers.values()) <= np.iinfo(dtype).max
                ):
                    return np.array(list(integers.values()), dtype).reshape(array.shape)
        is_exact = all(int(array.flat[i].real) == integer for i, integer in integers.items())
    else:
        is_exact = True
    if not is_exact:
        raise TypeError(
            f"{name} has values that their common dtype, {array.dtype}, would change: "
            "pass an array of one dtype, or each column by itself"
        )
    return array
