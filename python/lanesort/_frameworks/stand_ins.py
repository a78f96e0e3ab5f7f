"""run_sort and its like for calls with a Column among their arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from lanesort import _core, _kth, _unique
from lanesort._frameworks.base import Array, Framework
from lanesort._frameworks.column import Column, decoded, is_nat, is_time, ticks_of
from lanesort._frameworks.numpy import NUMPY
from lanesort._lexsort import run_lexsort
from lanesort._sort import run_sort
from lanesort._top_k import run_top_k

_ORDER = _core.DESCENDING | _core.NAN_LARGEST


def _stand_in(column: Array | Column, order: int, threads: int, nans_apart: bool = False) -> Array:
    """Plain keys that sort as the column does under these flags. NaT counts as a NaN, and nulls come last."""
    if type(column) is not Column:
        return column
    keys = column.keys
    if is_time(keys):
        keys = ticks_of(keys)
        if nans_apart and is_nat(keys).any():
            keys = np.where(is_nat(keys), np.nan, _ranks(keys, threads))
        elif _moves_nat(order):
            keys = keys - 1
    if column.nulls is None or not keys.size:
        return keys

    keys = keys.astype("uint8" if keys.dtype == bool else keys.dtype.newbyteorder("="), order="C")
    flat, nulls = keys.reshape(-1), np.flatnonzero(column.nulls)
    flat[nulls] = flat[column.nulls.argmin()]  # a real key, so that what the nulls hid cannot matter
    is_descending = order & _core.DESCENDING
    if keys.dtype.kind in "iu":
        limits = np.iinfo(keys.dtype)
        if flat.min() == limits.min if is_descending else flat.max() == limits.max:
            flat = flat.astype(np.int64) if keys.itemsize < 8 else _ranks(flat, threads)
    elif (nans := np.isnan(flat)).any() or nans_apart or order == _ORDER:
        flat = _ranks(flat, threads, nans_apart)
        if order == _core.DESCENDING:
            flat[nans] = -1
    else:
        flat[nulls] = np.nan
        return keys
    # Just beyond the other keys, since a narrow range sorts faster.
    flat[nulls] = int(flat.min()) - 1 if is_descending else int(flat.max()) + 1
    return flat.reshape(keys.shape)


def _moves_nat(order: int) -> bool:
    """Whether NaT must be the greatest key. Subtracting 1 wraps it round, and keeps the others' order."""
    return order != _core.DESCENDING


def _ranks(keys: Array, threads: int, nans_apart: bool = False) -> Array:
    flags = _core.NANS_APART if nans_apart else 0
    return _unique.run_unique(NUMPY, keys.reshape(-1), flags, threads, _unique.INVERSE, None)[2].reshape(
        keys.shape
    )


def sort(
    framework: Framework,
    keys: Any,
    flags: int,
    threads: int,
    axis: int,
    values: bool | None,
    payloads: tuple[Any, ...],
    offsets: Array | None,
    indices: bool | None,
) -> list[Array]:
    stand_in = _stand_in(keys, flags & _ORDER, threads)
    is_taken = type(keys) is Column and not keys.is_only_times
    plain = tuple(each for each in payloads if type(each) is not Column)
    needs_indices = indices or is_taken or len(plain) < len(payloads)
    how = (flags, threads, axis, None if is_taken else values, needs_indices or None)
    result, order, *moved = run_sort(framework, stand_in, *how, plain, offsets)
    if values and is_taken:
        result = keys.take(axis, order)
    elif values and type(keys) is Column:
        result += _moves_nat(flags & _ORDER)
        result = result.view(keys.dtype.newbyteorder("=")).astype(keys.dtype, copy=False)
    return [
        result,
        order,
        *(each.take(axis, order) if type(each) is Column else moved.pop(0) for each in payloads),
    ]


def top_k(
    framework: Framework, keys: Column, flags: int, threads: int, axis: int, k: int, limits: Any, fill: Any
) -> list[Array]:
    stand_in = _stand_in(keys, flags & _ORDER, threads)
    indices = run_top_k(framework, stand_in, flags, threads, axis, k, limits)[1]
    values = keys.take(axis, indices.reshape(-1) if keys.ndim == 1 else indices).reshape(indices.shape)
    if fill is not None:
        values[indices < 0] = fill
    return [values, indices]


def lexsort(
    framework: Framework, columns: Sequence[Any], flags: int, threads: int, orders: Sequence[int]
) -> Array:
    keys = tuple(_stand_in(each, order, threads) for each, order in zip(columns, orders, strict=True))
    return run_lexsort(framework, keys[0], flags, threads, keys, tuple(orders))


def unique(
    framework: Framework, keys: Column, flags: int, threads: int, wanted: int, size: int | None
) -> list[Array]:
    if flags & _core.NUMBERED:
        keys = decoded(keys)
        numbers = keys.keys if keys.nulls is None else np.where(keys.nulls, -1, keys.keys.astype(np.int64))
        values, *rest = _unique.run_unique(framework, numbers, flags, threads, wanted, size)
        if values.size and values[-1] > np.iinfo(keys.dtype).max:
            raise ValueError(f"num_groups is {size}, but the keys' {keys.dtype} cannot number so many")
        return [values.astype(keys.dtype), *rest]
    stand_in = _stand_in(keys, 0, threads, bool(flags & _core.NANS_APART))
    _, firsts, *rest = _unique.run_unique(
        framework, stand_in, flags, threads, wanted | _unique.FIRST_INDICES, size
    )
    return [keys.take(0, firsts), firsts, *rest]


def kth(
    framework: Framework,
    keys: Column,
    flags: int,
    threads: int,
    axis: int,
    places: Any,
    offsets: Array | None,
) -> list[Array]:
    if flags & _core.WITH_WEIGHTS:
        stand_in = _with_nans_for_missing(keys, threads)
    else:
        stand_in = _stand_in(keys, flags & _ORDER, threads)
    _, indices, weights = _kth.run_kth(
        framework, stand_in, flags | _core.WITH_INDICES, threads, axis, places, offsets
    )
    values = keys.take(axis, indices if offsets is None else indices.reshape(-1)).reshape(indices.shape)
    return [values, indices, weights]


def _with_nans_for_missing(column: Column, threads: int) -> Array:
    """To a quantile, nulls and NaT are what NaNs are. Floats with nulls never come here."""
    keys, missing = column.keys, False if column.nulls is None else column.nulls
    if is_time(keys):
        keys = ticks_of(keys)
        missing = missing | is_nat(keys)
    if not np.any(missing):
        return keys
    return np.where(missing, np.nan, keys if keys.itemsize < 8 else _ranks(keys, threads))
