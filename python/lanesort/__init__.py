"""Exact, stable sorting on NVIDIA GPUs and on the CPU.

Arrays of NumPy, PyTorch, CuPy and JAX are sorted where they lie, and come back as the same kind.

>>> import lanesort
>>> lanesort.sort([3, 1, 2])
array([1, 2, 3])

lanesort.torch has torch's own signatures, and can route torch's operators through lanesort.
"""

from lanesort._core import VERSION as __version__
from lanesort._sort import SortResult, argsort, sort, sort_by_key

__all__ = ["SortResult", "__version__", "argsort", "sort", "sort_by_key"]
