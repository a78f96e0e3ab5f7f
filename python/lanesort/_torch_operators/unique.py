"""The operator lanesort::unique."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from lanesort import _core
from lanesort._find_groups import FIRST_INDICES, allocate_groups, find_groups
from lanesort._frameworks.base import Framework
from lanesort._frameworks.torch import TORCH
from lanesort._torch_operators import library
from lanesort._torch_operators.library import COUNTED


def _with_placeholders(keys: Tensor, results: list[Tensor | None]) -> tuple[Tensor, ...]:
    return tuple(keys.new_empty(0, dtype=torch.int64) if each is None else each for each in results)


def _unique(keys: Tensor, flags: int, *rest: Any) -> tuple[Tensor, ...]:
    results = find_groups(TORCH, keys, flags & ~COUNTED, *rest)
    library.count(flags)
    return _with_placeholders(keys, results)


def _allocate(
    keys: Tensor, flags: int, wanted: int, index_dtype: torch.dtype, size: int | None, *rest: Any
) -> tuple[Tensor, ...]:
    capacity: Any = torch.library.get_ctx().new_dynamic_size() if size is None else size
    results = allocate_groups(TORCH, keys, wanted, index_dtype, capacity)
    count = None if flags & _core.NUMBERED else keys.new_empty((), dtype=index_dtype)
    return _with_placeholders(keys, [*results, count])


library.define(
    "unique(Tensor keys, int flags, int wanted, ScalarType index_dtype, SymInt? size, bool check, "
    "int threads) -> (Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor)",
    _unique,
    _allocate,
)


def traced_groups(
    framework: Framework, keys: Tensor, flags: int, wanted: int, index_dtype: torch.dtype, *rest: Any
) -> list[Tensor]:
    """As find_groups, with empty tensors for what is not wanted. A value's gradient goes to its first key."""
    gathers = library.may_be_differentiated(keys) and keys.shape[0] > 0
    if gathers:
        wanted |= FIRST_INDICES
    results = list(torch.ops.lanesort.unique.default(keys.detach(), flags, wanted, index_dtype, *rest))
    if gathers:
        results[0] = library.gather_padded(keys, 0, results[1])
    return results
