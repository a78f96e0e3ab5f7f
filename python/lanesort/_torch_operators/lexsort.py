"""The operator lanesort::lexsort."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from lanesort._frameworks.torch import TORCH
from lanesort._order_rows import order_rows
from lanesort._torch_operators import library


def _lexsort(columns: Sequence[Tensor], *rest: Any) -> Any:
    return order_rows(TORCH, columns, *rest)


def _allocate(
    columns: Sequence[Tensor], flags: Sequence[int], index_dtype: torch.dtype, threads: int
) -> Tensor:
    return columns[0].new_empty(columns[0].shape, dtype=index_dtype)


def _batching_rule(
    info: Any, dims: Any, columns: Sequence[Tensor], flags: Sequence[int], *rest: Any
) -> tuple[Tensor, int]:
    """One call for the whole batch, led by a column of each row's place in it."""
    batched = [
        library.batch_first(column, dim, info.batch_size)
        for column, dim in zip(columns, dims[0], strict=True)
    ]
    shape = batched[0].shape
    places = torch.arange(shape[0], dtype=torch.int32, device=batched[0].device)[:, None].expand(shape)
    order = torch.ops.lanesort.lexsort.default(
        [each.flatten() for each in (places, *batched)], [0, *flags], *rest
    )
    return order.reshape(shape) % max(shape[1], 1), 0


library.define(
    "lexsort(Tensor[] columns, int[] flags, ScalarType index_dtype, int threads) -> Tensor",
    _lexsort,
    _allocate,
    _batching_rule,
)


def traced_lexsort(
    columns: Sequence[Tensor], flags: Sequence[int], index_dtype: torch.dtype, threads: int
) -> Any:
    return torch.ops.lanesort.lexsort.default(
        [each.detach() for each in columns], flags, index_dtype, threads
    )
