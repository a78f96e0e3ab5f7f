"""unique and group_by."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from lanesort import _arguments as arguments
from lanesort import _core
from lanesort._frameworks import framework_of
from lanesort._frameworks.base import Array, Framework, handed_back, must_fit, retried_without_cache

# The bits of `wanted`, in the order in which the results follow the values.
FIRST_INDICES, INVERSE, COUNTS, ORDER, OFFSETS = 1, 2, 4, 8, 16
EVERYTHING = 31


@dataclass(eq=False)
class Groups:
    """What group_by finds. Group g holds the input positions order[offsets[g]:offsets[g + 1]].

    Attributes:
        values: Each group's key, ascending.
        indices: The input position of each group's first element.
        inverse_indices: Each element's group.
        counts: Each group's size.
        order: The input positions, by group and rising within each: the stable argsort.
        offsets: Where each group starts in `order`, and where the last ends.
        num_groups: An int. With `size` it is an array of no dimensions, so that nothing waits for the GPU.
    """

    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array
    order: Array
    offsets: Array
    num_groups: Any


def unique(
    x: Any,
    /,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    index_dtype: Any = None,
    threads: int | None = None,
    device: str | None = None,
) -> Any:
    """The distinct keys in ascending order, as numpy.unique gives them. Each is the first of its kind in x.

    Args:
        x: An array, a column or a list, as for sort.
        return_index: Also return the input position of each value.
        return_inverse: Also return each key's place among the values, in x's shape if axis is None.
        return_counts: Also return how often each value occurs.
        axis: Find the distinct slices along this axis. None takes all keys as one list.
        equal_nan: False makes a NaN equal to nothing, so that each stays.
        index_dtype: int64 (the default) or int32, for all results but the values.
        threads: The most CPU threads to use.
        device: For NumPy arrays: "cuda" or "cuda:N" copies them to that GPU, where they must fit, and back.

    Returns:
        The values, or a tuple of them and whatever else is asked for, in the order above.

    >>> unique([7, 3, 7, 5], return_inverse=True, return_counts=True)
    (array([3, 5, 7]), array([2, 0, 2, 1]), array([1, 1, 2]))
    >>> unique([[1, 2], [0, 9], [1, 2]], axis=0)
    array([[0, 9],
           [1, 2]])
    """
    framework = arguments.read_device(framework_of(x), device)
    wanted = (
        (FIRST_INDICES if return_index else 0)
        + (INVERSE if return_inverse else 0)
        + (COUNTS if return_counts else 0)
    )
    flags = (0 if equal_nan else _core.NANS_APART) + arguments.read_index_dtype(framework, index_dtype)
    results = axis is None and framework.in_one_step(_core.unique, x, flags, threads, wanted, None)
    if not results:
        results = _group(
            framework, arguments.read_keys(framework, x, "x"), axis, flags, wanted, None, threads
        )
    return tuple([results[i] for i in range(4) if i == 0 or wanted >> (i - 1) & 1]) if wanted else results[0]


def group_by(
    keys: Any,
    /,
    *,
    axis: int | None = None,
    size: int | None = None,
    num_groups: int | None = None,
    equal_nan: bool = True,
    index_dtype: Any = None,
    check: bool = True,
    threads: int | None = None,
    device: str | None = None,
) -> Groups:
    """Group equal keys, and return everything about the groups. The other keywords are those of unique.

    With `size` or `num_groups` the shapes of the results are fixed, so a CUDA graph can capture the call.

    Args:
        size: Room for this many groups. If there are more, the first are returned, and `num_groups`,
            `inverse_indices` and `order` are still complete. If there are fewer, the entries past them hold
            value 0, index -1, count 0 and the number of elements as offset.
        num_groups: The keys are integers from 0 to num_groups - 1, and group g is key g, even if it is empty.
        check: False allows keys outside that range, and never waits for the GPU. Such a key belongs to no
            group, has inverse -1, and follows the last group in `order`, in input order.

    >>> groups = group_by([2, 0, 2, 2], num_groups=3)
    >>> groups.order, groups.offsets
    (array([1, 0, 2, 3]), array([0, 1, 1, 4]))
    """
    framework = arguments.read_device(framework_of(keys), device)
    flags, capacity = 0 if equal_nan else _core.NANS_APART, None
    if num_groups is not None:
        if size is not None:
            raise ValueError("size and num_groups exclude each other")
        capacity = arguments.read_count(num_groups, "num_groups")
        flags = _core.NUMBERED + (0 if check else _core.UNCHECKED)
    elif size is not None:
        capacity = arguments.read_count(size, "size")
    flags += arguments.read_index_dtype(framework, index_dtype)
    if axis is None and (
        done := framework.in_one_step(_core.unique, keys, flags, threads, EVERYTHING, capacity)
    ):
        return Groups(*done)

    keys = arguments.read_keys(framework, keys, "keys")
    if num_groups is not None:
        _check_numbered(framework, keys, axis)
    try:
        results = _group(framework, keys, axis, flags, EVERYTHING, capacity, threads)
    except ValueError as error:
        if num_groups is None or "capacity" not in str(error):
            raise
        raise ValueError(str(error).replace("capacity", "num_groups")) from None  # the library's name for it
    if size is None:
        results[-1] = results[3].shape[0] if capacity is None else capacity
    return Groups(*results)


def _check_numbered(framework: Framework, keys: Array, axis: int | None) -> None:
    if axis is not None and keys.ndim > 1:
        raise ValueError("num_groups numbers single keys, so it cannot be used with axis")
    if "int" not in framework.dtype_name(keys):
        raise TypeError(f"keys has dtype {framework.dtype_name(keys)}, but num_groups needs integers")


def _group(
    framework: Framework,
    keys: Array,
    axis: int | None,
    flags: int,
    wanted: int,
    size: int | None,
    threads: int | None,
) -> list[Array]:
    if axis is not None:
        axis = arguments.read_axis(framework, keys, axis)
    how = (flags, arguments.read_threads(threads), wanted, size)
    elements = as_elements(framework, keys, axis)
    if framework.is_traced(keys):
        results = framework.traced_unique(elements, *how)
    else:
        results = run_unique(framework, elements, *how)
    if elements is not keys:
        results = restore_shapes(framework, results, keys, axis, wanted)
    return results if framework.hand_back is None else handed_back(framework.hand_back, results)


def as_elements(framework: Framework, x: Array, axis: int | None) -> Array:
    """What is grouped: the keys of x as a vector, or its slices along an axis as the rows of a matrix."""
    if x.ndim == 1 or (axis == 0 and x.ndim == 2):
        return x
    if axis is None or x.ndim == 0:
        return x.reshape(-1)
    slices = framework.move_axis(x, axis, 0)
    return slices.reshape((slices.shape[0], math.prod(slices.shape[1:])))


def restore_shapes(
    framework: Framework, results: list[Array], x: Array, axis: int | None, wanted: int
) -> list[Array]:
    """Undoes as_elements in the results."""
    if axis is not None and x.ndim:
        values = results[0].reshape((results[0].shape[0], *x.shape[:axis], *x.shape[axis + 1 :]))
        results[0] = framework.move_axis(values, 0, axis)
    elif wanted & INVERSE:
        results[2] = results[2].reshape(x.shape)
    return results


@retried_without_cache
def run_unique(
    framework: Framework, keys: Array, flags: int, threads: int, wanted: int, size: int | None
) -> list[Array]:
    """Groups the keys of a vector or the rows of a matrix. Without `size` it waits to learn their number.

    Returns:
        The values; the first indices, inverse, counts, order and offsets; and the number of groups as an
        array of no dimensions, unless the shapes tell it. What is missing is None.
    """
    how = flags, threads, wanted, size
    try:
        results = _core.unique(framework.hooks, keys, *how)
        if results is None:
            values, *rest = must_fit(_core.unique(framework.hooks, framework.dense(keys), *how))
            results = framework.convert(values, keys.dtype), *rest
    except _core.BadArray:
        raise ValueError(complaint(size)) from None
    return [*results[:-1], None if type(results[-1]) is int else results[-1]]


def complaint(num_groups: Any) -> str:
    return f"with num_groups={num_groups}, keys must lie between 0 and {num_groups - 1}"
