"""torch.quantile and nanquantile, and the kernels that stand in for torch's own."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from lanesort import _core
from lanesort._quantile import ROUNDINGS
from lanesort.torch._calls import alias_of_dim, copy_to_outs, decline, takes_input, takes_out
from lanesort.torch._kth import select
from lanesort.torch._tensors import TENSORS, is_frozen, needs_derivatives


def quantile(
    input: Tensor,
    q: float | Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
    out: Tensor | None = None,
    axis: int | None = None,
) -> Tensor:
    """torch.quantile, at any size.

    >>> quantile(torch.tensor([1.0, 2.0, 4.0]), 0.75)
    tensor(3.)
    """
    return _or_torch(torch.quantile, 0, input, q, dim, keepdim, interpolation, out, axis)


def nanquantile(
    input: Tensor,
    q: float | Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
    out: Tensor | None = None,
    axis: int | None = None,
) -> Tensor:
    """torch.nanquantile, at any size.

    >>> nanquantile(torch.tensor([1.0, torch.nan, 4.0]), 0.5)
    tensor(2.5000)
    """
    return _or_torch(torch.nanquantile, _core.SKIP_NANS, input, q, dim, keepdim, interpolation, out, axis)


def _or_torch(
    function: Callable[..., Tensor],
    flags: int,
    keys: Any,
    q: Any,
    dim: Any,
    keepdim: Any,
    method: Any,
    out: Any,
    axis: Any,
) -> Tensor:
    if axis is not None:
        dim = alias_of_dim(axis, -1 if dim is None else 0)
    with TENSORS.unobserved(keys):
        result = _quantile(flags, keys, q, dim, keepdim, interpolation=method, out=out)
    return (
        decline(function, keys, q, dim, keepdim, interpolation=method, out=out) if result is None else result
    )


def _takes_q(keys: Tensor, q: Any) -> bool:
    if not isinstance(q, Tensor):
        return isinstance(q, (int, float)) and 0 <= q <= 1
    return (
        takes_input(q, 0)
        and q.dtype is keys.dtype
        and q.device == keys.device
        and q.ndim <= 1
        and q.numel() > 0
    )


def _takes_out(keys: Tensor, q: Any, out: Any) -> bool:
    differentiates = needs_derivatives(keys) or (isinstance(q, Tensor) and needs_derivatives(q))
    return takes_out(keys, out, keys.dtype) and not (
        differentiates or needs_derivatives(out) or is_frozen(out)
    )


def _quantile(
    flags: int,
    keys: Any,
    q: Any,
    dim: Any = None,
    keepdim: Any = False,
    *,
    interpolation: Any = "linear",
    out: Any = None,
) -> Tensor | None:
    """None for a call that is torch's to serve or to refuse."""
    if not (
        takes_input(keys, 0 if dim is None else dim)
        and keys.dtype in (torch.float32, torch.float64)
        and keys.ndim > 0
        and keys.numel() > 0
        and _takes_q(keys, q)
        and type(keepdim) is bool
        and isinstance(interpolation, str)
        and interpolation in ROUNDINGS
        and (out is None or _takes_out(keys, q, out))
    ):
        return None
    rows, axis = (keys.reshape(-1), 0) if dim is None else (keys, operator.index(dim) % keys.ndim)
    flags |= ROUNDINGS[interpolation] | (_core.WITH_WEIGHTS if interpolation == "linear" else 0)
    flags |= _core.FLOAT32_QUANTILES if keys.dtype is torch.float32 else 0
    is_tensor = isinstance(q, Tensor)
    try:
        values, _, weights = select(
            rows, flags | _core.WITHOUT_WAIT, axis, q.reshape(-1) if is_tensor else (float(q),)
        )
    except ValueError:
        return None  # q lies in host memory and is no probability, which torch has words for
    values = values.movedim(axis, 0)
    if interpolation == "linear":
        weights = weights.movedim(axis, 0)
        if is_tensor and needs_derivatives(q):
            last = (~rows.isnan()).sum(axis) - 1
            weights = weights + (q - q.detach()).reshape(-1, *(1,) * last.ndim) * last
        values = torch.lerp(values[0::2], values[1::2], weights)
    elif interpolation == "midpoint":
        values = torch.lerp(values[0::2], values[1::2], 0.5)
    shape = (
        [1 if dim is None or d == axis else size for d, size in enumerate(keys.shape)]
        if keepdim
        else values.shape[1:]
    )
    result = values.contiguous().reshape((*(q.shape if is_tensor else ()), *shape))
    return result if out is None else copy_to_outs((out,), (result,))[0]


def _kernel(flags: int, keys: Tensor, *arguments: Any, **options: Any) -> Tensor | None:
    """These run above autograd too, where a compiler or a mode must still see torch's own operators."""
    if torch.compiler.is_compiling() or torch._C._len_torch_dispatch_stack():
        return None
    return _quantile(flags, keys, *arguments, **options)


KERNELS: dict[str, Callable[..., Any]] = {
    name + overload: functools.partial(_kernel, flags)
    for name, flags in (("quantile", 0), ("nanquantile", _core.SKIP_NANS))
    for overload in ("", ".out", ".scalar", ".scalar_out")
}
