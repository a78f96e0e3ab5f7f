"""The operator lanesort::top_k."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from lanesort._frameworks.torch import TORCH
from lanesort._select import select, shape_of_top
from lanesort._torch_operators import library
from lanesort._torch_operators.library import COUNTED


def _top_k(
    keys: Tensor, k: int, axis: int, flags: int, index_dtype: torch.dtype, *rest: Any
) -> tuple[Tensor, Tensor]:
    results = select(TORCH, keys, k, axis, flags & ~COUNTED, index_dtype, *rest)
    library.count(flags)
    return results


def _allocate(
    keys: Tensor, k: int, axis: int, flags: int, index_dtype: torch.dtype, *rest: Any
) -> tuple[Tensor, Tensor]:
    shape = shape_of_top(keys, k, axis)
    return keys.new_empty(shape), keys.new_empty(shape, dtype=index_dtype)


def _batching_rule(
    info: Any,
    dims: Any,
    keys: Tensor,
    k: int,
    axis: int,
    flags: int,
    index_dtype: torch.dtype,
    lengths: Tensor | None,
    *rest: Any,
) -> tuple[Any, Any]:
    rows = library.batch_first(keys, dims[0], info.batch_size)
    if lengths is not None:
        lengths = library.batch_first(lengths, dims[5], info.batch_size)
    of_scalars = rows.ndim == 1
    results = torch.ops.lanesort.top_k.default(
        rows.unsqueeze(1) if of_scalars else rows, k, axis + 1, flags, index_dtype, lengths, *rest
    )
    return tuple(part.squeeze(1) if of_scalars else part for part in results), (0, 0)


library.define(
    "top_k(Tensor keys, SymInt k, int axis, int flags, ScalarType index_dtype, Tensor? lengths, bool check, "
    "int threads) -> (Tensor, Tensor)",
    _top_k,
    _allocate,
    _batching_rule,
)


def traced_top_k(
    keys: Tensor,
    k: int,
    axis: int,
    flags: int,
    index_dtype: torch.dtype,
    lengths: Tensor | None = None,
    check: bool = False,
    threads: int = 0,
) -> tuple[Tensor, Tensor]:
    """As select, with `axis` counted from 0."""
    values, indices = torch.ops.lanesort.top_k.default(
        keys.detach(), k, axis, flags, index_dtype, lengths, check, threads
    )
    if library.may_be_differentiated(keys):
        values = (library.gather if lengths is None else library.gather_padded)(keys, axis, indices)
    return values, indices
