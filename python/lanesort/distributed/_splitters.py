"""Finds where to cut each rank's sorted keys, by regular sampling.

Keys are ordered by value, then rank, then position, so no two tie. Every comparison is made by a stable sort:
this file knows nothing of NaNs, zeros or directions.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from lanesort.torch._tensors import SIGNED_TYPES

# With every s-th key of P ranks sampled, a rank gets fewer than (P + 1) s keys above its share. This many
# samples for each pair of ranks keep that below a tenth of the share.
_SAMPLES_A_PAIR = 16


def find_cuts(keys: Tensor, lengths: list[int], argsort: Callable[[Tensor], Tensor], group: Any) -> Tensor:
    """P + 1 offsets into this rank's sorted keys: rank j gets those from the j-th to the next.

    At least one rank has keys.
    """
    ranks, rank = len(lengths), dist.get_rank(group)
    step = max(1, sum(lengths) // (_SAMPLES_A_PAIR * ranks * ranks))
    counts = [length // step for length in lengths]
    first, end = sum(counts[:rank]), sum(counts[: rank + 1])
    bits = keys.view(SIGNED_TYPES[keys.itemsize])  # which torch can index and every backend can send

    # A sum gathers pieces of uneven length without padding them.
    samples = bits.new_zeros(sum(counts), dtype=torch.int64)
    samples[first:end] = bits[step - 1 :: step]
    dist.all_reduce(samples, group=group)
    samples = samples.to(bits.dtype)
    order = argsort(samples.view(keys.dtype))
    places = torch.arange(1, ranks, device=keys.device) * len(samples) // ranks
    splitters = order[places]

    # Each cut lies in the step that follows this rank's last sample before the splitter.
    is_mine = (order >= first) & (order < end)
    samples_before = (is_mine.cumsum(0) - is_mine.long())[places]
    width = min(step, len(keys))
    starts = (samples_before * step).clamp(max=len(keys) - width)
    windows = bits[starts[:, None] + torch.arange(width, device=keys.device)]

    # A copy of the splitter at each end of a window comes to rest before and after the keys that equal it.
    ends = samples[splitters, None]
    sources = argsort(torch.cat([ends, windows, ends], 1).view(keys.dtype))
    before_ties, after_ties = starts + sources.argmin(1), starts + sources.argmax(1) - 1
    cuts = torch.where(splitters < first, before_ties, after_ties)
    cuts = torch.where(is_mine[places], (samples_before + 1) * step - 1, cuts)
    return torch.cat([cuts.new_zeros(1), cuts, cuts.new_full((1,), len(keys))])
