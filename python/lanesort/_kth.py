"""kth."""

from __future__ import annotations

from typing import Any, NamedTuple

from numpy import ndarray

from lanesort import _arguments as arguments
from lanesort import _core
from lanesort._frameworks import framework_of
from lanesort._frameworks.base import Array, Framework, must_fit, retried_without_cache
from lanesort._frameworks.numpy import NUMPY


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
    flags = (_core.DESCENDING if descending else 0) + (_core.NAN_LARGEST if nan_largest else 0)
    flags += arguments.read_index_dtype(framework, index_dtype) + _core.WITH_INDICES
    flags += 0 if check else _core.UNCHECKED
    if (listed := _list_places(k)) is not None:
        shaping = _core.DROPS_AXIS if isinstance(k, int) else 0
        if done := framework.in_one_step(_core.kth, x, flags + shaping, threads, axis, listed, offsets):
            # A NumPy result without dimensions is a scalar.
            return KthResult(done[0][()], done[1][()]) if type(x) is ndarray else KthResult(done[0], done[1])

    keys = arguments.read_keys(framework, x, "x")
    if axis is None or (keys.ndim == 0 and framework.sorts_scalars):
        keys = keys.reshape(-1)
    axis = arguments.read_axis(framework, keys, 0 if axis is None else axis)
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


def _list_places(k: Any) -> tuple[int, ...] | None:
    if isinstance(k, int):
        return (k,)
    is_listed = isinstance(k, (list, tuple, range)) and all(isinstance(place, int) for place in k)
    return tuple(k) if is_listed else None


def _read_places(framework: Framework, keys: Array, axis: int, k: Any, offsets: Any) -> tuple[Any, bool]:
    """Returns the places as run_kth takes them, and whether k was one number."""
    if (listed := _list_places(k)) is not None:
        return _checked(keys, axis, listed), isinstance(k, int)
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


@retried_without_cache
def run_kth(
    framework: Framework, keys: Array, flags: int, threads: int, axis: int, places: Any, offsets: Any = None
) -> tuple[Array, Array, Array]:
    """Selects from a checked array of any strides. Returns dense values, and indices and weights or None.

    `places` is a tuple of ints or of floats, or an array of either, or None for the commonest key.
    """
    how = flags, threads, axis
    try:
        if results := _core.kth(framework.hooks, keys, *how, places, offsets):
            return results
        copies = [
            framework.dense(each) if hasattr(each, "ndim") else each for each in (keys, places, offsets)
        ]
        values, indices, weights = must_fit(_core.kth(framework.hooks, copies[0], *how, *copies[1:]))
    except _core.BadArray:
        raise ValueError(complaint(keys, axis, places, offsets)) from None
    return framework.convert(values, keys.dtype), indices, weights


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
