"""torch.unique and torch.unique_consecutive, the kernels that stand in for torch's own, and the operator."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from lanesort import _core
from lanesort._unique import COUNTS, FIRST_INDICES, INVERSE, as_elements, restore_shapes, run_unique
from lanesort.torch import _operators as operators
from lanesort.torch._calls import decline, in_one_step, takes_input, try_kernel
from lanesort.torch._operators import COUNTED, calls
from lanesort.torch._tensors import KEY_TYPES, TENSORS, is_traced

_DISTINCT = _core.NANS_APART
_CONSECUTIVE = _core.NANS_APART | _core.CONSECUTIVE


def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """torch.unique, always sorted. A NaN equals nothing and comes last, with `dim` too.

    >>> unique(torch.tensor([7, 3, 7]), return_inverse=True, return_counts=True)
    (tensor([3, 7]), tensor([1, 0, 1]), tensor([1, 2]))
    """
    results = _serve(input, _DISTINCT, return_inverse, return_counts, dim) if type(sorted) is bool else None
    if results is not None:
        return results
    return decline(torch.unique, input, sorted, return_inverse, return_counts, dim)


def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    """torch.unique_consecutive.

    >>> unique_consecutive(torch.tensor([7, 7, 3, 7]), return_counts=True)
    (tensor([7, 3, 7]), tensor([2, 1, 1]))
    """
    if (results := _serve(input, _CONSECUTIVE, return_inverse, return_counts, dim)) is not None:
        return results
    return decline(torch.unique_consecutive, input, return_inverse, return_counts, dim)


def _takes_dim(keys: Tensor, dim: int) -> bool:
    """torch refuses slices without elements."""
    if not -keys.ndim <= dim < keys.ndim:
        return False
    return keys.numel() > 0 or all(size > 0 for d, size in enumerate(keys.shape) if d != dim % keys.ndim)


def _wanted(with_inverse: bool, with_counts: bool) -> int:
    return (INVERSE if with_inverse else 0) + (COUNTS if with_counts else 0)


def _group(keys: Tensor, flags: int, wanted: int, dim: int | None) -> tuple[Tensor, Tensor, Tensor]:
    """With the flag COUNTED the call goes through the operator."""
    axis = None if dim is None else operator.index(dim) % keys.ndim
    elements = as_elements(TENSORS, keys, axis)
    if flags & COUNTED:
        results = traced(elements, flags, 0, wanted, None)
    else:
        results = run_unique(TENSORS, elements, flags, 0, wanted, None)
        calls["served"] += 1
    if elements is not keys:
        restore_shapes(TENSORS, results, keys, axis, wanted)
    return (results[0].contiguous() if axis else results[0]), results[2], results[3]


def _serve(keys: Any, flags: int, with_inverse: Any, with_counts: Any, dim: Any) -> Any:
    """None for a call that is torch's to serve or to refuse."""
    if type(with_inverse) is not bool or type(with_counts) is not bool:
        return None
    wanted = _wanted(with_inverse, with_counts)
    if dim is None and (done := in_one_step(_core.unique, keys, flags, wanted, None)):
        values, inverse, counts = done[0], done[2], done[3]
    elif takes_input(keys, 0 if dim is None else dim) and (dim is None or _takes_dim(keys, dim)):
        values, inverse, counts = _group(keys, flags | COUNTED if is_traced(keys) else flags, wanted, dim)
    else:
        return None
    if with_inverse:
        return (values, inverse, counts) if with_counts else (values, inverse)
    return (values, counts) if with_counts else values


# The dispatcher calls these below autograd, vmap and subclasses. They return None to decline.


def _kernel(
    keys: Tensor, flags: int, with_inverse: bool, with_counts: bool, dim: int | None
) -> tuple[Tensor, ...] | None:
    if dim is None:
        wanted = _wanted(with_inverse, with_counts)
        if done := try_kernel(_core.unique, keys, flags | _core.AS_GIVEN, wanted, None, True):
            return done[0], done[2], done[3]
    if keys.dtype not in KEY_TYPES or not (dim is None or _takes_dim(keys, dim)):
        return None
    if dim is not None and keys.is_cpu:  # as torch's kernels do, and its compiler expects
        with_inverse = with_counts = True
    return operators.filled(keys, _group(keys, flags, _wanted(with_inverse, with_counts), dim), torch.int64)


def unique_kernel(
    keys: Tensor, sorted: bool = True, with_inverse: bool = False, with_counts: bool = False
) -> tuple[Tensor, ...] | None:
    return _kernel(keys, _DISTINCT, with_inverse, with_counts, None)


def unique_without_counts_kernel(keys: Tensor, *how: bool) -> tuple[Tensor, ...] | None:
    results = unique_kernel(keys, *how)
    return None if results is None else results[:2]


def unique_dim_kernel(
    keys: Tensor, dim: int, sorted: bool = True, with_inverse: bool = False, with_counts: bool = False
) -> tuple[Tensor, ...] | None:
    return _kernel(keys, _DISTINCT, with_inverse, with_counts, dim)


def consecutive_kernel(
    keys: Tensor, with_inverse: bool = False, with_counts: bool = False, dim: int | None = None
) -> tuple[Tensor, ...] | None:
    return _kernel(keys, _CONSECUTIVE, with_inverse, with_counts, dim)


def consecutive_dim_kernel(
    keys: Tensor, dim: int, with_inverse: bool = False, with_counts: bool = False
) -> tuple[Tensor, ...] | None:
    return _kernel(keys, _CONSECUTIVE, with_inverse, with_counts, dim)


KERNELS: dict[str, Callable[..., Any]] = {
    "_unique": unique_without_counts_kernel,
    "_unique2": unique_kernel,
    "unique_dim": unique_dim_kernel,
    "unique_consecutive": consecutive_kernel,
    "unique_dim_consecutive": consecutive_dim_kernel,
}


def traced(keys: Tensor, flags: int, threads: int, wanted: int, size: int | None) -> list[Tensor]:
    """As run_unique, with empty tensors for what is not wanted. A value's gradient goes to its first key."""
    gathers = operators.may_be_differentiated(keys) and keys.shape[0] > 0
    if gathers:
        wanted |= FIRST_INDICES
    results = list(torch.ops.lanesort.unique.v2(keys.detach(), flags, threads, wanted, size))
    if gathers:
        results[0] = operators.gather_padded(keys, 0, results[1])
    return results


def _run(keys: Tensor, flags: int, threads: int, wanted: int, size: int | None) -> tuple[Tensor, ...]:
    results = run_unique(TENSORS, keys, flags, threads, wanted, size)
    operators.count(flags)
    return operators.filled(keys, results, torch.int64)


def _allocate(keys: Tensor, flags: int, threads: int, wanted: int, size: int | None) -> tuple[Tensor, ...]:
    capacity: Any = torch.library.get_ctx().new_dynamic_size() if size is None else size
    dtype, length = TENSORS.index_dtype(flags), keys.shape[0]
    lengths = capacity, length, capacity, length, capacity + 1
    results = [
        keys.new_empty(each, dtype=dtype) if wanted >> i & 1 else None for i, each in enumerate(lengths)
    ]
    number = keys.new_empty((), dtype=dtype) if size is not None and not flags & _core.NUMBERED else None
    return operators.filled(
        keys, (keys.new_empty((capacity, *keys.shape[1:])), *results, number), torch.int64
    )


operators.define(
    "unique.v2(Tensor keys, int flags, int threads, int wanted, SymInt? size) "
    "-> (Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor)",
    _run,
    _allocate,
)
