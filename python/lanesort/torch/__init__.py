"""torch's sort, topk and unique, served by lanesort. Importing this module patches nothing.

>>> import torch
>>> import lanesort.torch
>>> lanesort.torch.sort(torch.tensor([3, 1, 2])).indices
tensor([1, 2, 0])

enable() routes torch's own operators through lanesort, so that unchanged code uses it.
"""

from lanesort.torch import _lexsort, _stored  # noqa: F401 (they register operators that exported programs hold)
from lanesort.torch._routing import Routing, Stats, disable, enable, is_enabled, stats
from lanesort.torch._sort import argsort, sort
from lanesort.torch._topk import topk
from lanesort.torch._unique import unique, unique_consecutive

__all__ = [
    "Routing",
    "Stats",
    "argsort",
    "disable",
    "enable",
    "is_enabled",
    "sort",
    "stats",
    "topk",
    "unique",
    "unique_consecutive",
]
