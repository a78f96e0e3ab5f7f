"""torch's sort, topk and unique, served by lanesort. Importing this module patches nothing.

>>> import torch
>>> import lanesort.torch
>>> lanesort.torch.sort(torch.tensor([3, 1, 2])).indices
tensor([1, 2, 0])

enable() routes torch's own operators through lanesort, so that unchanged code uses it.
"""

from lanesort.torch._routing import Routing, Stats, disable, enable, stats
from lanesort.torch._sort import argsort, sort
from lanesort.torch._topk import topk
from lanesort.torch._unique import unique, unique_consecutive

__all__ = [
    "Routing",
    "Stats",
    "argsort",
    "disable",
    "enable",
    "sort",
    "stats",
    "topk",
    "unique",
    "unique_consecutive",
]
