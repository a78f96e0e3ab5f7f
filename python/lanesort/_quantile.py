"""quantile, median, and their forms that pass over NaNs."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np

from lanesort import _arguments as arguments
from lanesort import _core
from lanesort._frameworks import framework_of
from lanesort._frameworks.base import Array, Framework
from lanesort._frameworks.column import Column, is_time
from lanesort._frameworks.numpy import NUMPY
from lanesort._kth import select

Method = Literal["linear", "lower", "higher", "nearest", "midpoint"]
Axes = int | tuple[int, ...] | None

ROUNDINGS = {
    "linear": _core.BOTH,
    "lower": 0,
    "higher": _core.HIGHER,
    "nearest": _core.NEAREST,
    "midpoint": _core.BOTH,
}


def quantile(
    x: Any,
    q: Any,
    /,
    axis: Axes = None,
    *,
    method: Method = "linear",
    keepdims: bool = False,
    offsets: Any = None,
    check: bool = True,
    threads: int | None = None,
    device: str | None = None,
) -> Array:
    """NumPy's quantile, with its results and dtypes, where the array lies and without a sort.

    A row with a NaN gives NaN. Unlike in NumPy, a quantile between two equal infinities is that infinity.

    Args:
        x: An array, a column or a list, as for sort. NaT and nulls count as NaNs.
        q: A probability from 0 to 1, or several, whose dimensions come first in the result.
        axis: The axis or axes to reduce. None reduces all.
        method: How to choose or interpolate between two keys.
        keepdims: Keep the reduced axes, with length 1.
        offsets: For one-dimensional keys: each x[offsets[i]:offsets[i + 1]] is a row, along the last axis.
            An empty one gives NaN, or 0 if the result has integers.
        check: False skips the wait for the GPU's verdict on offsets and probabilities that lie there.
        threads: The most CPU threads to use.
        device: For NumPy arrays: "cuda" or "cuda:N" copies them to that GPU, where they must fit, and back.

    >>> quantile([1, 2, 3, 10], [0.5, 0.9])
    array([2.5, 7.9])
    """
    return _reduce(x, device, q, axis, _read_method(method), keepdims, offsets, _flags(check), threads)


def nanquantile(
    x: Any,
    q: Any,
    /,
    axis: Axes = None,
    *,
    method: Method = "linear",
    keepdims: bool = False,
    offsets: Any = None,
    check: bool = True,
    threads: int | None = None,
    device: str | None = None,
) -> Array:
    """As quantile, of the keys that are not NaN. A row without any gives NaN.

    >>> nanquantile([1.0, float("nan"), 3.0], [0.25])
    array([1.5])
    """
    flags = _flags(check) + _core.SKIP_NANS
    return _reduce(x, device, q, axis, _read_method(method), keepdims, offsets, flags, threads)


def median(
    x: Any,
    /,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    offsets: Any = None,
    check: bool = True,
    threads: int | None = None,
    device: str | None = None,
) -> Array:
    """NumPy's median: the middle key, or the mean of the two. The arguments are those of quantile.

    >>> median([5, 1, 3, 8, 2], offsets=[0, 3, 5])
    array([3., 5.])
    """
    return _reduce(x, device, 0.5, axis, "mean", keepdims, offsets, _flags(check), threads)


def nanmedian(
    x: Any,
    /,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    offsets: Any = None,
    check: bool = True,
    threads: int | None = None,
    device: str | None = None,
) -> Array:
    """As median, of the keys that are not NaN.

    >>> nanmedian([[1.0, float("nan"), 3.0]], 1)
    array([2.])
    """
    return _reduce(x, device, 0.5, axis, "mean", keepdims, offsets, _flags(check) + _core.SKIP_NANS, threads)


def _flags(check: bool) -> int:
    return _core.WITH_WEIGHTS + (0 if check else _core.UNCHECKED)


def _read_method(method: str) -> str:
    if method not in ROUNDINGS:
        raise ValueError(f"method is {method!r}, but must be one of {', '.join(ROUNDINGS)}")
    return method


def _reduce(x: Any, device: str | None, *how: Any) -> Array:
    framework = arguments.read_device(framework_of(x), device)
    with framework.unobserved(x):
        return _select_and_combine(framework, x, *how)


def _select_and_combine(
    framework: Framework,
    x: Any,
    q: Any,
    axes: Axes,
    method: str,
    keepdims: bool,
    offsets: Any,
    flags: int,
    threads: int | None,
) -> Array:
    keys = arguments.read_keys(framework, x, "x")
    if type(keys) is Column:
        keys = _read_column(keys, method)
    elif framework.is_byte_swapped(keys):
        keys = framework.dense(keys)
    if offsets is not None:
        offsets = arguments.read_offsets(framework, keys, offsets)
    keys, axis, shape = _join_axes(framework, keys, axes, keepdims)
    places, q_shape, q_type = _read_quantiles(framework, keys, q)
    if q_type == "int" and method == "linear":
        method = "lower"  # NumPy then keeps the keys' dtype
    key_type = framework.dtype_name(keys)
    interpolates = method in ("linear", "midpoint", "mean")
    if key_type == "bool" and interpolates and method != "mean":
        raise TypeError(f"x has dtype bool, between whose values method {method!r} cannot interpolate")
    if offsets is None and keys.shape[axis] == 0 and not interpolates and "float" not in key_type:
        raise ValueError(f"x has no keys along the axis, and {key_type} has no NaN to say so")
    flags += _core.BOTH if interpolates else ROUNDINGS[method]
    flags += _core.FLOAT32_QUANTILES if "float32" in (q_type, framework.widest_float()) else 0

    values, _, weights = select(
        framework, keys, flags, arguments.read_threads(threads), axis, places, offsets
    )
    if offsets is not None:
        axis, shape = 1, (offsets.shape[0] - 1,)
    values, weights = framework.move_axis(values, axis, 0), framework.move_axis(weights, axis, 0)
    hand_back = framework.hand_back
    if not framework.has_arithmetic:
        framework, values, weights = NUMPY, values.to_host(), weights.to_host()
    if key_type.startswith(("datetime", "timedelta")):
        values = _quantiles_of_times(values, weights, method)
    elif interpolates:
        dtype = framework.dtype(_result_type(key_type, q_type, framework.widest_float()))
        arrays = framework, values[0::2], values[1::2], weights, method, dtype
        if framework.name == NUMPY.name:
            with np.errstate(invalid="ignore", over="ignore"):  # in the branches that `where` drops
                values = _interpolate(*arrays)
        else:
            values = _interpolate(*arrays)
    if "float" in framework.dtype_name(values) and (
        offsets is not None or 0 in keys.shape or flags & _core.UNCHECKED
    ):
        values = framework.module.where(weights >= 0, values, framework.module.full_like(values, math.nan))
    values = values.reshape((*q_shape, *shape))
    return values[()] if hand_back is None else hand_back(values)


def _read_column(column: Column, method: str) -> Array | Column:
    """Nulls count as NaNs, and become NaNs where the result has floats."""
    interpolates = ROUNDINGS.get(method, _core.BOTH) == _core.BOTH
    if column.labels is not None and interpolates:
        raise TypeError("x is an ordered categorical, which has nothing between its keys: use method='lower'")
    if column.labels is None and not is_time(column) and (interpolates or "float" in column.dtype.name):
        dtype = column.dtype if "float" in column.dtype.name else np.float64
        return column.values().astype(dtype).filled(np.nan)
    return column


def _quantiles_of_times(values: Array, weights: Array, method: str) -> Array:
    """As NumPy, which rounds a step towards the nearer key."""
    if ROUNDINGS.get(method, _core.BOTH) != _core.BOTH:
        return np.where(weights >= 0, values, np.array("NaT", values.dtype))
    low, high = values[0::2], values[1::2]
    if method != "linear":
        weights = np.ceil(weights) / 2
    if method == "mean":
        return low + (high - low) * weights
    return np.where(weights < 0.5, low + (high - low) * weights, high - (high - low) * (1 - weights))


def _join_axes(
    framework: Framework, keys: Array, axes: Axes, keepdims: bool
) -> tuple[Array, int, tuple[int, ...]]:
    """Returns keys with one axis to reduce, that axis, and the shape that is left."""
    given = range(keys.ndim) if axes is None else axes if isinstance(axes, (tuple, list)) else (axes,)
    reduced = sorted(arguments.read_axis(framework, keys, axis) for axis in given)
    if len(set(reduced)) < len(reduced):
        raise ValueError(f"axis is {axes}, which names an axis twice")
    reduced = reduced if keys.ndim else []
    left = tuple(size for d, size in enumerate(keys.shape) if d not in reduced)
    shape = tuple(1 if d in reduced else size for d, size in enumerate(keys.shape)) if keepdims else left
    if len(reduced) == 1:
        return keys, reduced[0], shape
    length = math.prod([keys.shape[axis] for axis in reduced])
    for moved, axis in enumerate(reduced):
        keys = framework.move_axis(keys, axis - moved, keys.ndim - 1)
    return keys.reshape((*left, length)), len(left), shape


def _read_quantiles(framework: Framework, keys: Array, q: Any) -> tuple[Any, tuple[int, ...], str]:
    """Returns the places as run_kth takes them, q's shape, and its type: "weak" for a Python float."""
    places: Any
    if type(q) in (int, float):
        places, shape, kind = (float(q),), (), "weak" if type(q) is float else "int"
    elif framework_of(q).name == NUMPY.name:
        q = NUMPY.adopt(q, "q")
        if q.dtype.kind not in "iuf":
            raise TypeError(f"q has dtype {q.dtype}, but must hold real numbers")
        places, shape = tuple(q.reshape(-1).astype(float).tolist()), q.shape
        kind = "int" if q.dtype.kind != "f" else "float32" if q.itemsize <= 4 else "float64"
    else:
        q = arguments.read_array(framework, q, "q")
        kind = framework.dtype_name(q)
        if kind not in ("float32", "float64"):
            raise TypeError(f"q has dtype {kind}, but must be float32 or float64")
        return q.reshape(-1), tuple(q.shape), kind
    for place in places:
        if not 0 <= place <= 1:
            raise ValueError(f"q is {place}, but must lie between 0 and 1")
    return places, shape, kind


