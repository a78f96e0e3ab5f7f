"""unique and group_by."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lanesort import _arguments as arguments
from lanesort import _core
from lanesort._find_groups import COUNTS, EVERYTHING, FIRST_INDICES, INVERSE, find_groups, group_along
from lanesort._frameworks import framework_of
from lanesort._frameworks.base import Array, Framework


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
        x: A NumPy, torch, CuPy or JAX array, or a list, of bools, integers or floats.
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
    keys = arguments.read_keys(framework, x, "x")
    wanted = (
        (FIRST_INDICES if return_index else 0)
        + (INVERSE if return_inverse else 0)
        + (COUNTS if return_counts else 0)
    )
    flags = 0 if equal_nan else _core.NANS_APART
    values, *rest = _group(framework, keys, axis, flags, wanted, index_dtype, None, False, threads)
    if not wanted:
        return values
    asked = (return_index, return_inverse, return_counts)
    return (values, *(rest[i] for i, is_asked in enumerate(asked) if is_asked))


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
        check: False skips the wait for the GPU's verdict on that range. With keys outside it, the results
            are then unspecified.

    >>> groups = group_by([2, 0, 2, 2], num_groups=3)
    >>> groups.order, groups.offsets
    (array([1, 0, 2, 3]), array([0, 1, 1, 4]))
    """
    framework = arguments.read_device(framework_of(keys), device)
    keys = arguments.read_keys(framework, keys, "keys")
    flags = 0 if equal_nan else _core.NANS_APART
    if num_groups is not None:
        _check_numbered(framework, keys, axis, size)
        capacity, flags = arguments.read_count(num_groups, "num_groups"), _core.NUMBERED
    elif size is not None:
        capacity = arguments.read_count(size, "size")
    else:
        capacity = None
    try:
        results = _group(
            framework, keys, axis, flags, EVERYTHING, index_dtype, capacity, bool(check), threads
        )
    except ValueError as error:
        if num_groups is None or "capacity" not in str(error):
            raise
        raise ValueError(str(error).replace("capacity", "num_groups")) from None  # the library's name for it
    if size is None:
        results[-1] = results[3].shape[0] if capacity is None else capacity
    return Groups(*results)


def _check_numbered(framework: Framework, keys: Array, axis: int | None, size: int | None) -> None:
    if size is not None:
        raise ValueError("size and num_groups exclude each other")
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
    index_dtype: Any,
    size: int | None,
    check: bool,
    threads: int | None,
) -> list[Array]:
    if axis is not None:
        axis = arguments.read_axis(framework, keys, axis)
    dtype = arguments.read_index_dtype(framework, index_dtype)
    find: Callable[..., list[Array]] = find_groups
    if framework.is_traced(keys):
        from lanesort._torch_operators import traced_groups as find
    return group_along(
        find, framework, keys, axis, flags, wanted, dtype, size, check, arguments.read_threads(threads)
    )
