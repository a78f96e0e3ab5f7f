"""The operators that programs exported with release 0.1 hold. Each decomposes into today's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from lanesort import _core
from lanesort.torch._operators import library

_SORT = "Tensor keys, ScalarType index_dtype, int axis, int flags, Tensor? offsets, bool check, int threads"
_operators = torch.ops.lanesort


def _flags(index_dtype: torch.dtype, check: bool = True) -> int:
    # A package that AOTInductor has already compiled calls int64 by the name of float16.
    if index_dtype not in (torch.int32, torch.int64, torch.float16):
        raise TypeError(f"index_dtype is {index_dtype}, but must be int32 or int64")
    return (_core.INT32_INDICES if index_dtype is torch.int32 else 0) | (0 if check else _core.UNCHECKED)


def _stored_as(schema: str) -> Callable[[Callable[..., Any]], None]:
    return lambda function: library.impl(library.define(schema), function, "CompositeImplicitAutograd")


@_stored_as(f"sort({_SORT}) -> (Tensor, Tensor)")
def _sort(keys: Tensor, dtype: Any, axis: int, flags: int, offsets: Any, check: bool, threads: int) -> Any:
    return _operators.sort.v2(keys, flags | _flags(dtype, check), threads, axis, offsets)


@_stored_as(f"argsort({_SORT}) -> Tensor")
def _argsort(keys: Tensor, dtype: Any, axis: int, flags: int, offsets: Any, check: bool, threads: int) -> Any:
    return _operators.argsort.v2(keys, flags | _flags(dtype, check), threads, axis, offsets)


@_stored_as(
    "top_k(Tensor keys, SymInt k, int axis, int flags, ScalarType index_dtype, Tensor? lengths, bool check, "
    "int threads) -> (Tensor, Tensor)"
)
def _top_k(
    keys: Tensor, k: int, axis: int, flags: int, dtype: Any, lengths: Any, check: bool, threads: int
) -> Any:
    return _operators.top_k.v2(keys, flags | _flags(dtype, check), threads, axis, k, lengths)


@_stored_as(
    "unique(Tensor keys, int flags, int wanted, ScalarType index_dtype, SymInt? size, bool check, "
    "int threads) -> (Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor)"
)
def _unique(keys: Tensor, flags: int, wanted: int, dtype: Any, size: Any, check: bool, threads: int) -> Any:
    return _operators.unique.v2(keys, flags | _flags(dtype, check), threads, wanted, size)


@_stored_as("lexsort(Tensor[] columns, int[] flags, ScalarType index_dtype, int threads) -> Tensor")
def _lexsort(columns: list[Tensor], orders: list[int], dtype: Any, threads: int) -> Any:
    return _operators.lexsort.v2(columns, _flags(dtype), threads, orders)
