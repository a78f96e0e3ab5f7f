"""Selects the top k of a checked array of any strides. Every interface ends here."""

from __future__ import annotations

from typing import Any

from lanesort import _core
from lanesort._frameworks.base import Array, Framework


def shape_of_top(keys: Array, k: int, axis: int) -> tuple[int, ...]:
    shape = list(keys.shape)
    if shape:
        shape[axis] = k
    return tuple(shape)


def select(
    framework: Framework,
    keys: Array,
    k: int,
    axis: int,
    flags: int,
    index_dtype: Any,
    lengths: Array | None = None,
    check: bool = False,
    threads: int = 0,
) -> tuple[Array, Array]:
    """Returns dense values and indices. `lengths` has the keys' shape, with 1 along the axis."""
    shape = shape_of_top(keys, k, axis)
    values = framework.empty(keys, shape, keys.dtype)
    indices = framework.empty(keys, shape, index_dtype)
    if 0 not in shape:
        select_into(framework, keys, k, axis, flags, values, indices, lengths, check, threads)
    return values, indices


def select_into(
    framework: Framework,
    keys: Array,
    k: int,
    axis: int,
    flags: int,
    values: Array,
    indices: Array,
    lengths: Array | None = None,
    check: bool = False,
    threads: int = 0,
) -> None:
    """The outputs are dense and have elements."""
    status = framework.new_word(keys) if check and lengths is not None else None
    key_type = framework.key_type(keys)

    if framework.is_byte_swapped(keys) or not framework.run(
        _core.top_k, threads, keys, key_type, axis, flags, k, values, indices, lengths, status
    ):
        how = (key_type, axis, flags, k)
        _select_by_copies(framework, threads, keys, how, values, indices, lengths, status)

    if status is not None and framework.has_failed(status, keys):
        raise ValueError(f"lengths must lie between 0 and {keys.shape[axis]}")


def _select_by_copies(
    framework: Framework,
    threads: int,
    keys: Array,
    how: tuple[Any, ...],
    values: Array,
    indices: Array,
    lengths: Array | None,
    status: Array | None,
) -> None:
    """The keys are far larger than the rest. So first let the rest follow their order of dimensions."""
    if keys.ndim > 1 and not framework.is_byte_swapped(keys):
        axis, k = how[1] % keys.ndim, how[3]
        before = (slice(None),) * axis
        top = keys[(*before, slice(k))]
        targets = framework.empty_like(top, keys.dtype), framework.empty_like(top, indices.dtype)
        reordered = None
        if lengths is not None:
            reordered = framework.empty_like(keys[(*before, slice(1))], lengths.dtype)
            framework.copy_into(reordered, lengths)
        if framework.run(_core.top_k, threads, keys, *how, *targets, reordered, status):
            framework.copy_into(values, targets[0])
            framework.copy_into(indices, targets[1])
            return

    dense = framework.dense(keys)
    target = framework.empty_like(values, dense.dtype) if framework.is_byte_swapped(keys) else values
    lengths = None if lengths is None else framework.dense(lengths)
    framework.run_dense(_core.top_k, threads, dense, *how, target, indices, lengths, status)
    if target is not values:
        framework.copy_into(values, target)
