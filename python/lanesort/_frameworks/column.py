"""Host keys that the library cannot take as they are: dates, durations, nulls and ordered categories.

The library sorts plain numbers that stand in for them, and their values are then taken by the indices.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lanesort._frameworks.base import Array

FOR_STRINGS = "Sort strings by their dictionary codes, or as an ordered categorical"

_NAT = np.iinfo(np.int64).min


@dataclass(frozen=True)
class Column:
    """It has as much of an array's interface as the operations use before they run.

    Attributes:
        keys: Numbers, dates or durations; or with `labels`, the codes that order the categories.
        nulls: Where the keys mean nothing, in their shape.
    """

    keys: Array
    nulls: Array | None = None
    labels: Array | None = None

    @property
    def shape(self) -> Any:
        return self.keys.shape

    @property
    def ndim(self) -> Any:
        return self.keys.ndim

    @property
    def dtype(self) -> Any:
        return (self.keys if self.labels is None else self.labels).dtype

    @property
    def is_only_times(self) -> bool:
        return self.nulls is None and self.labels is None

    def reshape(self, shape: Any) -> Column:
        return self._rearranged(lambda array: array.reshape(shape))

    def transpose(self, order: Any) -> Column:
        return self._rearranged(lambda array: array.transpose(order))

    def __getitem__(self, place: Any) -> Column:
        return self._rearranged(lambda array: array[place])

    def _rearranged(self, change: Any) -> Column:
        return replace(self, keys=change(self.keys), nulls=None if self.nulls is None else change(self.nulls))

    def values(self) -> Array:
        """As an array, which is masked where there are nulls, unless its dtype has NaT to say so."""
        values = self.keys
        if self.labels is not None:
            values = (
                self.labels.take(values, mode="clip")
                if self.labels.size
                else np.zeros(self.shape, self.dtype)
            )
        if self.nulls is None:
            return values
        if values.dtype.kind in "mM":
            return np.where(self.nulls, np.array("NaT", values.dtype), values)
        return np.ma.masked_array(values, self.nulls)

    def take(self, axis: int, indices: Array) -> Array:
        """Gives 0 where the index is -1. Any dimensions beyond those of `indices` move whole."""
        indices = indices.reshape(indices.shape + (1,) * (self.ndim - indices.ndim))
        if self.shape[axis] == 0:
            return np.zeros((*self.shape[:axis], indices.shape[axis], *self.shape[axis + 1 :]), self.dtype)
        values = self._rearranged(lambda array: np.take_along_axis(array, indices, axis)).values()
        if indices.min(initial=0) < 0:
            values[np.broadcast_to(indices < 0, values.shape)] = np.zeros((), values.dtype)
        return values


def is_time(array: Array) -> bool:
    return bool(array.dtype.kind in "mM")


def ticks_of(times: Array) -> Array:
    """NaT is the least of them."""
    return times.astype(times.dtype.newbyteorder("="), copy=False).view(np.int64)


def is_nat(ticks: Array) -> Array:
    return ticks == _NAT


def plain_if_possible(column: Column) -> Array | Column:
    """Drops a mask that hides nothing, and the wrapping of keys that then need none."""
    if column.nulls is not None and column.nulls.any():
        return column
    return column.keys if column.labels is None else replace(column, nulls=None)


def decoded(column: Column) -> Column:
    """Categories that have no order of their own sort by their labels."""
    if column.labels is None:
        return column
    return Column(replace(column, nulls=None).values(), column.nulls)
