"""Orders rows by checked columns of any strides. Every interface ends here."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from lanesort import _core
from lanesort._frameworks.base import Array, Framework


def order_rows(
    framework: Framework, columns: Sequence[Array], flags: Sequence[int], index_dtype: Any, threads: int
) -> Array:
    """The first column leads."""
    first = columns[0]
    indices = framework.empty(first, first.shape, index_dtype)
    how = (tuple(map(framework.key_type, columns)), tuple(flags), indices)
    if any(map(framework.is_byte_swapped, columns)) or not framework.run(
        _core.lexsort, threads, first, tuple(columns), *how
    ):
        copies = tuple(map(framework.dense, columns))
        framework.run_dense(_core.lexsort, threads, copies[0], copies, *how)
    return indices
