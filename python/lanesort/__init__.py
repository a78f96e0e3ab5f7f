"""Exact, stable sorting on NVIDIA GPUs and on the CPU.

Arrays of NumPy, PyTorch, CuPy and JAX are sorted where they lie, and come back as the same kind.

>>> import lanesort
>>> lanesort.sort([3, 1, 2])
array([1, 2, 3])

lanesort.torch has torch's own signatures, and can route torch's operators through lanesort.
"""

from lanesort._core import VERSION as __version__
from lanesort._filter import filter_logits
from lanesort._info import GpuInfo, Info, info
from lanesort._kth import KthResult, kth
from lanesort._lexsort import lexsort
from lanesort._quantile import median, nanmedian, nanquantile, quantile
from lanesort._sort import SortResult, argsort, sort, sort_by_key
from lanesort._top_k import TopKResult, top_k
from lanesort._unique import Groups, group_by, unique

__all__ = [
    "GpuInfo",
    "Groups",
    "Info",
    "KthResult",
    "SortResult",
    "TopKResult",
    "__version__",
    "argsort",
    "filter_logits",
    "group_by",
    "info",
    "kth",
    "lexsort",
    "median",
    "nanmedian",
    "nanquantile",
    "quantile",
    "sort",
    "sort_by_key",
    "top_k",
    "unique",
]
