"""torch's sort, topk, unique, median and their kin, served by lanesort. Importing it patches nothing.

>>> import torch
>>> import lanesort.torch
>>> lanesort.torch.sort(torch.tensor([3, 1, 2])).indices
tensor([1, 2, 0])

enable() routes torch's own operators through lanesort, so that unchanged code uses it.
"""

from lanesort.torch import _lexsort, _stored  # noqa: F401 (they register operators that exported programs hold)
from lanesort.torch._filter import LogitsFilter
from lanesort.torch._kth import kthvalue, median, mode, nanmedian
from lanesort.torch._quantile import nanquantile, quantile
from lanesort.torch._redirect import Redirect
from lanesort.torch._routing import Routing, Stats, disable, enable, is_enabled, stats
from lanesort.torch._sort import argsort, sort
from lanesort.torch._topk import topk
from lanesort.torch._unique import unique, unique_consecutive

__all__ = [
    "LogitsFilter",
    "Redirect",
    "Routing",
    "Stats",
    "argsort",
    "disable",
    "enable",
    "is_enabled",
    "kthvalue",
    "median",
    "mode",
    "nanmedian",
    "nanquantile",
    "quantile",
    "sort",
    "stats",
    "topk",
    "unique",
    "unique_consecutive",
]
