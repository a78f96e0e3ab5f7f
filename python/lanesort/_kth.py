"""kth."""

from __future__ import annotations

from typing import Any, NamedTuple

from lanesort import _arguments as arguments
from lanesort import _core
from lanesort._frameworks import framework_of
from lanesort._frameworks.base import Array, Framework, must_fit, retried_without_cache
from lanesort._frameworks.numpy import NUMPY

# Beside the flags that the extension reads, these are run_kth's own. Exported programs store them too.
WITH_INDICES = 1 << 17
WITH_WEIGHTS = 1 << 18
WITHOUT_WAIT = 1 << 19  # a bad place on the GPU fails an assertion there, as in torch


class KthResult(NamedTuple):
    """The keys at the places asked for, and the input position of each."""

    values: Array
    indices: Array


def kth(
    x: Any,
    k: Any,
    /,
    *,
    axis: int | None = -1,
    descending: bool = False,
    nan_largest: bool = False,
    offsets: Any = None,
    index_dtype: Any = None,
    check: bool = True,
    threads: int | None = None,
    device: str | None = None,
) -> KthResult:
    """The keys at given places of the stable sort along an axis, and their positions, without the sort.

    Args:
        x: An array, a column or a list, as for sort.
        k: Places, counted from 0. An integer drops the axis, and a sequence replaces it. An array with the
            result's shape gives each row its own.
        axis: The axis to choose along. None chooses from the flattened array.
        descending: Count from the largest key.
        nan_largest: NaNs come first when descending, as in torch. Otherwise they come last.
        offsets: For one-dimensional keys: each x[offsets[i]:offsets[i + 1]] gives one row of the result. A
            segment too short for a place gives value 0 and index -1.
        index_dtype: int64 (the default) or int32.
        check: False skips the wait for the GPU's verdict on offsets and places that lie there. A bad place
            then gives index -1.
        threads: The most CPU threads to use.
        device: For NumPy arrays: "cuda" or "cuda:N" copies them to that GPU, where they must fit, and back.

    >>> kth([[9, 2, 7], [5, 5, 1]], 1)
    KthResult(values=array([7, 5]), indices=array([2, 0]))
    >>> kth([4, 8, 6, 3, 1], [0, 2], offsets=[0, 3, 5]).indices
    array([[ 0,  1],
           [ 4, -1]])
    """
    framework = arguments.read_device(framework_of(x), device)
    keys = arguments.read_keys(framework, x, "x")
    if axis is None or (keys.ndim == 0 and framework.sorts_scalars):
        keys = keys.reshape(-1)
    axis = arguments.read_axis(framework, keys, 0 if axis is None else axis)
    flags = (_core.DESCENDING if descending else 0) + (_core.NAN_LARGEST if nan_largest else 0)
    flags += (
        arguments.read_index_dtype(framework, index_dtype) + WITH_INDICES + (0 if check else _core.UNCHECKED)
    )
    if offsets is not None:
        offsets = arguments.read_offsets(framework, keys, offsets)
    places, is_single = _read_places(framework, keys, axis, k, offsets)
    values, indices, _ = select(
        framework, keys, flags, arguments.read_threads(threads), axis, places, offsets
    )
    if is_single:
        first = (*(slice(None),) * (axis if offsets is None else 1), 0)
        values, indices = values[first], indices[first]
    if framework.hand_back is not None:
        values, indices = framework.hand_back(values), framework.hand_back(indices)
    return KthResult(values, indices)


def _read_places(framework: Framework, keys: Array, axis: int, k: Any, offsets: Any) -> tuple[Any, bool]:
    """Returns the places as run_kth takes them, and whether k was one number."""
    if isinstance(k, int):
        return _checked(keys, axis, (k,)), True
    if isinstance(k, (list, tuple, range)) and all(isinstance(place, int) for place in k):
        return _checked(keys, axis, tuple(k)), False
    if framework_of(k).name == NUMPY.name:
        k = NUMPY.adopt(k, "k")
        if k.dtype.kind not in "iu":
            raise TypeError(f"k has dtype {k.dtype}, but must hold integers")
        listed = _checked(keys, axis, tuple(k.reshape(-1).tolist()))
        if k.ndim <= 1:
            return listed, k.ndim == 0
        k = k.astype("int64")
    places = arguments.read_positions(framework, keys, k, "k")
    if places.ndim <= 1:
        return places.reshape(-1), places.ndim == 0
    counted = axis if offsets is None else 1
    count = places.shape[counted] if counted < places.ndim else 1
    wanted = shape_of_places(keys, axis, count, offsets)
    if tuple(places.shape) != wanted:
        raise ValueError(
            f"k has shape {tuple(places.shape)}, but places for each row have the result's: {wanted}"
        )
    return places, False


