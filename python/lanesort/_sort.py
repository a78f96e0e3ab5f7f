"""sort, argsort and sort_by_key."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, NamedTuple, overload

from lanesort import _arguments as arguments
from lanesort import _core
from lanesort._frameworks import framework_of
from lanesort._frameworks.base import Array, Framework
from lanesort._overlaps import refuse_overlaps
from lanesort._sort_into import sort_into

Algorithm = Literal["auto", "bitonic", "radix"]

_ALGORITHMS = {"auto": 0, "bitonic": _core.BITONIC, "radix": _core.RADIX}


class SortResult(NamedTuple):
    """The sorted keys, and the input position of each."""

    values: Array
    indices: Array


@overload
def sort(
    x: Any,
    /,
    *,
    axis: int | None = -1,
    descending: bool = False,
    stable: bool = True,
    nan_largest: bool = False,
    offsets: Any = None,
    return_indices: Literal[True],
    out: Sequence[Array] | None = None,
    index_dtype: Any = None,
    algorithm: Algorithm = "auto",
    check: bool = True,
    threads: int | None = None,
    device: str | None = None,
    memory_limit: int | None = None,
) -> SortResult: ...


@overload
def sort(
    x: Any,
    /,
    *,
    axis: int | None = -1,
    descending: bool = False,
    stable: bool = True,
    nan_largest: bool = False,
    offsets: Any = None,
    return_indices: bool = False,
    out: Any = None,
    index_dtype: Any = None,
    algorithm: Algorithm = "auto",
    check: bool = True,
    threads: int | None = None,
    device: str | None = None,
    memory_limit: int | None = None,
) -> Array: ...


def sort(
    x: Any,
    /,
    *,
    axis: int | None = -1,
    descending: bool = False,
    stable: bool = True,
    nan_largest: bool = False,
    offsets: Any = None,
    return_indices: bool = False,
    out: Any = None,
    index_dtype: Any = None,
    algorithm: Algorithm = "auto",
    check: bool = True,
    threads: int | None = None,
    device: str | None = None,
    memory_limit: int | None = None,
) -> Array:
    """Sort an array along an axis, or within segments.

    Args:
        x: A NumPy, torch, CuPy or JAX array, or a list, of bools, integers or floats.
        axis: The axis to sort along. None sorts the flattened array.
        descending: Put the largest first. Ties keep their input order in both directions.
        stable: False lets ties come in any order, where that is faster or saves memory.
        nan_largest: Put NaNs first when descending, as torch does. Otherwise they always come last.
        offsets: For one-dimensional keys: sort each x[offsets[i]:offsets[i + 1]] alone.
        return_indices: Also return the input position of each key.
        out: Where to write the result: an array, or with return_indices a pair. x itself sorts in place.
        index_dtype: int64 (the default) or int32.
        algorithm: The GPU's method, which does not change the result. "bitonic" needs no scratch.
        check: False skips the wait for the GPU's verdict on the offsets. Bad ones then sort nothing.
        threads: The most CPU threads to use.
        device: For NumPy arrays: "cuda" or "cuda:N" copies them to that GPU and back. The default is "cpu".
        memory_limit: With such a device, the most bytes of its memory to use. The default is what is free.
            Arrays that need more go through the GPU in chunks.

    Returns:
        An array of x's kind on x's device, or with return_indices a named pair (values, indices).

    >>> sort([[3, 1, 2], [9, 8, 7]])
    array([[1, 2, 3],
           [7, 8, 9]])
    >>> sort([0.5, float("nan"), 2.0], descending=True, return_indices=True)
    SortResult(values=array([2. , 0.5, nan]), indices=array([2, 0, 1]))
    >>> sort([5, 4, 3, 2, 1], offsets=[0, 2, 5])
    array([4, 5, 1, 2, 3])
    """
    framework = arguments.read_device(framework_of(x), device, memory_limit)
    keys = arguments.read_keys(framework, x, "x")
    if axis is None:
        keys, axis = keys.reshape(-1), 0
    flags = _flags(descending, stable, nan_largest, algorithm)

    if not return_indices:
        if index_dtype is not None:
            raise ValueError("index_dtype is given, but return_indices is not set")
        outs = None if out is None else (arguments.read_out(framework, out, "out", keys),)
        (values,) = _sort(framework, keys, (), axis, flags, offsets, check, threads, True, None, outs)
        return values if out is None else out

    dtype = arguments.read_index_dtype(framework, index_dtype)
    pair = None
    if out is not None:
        arguments.check_out_tuple(out, 2)
        allowed = arguments.INDEX_TYPES if index_dtype is None else (str(dtype).removeprefix("torch."),)
        pair = (
            arguments.read_out(framework, out[0], "out[0]", keys),
            arguments.read_out(framework, out[1], "out[1]", keys, allowed),
        )
        dtype = pair[1].dtype
    results = _sort(framework, keys, (), axis, flags, offsets, check, threads, True, dtype, pair)
    return SortResult(*(results if out is None else out))


def argsort(
    x: Any,
    /,
    *,
    axis: int | None = -1,
    descending: bool = False,
    stable: bool = True,
    nan_largest: bool = False,
    offsets: Any = None,
    index_dtype: Any = None,
    algorithm: Algorithm = "auto",
    check: bool = True,
    threads: int | None = None,
    device: str | None = None,
    memory_limit: int | None = None,
) -> Array:
    """The positions that sort an array. The keywords are those of sort.

    Along an axis the indices count within the row. With offsets they count within the whole array.

    >>> argsort([0, 1, 0], descending=True)
    array([1, 0, 2])
    >>> argsort([5, 4, 3, 2, 1], offsets=[0, 2, 5], index_dtype="int32")
    array([1, 0, 4, 3, 2], dtype=int32)
    """
    framework = arguments.read_device(framework_of(x), device, memory_limit)
    keys = arguments.read_keys(framework, x, "x")
    if axis is None:
        keys, axis = keys.reshape(-1), 0
    flags = _flags(descending, stable, nan_largest, algorithm)
    dtype = arguments.read_index_dtype(framework, index_dtype)
    return _sort(framework, keys, (), axis, flags, offsets, check, threads, False, dtype, None)[0]


def sort_by_key(
    keys: Any,
    /,
    *payloads: Any,
    axis: int | None = -1,
    descending: bool = False,
    stable: bool = True,
    nan_largest: bool = False,
    offsets: Any = None,
    out: Sequence[Array] | None = None,
    algorithm: Algorithm = "auto",
    check: bool = True,
    threads: int | None = None,
    device: str | None = None,
    memory_limit: int | None = None,
) -> tuple[Array, ...]:
    """Sort keys, and reorder each payload the same way. The keywords are those of sort.

    A payload may have any dtype that holds no Python objects. Its shape starts with the keys' shape, and its
    further dimensions move whole. `axis` counts among the keys' dimensions. `out` has an array for each
    result, and any of them may be its own input.

    Returns:
        (keys, *payloads), reordered.

    >>> depths, points = sort_by_key([2.5, 0.5], [[1, 2, 3], [4, 5, 6]])
    >>> points
    array([[4, 5, 6],
           [1, 2, 3]])
    """
    framework = arguments.read_device(framework_of(keys), device, memory_limit)
    keys = arguments.read_keys(framework, keys, "keys")
    payloads = tuple([_read_payload(framework, keys, given, i) for i, given in enumerate(payloads)])
    if axis is None:
        length = math.prod(keys.shape)
        payloads = tuple([payload.reshape((length, *payload.shape[keys.ndim :])) for payload in payloads])
        keys, axis = keys.reshape(-1), 0
    flags = _flags(descending, stable, nan_largest, algorithm)

    outs = None
    if out is not None:
        arguments.check_out_tuple(out, 1 + len(payloads))
        inputs = (keys, *payloads)
        outs = [arguments.read_out(framework, out[i], f"out[{i}]", like) for i, like in enumerate(inputs)]
    results = _sort(framework, keys, payloads, axis, flags, offsets, check, threads, True, None, outs)
    return tuple(results if out is None else out)


def _flags(descending: bool, stable: bool, nan_largest: bool, algorithm: str) -> int:
    if algorithm not in _ALGORITHMS:
        raise ValueError(f"algorithm is {algorithm!r}, but must be 'auto', 'bitonic' or 'radix'")
    return (
        _ALGORITHMS[algorithm]
        + (_core.DESCENDING if descending else 0)
        + (_core.NAN_LARGEST if nan_largest else 0)
        + (0 if stable else _core.UNSTABLE)
    )


def _read_payload(framework: Framework, keys: Array, given: Any, number: int) -> Array:
    name = f"payload {number}"
    payload = arguments.read_array(framework, given, name)
    if payload.shape[: keys.ndim] != keys.shape:
        shapes = tuple(payload.shape), tuple(keys.shape)
        raise ValueError(f"{name} has shape {shapes[0]}, which does not start with the keys' {shapes[1]}")
    return payload


def _check_bitonic(key_type: str, flags: int, has_payloads: bool, has_indices: bool, offsets: Any) -> None:
    """The library refuses the same calls, but in the words of its C interface."""
    if offsets is not None:
        raise ValueError("algorithm='bitonic' does not take offsets")
    if (has_payloads or "int" not in key_type) and not has_indices and not flags & _core.UNSTABLE:
        what = "payloads" if has_payloads else f"{key_type} keys"
        raise ValueError(f"algorithm='bitonic' cannot keep the order of ties with {what}: pass stable=False")


def _sort(
    framework: Framework,
    keys: Array,
    payloads: tuple[Array, ...],
    axis: int,
    flags: int,
    offsets: Any,
    check: bool,
    threads: int | None,
    with_values: bool,
    index_dtype: Any,
    outs: Sequence[Array] | None,
) -> Sequence[Array]:
    """Returns the values if asked for, the indices if they have a dtype, and then the payloads."""
    axis = arguments.read_axis(framework, keys, axis)
    threads = arguments.read_threads(threads)
    with_indices = index_dtype is not None
    if flags & _core.BITONIC:
        _check_bitonic(framework.dtype_name(keys), flags, bool(payloads), with_indices, offsets)
    if offsets is not None:
        offsets = arguments.read_offsets(framework, keys, offsets)

    # The library checks the arrays that it is given, so this runs only where those are not the caller's.
    check_outs = None
    if outs is not None:
        sources = (keys, None, *payloads) if with_indices else (keys, *payloads)
        inputs = (keys, *payloads) if offsets is None else (keys, *payloads, offsets)
        check_outs = partial(refuse_overlaps, framework, outs, sources, inputs)

    if framework.is_traced(keys, offsets, *payloads, *(outs or ())):
        from lanesort._torch_operators import traced_sort

        if check_outs is not None:
            check_outs()
        how = (axis, flags, offsets, bool(check), threads)
        results = traced_sort(keys, payloads, how, with_values, index_dtype)
        if outs is not None:
            for out, result in zip(outs, results, strict=True):
                framework.copy_into(out, result)
        return results

    if outs is None:
        outs = [framework.empty_like(keys, keys.dtype)] if with_values else []
        if with_indices:
            outs.append(framework.empty_like(keys, index_dtype))
        for payload in payloads:
            outs.append(framework.empty_like(payload, payload.dtype))
    values = outs[0] if with_values else None
    indices = outs[with_values] if with_indices else None
    payload_outs = tuple(outs[with_values + with_indices :])
    arrays = (values, indices, payloads, payload_outs, offsets)
    sort_into(framework, keys, axis, flags, *arrays, check, threads, check_outs)
    return outs
