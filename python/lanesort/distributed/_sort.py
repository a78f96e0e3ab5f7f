"""lanesort.distributed.sort."""

from __future__ import annotations

import math
from functools import partial
from typing import Any, overload

import torch
import torch.distributed as dist
from torch import Tensor

import lanesort
from lanesort.distributed import _agreement as agreement
from lanesort.distributed._splitters import find_cuts
from lanesort.torch._tensors import KEY_TYPES, needs_derivatives


@overload
def sort(
    keys: Tensor, /, *, descending: bool = False, nan_largest: bool = False, group: Any = None
) -> Tensor: ...


@overload
def sort(
    keys: Tensor, /, *payloads: Tensor, descending: bool = False, nan_largest: bool = False, group: Any = None
) -> tuple[Tensor, ...]: ...


def sort(
    keys: Tensor, /, *payloads: Tensor, descending: bool = False, nan_largest: bool = False, group: Any = None
) -> Tensor | tuple[Tensor, ...]:
    """Sort keys that are spread over ranks. Every rank of the group must call it.

    The results, joined in the order of the ranks, are the stable sort of the inputs joined that way. Of N
    keys on P ranks, no rank gets more than 1.1 N / P + 1. If one rank's arguments are wrong, or the ranks
    disagree, all of them raise.

    Args:
        keys: This rank's keys: a one-dimensional tensor of any length.
        payloads: Tensors that move with the keys along their first dimension.
        descending: Put the largest first.
        nan_largest: Put NaNs first when descending, as torch does. Otherwise they always come last.
        group: A process group, or None for the default one.

    Returns:
        This rank's part of the keys, or with payloads (keys, *payloads).

    Example, on each rank of a program that torchrun has started::

        torch.distributed.init_process_group()
        scores, ids = lanesort.distributed.sort(scores, ids, descending=True)
    """
    if dist.get_rank(group) < 0:
        raise ValueError("this process is not a member of the group")
    order: dict[str, Any] = {"descending": descending, "nan_largest": nan_largest}
    try:
        _check_tensors((keys, *payloads), group)
        arrays = [
            each.contiguous()
            for each in lanesort.sort_by_key(keys.detach(), *map(Tensor.detach, payloads), **order)
        ]
        how = (keys.is_cuda, bool(descending), bool(nan_largest), len(payloads), agreement.checksum(payloads))
        call = agreement.Call(len(keys), KEY_TYPES[keys.dtype], *how)
    except Exception:
        agreement.share(agreement.Call(), keys, group)
        raise
    calls = agreement.share(call, keys, group)
    agreement.check_agreement(calls)

    lengths = [each.length for each in calls]
    if any(lengths):
        sent = find_cuts(arrays[0], lengths, partial(lanesort.argsort, **order), group).diff()
        received = torch.empty_like(sent)
        dist.all_to_all_single(received, sent, group=group)
        incoming, outgoing = torch.stack([received, sent]).tolist()
        for i in range(len(arrays)):  # one at a time, so that each is freed before the next arrives
            arrays[i] = _exchange(arrays[i], incoming, outgoing, group)
        # The runs lie in the order of their ranks, which a stable sort keeps among ties.
        lanesort.sort_by_key(*arrays, out=arrays, **order)
    return tuple(arrays) if payloads else arrays[0]


def _check_tensors(tensors: tuple[Tensor, ...], group: Any) -> None:
    for number, tensor in enumerate(tensors):
        name = f"payload {number - 1}" if number else "keys"
        if not isinstance(tensor, Tensor):
            raise TypeError(f"{name} has type {type(tensor).__name__}, but must be a torch tensor")
        if needs_derivatives(tensor):
            raise ValueError(f"{name} requires gradients, which do not cross ranks: detach it")
    keys = tensors[0]
    if keys.ndim != 1:
        raise ValueError(f"keys has shape {tuple(keys.shape)}, but must be one-dimensional")
    if keys.device.type not in agreement.device_types(group):
        raise ValueError(f"keys is on {keys.device}, which {dist.get_backend_config(group)} cannot reach")


def _exchange(array: Tensor, received: list[int], sent: list[int], group: Any) -> Tensor:
    """Sends bytes, since no backend takes every dtype."""
    result = array.new_empty((sum(received), *array.shape[1:]))
    width = math.prod(array.shape[1:]) * array.itemsize
    if width:
        target, source = (
            each.as_strided((each.numel(),), (1,)).view(torch.uint8) for each in (result, array)
        )
        dist.all_to_all_single(
            target, source, [n * width for n in received], [n * width for n in sent], group
        )
    return result
