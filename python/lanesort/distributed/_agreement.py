"""Makes all ranks go on together or raise together."""

from __future__ import annotations

import zlib
from typing import Any, NamedTuple

import torch
import torch.distributed as dist
from torch import Tensor

from lanesort import _core

_KEY_NAMES = {code: name for name, code in _core.KEY_TYPES.items()}


class Call(NamedTuple):
    """What a rank tells the others about its arguments."""

    length: int = -1  # -1: it has failed
    key_type: int = 0
    is_cuda: int = 0
    descending: int = 0
    nan_largest: int = 0
    payload_count: int = 0
    payload_checksum: int = 0


def checksum(payloads: tuple[Tensor, ...]) -> int:
    return zlib.crc32(repr([(each.dtype, tuple(each.shape[1:])) for each in payloads]).encode())


def device_types(group: Any) -> list[str]:
    """Those on which the group can communicate."""
    return [pair.partition(":")[0] for pair in dist.get_backend_config(group).split(",")]


def share(call: Call, keys: object, group: Any) -> list[Call]:
    """Every rank's call. The device must not depend on whether this rank's arguments are right."""
    if "cpu" in device_types(group):
        device = torch.device("cpu")
    else:
        device = keys.device if isinstance(keys, Tensor) and keys.is_cuda else torch.device("cuda")
    rows = [(0,) * len(call)] * dist.get_world_size(group)
    rows[dist.get_rank(group)] = call
    table = torch.tensor(rows, dtype=torch.int64, device=device)
    dist.all_reduce(table, group=group)
    return [Call(*fields) for fields in table.tolist()]


def check_agreement(calls: list[Call]) -> None:
    for rank, call in enumerate(calls):
        if call.length < 0:
            raise RuntimeError(f"lanesort.distributed.sort failed on rank {rank}, whose exception says why")
    for rank, call in enumerate(calls):
        for theirs, firsts in zip(_describe(call), _describe(calls[0]), strict=True):
            if theirs != firsts:
                raise ValueError(f"the ranks disagree: rank 0 has {firsts}, but rank {rank} has {theirs}")
        if call.payload_checksum != calls[0].payload_checksum:
            raise ValueError(
                f"the ranks disagree: the payloads of ranks 0 and {rank} differ in dtype or shape"
            )


def _describe(call: Call) -> list[str]:
    return [
        f"{_KEY_NAMES[call.key_type]} keys",
        "CUDA tensors" if call.is_cuda else "CPU tensors",
        f"descending={bool(call.descending)}",
        f"nan_largest={bool(call.nan_largest)}",
        f"{call.payload_count} payloads",
    ]
