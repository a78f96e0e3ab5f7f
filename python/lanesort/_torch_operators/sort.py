"""The operators lanesort::sort and lanesort::argsort."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from lanesort._frameworks.torch import TORCH
from lanesort._sort_into import sort_into
from lanesort._torch_operators.library import COUNTED, count, define, gather, may_be_differentiated

# The operators' arguments after the keys and the index dtype: axis, flags, offsets, check, threads.
How = tuple[int, int, Any, bool, int]

_ARGUMENTS = (
    "Tensor keys, ScalarType index_dtype, int axis, int flags, Tensor? offsets, bool check, int threads"
)


def _run(keys: Tensor, values: Tensor | None, indices: Tensor, how: tuple[Any, ...]) -> None:
    axis, flags, offsets, check, threads = how
    sort_into(TORCH, keys, axis, flags & ~COUNTED, values, indices, (), (), offsets, check, threads)
    count(flags)


def _allocate_for_sort(keys: Tensor, index_dtype: torch.dtype, *how: Any) -> tuple[Tensor, Tensor]:
    return torch.empty_like(keys), torch.empty_like(keys, dtype=index_dtype)


def _allocate_for_argsort(keys: Tensor, index_dtype: torch.dtype, *how: Any) -> Tensor:
    return torch.empty_like(keys, dtype=index_dtype)


def _sort(keys: Tensor, index_dtype: torch.dtype, *how: Any) -> tuple[Tensor, Tensor]:
    values, indices = _allocate_for_sort(keys, index_dtype)
    _run(keys, values, indices, how)
    return values, indices


def _argsort(keys: Tensor, index_dtype: torch.dtype, *how: Any) -> Tensor:
    indices = _allocate_for_argsort(keys, index_dtype)
    _run(keys, None, indices, how)
    return indices


def _batching_rule(name: str) -> Callable[..., Any]:
    def rule(
        info: Any, dims: Any, keys: Tensor, index_dtype: torch.dtype, axis: int, *rest: Any
    ) -> tuple[Any, Any]:
        if rest[1] is not None:
            raise NotImplementedError("lanesort cannot vmap over a sort with offsets")
        rows = keys.movedim(dims[0], 0)
        of_scalars = rows.ndim == 1
        operator = getattr(torch.ops.lanesort, name).default
        result = operator(rows.unsqueeze(1) if of_scalars else rows, index_dtype, axis + 1, *rest)
        if isinstance(result, Tensor):
            return (result.squeeze(1) if of_scalars else result), 0
        return tuple(part.squeeze(1) if of_scalars else part for part in result), (0, 0)

    return rule


define(f"sort({_ARGUMENTS}) -> (Tensor, Tensor)", _sort, _allocate_for_sort, _batching_rule("sort"))
define(f"argsort({_ARGUMENTS}) -> Tensor", _argsort, _allocate_for_argsort, _batching_rule("argsort"))


def _reorder(source: Tensor, axis: int, indices: Tensor) -> Tensor:
    """Gather into the strides that a direct sort gives."""
    result = gather(source, axis, indices)
    return result if source.is_contiguous() else torch.empty_like(source).copy_(result)


def traced_sort(
    keys: Tensor, payloads: tuple[Tensor, ...], how: How, with_values: bool, index_dtype: torch.dtype | None
) -> list[Tensor]:
    """Returns the values if asked for, the indices if they have a dtype, and then the payloads."""
    axis = how[0]
    if with_values and not may_be_differentiated(keys):
        values, indices = torch.ops.lanesort.sort.default(keys.detach(), index_dtype or torch.int64, *how)
        results = [values]
    else:
        indices = torch.ops.lanesort.argsort.default(keys.detach(), index_dtype or torch.int64, *how)
        results = [_reorder(keys, axis, indices)] if with_values else []
    if index_dtype is not None:
        results.append(indices)
    # A scalar key has no axis along which its payload could move.
    return results + [_reorder(each, axis, indices) if keys.ndim else each.clone() for each in payloads]
