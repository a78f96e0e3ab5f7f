"""Exact, stable sorting on NVIDIA GPUs and on the CPU.

Arrays of NumPy, PyTorch, CuPy and JAX are sorted where they lie, and come back as the same kind.

>>> import lanesort
>>> lanesort.sort([3, 1, 2])
array([1, 2, 3])

lanesort.torch has torch's own signatures, and can route torch's operators through lanesort.
"""

from lanesort._core import VERSION as __version__
from lanesort._info import GpuInfo, Info, info
from lanesort._lexsort import lexsort
from lanesort._sort import SortResult, argsort, sort, sort_by_key
from lanesort._top_k import TopKResult, top_k
from lanesort._unique import Groups, group_by, unique

__all__ = [
    "GpuInfo",
    "Groups",
    "Info",
    "SortResult",
    "TopKResult",
    "__version__",
    "argsort",
    "group_by",
    "info",
    "lexsort",
    "sort",
    "sort_by_key",
    "top_k",
    "unique",
]
