"""torch.kthvalue, median, nanmedian and mode, the kernels that stand in for torch's own, and the operator."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from lanesort import _core
from lanesort._kth import count_places, run_kth, shape_of_places
from lanesort.torch import _operators as operators
from lanesort.torch._calls import (
    alias_of_dim,
    copy_to_outs,
    decline,
    in_one_step,
    is_integer,
    takes_input,
    takes_keys,
    takes_out,
    takes_pair,
)
from lanesort.torch._operators import COUNTED, calls
from lanesort.torch._tensors import TENSORS, is_traced

Pair = tuple[Tensor, Tensor]

_MIDDLE = (0.5,)
_LONGEST_MODE = 1 << 32


def kthvalue(
    input: Tensor,
    k: int,
    dim: int = -1,
    keepdim: bool = False,
    *,
    out: Sequence[Tensor] | None = None,
    axis: int | None = None,
) -> Any:
    """torch.kthvalue, with k counted from 1. Among ties the index is the stable sort's.

    >>> kthvalue(torch.tensor([5, 1, 5, 3]), 3).indices
    tensor(0)
    """
    dim = dim if axis is None else alias_of_dim(axis, dim)
    if type(k) is int and (done := _in_one_step("kthvalue", input, 0, dim, keepdim, (k - 1,), out)):
        return done
    if not (
        _takes_call(input, dim, keepdim, out)
        and is_integer(k)
        and not isinstance(k, Tensor)
        and _takes_k(input, k, dim)
    ):
        return decline(torch.kthvalue, input, k, dim, keepdim, out=out)
    return _named("kthvalue", _reduce(input, 0, dim, keepdim, (k - 1,)), out)


def median(
    input: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    out: Sequence[Tensor] | None = None,
    axis: int | None = None,
) -> Any:
    """torch.median: the lower of two middle keys, or the first NaN. Its index is the stable sort's.

    >>> median(torch.tensor([4, 1, 3, 2]))
    tensor(2)
    """
    return _median("median", 0, input, _either(dim, axis), keepdim, out)


def nanmedian(
    input: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    out: Sequence[Tensor] | None = None,
    axis: int | None = None,
) -> Any:
    """torch.nanmedian: as median, of the keys that are not NaN.

    >>> nanmedian(torch.tensor([4, torch.nan, 3, 2]))
    tensor(3.)
    """
    return _median("nanmedian", _core.SKIP_NANS, input, _either(dim, axis), keepdim, out)


def mode(
    input: Tensor,
    dim: int = -1,
    keepdim: bool = False,
    *,
    out: Sequence[Tensor] | None = None,
    axis: int | None = None,
) -> Any:
    """torch.mode: the smallest of the commonest keys, and its first position. A NaN equals nothing.

    >>> mode(torch.tensor([7, 2, 7, 2, 1])).indices
    tensor(1)
    """
    dim = dim if axis is None else alias_of_dim(axis, dim)
    if done := _in_one_step("mode", input, 0, dim, keepdim, None, out):
        return done
    if not (_takes_call(input, dim, keepdim, out) and _takes_mode(input, dim)):
        return decline(torch.mode, input, dim, keepdim, out=out)
    return _named("mode", _reduce(input, 0, dim, keepdim, None), out)


def _either(dim: int | None, axis: int | None) -> int | None:
    return dim if axis is None else alias_of_dim(axis, -1 if dim is None else 0)


def _median(name: str, flags: int, keys: Tensor, dim: int | None, keepdim: bool, out: Any) -> Any:
    if dim is not None:
        if done := _in_one_step(name, keys, flags, dim, keepdim, _MIDDLE, out):
            return done
        if not (_takes_call(keys, dim, keepdim, out) and _takes_rows(keys, dim)):
            return decline(getattr(torch, name), keys, dim, keepdim, out=out)
        return _named(name, _reduce(keys, flags, dim, keepdim, _MIDDLE), out)
    if keepdim:
        raise TypeError(f"{name}() takes keepdim only with dim")
    if out is not None or not (takes_input(keys, 0) and _takes_rows(keys, 0)):
        return decline(getattr(torch, name), keys, out=out)
    with TENSORS.unobserved(keys):
        middle = select(keys.detach().reshape(-1), flags, 0, _MIDDLE)[0].reshape(())
    if not operators.may_be_differentiated(keys):
        return middle
    # torch shares the gradient among all ties. Their mean is taken as a distance, which keeps it exact.
    ties = (keys == middle) | (keys.isnan() & middle.isnan())
    base = middle.nan_to_num(0, 0, 0)
    return base + torch.where(ties, keys - base, 0).sum() / ties.sum()


def _takes_call(keys: Any, dim: Any, keepdim: Any, out: Any) -> bool:
    return type(keepdim) is bool and takes_input(keys, dim) and (out is None or takes_pair(keys, out))


def _takes_mode(keys: Tensor, dim: int) -> bool:
    return _takes_rows(keys, dim) and keys.shape[dim] <= _LONGEST_MODE


def _takes_rows(keys: Tensor, dim: int) -> bool:
    return takes_keys(keys, dim) and keys.ndim > 0 and keys.numel() > 0


def _takes_k(keys: Tensor, k: int, dim: int) -> bool:
    return _takes_rows(keys, dim) and 1 <= k <= keys.shape[dim]


def _shaping(keepdim: bool) -> int:
    return _core.WITH_INDICES if keepdim else _core.WITH_INDICES | _core.DROPS_AXIS


def _in_one_step(name: str, keys: Any, flags: int, dim: Any, keepdim: Any, places: Any, out: Any) -> Any:
    is_common = out is None and type(keepdim) is bool
    done = is_common and in_one_step(_core.kth, keys, flags | _shaping(keepdim), dim, places)
    return done and _named(name, done[:2], None)


def _reduce_new(keys: Tensor, flags: int, dim: int, keepdim: bool, places: Any) -> Pair:
    return _select_new(keys, flags | _shaping(keepdim), operator.index(dim), places)[:2]


def _reduce(keys: Tensor, flags: int, dim: int, keepdim: bool, places: Any) -> Pair:
    if not is_traced(keys):
        return _reduce_new(keys, flags, dim, keepdim, places)
    dim = operator.index(dim) % keys.ndim
    values, indices, _ = select(keys, flags | _core.WITH_INDICES, dim, places)
    return (values, indices) if keepdim else (values.squeeze(dim), indices.squeeze(dim))


def _named(name: str, results: Pair, out: Any) -> Any:
    if out is None:
        return vars(torch.return_types)[name](results)
    return vars(torch.return_types)[f"{name}_out"](copy_to_outs(out, results))


def _select_new(keys: Tensor, flags: int, dim: int, places: Any) -> tuple[Tensor, Tensor, Tensor]:
    results = run_kth(TENSORS, keys, flags, 0, dim, places)
    calls["served"] += 1
    return results


def select(keys: Tensor, flags: int, dim: int, places: Any) -> tuple[Tensor, Tensor, Tensor]:
    """As run_kth, for any tensor. It counts the call."""
    if is_traced(keys, places if isinstance(places, Tensor) else None):
        return traced(keys, flags | COUNTED, 0, dim, places, None)
    return _select_new(keys, flags, dim, places)


# The dispatcher calls these below autograd, vmap and subclasses. They return None to decline.


def _kthvalue_kernel(keys: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Pair | None:
    return _reduce_new(keys, 0, dim, keepdim, (k - 1,)) if _takes_k(keys, k, dim) else None


def _median_kernel(flags: int, keys: Tensor, dim: int, keepdim: bool = False) -> Pair | None:
    return _reduce_new(keys, flags, dim, keepdim, _MIDDLE) if _takes_rows(keys, dim) else None


def _whole_median_kernel(flags: int, keys: Tensor) -> Tensor | None:
    flags |= _core.DROPS_AXIS
    return _select_new(keys.reshape(-1), flags, 0, _MIDDLE)[0] if _takes_rows(keys, 0) else None


def _mode_kernel(keys: Tensor, dim: int = -1, keepdim: bool = False) -> Pair | None:
    return _reduce_new(keys, 0, dim, keepdim, None) if _takes_mode(keys, dim) else None


def _out_kernel(
    kernel: Callable[..., Pair | None], keys: Tensor, *arguments: Any, values: Tensor, indices: Tensor
) -> Any:
    takes_outs = takes_out(keys, values, keys.dtype) and takes_out(keys, indices, torch.int64)
    results = kernel(keys, *arguments) if takes_outs else None
    return results and copy_to_outs((values, indices), results)


KERNELS: dict[str, Callable[..., Any]] = {
    "kthvalue": _kthvalue_kernel,
    "kthvalue.values": functools.partial(_out_kernel, _kthvalue_kernel),
    "mode": _mode_kernel,
    "mode.values": functools.partial(_out_kernel, _mode_kernel),
}
for _name, _flags in ("median", 0), ("nanmedian", _core.SKIP_NANS):
    KERNELS[_name] = functools.partial(_whole_median_kernel, _flags)
    KERNELS[f"{_name}.dim"] = functools.partial(_median_kernel, _flags)
    KERNELS[f"{_name}.dim_values"] = functools.partial(_out_kernel, KERNELS[f"{_name}.dim"])


def traced(
    keys: Tensor, flags: int, threads: int, axis: int, places: Any, offsets: Tensor | None
) -> tuple[Tensor, Tensor, Tensor]:
    """As run_kth, with `axis` counted from 0. Results that were not asked for are meaningless."""
    listed = list(places) if isinstance(places, tuple) else None
    ranks, quantiles = (None, listed) if listed and isinstance(listed[0], float) else (listed, None)
    array = places.detach() if isinstance(places, Tensor) else None
    gathers = operators.may_be_differentiated(keys)
    values, indices, weights = torch.ops.lanesort.kth(
        keys.detach(),
        flags | _core.WITH_INDICES if gathers else flags,
        threads,
        axis,
        ranks,
        quantiles,
        array,
        offsets,
    )
    if gathers and keys.shape[axis]:
        gather = operators.gather if offsets is None and array is None else operators.gather_padded
        values = gather(keys, axis, indices if offsets is None else indices.reshape(-1)).reshape(
            indices.shape
        )
    return values, indices, weights


def _places(ranks: Any, quantiles: Any, array: Tensor | None) -> Any:
    return tuple(ranks) if ranks is not None else array if quantiles is None else tuple(quantiles)


def _run(
    keys: Tensor, flags: int, threads: int, axis: int, ranks: Any, quantiles: Any, array: Any, offsets: Any
) -> Any:
    results = run_kth(TENSORS, keys, flags, threads, axis, _places(ranks, quantiles, array), offsets)
    operators.count(flags)
    return operators.filled(keys, results, keys.dtype)


def _allocate(
    keys: Tensor, flags: int, threads: int, axis: int, ranks: Any, quantiles: Any, array: Any, offsets: Any
) -> Any:
    count = count_places(_places(ranks, quantiles, array), axis, offsets)
    shape = shape_of_places(keys, axis, 2 * count if flags & _core.BOTH == _core.BOTH else count, offsets)
    indices = weights = None
    if flags & _core.WITH_INDICES:
        indices = keys.new_empty(shape, dtype=TENSORS.index_dtype(flags))
    if flags & _core.WITH_WEIGHTS:
        listed_dtype = torch.float32 if flags & _core.FLOAT32_QUANTILES else torch.float64
        dtype = listed_dtype if array is None else array.dtype
        weights = keys.new_empty(shape_of_places(keys, axis, count, offsets), dtype=dtype)
    return operators.filled(keys, (keys.new_empty(shape), indices, weights), keys.dtype)


def _batch(info: Any, dims: Any, *arguments: Any) -> Any:
    keys, flags, threads, axis, ranks, quantiles, array, offsets = arguments
    if offsets is None and (array is None or (array.ndim == 1 and dims[6] is None)):
        results = torch.ops.lanesort.kth(
            keys.movedim(dims[0], 0), flags, threads, axis + 1, ranks, quantiles, array, None
        )
        return results, tuple(0 if each.ndim > 1 else None for each in results)

    def one(i: int) -> Any:
        own = [
            each.select(dim, i) if type(dim) is int else each
            for each, dim in zip(arguments, dims, strict=True)
        ]
        return torch.ops.lanesort.kth(*own)

    return tuple(torch.stack(parts) for parts in zip(*map(one, range(info.batch_size)), strict=True)), (
        0,
        0,
        0,
    )


operators.define(
    "kth(Tensor keys, int flags, int threads, int axis, SymInt[]? ranks, float[]? quantiles, Tensor? places,"
    " Tensor? offsets) -> (Tensor, Tensor, Tensor)",
    _run,
    _allocate,
    _batch,
)
