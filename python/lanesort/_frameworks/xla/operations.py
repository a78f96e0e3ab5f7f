"""run_sort and its like for JAX arrays. `how` holds what is static, and each has one compilation."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from lanesort import _core, _filter, _kth, _top_k, _unique
from lanesort._arguments import complaint_about_offsets
from lanesort._frameworks.base import Array
from lanesort._frameworks.xla.calls import (
    STATUS,
    Wanted,
    as_options,
    call,
    checked,
    differentiable,
    gather,
    has_64_bits,
    index_dtype,
)


def sort(
    keys: Array,
    flags: int,
    threads: int,
    axis: int,
    values: bool | None,
    payloads: tuple[Array, ...],
    offsets: Array | None,
    indices: bool | None,
) -> list[Array]:
    how = (flags, threads, axis, bool(values), bool(indices))
    if offsets is None:
        return list(_sort(how, keys, payloads, None, False)[1:])
    return checked(partial(_sort, how, keys, payloads, offsets), flags, complaint_about_offsets(keys))


@partial(jax.jit, static_argnums=(0, 4))
def _sort(how: Any, keys: Array, payloads: Any, offsets: Array | None, with_status: bool) -> Any:
    flags, threads, axis, with_values, with_indices = how
    status = STATUS if with_status else None

    def order_by(flags: int, keys: Array, payloads: Any, offsets: Array | None, *pair: Wanted) -> list[Array]:
        sizes = [each.dtype.itemsize * math.prod(each.shape[keys.ndim :]) for each in payloads]
        results = [status, *pair, *[(each.shape, each.dtype) for each in payloads]]
        options, operands = [axis - keys.ndim, *sizes], [keys, offsets, *payloads]
        return call("sort", flags, threads, options, operands, results, offsets is None)

    def run(keys: Array, payloads: Any, offsets: Array | None) -> list[Array]:
        values = (keys.shape, keys.dtype) if with_values else None
        indices = (keys.shape, index_dtype(flags)) if with_indices else None
        return order_by(flags, keys, payloads, offsets, values, indices)

    def by_gathering(keys: Array, payloads: Any, offsets: Array | None) -> list[Array]:
        own_flags = flags if with_indices or has_64_bits() else flags | _core.INT32_INDICES
        verdict, _, order = order_by(own_flags, keys, (), offsets, None, (keys.shape, index_dtype(own_flags)))
        moved = [gather(each, axis, order) for each in (keys, *payloads)]
        return [verdict, moved[0] if with_values else None, order if with_indices else None, *moved[1:]]

    return differentiable(run, by_gathering, keys, payloads, offsets)


def top_k(keys: Array, flags: int, threads: int, axis: int, k: int, limits: Any, fill: Any) -> list[Array]:
    how = (flags, threads, axis, k)
    if limits is None or 0 in limits.shape:
        return list(_top(how, keys, None, False)[1:])
    values, indices = checked(partial(_top, how, keys, limits), flags, _top_k.complaint(keys, flags, axis))
    return [values if fill is None else jnp.where(indices < 0, np.array(fill, values.dtype), values), indices]


@partial(jax.jit, static_argnums=(0, 3))
def _top(how: Any, keys: Array, limits: Array | None, with_status: bool) -> Any:
    flags, threads, axis, k = how
    shape = _top_k.shape_of_top(keys, flags, axis, k, limits)
    results = [STATUS if with_status else None, (shape, keys.dtype), (shape, index_dtype(flags))]
    has_rows = not flags & _core.SEGMENTED

    def run(keys: Array, limits: Array | None) -> list[Array]:
        return call("top_k", flags, threads, [axis - keys.ndim], [keys, limits], results, has_rows)

    def by_gathering(keys: Array, limits: Array | None) -> list[Array]:
        status, _, indices = run(keys, limits)
        return [status, gather(keys, axis, indices if has_rows else indices.ravel()).reshape(shape), indices]

    return differentiable(run, by_gathering, keys, limits)


def lexsort(columns: Sequence[Array], flags: int, threads: int, orders: Sequence[int]) -> Array:
    return _lexsort((flags, threads, tuple(orders)), columns)


@partial(jax.jit, static_argnums=0)
def _lexsort(how: Any, columns: Sequence[Array]) -> Array:
    flags, threads, orders = how
    indices = (columns[0].shape, index_dtype(flags))
    return call("lexsort", flags, threads, orders, columns, [indices], False)[0]


def unique(keys: Array, flags: int, threads: int, wanted: int, size: int | None) -> list[Array]:
    """As run_unique."""
    if size is not None and flags & _core.NUMBERED:
        return checked(partial(_group, (flags, threads, wanted, size), keys), flags, _unique.complaint(size))
    if size is not None:
        return list(_group((flags, threads, wanted, size), keys, False)[1:])
    capacity = keys.shape[0]
    if keys.ndim == 1 and not flags & _core.NANS_APART:
        capacity = min(capacity, 256**keys.itemsize)
    _, *results, count = _group((flags | _core.UNPADDED, threads, wanted, capacity), keys, False)
    if isinstance(count, jax.core.Tracer):
        raise TypeError("the number of groups is unknown under jax.jit or vmap: use group_by with size=")
    return [*_truncate(count.item(), results), None]


@partial(jax.jit, static_argnums=0)
def _truncate(count: int, results: list[Array]) -> list[Array]:
    ends = (count, count, None, count, None, count + 1)
    return [None if each is None else each[:end] for each, end in zip(results, ends, strict=True)]


@partial(jax.jit, static_argnums=(0, 2))
def _group(how: Any, keys: Array, with_status: bool) -> Any:
    flags, threads, wanted, size = how
    length, dtype = keys.shape[0], index_dtype(flags)

    def run(wanted: int, keys: Array) -> list[Array]:
        lengths = enumerate((size, length, size, length, size + 1))
        results = [
            STATUS if with_status else None,
            ((size, *keys.shape[1:]), keys.dtype),
            *[((each,), dtype) if wanted >> i & 1 else None for i, each in lengths],
            (
                (8 // np.dtype(dtype).itemsize,),
                dtype,
            ),  # the count has 64 bits, for which JAX may have no type
        ]
        *groups, count = call("unique", flags, threads, [], [keys], results, False)
        return [*groups, count[0]]

    def by_gathering(keys: Array) -> list[Array]:
        status, _, firsts, *rest = run(wanted | _unique.FIRST_INDICES, keys)
        return [status, gather(keys, 0, firsts), firsts if wanted & _unique.FIRST_INDICES else None, *rest]

    return differentiable(partial(run, wanted), by_gathering, keys)


def kth(keys: Array, flags: int, threads: int, axis: int, places: Any, offsets: Array | None) -> list[Array]:
    listed, array = (places, None) if isinstance(places, tuple) else (None, places)
    run = partial(_select, (flags, threads, axis, listed), keys, array, offsets)
    shape = _kth.shape_of_places(keys, axis, _kth.count_places(places, axis, offsets), offsets)
    if (array is None and offsets is None) or 0 in shape:
        return list(run(False)[1:])
    return checked(run, flags, _kth.complaint(keys, axis, places, offsets))


@partial(jax.jit, static_argnums=(0, 4))
def _select(how: Any, keys: Array, places: Array | None, offsets: Array | None, with_status: bool) -> Any:
    flags, threads, axis, listed = how
    count = _kth.count_places(listed if places is None else places, axis, offsets)
    if places is not None:
        place_type = places.dtype.name
    elif flags & _core.WITH_WEIGHTS:
        place_type = "float32" if flags & _core.FLOAT32_QUANTILES else "float64"
    else:
        place_type = "int64"
    options = [axis - keys.ndim, count, _core.KEY_TYPES[place_type], *as_options(listed or (), place_type)]
    shape = _kth.shape_of_places(
        keys, axis, 2 * count if flags & _core.BOTH == _core.BOTH else count, offsets
    )
    weights = (
        (_kth.shape_of_places(keys, axis, count, offsets), place_type) if flags & _core.WITH_WEIGHTS else None
    )
    # vmap would make shared places into ones that are neither shared nor each row's own.
    takes_batches = offsets is None and (places is None or places.ndim == keys.ndim)

    def run(flags: int, keys: Array, places: Array | None, offsets: Array | None) -> list[Array]:
        indices = (shape, index_dtype(flags)) if flags & _core.WITH_INDICES else None
        results = [STATUS if with_status else None, (shape, keys.dtype), indices, weights]
        return call("kth", flags, threads, options, [keys, offsets, places], results, takes_batches)

    def by_gathering(keys: Array, places: Array, offsets: Array | None) -> list[Array]:
        own_flags = flags | _core.WITH_INDICES | (0 if has_64_bits() else _core.INT32_INDICES)
        status, _, indices, weights = run(own_flags, keys, places, offsets)
        values = gather(keys, axis, indices if offsets is None else indices.ravel()).reshape(shape)
        if weights is not None and places is not None:
            change = places - jax.lax.stop_gradient(places)
            change = change.reshape(
                [-1 if d == (axis if offsets is None else 1) else 1 for d in range(len(shape))]
            )
            weights += change * (_count_keys(keys, flags, axis, offsets) - 1).astype(change.dtype)
        return [status, values, indices if flags & _core.WITH_INDICES else None, weights]

    return differentiable(partial(run, flags), by_gathering, keys, places, offsets)


def _count_keys(keys: Array, flags: int, axis: int, offsets: Array | None) -> Array:
    """How many keys each row's quantiles lie among."""
    counted = ~jnp.isnan(keys) if flags & _core.SKIP_NANS else jnp.ones_like(keys, bool)
    if offsets is None:
        return counted.sum(axis, keepdims=True)
    return jnp.diff(jnp.pad(counted.cumsum(), (1, 0))[offsets])[:, None]


def filter_logits(logits: Array, flags: int, threads: int, parameters: tuple[Any, Any, Any]) -> Array:
    numbers = tuple(0 if _filter.is_array(each) else each for each in parameters)
    arrays = [each if _filter.is_array(each) else None for each in parameters]
    run = partial(_filter_logits, (flags, threads, numbers), logits, arrays)
    complaint = _filter.complaint(parameters)
    return checked(run, flags, complaint)[0] if complaint and logits.size else run(False)[1]


@partial(jax.jit, static_argnums=(0, 3))
def _filter_logits(how: Any, logits: Array, arrays: list[Array], with_status: bool) -> Any:
    flags, threads, numbers = how
    options = [numbers[0], *as_options(numbers[1:], np.float32)]
    results = [STATUS if with_status else None, (logits.shape, logits.dtype)]

    def run(logits: Array, arrays: list[Array]) -> list[Array]:
        return call("filter_logits", flags, threads, options, [logits, *arrays], results, True)

    def by_masking(logits: Array, arrays: list[Array]) -> list[Array]:
        status, kept = run(logits, arrays)
        return [status, jnp.where(kept == -math.inf, kept, logits)]

    return differentiable(run, by_masking, logits, arrays)
