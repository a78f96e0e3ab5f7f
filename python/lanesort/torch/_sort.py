"""torch.sort and torch.argsort, the kernels that stand in for torch's own, and the operators."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from lanesort import _core
from lanesort._sort import run_sort
from lanesort.torch._calls import (
    FLAGS,
    alias_of_dim,
    copy_to_outs,
    count_storages,
    decline,
    in_one_step,
    resize,
    takes_input,
    takes_keys,
    takes_out,
    takes_pair,
    try_kernel,
)
from lanesort.torch._operators import COUNTED, calls, count, define, gather, may_be_differentiated
from lanesort.torch._tensors import TENSORS, is_traced

_SortOut: type[torch.return_types.sort] = vars(torch.return_types)["sort_out"]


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
        dim = alias_of_dim(axis, dim)
    is_common = out is None and type(stable) is type(descending) is bool
    if is_common and (done := in_one_step(_core.sort, input, FLAGS[descending], dim, True, True)):
        return torch.return_types.sort(done)
    if not _takes_call(input, dim, descending, stable) or not (out is None or takes_pair(input, out)):
        return decline(torch.sort, input, dim=dim, descending=descending, stable=stable, out=out)

    dim = operator.index(dim)
    results: Any
    if is_traced(input, *(out or ())):
        results = traced(input, FLAGS[descending] | COUNTED, 0, dim % (input.ndim or 1), True)
        results = results if out is None else copy_to_outs(out, results)
    elif out is None:
        results = _sort_new(input, dim, descending, True)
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
        dim = alias_of_dim(axis, dim)
    is_common = out is None and type(stable) is type(descending) is bool
    if is_common and (done := in_one_step(_core.sort, input, FLAGS[descending], dim, None, True)):
        indices: Tensor = done[1]
        return indices
    takes_call = stable is not None and _takes_call(input, dim, descending, stable)
    if not takes_call or not (out is None or takes_out(input, out, torch.int64)):
        return decline(torch.argsort, input, dim=dim, descending=descending, stable=stable, out=out)

    dim = operator.index(dim)
    if is_traced(input):
        indices = traced(input, FLAGS[descending] | COUNTED, 0, dim % (input.ndim or 1), None)[1]
    else:
        indices = _sort_new(input, dim, descending, None)[1]
    return indices if out is None else copy_to_outs((out,), (indices,))[0]


def _takes_call(keys: Any, dim: Any, descending: Any, stable: Any) -> bool:
    return type(descending) is bool and (stable is None or type(stable) is bool) and takes_input(keys, dim)


def _sort_new(keys: Tensor, dim: int, descending: bool, values: bool | None) -> tuple[Any, ...]:
    # A vector's results are dense whatever its stride, so its copy can take the short way.
    results = run_sort(
        TENSORS, keys.contiguous() if keys.ndim == 1 else keys, FLAGS[descending], 0, dim, values, True
    )
    calls["served"] += 1
    return results


def _sort_out(
    keys: Tensor, dim: int, descending: bool, values: Tensor, indices: Tensor
) -> tuple[Tensor, Tensor]:
    resize(values, keys)
    resize(indices, keys)
    # torch lets outputs overlap the keys in any way. lanesort allows only a sort in place.
    if count_storages(keys, values, indices) < (2 if values is keys else 3):
        new_values, new_indices = _sort_new(keys, dim, descending, True)
        return values.copy_(new_values), indices.copy_(new_indices)
    run_sort(TENSORS, keys, FLAGS[descending], 0, dim, values, indices)
    calls["served"] += 1
    return values, indices


# The dispatcher calls these below autograd, vmap and subclasses. They return None to decline.


def sort_kernel(
    keys: Tensor, *, stable: bool | None, dim: int = -1, descending: bool = False
) -> tuple[Tensor, ...] | None:
    if results := try_kernel(_core.sort, keys, FLAGS[descending], dim, True, True):
        return results
    return _sort_new(keys, dim, descending, True) if takes_keys(keys, dim) else None


def sort_out_kernel(
    keys: Tensor,
    *,
    stable: bool | None,
    dim: int = -1,
    descending: bool = False,
    values: Tensor,
    indices: Tensor,
) -> tuple[Tensor, Tensor] | None:
    takes_outs = takes_out(keys, values, keys.dtype) and takes_out(keys, indices, torch.int64)
    return _sort_out(keys, dim, descending, values, indices) if takes_outs and takes_keys(keys, dim) else None


# torch's other forms of sort, and all its functions that sort, end in these two.
KERNELS: dict[str, Callable[..., Any]] = {"sort.stable": sort_kernel, "sort.values_stable": sort_out_kernel}


def traced(
    keys: Tensor,
    flags: int,
    threads: int,
    axis: int,
    with_values: bool | None,
    payloads: tuple[Tensor, ...] = (),
    offsets: Tensor | None = None,
    with_indices: bool | None = True,
) -> list[Any]:
    """Returns the values or None, the indices in any case, and the payloads. `axis` counts from 0."""
    if with_values and not may_be_differentiated(keys):
        values, indices = torch.ops.lanesort.sort.v2(keys.detach(), flags, threads, axis, offsets)
    else:
        indices = torch.ops.lanesort.argsort.v2(keys.detach(), flags, threads, axis, offsets)
        values = _reorder(keys, axis, indices) if with_values else None
    # A scalar key has no axis along which its payload could move.
    return [values, indices] + [
        _reorder(each, axis, indices) if keys.ndim else each.clone() for each in payloads
    ]


def _reorder(source: Tensor, axis: int, indices: Tensor) -> Tensor:
    """Gathers into the strides that a direct sort gives."""
    result = gather(source, axis, indices)
    return result if source.is_contiguous() else torch.empty_like(source).copy_(result)


def _define(name: str, with_values: bool) -> None:
    def run(keys: Tensor, flags: int, threads: int, axis: int, offsets: Tensor | None) -> Any:
        results = run_sort(TENSORS, keys, flags, threads, axis, with_values or None, True, (), offsets)
        count(flags)
        return results if with_values else results[1]

    def allocate(keys: Tensor, flags: int, *rest: Any) -> Any:
        indices = torch.empty_like(keys, dtype=TENSORS.index_dtype(flags))
        return (torch.empty_like(keys), indices) if with_values else indices

    def batch(info: Any, dims: Any, keys: Tensor, flags: int, threads: int, axis: int, offsets: Any) -> Any:
        if offsets is not None:
            raise NotImplementedError("lanesort cannot vmap over a sort with offsets")
        rows = keys.movedim(dims[0], 0)
        of_scalars = rows.ndim == 1
        result = getattr(torch.ops.lanesort, name).v2(
            rows.unsqueeze(1) if of_scalars else rows, flags, threads, axis + 1, None
        )
        if not with_values:
            return (result.squeeze(1) if of_scalars else result), 0
        return tuple(part.squeeze(1) if of_scalars else part for part in result), (0, 0)

    results = "(Tensor, Tensor)" if with_values else "Tensor"
    schema = f"{name}.v2(Tensor keys, int flags, int threads, int axis, Tensor? offsets) -> {results}"
    define(schema, run, allocate, batch)


_define("sort", with_values=True)
_define("argsort", with_values=False)
