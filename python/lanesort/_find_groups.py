"""Groups a checked array of any strides. Every interface ends here."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from lanesort import _core
from lanesort._frameworks.base import Array, Framework

# The bits of `wanted`, in the order in which the results follow the values.
FIRST_INDICES, INVERSE, COUNTS, ORDER, OFFSETS = 1, 2, 4, 8, 16
EVERYTHING = 31

# A result keeps the room that was made for it, as torch's do, unless it fills under an eighth and this many
# entries are spare. A copy then frees far more than it moves, and its launch hardly shows.
_SPARE_ENTRIES = 1 << 17

# Below this many elements and groups, allocating group_by's results one by one would take longer than its
# kernels, and one result that keeps the others alive costs little.
_SHARED_BELOW = 1 << 19


def allocate_groups(
    framework: Framework, keys: Array, wanted: int, index_dtype: Any, capacity: int
) -> list[Array | None]:
    empty, length = framework.empty, keys.shape[0]
    return [
        empty(keys, (capacity,) if keys.ndim == 1 else (capacity, keys.shape[1]), keys.dtype),
        empty(keys, (capacity,), index_dtype) if wanted & FIRST_INDICES else None,
        empty(keys, (length,), index_dtype) if wanted & INVERSE else None,
        empty(keys, (capacity,), index_dtype) if wanted & COUNTS else None,
        empty(keys, (length,), index_dtype) if wanted & ORDER else None,
        empty(keys, (capacity + 1,), index_dtype) if wanted & OFFSETS else None,
    ]


def _allocate_together(
    framework: Framework, keys: Array, index_dtype: Any, capacity: int
) -> list[Array | None]:
    lengths = (keys.shape[0],) * 2 + (capacity, capacity, capacity + 1)
    inverse, order, first_indices, counts, offsets = framework.empty_vectors(keys, lengths, index_dtype)
    return [framework.empty(keys, (capacity,), keys.dtype), first_indices, inverse, counts, order, offsets]


def find_groups(
    framework: Framework,
    keys: Array,
    flags: int,
    wanted: int,
    index_dtype: Any,
    size: int | None = None,
    check: bool = False,
    threads: int = 0,
    placeholders: int = 0,
) -> list[Array | None]:
    """Groups the keys of a vector or the rows of a matrix. Without `size` it waits to learn their number.

    Returns:
        The values; the first indices, inverse, counts, order and offsets; and the number of groups as an
        array of no dimensions, unless the shapes tell it. What is missing is None, or an empty array if its
        bit is among the `placeholders`.
    """
    if framework.is_byte_swapped(keys):
        native = framework.dense(keys)
        results = find_groups(framework, native, flags, wanted, index_dtype, size, check, threads)
        values = framework.empty_like(results[0], keys.dtype)
        framework.copy_into(values, results[0])
        return [values, *results[1:]]

    count = status = None
    if size is None:
        capacity, flags = _most_groups(keys, flags), flags | _core.UNPADDED
        count = framework.new_word(keys, keys.ndim > 1)
        if count is None:
            raise RuntimeError("a CUDA graph cannot wait for the number of groups: use group_by with size=")
    elif flags & _core.NUMBERED:
        capacity, status = size, framework.new_word(keys) if check else None
    else:
        capacity = size
        # The count has 64 bits, for which JAX may have no type.
        count = framework.empty(keys, (1 if framework.is_int64(index_dtype) else 2,), index_dtype)
    # Placeholders are for the results of torch's operators, which must not share memory.
    if (
        flags & _core.NUMBERED
        and wanted == EVERYTHING
        and not placeholders
        and keys.shape[0] + capacity < _SHARED_BELOW
    ):
        results = _allocate_together(framework, keys, index_dtype, capacity)
    else:
        results = allocate_groups(framework, keys, wanted, index_dtype, capacity)
    how = (framework.key_type(keys), flags, capacity, count, status, *results)
    if not framework.run(_core.unique, threads, keys, *how):
        framework.run_dense(_core.unique, threads, framework.dense(keys), *how)

    # The GPU is busy now, so what can be done before the wait costs no time.
    results.append(None if size is None or count is None else count[0, ...])
    if placeholders & ~wanted:
        add_placeholders(framework, keys, results, placeholders)
    if status is not None and framework.has_failed(status, keys, is_stored_once=True):
        raise ValueError(f"with num_groups={size}, keys must lie between 0 and {capacity - 1}")
    if size is None:
        found = framework.read_word(count, keys, is_stored_once=True)
        if found != capacity:
            _drop_spare_room(framework, results, wanted, capacity, found)
    return results


def add_placeholders(framework: Framework, keys: Array, results: list[Array | None], bits: int) -> None:
    for place in range(1, len(results)):
        if results[place] is None and bits >> (place - 1) & 1:
            results[place] = framework.empty(keys, (0,), framework.dtype("int64"))


def _most_groups(keys: Array, flags: int) -> int:
    length: int = keys.shape[0]
    if keys.ndim == 1 and not flags & (_core.CONSECUTIVE | _core.NANS_APART):
        return min(length, int(256**keys.itemsize))
    return length


def _drop_spare_room(
    framework: Framework, results: list[Array], wanted: int, capacity: int, count: int
) -> None:
    by_copy = 8 * count < capacity and capacity - count > _SPARE_ENTRIES
    results[0] = framework.truncate(results[0], count, by_copy)
    if wanted & FIRST_INDICES:
        results[1] = framework.truncate(results[1], count, by_copy)
    if wanted & COUNTS:
        results[3] = framework.truncate(results[3], count, by_copy)
    if wanted & OFFSETS:
        results[5] = framework.truncate(results[5], count + 1, by_copy)


def group_along(
    find: Callable[..., list[Array]], framework: Framework, x: Array, axis: int | None, *how: Any
) -> list[Array]:
    """Lets `find`, which is find_groups or works alike, group the keys of x or its slices along an axis."""
    if x.ndim == 1:
        return find(framework, x, *how)
    if axis is None or x.ndim == 0:
        results = find(framework, x.reshape(-1), *how)
        if how[1] & INVERSE:
            results[2] = results[2].reshape(x.shape)
        return results
    if axis == 0 and x.ndim == 2:
        return find(framework, x, *how)
    slices = framework.move_axis(x, axis, 0)
    results = find(framework, slices.reshape((slices.shape[0], math.prod(slices.shape[1:]))), *how)
    values = results[0].reshape((results[0].shape[0], *slices.shape[1:]))
    results[0] = framework.move_axis(values, 0, axis)
    return results
