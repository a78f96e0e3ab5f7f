"""torch.topk, the kernels that stand in for torch's own, and the operator."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from lanesort import _core
from lanesort._top_k import run_top_k, shape_of_top
from lanesort.torch import _operators as operators
from lanesort.torch import _sort
from lanesort.torch._calls import (
    FLAGS,
    alias_of_dim,
    copy_to_outs,
    count_storages,
    decline,
    in_one_step,
    is_integer,
    takes_input,
    takes_keys,
    takes_out,
    takes_pair,
    try_kernel,
)
from lanesort.torch._operators import COUNTED, calls
from lanesort.torch._tensors import SIGNED_TYPES, TENSORS, is_traced

_TopkOut: type[torch.return_types.topk] = vars(torch.return_types)["topk_out"]

# By `largest`, and then by `sorted`.
ORDERS = {largest: {False: flags | _core.UNSORTED, True: flags} for largest, flags in FLAGS.items()}


def topk(
    input: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    out: Sequence[Tensor] | None = None,
    axis: int | None = None,
) -> torch.return_types.topk:
    """torch.topk, always the first k of the stable sort. NaNs of either sign are the largest keys.

    With sorted=False they come in input order.

    >>> topk(torch.tensor([1, 5, 3, 5]), 3).indices
    tensor([1, 3, 2])
    """
    if axis is not None:
        dim = alias_of_dim(axis, dim)
    is_common = out is None and type(sorted) is type(largest) is bool
    if is_common and (done := in_one_step(_core.top_k, input, ORDERS[largest][sorted], dim, k, True, True)):
        return torch.return_types.topk(done)
    if not (
        type(largest) is bool
        and type(sorted) is bool
        and takes_input(input, dim)
        and is_integer(k)
        and _takes_k(input, k, dim)
        and (out is None or takes_pair(input, out))
    ):
        return decline(torch.topk, input, k, dim, largest, sorted, out=out)

    dim = operator.index(dim) % (input.ndim or 1)
    flags = ORDERS[largest][sorted]
    results: Any
    if isinstance(k, Tensor) and input.ndim and not torch.compiler.is_compiling() and torch._C._is_tracing():
        # torch.jit.trace would record an operator's k as a constant, but it follows that of narrow.
        whole = _sort.traced(input, FLAGS[largest] | COUNTED, 0, dim, True)
        results = [each.narrow(dim, 0, k).contiguous() for each in whole]
        if not sorted:
            positions, order = results[1].sort(dim)
            results = [results[0].gather(dim, order), positions]
    else:
        k = k if type(k) is int or isinstance(k, torch.SymInt) else operator.index(k)
        if is_traced(input, *(out or ())):
            results = traced(input, flags | COUNTED, 0, dim, k)
        elif out is None:
            results = _topk_new(input, k, dim, flags)
        else:
            torch.autograd.graph.increment_version(out)
            return _TopkOut(_topk_out(input, k, dim, flags, out[0], out[1]))
    results = results if out is None else copy_to_outs(out, results)
    return (torch.return_types.topk if out is None else _TopkOut)(results)


def _takes_k(keys: Tensor, k: int, dim: int) -> bool:
    return takes_keys(keys, dim) and (0 <= k <= keys.shape[dim] if keys.ndim else k == 1)


def _topk_new(keys: Tensor, k: int, dim: int, flags: int) -> tuple[Tensor, Tensor]:
    results = run_top_k(TENSORS, keys, flags, 0, dim, k)
    calls["served"] += 1
    return results


def _topk_out(keys: Tensor, k: int, dim: int, flags: int, values: Tensor, indices: Tensor) -> Any:
    outs = values, indices
    if count_storages(keys, *outs) == 3 and try_kernel(_core.top_k, keys, flags, dim, k, *outs):
        return outs
    return copy_to_outs(outs, _topk_new(keys, k, dim, flags))


# The dispatcher calls these below autograd, vmap and subclasses. They return None to decline.


def topk_kernel(
    keys: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> tuple[Tensor, ...] | None:
    return _topk_new(keys, k, dim, ORDERS[largest][sorted]) if _takes_k(keys, k, dim) else None


def topk_out_kernel(
    keys: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    values: Tensor,
    indices: Tensor,
) -> Any:
    takes_outs = takes_out(keys, values, keys.dtype) and takes_out(keys, indices, torch.int64)
    return (
        _topk_out(keys, k, dim, ORDERS[largest][sorted], values, indices)
        if takes_outs and _takes_k(keys, k, dim)
        else None
    )


KERNELS: dict[str, Callable[..., Any]] = {"topk": topk_kernel, "topk.values": topk_out_kernel}


def traced(
    keys: Tensor, flags: int, threads: int, axis: int, k: int, limits: Tensor | None = None, fill: Any = None
) -> tuple[Tensor, Tensor]:
    """As run_top_k, with `axis` counted from 0."""
    values, indices = torch.ops.lanesort.top_k.v2(keys.detach(), flags, threads, axis, k, limits)
    gathers = operators.may_be_differentiated(keys)
    if limits is None:
        return operators.gather(keys, axis, indices) if gathers else values, indices
    if gathers and keys.shape[axis]:
        positions = indices.flatten() if flags & _core.SEGMENTED else indices
        values = operators.gather_padded(keys, axis, positions).reshape(indices.shape)
    return values if fill is None else _filled(values, indices < 0, fill), indices


def _filled(values: Tensor, is_padding: Tensor, fill: Any) -> Tensor:
    if values.dtype.is_signed or values.element_size() == 1:
        return torch.where(is_padding, values.new_full((), fill), values)
    # torch.where lacks the wider unsigned types, and vmap a view of another type. Conversions keep the bits.
    half = 1 << 8 * values.element_size() - 1
    signed = values.to(SIGNED_TYPES[values.element_size()])
    return _filled(signed, is_padding, (fill ^ half) - half).to(values.dtype)


def _run(keys: Tensor, flags: int, *rest: Any) -> tuple[Tensor, Tensor]:
    results = run_top_k(TENSORS, keys, flags, *rest)
    operators.count(flags)
    return results


def _allocate(
    keys: Tensor, flags: int, threads: int, axis: int, k: int, limits: Any
) -> tuple[Tensor, Tensor]:
    shape = shape_of_top(keys, flags, axis, k, limits)
    return keys.new_empty(shape), keys.new_empty(shape, dtype=TENSORS.index_dtype(flags))


def _batch(
    info: Any, dims: Any, keys: Tensor, flags: int, threads: int, axis: int, k: int, limits: Any
) -> Any:
    rows = operators.batch_first(keys, dims[0], info.batch_size)
    if limits is not None:
        limits = operators.batch_first(limits, dims[5], info.batch_size)
    if flags & _core.SEGMENTED and not info.batch_size:
        shape = (0, limits.shape[1] - 1, k)
        return (keys.new_empty(shape), keys.new_empty(shape, dtype=TENSORS.index_dtype(flags))), (0, 0)
    if flags & _core.SEGMENTED:
        pairs = zip(rows, limits, strict=True)
        each = [torch.ops.lanesort.top_k.v2(row, flags, threads, axis, k, offsets) for row, offsets in pairs]
        return tuple(map(torch.stack, zip(*each, strict=True))), (0, 0)
    of_scalars = rows.ndim == 1
    results = torch.ops.lanesort.top_k.v2(
        rows.unsqueeze(1) if of_scalars else rows, flags, threads, axis + 1, k, limits
    )
    return tuple(part.squeeze(1) if of_scalars else part for part in results), (0, 0)


# With SEGMENTED, `lengths` are offsets.
operators.define(
    "top_k.v2(Tensor keys, int flags, int threads, int axis, SymInt k, Tensor? lengths) -> (Tensor, Tensor)",
    _run,
    _allocate,
    _batch,
)
