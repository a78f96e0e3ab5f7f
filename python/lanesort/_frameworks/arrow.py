"""Reads columns and tables through Arrow's PyCapsule interface, whichever library holds them."""

from __future__ import annotations

from typing import Any

import nanoarrow  # type: ignore[import-untyped, unused-ignore]
import numpy as np

from lanesort._frameworks.base import Array
from lanesort._frameworks.column import FOR_STRINGS, Column, decoded

# By format: the dtype that is stored, and the one that it means. A time of day is the time since midnight.
_UNITS = {"s": "s", "m": "ms", "u": "us", "n": "ns"}
_DTYPES = {
    **{code: (dtype, dtype) for code, dtype in zip("cCsSiIlLefg", "bBhHiIqQefd", strict=True)},
    **{f"ts{code}": ("i8", f"M8[{unit}]") for code, unit in _UNITS.items()},
    **{f"tD{code}": ("i8", f"m8[{unit}]") for code, unit in _UNITS.items()},
    **{f"tt{code}": ("i4" if code in "sm" else "i8", f"m8[{unit}]") for code, unit in _UNITS.items()},
    "tdD": ("i4", "M8[D]"),
    "tdm": ("i8", "M8[ms]"),
    "b": ("?", "?"),
    "n": ("?", "?"),
}
_STRINGS = ("u", "U", "vu", "z", "Z", "vz")
_TABLE = "+s"
_ORDERED = 1

# A chunk, and the part of it that counts.
_Part = tuple[Any, slice]


def read(given: Any, name: str) -> Column | list[Column] | None:
    """A column, a table's columns, or None for a column of another type. It uses up a reader's stream."""
    stream = nanoarrow.c_array_stream(given)
    schema = stream.get_schema()
    if schema.format != _TABLE:
        return _read_column(schema, [(chunk, slice(None)) for chunk in stream], name)
    batches = list(stream)
    if any(batch.null_count and _nulls(batch) is not None for batch in batches):
        raise TypeError(f"{name} has rows that are null as a whole: pass a list of its fields")
    columns = []
    for number, field in enumerate(schema.children):
        parts = [(each.child(number), slice(each.offset, each.offset + len(each))) for each in batches]
        column = _read_column(field, parts, f"column {field.name!r}")
        if column is None:
            raise TypeError(
                f"column {field.name!r} has Arrow's format {field.format!r}: cast it to a plain number"
            )
        columns.append(column)
    return columns


def _dtypes(schema: Any) -> tuple[str, str] | None:
    """An extension type need not sort as its storage does."""
    is_extension = any(key == b"ARROW:extension:name" for key in schema.metadata or ())
    return None if is_extension else _DTYPES.get(schema.format.partition(":")[0])


def _read_column(schema: Any, parts: list[_Part], name: str) -> Column | None:
    values = schema.dictionary or schema
    is_ordered = schema.dictionary is not None and schema.flags & _ORDERED
    if values.format in _STRINGS and not is_ordered:
        raise TypeError(f"{name} holds strings. {FOR_STRINGS}")
    if not is_ordered and _dtypes(values) is None:
        return None
    if not parts:
        parts = [(nanoarrow.c_array([], schema), slice(None))]
    chunks = [_read_chunk(schema, chunk)[part] for chunk, part in parts]
    chunks = [each for each in chunks if each.keys.size] or chunks[:1]
    if not is_ordered:
        chunks = list(map(decoded, chunks))
    elif not all(_are_same(each.labels, chunks[0].labels) for each in chunks[1:]):
        raise TypeError(f"{name} has chunks whose ordered dictionaries differ: unify them first")
    if len(chunks) == 1:
        return chunks[0]
    nulls = [np.zeros(each.shape, bool) if each.nulls is None else each.nulls for each in chunks]
    return Column(np.concatenate([each.keys for each in chunks]), np.concatenate(nulls), chunks[0].labels)


def _are_same(first: Array, second: Array) -> bool:
    return bool(np.array_equal(first, second, equal_nan=not first.dtype.hasobject))


def _read_chunk(schema: Any, chunk: Any) -> Column:
    dtypes = _dtypes(schema)
    if dtypes is None:  # the labels of an ordered dictionary, which are only returned
        return Column(np.fromiter(nanoarrow.Array(chunk).iter_py(), object, len(chunk)), _nulls(chunk))
    nulls: Array | None
    if schema.format == "n" or not len(chunk):
        keys, nulls = np.zeros(len(chunk), dtypes[1]), np.ones(len(chunk), bool)
    elif schema.format == "b":
        keys, nulls = _bits(chunk, 1), _nulls(chunk)
    else:
        stored = np.frombuffer(chunk.view().buffer(1), dtypes[0])[chunk.offset : chunk.offset + len(chunk)]
        is_widened = stored.itemsize < np.dtype(dtypes[1]).itemsize
        keys, nulls = stored.astype(dtypes[1]) if is_widened else stored.view(dtypes[1]), _nulls(chunk)
    if schema.dictionary is None:
        return Column(keys, nulls)
    labels = _read_chunk(schema.dictionary, chunk.dictionary)
    if labels.nulls is not None and labels.nulls.size:
        nulls = labels.nulls.take(keys, mode="clip") | (False if nulls is None else nulls)
    return Column(keys, nulls, labels.keys)


def _nulls(chunk: Any) -> Array | None:
    return ~_bits(chunk, 0) if chunk.view().null_count else None


def _bits(chunk: Any, buffer: int) -> Array:
    first, skipped = divmod(chunk.offset, 8)
    data = np.frombuffer(chunk.view().buffer(buffer), np.uint8)[first:]
    return np.unpackbits(data, count=skipped + len(chunk), bitorder="little")[skipped:].view(bool)
