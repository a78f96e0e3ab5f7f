"""The kernel that stands in for torch's coalesce of a sparse COO tensor on CUDA."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from lanesort._unique import OFFSETS, ORDER, run_unique
from lanesort.torch._operators import calls
from lanesort.torch._tensors import TENSORS

# With fewer entries, the launches of these steps use up much of what the faster sort saves.
FEWEST_ENTRIES = 1 << 20

# segment_reduce takes no integers, and would round 16-bit sums at every step, which coalesce does not.
_SUMMED_ALIKE = (torch.float32, torch.float64)


def _takes(sparse: Tensor) -> bool:
    return (
        FEWEST_ENTRIES <= sparse._nnz() < 1 << 31  # segment_reduce numbers its threads in 32 bits
        and sparse.dtype in _SUMMED_ALIKE
        and sparse.sparse_dim() == sparse.ndim > 0
        and 0 < math.prod(sparse.shape) < 1 << 63
        and not sparse.is_coalesced()
        and not TENSORS.is_capturing(sparse._values())
    )


def _flatten(indices: Tensor, shape: torch.Size) -> Tensor:
    flat = indices[0]
    for dim in range(1, len(shape)):
        flat = torch.add(indices[dim], flat, alpha=shape[dim])
    return flat


def _unflatten(flat: Tensor, shape: torch.Size) -> Tensor:
    if len(shape) == 1:
        return flat[None]
    indices = flat.new_empty((len(shape), len(flat)))
    for dim in range(len(shape) - 1, 0, -1):
        torch.remainder(flat, shape[dim], out=indices[dim])
        flat = torch.div(flat, shape[dim], rounding_mode="trunc", out=indices[0])
    return indices


def kernel(sparse: Tensor) -> Tensor | None:
    """Runs below autograd, and returns None to decline."""
    if not _takes(sparse):
        return None
    flat = _flatten(sparse._indices(), sparse.shape)
    flat, _, _, _, order, offsets, _ = run_unique(TENSORS, flat, 0, 0, ORDER | OFFSETS, None)
    # Given a column, segment_reduce adds one by one from zero, as coalesce does. A vector it adds as a tree.
    column = sparse._values().index_select(0, order)[:, None]
    sums = torch.segment_reduce(column, "sum", offsets=offsets, unsafe=True)[:, 0]
    indices = _unflatten(flat, sparse.shape)
    calls["served"] += 1
    # torch.sparse_coo_tensor would warn about its checks, and switch them for the whole process meanwhile.
    options = {"dtype": sparse.dtype, "layout": sparse.layout, "device": sparse.device, "is_coalesced": True}
    result: Tensor = torch.ops.aten._sparse_coo_tensor_with_dims_and_tensors(
        sparse.ndim, 0, sparse.shape, indices, sums, **options
    )
    return result