def _checked(keys: Array, axis: int, places: tuple[int, ...]) -> tuple[int, ...]:
    for place in places:
        if not 0 <= place < keys.shape[axis]:
            raise ValueError(f"k is {place}, but counts from 0, and axis {axis} has {keys.shape[axis]} keys")
    return places


def shape_of_places(keys: Array, axis: int, count: int, offsets: Array | None) -> tuple[int, ...]:
    if offsets is not None:
        return offsets.shape[0] - 1, count
    return (*keys.shape[:axis], count, *keys.shape[axis + 1 :])


def select(
    framework: Framework, keys: Array, flags: int, threads: int, axis: int, places: Any, offsets: Any = None
) -> tuple[Array, Array, Array]:
    """As run_kth, for traced arrays too."""
    if framework.is_traced(keys, offsets, None if isinstance(places, tuple) else places):
        values, indices, weights = framework.traced_kth(keys, flags, threads, axis, places, offsets)
        return values, indices, weights
    return run_kth(framework, keys, flags, threads, axis, places, offsets)


def count_places(places: Any, axis: int, offsets: Array | None) -> Any:
    if places is None or isinstance(places, tuple):
        return 1 if places is None else len(places)
    return places.shape[0 if places.ndim == 1 else axis if offsets is None else 1]


def new_results(
    framework: Framework, keys: Array, flags: int, axis: int, places: Any, offsets: Any
) -> tuple[Array, Array, Array]:
    count = count_places(places, axis, offsets)
    if places is None or isinstance(places, tuple):
        weight_dtype = framework.dtype("float32" if flags & _core.FLOAT32_QUANTILES else "float64")
    else:
        weight_dtype = places.dtype
    shape = shape_of_places(keys, axis, 2 * count if flags & _core.BOTH == _core.BOTH else count, offsets)
    return (
        framework.empty(keys, shape, keys.dtype),
        framework.empty(keys, shape, framework.index_dtype(flags)) if flags & WITH_INDICES else None,
        framework.empty(keys, shape_of_places(keys, axis, count, offsets), weight_dtype)
        if flags & WITH_WEIGHTS
        else None,
    )


@retried_without_cache
def run_kth(
    framework: Framework, keys: Array, flags: int, threads: int, axis: int, places: Any, offsets: Any = None
) -> tuple[Array, Array, Array]:
    """Selects from a checked array of any strides. Returns dense values, and indices and weights or None.

    `places` is a tuple of ints or of floats, or an array of either, or None for the commonest key.
    """
    if framework.is_byte_swapped(keys):
        values, indices, weights = run_kth(
            framework, framework.dense(keys), flags, threads, axis, places, offsets
        )
        return values.astype(keys.dtype), indices, weights
    values, indices, weights = outs = new_results(framework, keys, flags, axis, places, offsets)
    if 0 in values.shape:
        return values, indices, weights
    is_listed = places is None or isinstance(places, tuple)
    checks = not flags & (_core.UNCHECKED | WITHOUT_WAIT) and (offsets is not None or not is_listed)
    status = framework.new_word(keys) if checks else None
    if not _core.kth(framework.hooks, keys, flags, threads, axis, places, *outs, offsets, status):
        places = places if is_listed else framework.dense(places)
        offsets = None if offsets is None else framework.dense(offsets)
        dense = framework.dense(keys)
        must_fit(_core.kth(framework.hooks, dense, flags, threads, axis, places, *outs, offsets, status))
    if status is not None and framework.has_failed(status, keys):
        raise ValueError(complaint(keys, axis, places, offsets))
    return values, indices, weights


def complaint(keys: Array, axis: int, places: Any, offsets: Array | None) -> str:
    rules = [] if offsets is None else [arguments.complaint_about_offsets(keys)]
    if not (places is None or isinstance(places, tuple)):
        is_quantile = "float" in str(places.dtype)
        rules.append(
            "q must lie between 0 and 1"
            if is_quantile
            else f"k must lie between 0 and {keys.shape[axis] - 1}"
        )
    return "; ".join(rules)
