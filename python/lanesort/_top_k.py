"""top_k."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple

import numpy as np

from lanesort import _arguments as arguments
from lanesort import _core
from lanesort._frameworks import framework_of
from lanesort._frameworks.base import Array, Framework, must_fit, retried_without_cache
from lanesort._overlaps import refuse_overlaps

_MODES = {"largest": _core.DESCENDING, "smallest": 0}
_FLOAT_FORMATS = {"float16": "<e", "bfloat16": "<f", "float32": "<f", "float64": "<d"}
# The least magnitude that rounds to infinity. A bfloat16 is rounded to a float32 first.
_OVERFLOWS = {
    "float16": 2**16 - 2**4,
    "bfloat16": 2**128 - 2**119 - 2**103,
    "float32": 2**128 - 2**103,
    "float64": 2**1024 - 2**970,
}


class TopKResult(NamedTuple):
    """The chosen keys in order, and the input position of each."""

    values: Array
    indices: Array


def top_k(
    x: Any,
    k: int,
    /,
    *,
    axis: int | None = -1,
    mode: Literal["largest", "smallest"] = "largest",
    sorted: bool = True,
    nan_largest: bool = False,
    lengths: Any = None,
    offsets: Any = None,
    fill: Any = None,
    out: Sequence[Array] | None = None,
    index_dtype: Any = None,
    check: bool = True,
    threads: int | None = None,
    device: str | None = None,
) -> TopKResult:
    """The first k keys of the stable sort along an axis, and their positions.

    Args:
        x: An array, a column or a list, as for sort.
        k: How many to take, from 0 to the axis's length, or with lengths or offsets any number.
        axis: The axis to choose along. None chooses from the flattened array.
        mode: "largest" or "smallest". Of equal keys the earliest are chosen.
        sorted: False gives the same keys in their input order, which is faster.
        nan_largest: NaNs count as the largest keys, as in torch. Otherwise they are chosen last.
        lengths: How many keys of each row count, in x's shape without the axis.
        offsets: For one-dimensional keys: each x[offsets[i]:offsets[i + 1]] gives one row of the result,
            whose indices count within x.
        fill: The value that pads a row with fewer than k keys, beside index -1. The default is 0.
        out: A pair of arrays for the values and the indices, which may overlap no other array.
        index_dtype: int64 (the default) or int32.
        check: False skips the wait for the GPU's verdict on lengths or offsets. A bad row is then empty.
        threads: The most CPU threads to use.
        device: For NumPy arrays: "cuda" or "cuda:N" copies them to that GPU, where they must fit, and back.

    >>> top_k([1, 5, 3, 5], 3)
    TopKResult(values=array([5, 5, 3]), indices=array([1, 3, 2]))
    >>> top_k([[4, 2, 0], [7, 1, 0]], 2, mode="smallest", lengths=[2, 1]).indices
    array([[ 1,  0],
           [ 0, -1]])
    >>> top_k([4, 8, 6, -3], 2, offsets=[0, 3, 4], sorted=False, fill=-9).values
    array([[ 8,  6],
           [-3, -9]])
    """
    framework = arguments.read_device(framework_of(x), device)
    if mode not in _MODES:
        raise ValueError(f"mode is {mode!r}, but must be 'largest' or 'smallest'")
    flags = _MODES[mode] + (_core.NAN_LARGEST if nan_largest else 0) + (0 if check else _core.UNCHECKED)
    if offsets is not None and lengths is not None:
        raise ValueError("lengths and offsets are both given, but each says where the rows end")
    flags += (0 if sorted else _core.UNSORTED) + (0 if offsets is None else _core.SEGMENTED)
    limits = lengths if offsets is None else offsets
    if out is not None:
        arguments.check_out_tuple(out, 2)
        if index_dtype is None and getattr(out[1], "dtype", None) == framework.hooks.int32:
            index_dtype = "int32"
    flags += arguments.read_index_dtype(framework, index_dtype)
    values, indices = (True, True) if out is None else out
    bits = None if fill is None else _fill_as_given(framework, x, fill)
    # To the extension, True and None are not arrays to write.
    has_arrays = out is None or not (values is True or indices is True or values is None or indices is None)
    if (
        has_arrays
        and (fill is None or bits is not None)
        and (
            done := framework.in_one_step(
                _core.top_k, x, flags, threads, axis, k, values, indices, limits, bits
            )
        )
    ):
        return TopKResult(*done)

    keys = arguments.read_keys(framework, x, "x")
    is_scalar = axis is not None and keys.ndim == 0 and framework.sorts_scalars
    if axis is None or is_scalar:
        keys = keys.reshape(-1)
    axis = arguments.read_axis(framework, keys, 0 if axis is None else axis)
    k = arguments.read_count(k, "k")
    if offsets is not None:
        limits = arguments.read_offsets(framework, keys, offsets)
    elif lengths is not None:
        limits = _read_lengths(framework, keys, axis, lengths)
    elif k > keys.shape[axis]:
        raise ValueError(f"k is {k}, but axis {axis} has only {keys.shape[axis]} keys")
    if fill is not None:
        fill = _read_fill(framework.dtype_name(keys), fill)
    drops_axis = is_scalar and k == 1
    outs = None
    if out is not None:
        shape = () if drops_axis else shape_of_top(keys, flags, axis, k, limits)
        outs = _read_outs(framework, out, keys, flags, shape, limits)

    select = framework.traced_top_k if framework.is_traced(keys, limits) else partial(run_top_k, framework)
    results = select(keys, flags, arguments.read_threads(threads), axis, k, limits, fill)
    if drops_axis:
        results = [each[0] for each in results]
    if out is None or outs is None:
        return TopKResult(*(results if framework.hand_back is None else map(framework.hand_back, results)))
    for target, result in zip(outs, results, strict=True):
        framework.copy_into(target, result)
    framework.finish_writing(outs[0])
    return TopKResult(*out)


def _fill_as_given(framework: Framework, x: Any, fill: Any) -> int | None:
    """The fill's bits, or None unless x is a plain array of keys."""
    with framework.unobserved(x):
        key_type = framework.dtype_name(x) if not framework.is_traced(x) and framework.takes(x) else ""
    return _bits_of(key_type, _read_fill(key_type, fill)) if key_type in _core.KEY_TYPES else None


