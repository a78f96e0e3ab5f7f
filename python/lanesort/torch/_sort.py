"""torch.sort and torch.argsort, and the kernels that stand in for torch's own."""

from __future__ import annotations

import operator
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor

from lanesort import _core
from lanesort._frameworks.torch import KEY_TYPES, TORCH, is_dense_and_reachable, is_traced, needs_derivatives
from lanesort._sort_into import sort_into
from lanesort._torch_operators import COUNTED, calls, traced_sort

Result = TypeVar("Result")
_SortOut: type[torch.return_types.sort] = vars(torch.return_types)["sort_out"]

# By `descending`. The sort is stable whatever the caller allows.
_FLAGS = {False: _core.NAN_LARGEST, True: _core.NAN_LARGEST | _core.DESCENDING}


def sort(
    input: Tensor,
    dim: int = -1,
    descending: bool = False,
    *,
    stable: bool | None = False,
    out: Sequence[Tensor] | None = None,
    axis: int | None = None,
) -> torch.return_types.sort:
    """torch.sort, always stable. NaNs of either sign are the largest keys.

    >>> sort(torch.tensor([0, 1, 0]), descending=True).indices
    tensor([1, 0, 2])
    """
    if axis is not None:
        dim = _alias_of_dim(axis, dim)
    if not _takes_call(input, dim, descending, stable) or not (out is None or _takes_pair(input, out)):
        return _decline(torch.sort, input, dim=dim, descending=descending, stable=stable, out=out)

    results: Any
    if is_traced(input) if out is None else is_traced(input, *out):
        results = _sort_traced(input, dim, descending, True, out)
    elif out is None:
        results = _sort_new(input, dim, descending)
    else:
        torch.autograd.graph.increment_version(out)
        results = _sort_out(input, dim, descending, out[0], out[1])
    return (torch.return_types.sort if out is None else _SortOut)(results)


def argsort(
    input: Tensor,
    dim: int = -1,
    descending: bool = False,
    *,
    stable: bool = False,
    out: Tensor | None = None,
    axis: int | None = None,
) -> Tensor:
    """torch.argsort, always stable. The values are never written.

    >>> argsort(torch.tensor([2.0, float("nan"), 1.0]))
    tensor([2, 0, 1])
    """
    if axis is not None:
        dim = _alias_of_dim(axis, dim)
    takes_call = stable is not None and _takes_call(input, dim, descending, stable)
    if not takes_call or not (out is None or _takes_out(input, out, torch.int64)):
        return _decline(torch.argsort, input, dim=dim, descending=descending, stable=stable, out=out)

    if out is not None or is_traced(input):
        return _sort_traced(input, dim, descending, False, None if out is None else (out,))[0]
    indices = torch.empty_like(input, dtype=torch.int64)
    sort_into(TORCH, input, dim, _FLAGS[descending], None, indices)
    calls["served"] += 1
    return indices


def _alias_of_dim(axis: int, dim: int) -> int:
    """torch accepts NumPy's name for `dim`."""
    if dim != -1:
        raise TypeError("dim and axis are two names of one argument: give only one")
    return axis


def _takes_keys(keys: Tensor, dim: int) -> bool:
    ndim = keys.ndim or 1
    return keys.dtype in KEY_TYPES and -ndim <= dim < ndim


def _takes_call(keys: Any, dim: Any, descending: Any, stable: Any) -> bool:
    """What is not taken goes to torch, which also raises its own errors for bad arguments."""
    return (
        isinstance(keys, Tensor)
        and (type(dim) is int or (hasattr(dim, "__index__") and not isinstance(dim, bool)))
        and type(descending) is bool
        and (stable is None or type(stable) is bool)
        and is_dense_and_reachable(keys)
        and _takes_keys(keys, dim)
        and (type(keys) is Tensor or _is_ordinary_subclass(keys))
    )


def _is_ordinary_subclass(tensor: Tensor) -> bool:
    """A subclass that does its own dispatch, such as DTensor, knows torch's operators but not lanesort's."""
    return torch.compiler.is_compiling() or type(tensor).__torch_dispatch__ is Tensor.__torch_dispatch__


