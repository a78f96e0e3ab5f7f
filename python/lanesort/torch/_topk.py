"""torch.topk, and the kernels that stand in for torch's own."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from lanesort import _core
from lanesort._frameworks.torch import KEY_TYPES, TOOLS, TORCH, is_traced
from lanesort._select import select, select_into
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
    is_eager = out is None and type(sorted) is bool and type(input) is Tensor and not is_traced(input)
    if is_eager and (plain := _core.anew(TOOLS, input, dim, largest, k)):
        calls["served"] += 1
        return torch.return_types.topk(plain)
    if not (
        type(largest) is bool
        and type(sorted) is bool
        and takes_input(input, dim)
        and is_integer(k)
        and _shape_of_results(input, k, dim) is not None
        and (out is None or takes_pair(input, out))
    ):
        return decline(torch.topk, input, k, dim, largest, sorted, out=out)

    if type(k) is not int and not isinstance(k, torch.SymInt):
        k = operator.index(k)
    results: Any
    if is_traced(input) if out is None else is_traced(input, *out):
        axis = operator.index(dim) % (input.ndim or 1)
        results = traced_top_k(input, k, axis, FLAGS[largest] | COUNTED, torch.int64)
        if out is not None:
            results = copy_to_outs(out, results)
    elif out is None:
        results = _topk_new(input, k, dim, largest)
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


def _topk_new(keys: Tensor, k: int, dim: int, largest: bool) -> tuple[Tensor, Tensor]:
    results = select(TORCH, keys, k, dim, FLAGS[largest], torch.int64)
    calls["served"] += 1
    return results


# The dispatcher calls these below autograd, vmap and subclasses. They return None to decline.


def topk_kernel(
    keys: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> tuple[Tensor, Tensor] | None:
    if plain := _core.anew(TOOLS, keys, dim, largest, k):
        calls["served"] += 1
        return plain
    return None if _shape_of_results(keys, k, dim) is None else _topk_new(keys, k, dim, largest)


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
        return copy_to_outs(outs, _topk_new(keys, k, dim, largest))
    select_into(TORCH, keys, k, dim, FLAGS[largest], values, indices)
    calls["served"] += 1
    return outs


KERNELS: dict[str, Callable[..., Any]] = {"topk": topk_kernel, "topk.values": topk_out_kernel}