def _read_fill(key_type: str, given: Any) -> Any:
    """A number that the keys' type can hold. Dates and categories are left to NumPy."""
    if key_type not in _core.KEY_TYPES:
        return given
    if not isinstance(given, (int, float, np.integer, np.floating, np.bool_)):
        raise TypeError(f"fill must be a number, not {type(given).__name__}")
    if key_type in _FLOAT_FORMATS:
        number: Any = given if isinstance(given, int) else float(given)
        fits = not _OVERFLOWS[key_type] <= abs(number) < math.inf
    else:
        number = int(given) if isinstance(given, int) or math.isfinite(given) else None
        bits = 1 if key_type == "bool" else int(key_type.partition("int")[2])
        least = -(1 << bits - 1) if key_type.startswith("int") else 0
        fits = number == given and least <= number < least + (1 << bits)
    if not fits:
        raise ValueError(f"fill is {given}, which the keys' {key_type} cannot hold")
    return float(number) if key_type in _FLOAT_FORMATS else number


def _bits_of(key_type: str, number: Any) -> int:
    if key_type not in _FLOAT_FORMATS:
        return int(number % (1 << 64))
    bits = int.from_bytes(struct.pack(_FLOAT_FORMATS[key_type], number), "little")
    # A bfloat16 is the high half of a float32, rounded to the nearest even one.
    return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16 if key_type == "bfloat16" else bits


def _read_outs(
    framework: Framework, out: Sequence[Any], keys: Array, flags: int, shape: tuple[int, ...], limits: Any
) -> tuple[Array, Array]:
    like = SimpleNamespace(shape=shape, dtype=keys.dtype)
    index_type = "int32" if flags & _core.INT32_INDICES else "int64"
    outs = (
        arguments.read_out(framework, out[0], "out[0]", like),
        arguments.read_out(framework, out[1], "out[1]", like, [index_type]),
    )
    refuse_overlaps(framework, outs, (None, None), [keys] if limits is None else [keys, limits])
    return outs


def _read_lengths(framework: Framework, keys: Array, axis: int, given: Any) -> Array:
    lengths = arguments.read_positions(framework, keys, given, "lengths")
    rows, kept = (*keys.shape[:axis], *keys.shape[axis + 1 :]), shape_of_top(keys, 0, axis, 1, None)
    if tuple(lengths.shape) not in (rows, kept):
        raise ValueError(f"lengths has shape {tuple(lengths.shape)}, but the rows of x have {rows}")
    return lengths.reshape(kept)


def shape_of_top(keys: Array, flags: int, axis: int, k: int, limits: Array) -> tuple[int, ...]:
    if flags & _core.SEGMENTED:
        return limits.shape[0] - 1, k
    shape = list(keys.shape)
    if shape:
        shape[axis] = k
    return tuple(shape)


def complaint(keys: Array, flags: int, axis: int) -> str:
    if flags & _core.SEGMENTED:
        return arguments.complaint_about_offsets(keys)
    return f"lengths must lie between 0 and {keys.shape[axis]}"


@retried_without_cache
def run_top_k(
    framework: Framework,
    keys: Array,
    flags: int,
    threads: int,
    axis: int,
    k: int,
    limits: Array | None = None,
    fill: Any = None,
) -> tuple[Array, Array]:
    """Selects from a checked array of any strides, into dense values and indices.

    `limits` are offsets with SEGMENTED, and else lengths in the keys' shape, with 1 along the axis.
    """
    how = flags, threads, axis, k
    bits = None if fill is None else _bits_of(framework.dtype_name(keys), fill)
    try:
        results = _core.top_k(framework.hooks, keys, *how, True, True, limits, bits)
        return results or _select_by_copies(framework, keys, how, limits, bits)
    except _core.BadArray:
        raise ValueError(complaint(keys, flags, axis)) from None


def _select_by_copies(
    framework: Framework, keys: Array, how: tuple[int, int, int, int], limits: Array | None, bits: int | None
) -> tuple[Array, Array]:
    flags, _, axis, k = how
    # The keys are far larger than the rest. So first let the rest follow their order of dimensions.
    if keys.ndim > 1:
        before = (slice(None),) * (axis % keys.ndim)
        top = keys[(*before, slice(k))]
        outs = framework.empty_like(top, keys.dtype), framework.empty_like(top, framework.index_dtype(flags))
        reordered = limits
        if limits is not None and keys.shape[axis]:
            reordered = framework.empty_like(keys[(*before, slice(1))], limits.dtype)
            framework.copy_into(reordered, limits)
        if _core.top_k(framework.hooks, keys, *how, *outs, reordered, bits):
            return framework.dense(outs[0]), framework.dense(outs[1])

    dense = framework.dense(keys)
    limits = None if limits is None else framework.dense(limits)
    values, indices = must_fit(_core.top_k(framework.hooks, dense, *how, True, True, limits, bits))
    return (values.astype(keys.dtype) if framework.is_byte_swapped(keys) else values), indices