def _takes_out(keys: Tensor, out: Any, dtype: torch.dtype) -> bool:
    return (
        isinstance(out, Tensor)
        and out.dtype is dtype
        and out.device == keys.device
        and is_dense_and_reachable(out)
    )


def _takes_pair(keys: Tensor, out: Any) -> bool:
    return (
        isinstance(out, (tuple, list))
        and len(out) == 2
        and _takes_out(keys, out[0], keys.dtype)
        and _takes_out(keys, out[1], torch.int64)
        and not (needs_derivatives(keys) or needs_derivatives(out[0]))
    )


def _decline(function: Callable[..., Result], keys: Any, *, out: Any, **options: Any) -> Result:
    if out is not None:
        options["out"] = out
    if torch.compiler.is_compiling():
        return function(keys, **options)
    before = calls["declined"]
    try:
        return function(keys, **options)
    finally:
        if calls["declined"] == before:  # else a routed operator has counted it
            calls["declined"] += 1


def _sort_new(keys: Tensor, dim: int, descending: bool) -> tuple[Tensor, Tensor]:
    # empty_like infers the same strides as torch's sort.
    values = torch.empty_like(keys)
    indices = torch.empty_like(keys, dtype=torch.int64)
    sort_into(TORCH, keys, dim, _FLAGS[descending], values, indices)
    calls["served"] += 1
    return values, indices


def _resize(out: Tensor, keys: Tensor) -> None:
    """As torch does: an output of another shape takes the shape and strides of a new result."""
    if out.shape == keys.shape:
        return
    if out.numel():
        message = f"An output with one or more elements was resized since it had shape {list(out.shape)}"
        warnings.warn(f"{message}, but the result has shape {list(keys.shape)}", stacklevel=4)
    out.resize_(keys.shape)
    if not keys.is_contiguous():
        out.as_strided_(keys.shape, torch.empty_like(keys, device="meta").stride())


def _sort_out(
    keys: Tensor, dim: int, descending: bool, values: Tensor, indices: Tensor
) -> tuple[Tensor, Tensor]:
    _resize(values, keys)
    _resize(indices, keys)
    # torch lets outputs overlap the keys in any way. lanesort allows only a sort in place.
    storages = [tensor.untyped_storage().data_ptr() for tensor in (keys, values, indices)]
    if len(set(storages)) < (2 if values is keys else 3):
        new_values, new_indices = _sort_new(keys, dim, descending)
        return values.copy_(new_values), indices.copy_(new_indices)
    sort_into(TORCH, keys, dim, _FLAGS[descending], values, indices)
    calls["served"] += 1
    return values, indices


def _sort_traced(
    keys: Tensor, dim: int, descending: bool, with_values: bool, outs: Sequence[Tensor] | None
) -> Sequence[Tensor]:
    how = (operator.index(dim) % (keys.ndim or 1), _FLAGS[descending] | COUNTED, None, False, 0)
    results = traced_sort(keys, (), how, with_values, torch.int64)
    if outs is None:
        return results
    for out, result in zip(outs, results):
        _resize(out, keys)
        out.copy_(result)
    return outs


# The dispatcher calls these below autograd, vmap and subclasses. They return None to decline.


def sort_kernel(
    keys: Tensor, *, stable: bool | None, dim: int = -1, descending: bool = False
) -> tuple[Tensor, Tensor] | None:
    return _sort_new(keys, dim, descending) if _takes_keys(keys, dim) else None


def sort_out_kernel(
    keys: Tensor,
    *,
    stable: bool | None,
    dim: int = -1,
    descending: bool = False,
    values: Tensor,
    indices: Tensor,
) -> tuple[Tensor, Tensor] | None:
    takes_outs = _takes_out(keys, values, keys.dtype) and _takes_out(keys, indices, torch.int64)
    return (
        _sort_out(keys, dim, descending, values, indices) if takes_outs and _takes_keys(keys, dim) else None
    )


# torch's other forms of sort, and argsort, msort and quantile, end in these two.
KERNELS: dict[str, Callable[..., Any]] = {"sort.stable": sort_kernel, "sort.values_stable": sort_out_kernel}
