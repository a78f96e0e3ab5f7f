"""torch.sort and torch.argsort, and the kernels that stand in for torch's own."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from lanesort import _core
from lanesort._frameworks.torch import TOOLS, TORCH, is_traced
from lanesort._sort_into import sort_into
from lanesort._torch_operators import COUNTED, calls, traced_sort
from lanesort.torch._calls import (
    alias_of_dim,
    copy_to_outs,
    count_storages,
    decline,
    resize,
    takes_input,
    takes_keys,
    takes_out,
    takes_pair,
)

_SortOut: type[torch.return_types.sort] = vars(torch.return_types)["sort_out"]

# By `descending`. The sort is stable whatever the caller allows.
FLAGS = {False: _core.NAN_LARGEST, True: _core.NAN_LARGEST | _core.DESCENDING}


def sort(
    input: Tensor,
    dim: int = -1,
    descending: bool = False,
    *,
    stable: bool | None = False,
    out: Sequence[Tensor] | None = None,
    axis: int | None = None,
) -> torch.return_types.sort:
    """torch.sort, always stable. NaNs of either sign are the largest keys.

    >>> sort(torch.tensor([0, 1, 0]), descending=True).indices
    tensor([1, 0, 2])
    """
    if axis is not None:
        dim = alias_of_dim(axis, dim)
    is_eager = out is None and type(stable) is bool and type(input) is Tensor and not is_traced(input)
    if is_eager and (plain := _core.anew(TOOLS, input, dim, descending)):
        calls["served"] += 1
        return torch.return_types.sort(plain)
    if not _takes_call(input, dim, descending, stable) or not (out is None or takes_pair(input, out)):
        return decline(torch.sort, input, dim=dim, descending=descending, stable=stable, out=out)

    results: Any
    if is_traced(input) if out is None else is_traced(input, *out):
        results = _sort_traced(input, dim, descending, True, out)
    elif out is None:
        results = _sort_new(input, dim, descending)
    else:
        torch.autograd.graph.increment_version(out)
        results = _sort_out(input, dim, descending, out[0], out[1])
    return (torch.return_types.sort if out is None else _SortOut)(results)


def argsort(
    input: Tensor,
    dim: int = -1,
    descending: bool = False,
    *,
    stable: bool = False,
    out: Tensor | None = None,
    axis: int | None = None,
) -> Tensor:
    """torch.argsort, always stable. The values are never written.

    >>> argsort(torch.tensor([2.0, float("nan"), 1.0]))
    tensor([2, 0, 1])
    """
    if axis is not None:
        dim = alias_of_dim(axis, dim)
    takes_call = stable is not None and _takes_call(input, dim, descending, stable)
    if not takes_call or not (out is None or takes_out(input, out, torch.int64)):
        return decline(torch.argsort, input, dim=dim, descending=descending, stable=stable, out=out)

    if out is not None or is_traced(input):
        return _sort_traced(input, dim, descending, False, None if out is None else (out,))[0]
    indices = torch.empty_like(input, dtype=torch.int64)
    sort_into(TORCH, input, dim, FLAGS[descending], None, indices)
    calls["served"] += 1
    return indices


def _takes_call(keys: Any, dim: Any, descending: Any, stable: Any) -> bool:
    return type(descending) is bool and (stable is None or type(stable) is bool) and takes_input(keys, dim)


def _sort_new(keys: Tensor, dim: int, descending: bool) -> tuple[Tensor, Tensor]:
    # A vector's results are dense whatever its stride, so its copy can take the short way.
    if keys.ndim == 1 and (plain := _core.anew(TOOLS, keys.contiguous(), dim, descending)):
        calls["served"] += 1
        return plain
    # empty_like infers the same strides as torch's sort.
    values = torch.empty_like(keys)
    indices = torch.empty_like(keys, dtype=torch.int64)
    sort_into(TORCH, keys, dim, FLAGS[descending], values, indices)
    calls["served"] += 1
    return values, indices


def _sort_out(
    keys: Tensor, dim: int, descending: bool, values: Tensor, indices: Tensor
) -> tuple[Tensor, Tensor]:
    resize(values, keys)
    resize(indices, keys)
    # torch lets outputs overlap the keys in any way. lanesort allows only a sort in place.
    if count_storages(keys, values, indices) < (2 if values is keys else 3):
        new_values, new_indices = _sort_new(keys, dim, descending)
        return values.copy_(new_values), indices.copy_(new_indices)
    sort_into(TORCH, keys, dim, FLAGS[descending], values, indices)
    calls["served"] += 1
    return values, indices


def _sort_traced(
    keys: Tensor, dim: int, descending: bool, with_values: bool, outs: Sequence[Tensor] | None
) -> Sequence[Tensor]:
    how = (operator.index(dim) % (keys.ndim or 1), FLAGS[descending] | COUNTED, None, False, 0)
    results = traced_sort(keys, (), how, with_values, torch.int64)
    return results if outs is None else copy_to_outs(outs, results)


# The dispatcher calls these below autograd, vmap and subclasses. They return None to decline.


def sort_kernel(
    keys: Tensor, *, stable: bool | None, dim: int = -1, descending: bool = False
) -> tuple[Tensor, Tensor] | None:
    if plain := _core.anew(TOOLS, keys, dim, descending):
        calls["served"] += 1
        return plain
    return _sort_new(keys, dim, descending) if takes_keys(keys, dim) else None


def sort_out_kernel(
    keys: Tensor,
    *,
    stable: bool | None,
    dim: int = -1,
    descending: bool = False,
    values: Tensor,
    indices: Tensor,
) -> tuple[Tensor, Tensor] | None:
    takes_outs = takes_out(keys, values, keys.dtype) and takes_out(keys, indices, torch.int64)
    return _sort_out(keys, dim, descending, values, indices) if takes_outs and takes_keys(keys, dim) else None


# torch's other forms of sort, and argsort, msort and quantile, end in these two.
KERNELS: dict[str, Callable[..., Any]] = {"sort.stable": sort_kernel, "sort.values_stable": sort_out_kernel}
