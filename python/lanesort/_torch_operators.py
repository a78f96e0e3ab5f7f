"""lanesort as operators of torch's dispatcher, for tensors that autograd, vmap or a compiler must follow.

The operators have no derivatives. Where those are needed, the values are gathered by the indices, which
gives every mode and order of differentiation at once.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from lanesort._frameworks.torch import TORCH, needs_derivatives
from lanesort._sort_into import sort_into

# The operators' arguments after the keys and the index dtype: axis, flags, offsets, check, threads.
How = tuple[int, int, Any, bool, int]

# Not among the flags that the extension reads: asks the kernel to count the call in `calls`. Only the kernel
# runs each time a compiled graph does.
COUNTED = 1 << 16

# Calls of lanesort.torch's functions and of the routed operators.
calls = {"served": 0, "declined": 0}

Library: Any = torch.library.Library  # its methods have no annotations

_is_exporting = getattr(torch.compiler, "is_exporting", lambda: False)

_SIGNED = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def _run(keys: Tensor, values: Tensor | None, indices: Tensor, how: tuple[Any, ...]) -> None:
    axis, flags, offsets, check, threads = how
    sort_into(TORCH, keys, axis, flags & ~COUNTED, values, indices, (), (), offsets, check, threads)
    if flags & COUNTED:
        calls["served"] += 1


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


def _batching_rule(operator: Callable[..., Any]) -> Callable[..., Any]:
    def rule(
        info: Any, dims: Any, keys: Tensor, index_dtype: torch.dtype, axis: int, *rest: Any
    ) -> tuple[Any, Any]:
        if rest[1] is not None:
            raise NotImplementedError("lanesort cannot vmap over a sort with offsets")
        rows = keys.movedim(dims[0], 0)
        of_scalars = rows.ndim == 1
        result = operator(rows.unsqueeze(1) if of_scalars else rows, index_dtype, axis + 1, *rest)
        if isinstance(result, Tensor):
            return (result.squeeze(1) if of_scalars else result), 0
        return tuple(part.squeeze(1) if of_scalars else part for part in result), (0, 0)

    return rule


_library = Library("lanesort", "DEF")


def _define(name: str, returns: str, kernel: Callable[..., Any], allocate: Callable[..., Any]) -> None:
    # The outputs' strides follow the keys', so a compiler must not lay the keys out otherwise than it traced.
    tag = getattr(torch.Tag, "needs_exact_strides", torch.Tag.needs_fixed_stride_order)
    _library.define(
        f"{name}(Tensor keys, ScalarType index_dtype, int axis, int flags, Tensor? offsets, bool check, "
        f"int threads) -> {returns}",
        tags=(tag,),
    )
    _library.impl(name, kernel, "CPU")
    _library.impl(name, kernel, "CUDA")
    _library.impl(name, torch.library.fallthrough_kernel, "Autograd")
    torch.library.register_fake(f"lanesort::{name}", allocate, lib=_library)
    rule = _batching_rule(getattr(torch.ops.lanesort, name).default)
    torch.library.register_vmap(f"lanesort::{name}", rule, lib=_library)


_define("sort", "(Tensor, Tensor)", _sort, _allocate_for_sort)
_define("argsort", "Tensor", _argsort, _allocate_for_argsort)


def _gather(source: Tensor, axis: int, indices: Tensor) -> Tensor:
    """Reorder `source`, whose further dimensions move whole, into the strides that a direct sort gives."""
    further = (1,) * (source.ndim - indices.ndim)
    positions = indices.long().reshape((*indices.shape, *further)).expand(source.shape)
    if source.dtype.is_signed or source.element_size() == 1:
        result = source.gather(axis, positions)
    else:  # torch cannot gather its wider unsigned types
        result = source.view(_SIGNED[source.element_size()]).gather(axis, positions).view(source.dtype)
    return result if source.is_contiguous() else torch.empty_like(source).copy_(result)


def _may_be_differentiated(keys: Tensor) -> bool:
    # Unlike torch.compile, export and jit.trace do not trace again when an input comes to need gradients.
    return keys.is_floating_point() and (needs_derivatives(keys) or _is_exporting() or torch._C._is_tracing())


def traced_sort(
    keys: Tensor, payloads: tuple[Tensor, ...], how: How, with_values: bool, index_dtype: torch.dtype | None
) -> list[Tensor]:
    """Returns the values if asked for, the indices if they have a dtype, and then the payloads."""
    axis = how[0]
    if with_values and not _may_be_differentiated(keys):
        values, indices = torch.ops.lanesort.sort.default(keys.detach(), index_dtype or torch.int64, *how)
        results = [values]
    else:
        indices = torch.ops.lanesort.argsort.default(keys.detach(), index_dtype or torch.int64, *how)
        results = [_gather(keys, axis, indices)] if with_values else []
    if index_dtype is not None:
        results.append(indices)
    # A scalar key has no axis along which its payload could move.
    return results + [_gather(each, axis, indices) if keys.ndim else each.clone() for each in payloads]
