"""Which calls lanesort takes, and what it does with the rest and with `out=`."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor

from lanesort import _core
from lanesort.torch._operators import calls
from lanesort.torch._tensors import KEY_TYPES, TENSORS, is_dense_and_reachable, is_frozen, needs_derivatives

Result = TypeVar("Result")

# By `descending` or `largest`. The order is stable whatever the caller allows.
FLAGS = {False: _core.NAN_LARGEST, True: _core.NAN_LARGEST | _core.DESCENDING}


def in_one_step(operation: Callable[..., Any], keys: Any, flags: int, *arguments: Any) -> Any:
    """As Framework.in_one_step, in torch's own threads. It counts the call."""
    results = TENSORS.in_one_step(operation, keys, flags, None, *arguments)
    if results:
        calls["served"] += 1
    return results


def try_kernel(
    operation: Callable[..., Any], keys: Tensor, flags: int, *arguments: Any
) -> tuple[Tensor, ...] | None:
    """The same below the dispatcher, where every tensor is plain."""
    try:
        results: tuple[Tensor, ...] | None = operation(TENSORS.hooks, keys, flags, None, *arguments)
    except MemoryError:
        return None
    if results:
        calls["served"] += 1
    return results


def alias_of_dim(axis: int, dim: int) -> int:
    """torch accepts NumPy's name for `dim`."""
    if dim != -1:
        raise TypeError("dim and axis are two names of one argument: give only one")
    return axis


def is_integer(given: Any) -> bool:
    return type(given) is int or (hasattr(given, "__index__") and not isinstance(given, bool))


def takes_keys(keys: Tensor, dim: int) -> bool:
    ndim = keys.ndim or 1
    return keys.dtype in KEY_TYPES and -ndim <= dim < ndim


def takes_input(keys: Any, dim: Any) -> bool:
    """What is not taken goes to torch, which also raises its own errors for bad arguments."""
    return (
        isinstance(keys, Tensor)
        and is_integer(dim)
        and is_dense_and_reachable(keys)
        and takes_keys(keys, dim)
        and (type(keys) is Tensor or _is_ordinary_subclass(keys))
    )


def _is_ordinary_subclass(tensor: Tensor) -> bool:
    """A subclass that does its own dispatch, such as DTensor, knows torch's operators but not lanesort's."""
    if torch.compiler.is_compiling():  # the compiler's own stand-ins dispatch too, but wrap no tensors
        return not hasattr(type(tensor), "__tensor_flatten__")
    return type(tensor).__torch_dispatch__ is Tensor.__torch_dispatch__


def takes_out(keys: Tensor, out: Any, dtype: torch.dtype) -> bool:
    return (
        isinstance(out, Tensor)
        and out.dtype is dtype
        and out.device == keys.device
        and is_dense_and_reachable(out)
    )


def takes_pair(keys: Tensor, out: Any) -> bool:
    return (
        isinstance(out, (tuple, list))
        and len(out) == 2
        and takes_out(keys, out[0], keys.dtype)
        and takes_out(keys, out[1], torch.int64)
        and not (
            needs_derivatives(keys) or needs_derivatives(out[0]) or is_frozen(out[0]) or is_frozen(out[1])
        )
    )


def decline(function: Callable[..., Result], *arguments: Any, out: Any = None, **options: Any) -> Result:
    if out is not None:
        options["out"] = out
    if torch.compiler.is_compiling():
        return function(*arguments, **options)
    before = calls["declined"]
    try:
        return function(*arguments, **options)
    finally:
        if calls["declined"] == before:  # else a routed operator has counted it
            calls["declined"] += 1


def count_storages(*tensors: Tensor) -> int:
    return len({tensor.untyped_storage().data_ptr() for tensor in tensors})


def resize(out: Tensor, like: Tensor) -> None:
    """As torch does: an output of another shape takes the shape and strides of a new result."""
    if out.shape == like.shape:
        return
    if out.numel():
        message = f"An output with one or more elements was resized since it had shape {list(out.shape)}"
        warnings.warn(f"{message}, but the result has shape {list(like.shape)}", stacklevel=4)
    out.resize_(like.shape)
    if not like.is_contiguous():
        out.as_strided_(like.shape, torch.empty_like(like, device="meta").stride())


def copy_to_outs(outs: Sequence[Tensor], results: Sequence[Tensor]) -> tuple[Tensor, ...]:
    for out, result in zip(outs, results, strict=True):
        resize(out, result)
        out.copy_(result)
    return tuple(outs)
