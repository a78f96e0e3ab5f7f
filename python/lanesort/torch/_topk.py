"""torch.topk, and the kernels that stand in for torch's own."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from lanesort import _core
from lanesort._frameworks.torch import KEY_TYPES, TORCH, empty_pair, is_traced
from lanesort._select import select_into
from lanesort._torch_operators import COUNTED, calls, traced_top_k
from lanesort.torch._calls import (
    alias_of_dim,
    copy_to_outs,
    count_storages,
    decline,
    is_integer,
    takes_input,
    takes_out,
    takes_pair,
)
from lanesort.torch._sort import FLAGS

_TopkOut: type[torch.return_types.topk] = vars(torch.return_types)["topk_out"]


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

    >>> topk(torch.tensor([1, 5, 3, 5]), 3).indices
    tensor([1, 3, 2])
    """
    if axis is not None:
        dim = alias_of_dim(axis, dim)
    shape = None
    if type(largest) is bool and type(sorted) is bool and takes_input(input, dim) and is_integer(k):
        if type(k) is not int and not isinstance(k, torch.SymInt):
            k = operator.index(k)
        shape = _shape_of_results(input, k, dim)
    if shape is None or not (out is None or takes_pair(input, out)):
        return decline(torch.topk, input, k, dim, largest, sorted, out=out)

    results: Any
    if is_traced(input) if out is None else is_traced(input, *out):
        axis = operator.index(dim) % (input.ndim or 1)
        results = traced_top_k(input, k, axis, FLAGS[largest] | COUNTED, torch.int64)
        if out is not None:
            results = copy_to_outs(out, results)
    elif out is None:
        results = _topk_new(input, k, dim, largest, shape)
    else:
        torch.autograd.graph.increment_version(out)
        results = topk_out_kernel(input, k, dim, largest, values=out[0], indices=out[1])
    return (torch.return_types.topk if out is None else _TopkOut)(results)


def _shape_of_results(keys: Tensor, k: int, dim: int) -> tuple[int, ...] | None:
    """None for a call that torch must answer."""
    shape = list(keys.shape)
    if keys.dtype not in KEY_TYPES:
        return None
    if not shape:
        return () if k == 1 and -1 <= dim < 1 else None
    if not (-len(shape) <= dim < len(shape) and 0 <= k <= shape[dim]):
        return None
    shape[dim] = k
    return tuple(shape)


def _topk_new(keys: Tensor, k: int, dim: int, largest: bool, shape: tuple[int, ...]) -> tuple[Tensor, Tensor]:
    values, indices = empty_pair(keys, shape)
    # The first try is made here, since each Python call before the launch shows in the time of a small job.
    flags = FLAGS[largest]
    if 0 not in shape and not TORCH.run(
        _core.top_k, 0, keys, KEY_TYPES[keys.dtype], dim, flags, k, values, indices, None, None
    ):
        select_into(TORCH, keys, k, dim, flags, values, indices)
    calls["served"] += 1
    return values, indices


# The dispatcher calls these below autograd, vmap and subclasses. They return None to decline.


def topk_kernel(
    keys: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> tuple[Tensor, Tensor] | None:
    shape = _shape_of_results(keys, k, dim)
    return None if shape is None else _topk_new(keys, k, dim, largest, shape)


def topk_out_kernel(
    keys: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    values: Tensor,
    indices: Tensor,
) -> tuple[Tensor, ...] | None:
    shape = _shape_of_results(keys, k, dim)
    if shape is None or not takes_out(keys, values, keys.dtype) or not takes_out(keys, indices, torch.int64):
        return None
    outs = values, indices
    if (
        0 in shape
        or count_storages(keys, *outs) < 3
        or not all(out.shape == shape and out.is_contiguous() for out in outs)
    ):
        return copy_to_outs(outs, _topk_new(keys, k, dim, largest, shape))
    select_into(TORCH, keys, k, dim, FLAGS[largest], values, indices)
    calls["served"] += 1
    return outs


KERNELS: dict[str, Callable[..., Any]] = {"topk": topk_kernel, "topk.values": topk_out_kernel}
