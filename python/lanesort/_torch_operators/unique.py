"""The operator lanesort::unique."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from lanesort import _core
from lanesort._find_groups import FIRST_INDICES, add_placeholders, allocate_groups, find_groups
from lanesort._frameworks.base import Framework
from lanesort._frameworks.torch import TORCH
from lanesort._torch_operators import library
from lanesort._torch_operators.library import COUNTED

# An operator returns a tensor in every place.
_ALL_PLACES = -1


def _unique(
    keys: Tensor,
    flags: int,
    wanted: int,
    index_dtype: torch.dtype,
    size: int | None,
    check: bool,
    threads: int,
) -> tuple[Any, ...]:
    results = find_groups(
        TORCH, keys, flags & ~COUNTED, wanted, index_dtype, size, check, threads, _ALL_PLACES
    )
    library.count(flags)
    return tuple(results)


def _allocate(
    keys: Tensor, flags: int, wanted: int, index_dtype: torch.dtype, size: int | None, *rest: Any
) -> tuple[Any, ...]:
    capacity: Any = torch.library.get_ctx().new_dynamic_size() if size is None else size
    results = allocate_groups(TORCH, keys, wanted, index_dtype, capacity)
    results.append(None if size is None or flags & _core.NUMBERED else keys.new_empty((), dtype=index_dtype))
    add_placeholders(TORCH, keys, results, _ALL_PLACES)
    return tuple(results)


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
