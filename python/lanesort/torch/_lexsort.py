"""The operator for lexsort, which torch has no function for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from lanesort._lexsort import run_lexsort
from lanesort.torch._operators import batch_first, define
from lanesort.torch._tensors import TENSORS


def traced(columns: Sequence[Tensor], flags: int, threads: int, orders: Sequence[int]) -> Any:
    return torch.ops.lanesort.lexsort.v2([each.detach() for each in columns], flags, threads, orders)


def _run(columns: Sequence[Tensor], flags: int, threads: int, orders: Sequence[int]) -> Any:
    return run_lexsort(TENSORS, columns[0], flags, threads, tuple(columns), tuple(orders))


def _allocate(columns: Sequence[Tensor], flags: int, *rest: Any) -> Tensor:
    return columns[0].new_empty(columns[0].shape, dtype=TENSORS.index_dtype(flags))


def _batch(
    info: Any, dims: Any, columns: Sequence[Tensor], flags: int, threads: int, orders: Sequence[int]
) -> tuple[Tensor, int]:
    """One call for the whole batch, led by a column of each row's place in it."""
    batched = [
        batch_first(column, dim, info.batch_size) for column, dim in zip(columns, dims[0], strict=True)
    ]
    shape = batched[0].shape
    places = torch.arange(shape[0], dtype=torch.int32, device=batched[0].device)[:, None].expand(shape)
    order = traced([each.flatten() for each in (places, *batched)], flags, threads, [0, *orders])
    return order.reshape(shape) % max(shape[1], 1), 0


define(
    "lexsort.v2(Tensor[] columns, int flags, int threads, int[] orders) -> Tensor", _run, _allocate, _batch
)
