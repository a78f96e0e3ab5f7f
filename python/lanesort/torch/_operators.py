"""What lanesort's operators share. Autograd, vmap and the compilers follow a tensor through these.

The operators have no derivatives. Where those are needed, the values are gathered by the indices, which
gives every mode and order of differentiation at once.

Exported programs store the schemas and the flags, so neither may change. The type of the indices is a flag,
because AOTInductor in torch 2.11 hands a ScalarType argument over as another type.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor

from lanesort.torch._tensors import SIGNED_TYPES, needs_derivatives

# Not among the flags that the extension reads: asks the kernel to count the call in `calls`. Only the kernel
# runs each time a compiled graph does.
COUNTED = 1 << 16

# Calls of lanesort.torch's functions and of the routed operators.
calls = {"served": 0, "declined": 0}

Library: Any = torch.library.Library  # its methods have no annotations

library = Library("lanesort", "DEF")
_is_jit_tracing: Any = vars(torch.jit)["is_tracing"]
# Before 2.7, torch does not tell an export from a compilation.
_is_exporting = getattr(torch.compiler, "is_exporting", torch.compiler.is_compiling)


def define(
    schema: str,
    kernel: Callable[..., Any],
    allocate: Callable[..., Any],
    batching_rule: Callable[..., Any] | None = None,
) -> None:
    # A sort's outputs follow the keys' strides, so a compiler must lay those out as it traced them.
    tag = getattr(torch.Tag, "needs_exact_strides", torch.Tag.needs_fixed_stride_order)
    library.define(schema, tags=(tag,))
    name = schema.partition("(")[0]
    library.impl(name, kernel, "CPU")
    library.impl(name, kernel, "CUDA")
    library.impl(name, torch.library.fallthrough_kernel, "Autograd")
    torch.library.register_fake(f"lanesort::{name}", allocate, lib=library)
    if batching_rule is not None:
        torch.library.register_vmap(f"lanesort::{name}", batching_rule, lib=library)


def count(flags: int) -> None:
    if flags & COUNTED:
        calls["served"] += 1


def filled(like: Tensor, results: Iterable[Tensor | None], dtype: torch.dtype) -> tuple[Tensor, ...]:
    """An operator returns a tensor in every place, so an empty one stands for None."""
    return tuple([like.new_empty(0, dtype=dtype) if each is None else each for each in results])


def batch_first(tensor: Tensor, dim: int | None, batch_size: int) -> Tensor:
    return tensor.expand(batch_size, *tensor.shape) if dim is None else tensor.movedim(dim, 0)


def may_be_differentiated(keys: Tensor) -> bool:
    # Unlike torch.compile, export and jit.trace do not trace again when an input comes to need gradients.
    return keys.is_floating_point() and (needs_derivatives(keys) or _is_exporting() or _is_jit_tracing())


def gather(source: Tensor, axis: int, indices: Tensor) -> Tensor:
    """The dimensions that `source` has beyond those of `indices` move whole."""
    further = source.shape[indices.ndim :]
    positions = (
        indices.long().reshape((*indices.shape, *(1,) * len(further))).expand((*indices.shape, *further))
    )
    if not _gather_suits(source):
        return _index(source, axis, positions)
    if source.dtype.is_signed or source.element_size() == 1:
        return source.gather(axis, positions)
    # torch cannot gather its wider unsigned types.
    return source.view(SIGNED_TYPES[source.element_size()]).gather(axis, positions).view(source.dtype)


def _gather_suits(source: Tensor) -> bool:
    """torch.gather lacks the narrowest floats, and on the CPU it rewrites the NaNs of those with 16 bits."""
    if source.is_floating_point():
        return source.element_size() >= (4 if source.is_cpu else 2)
    return source.dtype is not torch.complex32


def _index(source: Tensor, axis: int, positions: Tensor) -> Tensor:
    """As torch.gather, with a slower backward pass."""
    if source.ndim == 0:
        return source.clone()
    places = [
        torch.arange(size, device=source.device).reshape(size, *(1,) * (source.ndim - 1 - d))
        for d, size in enumerate(source.shape)
    ]
    places[axis] = positions
    return source[tuple(places)].contiguous()


def gather_padded(source: Tensor, axis: int, indices: Tensor) -> Tensor:
    """As gather, with 0 where the index is -1."""
    is_padding = (indices < 0).reshape((*indices.shape, *(1,) * (source.ndim - indices.ndim)))
    return gather(source, axis, indices.clamp(min=0)).masked_fill(is_padding, 0)
