"""Turns lists, columns and tables into NumPy arrays or Columns exactly, or refuses them.

numpy.asarray alone rounds integers to floats beside a float or a null, drops masks, and forgets the order of
categories. No library of columns is imported here: each is recognised by its attributes.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from lanesort._frameworks import exchange
from lanesort._frameworks.base import Array
from lanesort._frameworks.column import FOR_STRINGS, Column, decoded, is_time, plain_if_possible

_SCALARS = (int, float, complex, str, bytes, np.generic, type(None))
_INTEGERS = (int, np.integer, np.bool_)

# Every integer of smaller magnitude is a float64.
_EXACT_BELOW = 2.0**53


def to_numpy(given: Any, name: str) -> Array:
    found = read(given, name)
    if type(found) is not Column:
        return found
    if found.labels is not None:
        raise TypeError(
            f"{name} is an ordered categorical, whose order would be lost: pass its integer codes"
        )
    if is_time(found):
        return found.values()
    if found.nulls is not None and found.nulls.any():
        raise TypeError(
            f"{name} has missing values, which are not allowed here: fill them or drop them first"
        )
    return found.keys


def read(given: Any, name: str) -> Array | Column:
    """An array where one can hold what is given, and for a masked array a Column in any case."""
    if type(given) in (np.ndarray, Column):
        return given
    if isinstance(given, Sequence) and not isinstance(given, (str, bytes, bytearray, memoryview)):
        return _from_sequence(given, name)
    found = read_columns(given, name)
    if isinstance(found, list):
        return _from_sequence(found, f"a column of {name}").T
    if found is not None:
        return found
    kind = type(given).__name__
    if hasattr(given, "todense"):
        raise TypeError(f"{name} is a sparse array ({kind}), which is not supported: use todense()")
    if exchange.lies_on_gpu(given):
        raise TypeError(f"{name} is a GPU array of type {kind}, but must lie on the host")
    if exchange.is_foreign(given) and not _has_mask(given):
        return exchange.read(given, name).as_numpy()
    declared = getattr(given, "dtype", getattr(given, "type", None))
    if declared is not None and not isinstance(declared, np.dtype):
        return _from_other_column(given, declared, name)
    array = np.asanyarray(given)
    if isinstance(array, np.ma.MaskedArray) and not array.dtype.names:
        return Column(np.asarray(array.data), np.ma.getmaskarray(array))
    if _has_mask(given) or _has_mask(array):
        raise TypeError(f"{name} is a masked array, which is not supported: use filled() or compressed()")
    return np.asarray(array)


def read_columns(given: Any, name: str) -> Array | Column | list[Any] | None:
    """A column or a table's columns, of pandas or of whatever offers Arrow's interface, or else None.

    pandas is asked directly: it offers that interface only with pyarrow, and there takes NaNs for nulls.
    """
    if hasattr(type(given), "isna") and not exchange.lies_on_gpu(given):
        if hasattr(type(given), "columns"):
            return [read(column, f"column {label!r}") for label, column in given.items()]
        return _from_pandas(getattr(given, "array", given), name)
    if not exchange.offers_arrow(given):
        return None
    from lanesort._frameworks import arrow  # importing nanoarrow would slow every program's start

    found = arrow.read(given, name)
    if isinstance(found, list):
        return list(map(plain_if_possible, found))
    return found and plain_if_possible(found)


def _from_pandas(array: Any, name: str) -> Array | Column | None:
    dtype = array.dtype
    if hasattr(dtype, "pyarrow_dtype"):
        return read(array.__arrow_array__(), name)
    if hasattr(dtype, "categories"):
        labels = dtype.categories
        labels = to_numpy(labels, name) if labels.dtype.kind in "biufmM" else np.asarray(labels, object)
        column = Column(array.codes, array.codes < 0, labels)
        return plain_if_possible(column if dtype.ordered else decoded(column))
    if hasattr(dtype, "tz"):
        return np.asarray(array, dtype.base)  # in UTC
    if hasattr(array, "__arrow_array__") and hasattr(dtype, "numpy_dtype") and dtype.kind in "biuf":
        zero = dtype.numpy_dtype.type(0)
        return plain_if_possible(Column(array.to_numpy(dtype.numpy_dtype, na_value=zero), array.isna()))
    return None


def _has_mask(given: Any) -> bool:
    """A field or a label that is called "mask" is none, and nor is pandas's method."""
    is_declared = hasattr(type(given), "mask") or "mask" in getattr(given, "__dict__", ())
    return is_declared and given.mask is not None and not callable(given.mask)


def _from_other_column(given: Any, declared: Any, name: str) -> Array:
    """For any other type of element that is not NumPy's, such as a list of fixed size."""
    array = np.asarray(given)
    described = str(declared).lower()
    if array.dtype.hasobject:
        remedy = FOR_STRINGS if described.startswith("str") else "Cast it to a plain number first"
        raise TypeError(f"{name} has type {declared}, which lanesort cannot sort or move. {remedy}")
    nulls = given.isna().any() if hasattr(given, "isna") else getattr(given, "null_count", 0)
    if nulls() if callable(nulls) else nulls:
        raise TypeError(f"{name} has missing values, which would be lost: fill them or drop them first")
    if array.dtype.kind == "f" and "float" not in described and "double" not in described:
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
    elif is_time(array):
        # A finer unit can overflow, and an integer would pass for a duration.
        parts = [np.asarray(each) for each in given]
        is_exact = all(
            part.dtype == array.dtype
            or (is_time(part) and part.astype(array.dtype).astype(part.dtype).tobytes() == part.tobytes())
            for part in parts
        )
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
