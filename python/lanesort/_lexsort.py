"""lexsort."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from lanesort import _arguments as arguments
from lanesort import _core
from lanesort._frameworks import framework_of
from lanesort._frameworks.base import Array, Framework, must_fit, retried_without_cache
from lanesort._frameworks.conversion import read_columns
from lanesort._frameworks.numpy import NUMPY


def lexsort(
    columns: Any,
    /,
    *,
    descending: bool | Sequence[bool] = False,
    nan_largest: bool = False,
    index_dtype: Any = None,
    threads: int | None = None,
    device: str | None = None,
) -> Array:
    """The positions that sort rows by several columns. As in NumPy, the last column leads.

    Args:
        columns: An iterable of one-dimensional arrays of one length and any key types, a table of
            pandas, polars or Arrow, or a two-dimensional array that has a column in each of its rows.
        descending: One flag for all columns, or one for each. Rows that tie keep their input order.
        nan_largest: Put NaNs first in descending columns. Otherwise they always come last.
        index_dtype: int64 (the default) or int32.
        threads: The most CPU threads to use.
        device: For NumPy arrays: "cuda" or "cuda:N" copies them to that GPU, where they must fit, and back.

    >>> price, shop = [2.5, 9.0, 4.0, 1.0], [1, 0, 1, 0]
    >>> lexsort([price, shop], descending=[True, False])
    array([1, 3, 2, 0])
    """
    if type(columns) in (list, tuple) and columns and type(descending) in (bool, list, tuple):
        framework = arguments.read_device(framework_of(columns[0]), device)
        flags = arguments.read_index_dtype(framework, index_dtype)
        rows = tuple(columns[::-1]), _read_orders(descending, nan_largest, len(columns))[::-1]
        if done := framework.in_one_step(_core.lexsort, columns[-1], flags, threads, *rows):
            return done[0]

    framework, keys = _read_columns(columns)
    framework = arguments.read_device(framework, device)
    orders = _read_orders(descending, nan_largest, len(keys))
    how = (arguments.read_index_dtype(framework, index_dtype), arguments.read_threads(threads))
    if framework.is_traced(*keys):
        indices = framework.traced_lexsort(keys[::-1], *how, orders[::-1])
    else:
        indices = run_lexsort(framework, keys[-1], *how, tuple(keys[::-1]), orders[::-1])
    return indices if framework.hand_back is None else framework.hand_back(indices)


def _read_columns(given: Any) -> tuple[Framework, list[Array]]:
    framework = None
    if type(given) not in (list, tuple):
        framework = framework_of(given)
        if framework is NUMPY and (found := read_columns(given, "columns")) is not None:
            given = found
        if framework is NUMPY and hasattr(given, "__iter__") and not hasattr(given, "shape"):
            framework, given = None, list(given)  # as one array, they would be rounded to a common type
        else:
            matrix = arguments.read_keys(framework, given, "columns")
            if matrix.ndim != 2:
                raise ValueError(
                    f"columns has shape {tuple(matrix.shape)}, but must be a list or two-dimensional"
                )
            given = [matrix[i] for i in range(matrix.shape[0])]
    if len(given) == 0:
        raise ValueError("columns is empty, but lexsort needs at least one")
    framework = framework or framework_of(given[0])
    columns: list[Array] = []
    for number, each in enumerate(given):
        name = f"column {number}"
        arguments.check_kind(framework, each, name)
        column = arguments.read_keys(framework, each, name)
        if column.ndim != 1:
            raise ValueError(f"{name} has shape {tuple(column.shape)}, but must be one-dimensional")
        if columns and column.shape != columns[0].shape:
            raise ValueError(f"{name} has {column.shape[0]} keys, but column 0 has {columns[0].shape[0]}")
        columns.append(column)
    return framework, columns


def _read_orders(descending: Any, nan_largest: bool, count: int) -> tuple[int, ...]:
    """Each column's flags."""
    is_shared = not hasattr(descending, "__iter__") or getattr(descending, "ndim", 1) == 0
    directions = [descending] * count if is_shared else list(descending)
    if len(directions) != count:
        raise ValueError(f"descending has {len(directions)} flags, but there are {count} columns")
    for_nans = _core.NAN_LARGEST if nan_largest else 0
    return tuple([for_nans + (_core.DESCENDING if each else 0) for each in directions])


@retried_without_cache
def run_lexsort(
    framework: Framework,
    keys: Array,
    flags: int,
    threads: int,
    columns: tuple[Array, ...],
    orders: tuple[int, ...],
) -> Array:
    """Orders rows by checked columns of any strides. The first leads, and is `keys` too."""
    if results := _core.lexsort(framework.hooks, keys, flags, threads, columns, orders):
        return results[0]
    copies = tuple(map(framework.dense, columns))
    return must_fit(_core.lexsort(framework.hooks, copies[0], flags, threads, copies, orders))[0]
