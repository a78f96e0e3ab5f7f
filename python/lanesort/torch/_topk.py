"""torch.topk, and the kernels that stand in for torch's own."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from lanesort._frameworks.torch import TORCH, is_traced
from lanesort._select import select
from lanesort._torch_operators import COUNTED, calls, traced_top_k
from lanesort.torch._calls import (
    alias_of_dim,
    copy_to_outs,
    decline,
    is_integer,
    takes_input,
    takes_keys,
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
    if not (
        type(largest) is bool
        and type(sorted) is bool
        and takes_input(input, dim)
        and is_integer(k)
        and _takes_k(input, k, dim)
        and (out is None or takes_pair(input, out))
    ):
        return decline(torch.topk, input, k, dim, largest, sorted, out=out)

    if not isinstance(k, (int, torch.SymInt)):
        k = operator.index(k)
    results: Any
    if is_traced(input):
        axis = operator.index(dim) % (input.ndim or 1)
        results = traced_top_k(input, k, axis, FLAGS[largest] | COUNTED, torch.int64)
    else:
        results = _select(input, k, dim, largest)
    if out is None:
        return torch.return_types.topk(results)
    results = copy_to_outs(out, results)
    return _TopkOut(results)


def _takes_k(keys: Tensor, k: int, dim: int) -> bool:
    return 0 <= k <= keys.shape[dim] if keys.ndim else k == 1


def _select(keys: Tensor, k: int, dim: int, largest: bool) -> tuple[Tensor, Tensor]:
    results = select(TORCH, keys, k, dim, FLAGS[largest], torch.int64)
    calls["served"] += 1
    return results


# The dispatcher calls these below autograd, vmap and subclasses. They return None to decline.


def topk_kernel(
    keys: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> tuple[Tensor, Tensor] | None:
    return _select(keys, k, dim, largest) if takes_keys(keys, dim) and _takes_k(keys, k, dim) else None


def topk_out_kernel(keys: Tensor, *how: Any, values: Tensor, indices: Tensor) -> tuple[Tensor, ...] | None:
    if not takes_out(keys, values, keys.dtype) or not takes_out(keys, indices, torch.int64):
        return None
    results = topk_kernel(keys, *how)
    return None if results is None else copy_to_outs((values, indices), results)


KERNELS: dict[str, Callable[..., Any]] = {"topk": topk_kernel, "topk.values": topk_out_kernel}
