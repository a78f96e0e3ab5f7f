"""top_k."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from lanesort import _arguments as arguments
from lanesort import _core
from lanesort._frameworks import framework_of
from lanesort._frameworks.base import Array, Framework, must_fit, retried_without_cache

_MODES = {"largest": _core.DESCENDING, "smallest": 0}


class TopKResult(NamedTuple):
    """The chosen keys in order, and the input position of each."""

    values: Array
    indices: Array


def top_k(
    x: Any,
    k: int,
    /,
    *,
    axis: int | None = -1,
    mode: Literal["largest", "smallest"] = "largest",
    sorted: bool = True,
    nan_largest: bool = False,
    lengths: Any = None,
    index_dtype: Any = None,
    check: bool = True,
    threads: int | None = None,
    device: str | None = None,
) -> TopKResult:
    """The first k keys of the stable sort along an axis, and their positions.

    Args:
        x: An array, a column or a list, as for sort.
        k: How many to take, from 0 to the axis's length.
        axis: The axis to choose along. None chooses from the flattened array.
        mode: "largest" or "smallest". Of equal keys the earliest are chosen.
        sorted: False allows any order. The result is sorted all the same.
        nan_largest: NaNs count as the largest keys, as in torch. Otherwise they are chosen last.
        lengths: How many keys of each row count, in x's shape without the axis. A row shorter than k is
            padded with value 0 and index -1.
        index_dtype: int64 (the default) or int32.
        check: False skips the wait for the GPU's verdict on the lengths. A row with a bad one is then empty.
        threads: The most CPU threads to use.
        device: For NumPy arrays: "cuda" or "cuda:N" copies them to that GPU, where they must fit, and back.

    >>> top_k([1, 5, 3, 5], 3)
    TopKResult(values=array([5, 5, 3]), indices=array([1, 3, 2]))
    >>> top_k([[4, 2, 0], [7, 1, 0]], 2, mode="smallest", lengths=[2, 1]).indices
    array([[ 1,  0],
           [ 0, -1]])
    """
    framework = arguments.read_device(framework_of(x), device)
    if mode not in _MODES:
        raise ValueError(f"mode is {mode!r}, but must be 'largest' or 'smallest'")
    flags = _MODES[mode] + (_core.NAN_LARGEST if nan_largest else 0) + (0 if check else _core.UNCHECKED)
    flags += arguments.read_index_dtype(framework, index_dtype)
    if done := framework.in_one_step(_core.top_k, x, flags, threads, axis, k, True, True, lengths):
        return TopKResult(*done)

    keys = arguments.read_keys(framework, x, "x")
    is_scalar = axis is not None and keys.ndim == 0 and framework.sorts_scalars
    if axis is None or is_scalar:
        keys = keys.reshape(-1)
    axis = arguments.read_axis(framework, keys, 0 if axis is None else axis)
    k = arguments.read_count(k, "k")
    if k > keys.shape[axis]:
        raise ValueError(f"k is {k}, but axis {axis} has only {keys.shape[axis]} keys")
    threads = arguments.read_threads(threads)
    if lengths is not None:
        lengths = _read_lengths(framework, keys, axis, lengths)

    if framework.is_traced(keys, lengths):
        values, indices = framework.traced_top_k(keys, flags, threads, axis, k, lengths)
    else:
        values, indices = run_top_k(framework, keys, flags, threads, axis, k, lengths)
    if framework.hand_back is not None:
        values, indices = framework.hand_back(values), framework.hand_back(indices)
    return TopKResult(values[0], indices[0]) if is_scalar and k else TopKResult(values, indices)


def _read_lengths(framework: Framework, keys: Array, axis: int, given: Any) -> Array:
    lengths = arguments.read_positions(framework, keys, given, "lengths")
    rows, kept = (*keys.shape[:axis], *keys.shape[axis + 1 :]), shape_of_top(keys, 1, axis)
    if tuple(lengths.shape) not in (rows, kept):
        raise ValueError(f"lengths has shape {tuple(lengths.shape)}, but the rows of x have {rows}")
    return lengths.reshape(kept)


def shape_of_top(keys: Array, k: int, axis: int) -> tuple[int, ...]:
    shape = list(keys.shape)
    if shape:
        shape[axis] = k
    return tuple(shape)


@retried_without_cache
def run_top_k(
    framework: Framework,
    keys: Array,
    flags: int,
    threads: int,
    axis: int,
    k: int,
    lengths: Array | None = None,
) -> tuple[Array, Array]:
    """Selects from a checked array of any strides, into dense values and indices.

    `lengths` has the keys' shape, with 1 along the axis.
    """
    how = flags, threads, axis, k
    try:
        results = _core.top_k(framework.hooks, keys, *how, True, True, lengths)
        return results or _select_by_copies(framework, keys, how, lengths)
    except _core.BadArray:
        raise ValueError(f"lengths must lie between 0 and {keys.shape[axis]}") from None


def _select_by_copies(
    framework: Framework, keys: Array, how: tuple[int, int, int, int], lengths: Array | None
) -> tuple[Array, Array]:
    flags, _, axis, k = how
    # The keys are far larger than the rest. So first let the rest follow their order of dimensions.
    if keys.ndim > 1:
        before = (slice(None),) * (axis % keys.ndim)
        top = keys[(*before, slice(k))]
        outs = framework.empty_like(top, keys.dtype), framework.empty_like(top, framework.index_dtype(flags))
        reordered = lengths
        if lengths is not None and keys.shape[axis]:
            reordered = framework.empty_like(keys[(*before, slice(1))], lengths.dtype)
            framework.copy_into(reordered, lengths)
        if _core.top_k(framework.hooks, keys, *how, *outs, reordered):
            return framework.dense(outs[0]), framework.dense(outs[1])

    dense = framework.dense(keys)
    lengths = None if lengths is None else framework.dense(lengths)
    values, indices = must_fit(_core.top_k(framework.hooks, dense, *how, True, True, lengths))
    return (values.astype(keys.dtype) if framework.is_byte_swapped(keys) else values), indices
