"""sort, argsort and sort_by_key."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple, overload

from lanesort import _arguments as arguments
from lanesort import _core
from lanesort._frameworks import framework_of
from lanesort._frameworks.base import Array, Framework, handed_back, must_fit, retried_without_cache
from lanesort._overlaps import refuse_overlaps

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
        x: An array, a column or a list, of bools, integers, floats, or on the host dates or durations.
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
        device: For NumPy arrays: "cuda" copies them to the current GPU and back, "cuda:N" to GPU N.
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
    flags = _flags(descending, stable, nan_largest, algorithm, check)
    if out is None and return_indices:
        flags += arguments.read_index_dtype(framework, index_dtype)
        if done := framework.in_one_step(_core.sort, x, flags, threads, axis, True, True, (), offsets):
            return SortResult(*done)
    elif index_dtype is None and not return_indices and out is not True:
        target = True if out is None else out
        if done := framework.in_one_step(_core.sort, x, flags, threads, axis, target, None, (), offsets):
            return done[0]

    keys = arguments.read_keys(framework, x, "x")
    if axis is None:
        keys, axis = keys.reshape(-1), 0
    if not return_indices:
        if index_dtype is not None:
            raise ValueError("index_dtype is given, but return_indices is not set")
        outs = None if out is None else (arguments.read_out(framework, out, "out", keys),)
        values = _sort(framework, keys, flags, threads, axis, True, None, (), offsets, outs)[0]
        return values if out is None else out

    pair = None
    if out is not None:
        arguments.check_out_tuple(out, 2)
        allowed: Sequence[str] = arguments.INDEX_TYPES
        if index_dtype is not None:
            allowed = ("int32" if arguments.read_index_dtype(framework, index_dtype) else "int64",)
        pair = (
            arguments.read_out(framework, out[0], "out[0]", keys),
            arguments.read_out(framework, out[1], "out[1]", keys, allowed),
        )
        flags += framework.index_flag(framework.dtype_name(pair[1]))
    results = _sort(framework, keys, flags, threads, axis, True, True, (), offsets, pair)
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
    flags = _flags(descending, stable, nan_largest, algorithm, check)
    flags += arguments.read_index_dtype(framework, index_dtype)
    if done := framework.in_one_step(_core.sort, x, flags, threads, axis, None, True, (), offsets):
        return done[1]
    keys = arguments.read_keys(framework, x, "x")
    if axis is None:
        keys, axis = keys.reshape(-1), 0
    return _sort(framework, keys, flags, threads, axis, None, True, (), offsets, None)[1]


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
    flags = _flags(descending, stable, nan_largest, algorithm, check)
    if out is None and (
        done := framework.in_one_step(_core.sort, keys, flags, threads, axis, True, None, payloads, offsets)
    ):
        return done[0], *done[2:]

    keys = arguments.read_keys(framework, keys, "keys")
    payloads = tuple([_read_payload(framework, keys, given, i) for i, given in enumerate(payloads)])
    if axis is None:
        length = math.prod(keys.shape)
        payloads = tuple([payload.reshape((length, *payload.shape[keys.ndim :])) for payload in payloads])
        keys, axis = keys.reshape(-1), 0
    outs = None
    if out is not None:
        arguments.check_out_tuple(out, 1 + len(payloads))
        inputs = (keys, *payloads)
        outs = [arguments.read_out(framework, out[i], f"out[{i}]", like) for i, like in enumerate(inputs)]
    values, _, *moved = _sort(framework, keys, flags, threads, axis, True, None, payloads, offsets, outs)
    return (values, *moved) if out is None else tuple(out)


def _flags(descending: bool, stable: bool, nan_largest: bool, algorithm: str, check: bool) -> int:
    if algorithm not in _ALGORITHMS:
        raise ValueError(f"algorithm is {algorithm!r}, but must be 'auto', 'bitonic' or 'radix'")
    return (
        _ALGORITHMS[algorithm]
        + (_core.DESCENDING if descending else 0)
        + (_core.NAN_LARGEST if nan_largest else 0)
        + (0 if stable else _core.UNSTABLE)
        + (0 if check else _core.UNCHECKED)
    )


def _read_payload(framework: Framework, keys: Array, given: Any, number: int) -> Array:
    name = f"payload {number}"
    payload = arguments.read_payload(framework, given, name)
    if payload.shape[: keys.ndim] != keys.shape:
        shapes = tuple(payload.shape), tuple(keys.shape)
        raise ValueError(f"{name} has shape {shapes[0]}, which does not start with the keys' {shapes[1]}")
    return payload


def _check_bitonic(key_type: str, flags: int, has_payloads: bool, has_indices: bool, offsets: Any) -> None:
    """The library refuses the same calls, but in the words of its C interface."""
    if offsets is not None:
        raise ValueError("algorithm='bitonic' does not take offsets")
    if (
        (has_payloads or "float" in key_type or key_type == "bool")
        and not has_indices
        and not flags & _core.UNSTABLE
    ):
        what = "payloads" if has_payloads else f"{key_type} keys"
        raise ValueError(f"algorithm='bitonic' cannot keep the order of ties with {what}: pass stable=False")


def _sort(
    framework: Framework,
    keys: Array,
    flags: int,
    threads: int | None,
    axis: int,
    values: Any,
    indices: Any,
    payloads: tuple[Array, ...],
    offsets: Any,
    outs: Sequence[Array] | None,
) -> Sequence[Array]:
    """Ends the checks. `values` and `indices` are True or None, and `outs` has an array for each result."""
    axis = arguments.read_axis(framework, keys, axis)
    threads = arguments.read_threads(threads)
    if flags & _core.BITONIC:
        _check_bitonic(framework.dtype_name(keys), flags, bool(payloads), bool(indices), offsets)
    if offsets is not None:
        offsets = arguments.read_offsets(framework, keys, offsets)
    is_traced = framework.is_traced(keys, offsets, *payloads, *(outs or ()))
    if outs is None:
        results: Sequence[Array]
        if is_traced:
            results = framework.traced_sort(keys, flags, threads, axis, values, payloads, offsets, indices)
        else:
            results = run_sort(framework, keys, flags, threads, axis, values, indices, payloads, offsets)
        return results if framework.hand_back is None else handed_back(framework.hand_back, results)

    # The library checks the arrays that it is given, so this runs only where those are not the caller's.
    sources = (keys, None) if indices else (keys, *payloads)
    inputs = (keys, *payloads) if offsets is None else (keys, *payloads, offsets)
    check_outs = partial(refuse_overlaps, framework, outs, sources, inputs)
    targets = tuple(outs) if indices else (outs[0], None, *outs[1:])
    if not is_traced:
        arrays = (targets[0], targets[1], payloads, offsets, targets[2:])
        run_sort(framework, keys, flags, threads, axis, *arrays, check_outs)
        framework.finish_writing(outs[0])
        return targets
    check_outs()
    results = framework.traced_sort(keys, flags, threads, axis, values, payloads, offsets, indices)
    _copy_results(framework, targets, results)
    return targets


@retried_without_cache
def run_sort(
    framework: Framework,
    keys: Array,
    flags: int,
    threads: int,
    axis: int,
    values: Any,
    indices: Any,
    payloads: tuple[Array, ...] = (),
    offsets: Array | None = None,
    payload_outs: tuple[Array, ...] | None = None,
    before_copies: Callable[[], None] | None = None,
) -> tuple[Array, ...]:
    """Sorts checked arrays of any strides, and returns the values, the indices and the payloads.

    `values` and `indices` are each an array to write, True for a new one, or None.
    """
    how = flags, threads, axis
    try:
        if results := _core.sort(
            framework.hooks, keys, *how, values, indices, payloads, offsets, payload_outs
        ):
            return results
        if before_copies is not None:
            before_copies()
        outs = (
            framework.empty_like(keys, keys.dtype) if values is True else values,
            framework.empty_like(keys, framework.index_dtype(flags)) if indices is True else indices,
            *(payload_outs or [framework.empty_like(each, each.dtype) for each in payloads]),
        )
        _sort_copies(framework, (keys, *payloads), how, outs, offsets)
        return outs
    except _core.BadArray:
        raise ValueError(arguments.complaint_about_offsets(keys)) from None


def _sort_copies(
    framework: Framework,
    inputs: tuple[Array, ...],
    how: tuple[int, int, int],
    outs: tuple[Array, ...],
    offsets: Array | None,
) -> None:
    """Sorts dense copies of the inputs: straight into `outs` if those are dense too, else by way of more."""
    keys, *payloads = map(framework.dense, inputs)
    offsets = None if offsets is None else framework.dense(offsets)

    def sort_into(values: Array, indices: Array, *payload_outs: Array) -> object:
        return _core.sort(
            framework.hooks, keys, *how, values, indices, tuple(payloads), offsets, payload_outs
        )

    if not any(map(framework.is_byte_swapped, inputs)) and sort_into(*outs):
        return
    targets = [
        None if out is None else framework.empty(keys, out.shape, like.dtype)
        for out, like in zip(outs, (keys, outs[1], *payloads), strict=True)
    ]
    must_fit(sort_into(*targets))
    _copy_results(framework, outs, targets)


def _copy_results(framework: Framework, outs: Sequence[Array], results: Sequence[Array]) -> None:
    for out, result in zip(outs, results, strict=True):
        if out is not None:
            framework.copy_into(out, result)