def _result_type(key_type: str, q_type: str, widest: str) -> str:
    if "float" in key_type and q_type in ("weak", "int"):
        return key_type
    fits_float32 = key_type == "float32" or key_type.endswith(("8", "16"))
    return "float32" if q_type == "float32" and fits_float32 else widest


def _interpolate(
    framework: Framework, low: Array, high: Array, weights: Array, method: str, dtype: Any
) -> Array:
    """NumPy's arithmetic, step by step, except that a gap that is not finite makes no NaN of its own."""
    where, convert = framework.module.where, framework.convert
    if "float" not in framework.dtype_name(low):
        low, high = convert(low, dtype), convert(high, dtype)
    if method == "mean":
        wide = framework.dtype("float32") if framework.dtype_name(low).endswith("16") else dtype
        return where(weights > 0, convert((convert(low, wide) + convert(high, wide)) / 2, dtype), low)
    if method == "midpoint":
        weights = framework.module.ceil(weights) / 2
    gap, low, high = convert(high - low, dtype), convert(low, dtype), convert(high, dtype)
    ahead, behind = convert(weights, dtype), convert(1 - weights, dtype)
    between = where(weights < 0.5, low + gap * ahead, high - gap * behind)
    return where(
        framework.module.isfinite(gap), between, where(low == high, low, low * behind + high * ahead)
    )
