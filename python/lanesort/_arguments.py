"""Checks of the arguments that the array functions share."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import ndarray

from lanesort import _core
from lanesort._frameworks import framework_of
from lanesort._frameworks.base import Array, Framework
from lanesort._frameworks.column import FOR_STRINGS, Column, is_time
from lanesort._frameworks.cuda import current_gpu
from lanesort._frameworks.numpy import NUMPY, NumPy

INDEX_TYPES = ("int32", "int64")


def read_keys(framework: Framework, given: Any, name: str) -> Array:
    """Host keys that the library cannot take as they are come back as a Column."""
    if type(given) is not ndarray and type(framework) is NumPy:
        keys = framework.adopt_column(given, name)
    else:
        keys = framework.adopt(given, name)
    kind = framework.dtype_name(keys)
    if kind in _core.KEY_TYPES or (type(keys) is Column and keys.labels is not None):
        return keys
    if type(framework) is NumPy and is_time(keys):
        return keys if type(keys) is Column else Column(keys)
    if kind.startswith(("str", "bytes")):
        raise TypeError(f"{name} has dtype {kind}, which holds strings. {FOR_STRINGS}")
    raise TypeError(
        f"{name} has dtype {kind}, but lanesort sorts only {', '.join(_core.KEY_TYPES)}, "
        "and on the host dates and durations"
    )


def read_array(framework: Framework, given: Any, name: str) -> Array:
    """A further array, which must be of the keys' kind."""
    check_kind(framework, given, name)
    return framework.adopt(given, name)


def read_payload(framework: Framework, given: Any, name: str) -> Array:
    check_kind(framework, given, name)
    if type(given) is not ndarray and type(framework) is NumPy:
        return framework.adopt_column(given, name)
    return framework.adopt(given, name)


def read_axis(framework: Framework, keys: Array, axis: int) -> int:
    ndim = keys.ndim or int(framework.sorts_scalars)
    if type(axis) is not int:
        axis = _read_integer(axis, "axis")
    if not -ndim <= axis < ndim:
        raise np.exceptions.AxisError(axis, keys.ndim)
    return axis + ndim if axis < 0 else axis


def read_count(given: Any, name: str) -> int:
    count = given if isinstance(given, int) else _read_integer(given, name)
    if not 0 <= count < 1 << 62:
        raise ValueError(f"{name} is {count}, which is {'negative' if count < 0 else 'too large'}")
    return int(count) if isinstance(count, bool) else count


def read_threads(threads: int | None) -> int:
    if threads is None:
        return 0
    count = _read_integer(threads, "threads")
    if count < 1:
        raise ValueError(f"threads is {count}, but must be at least 1")
    return min(count, 1 << 30)  # the extension takes only what C can hold


def read_device(framework: Framework, device: str | None, memory_limit: int | None = None) -> Framework:
    """The framework that runs the call where it is asked to."""
    if device is None:
        if memory_limit is not None:
            raise ValueError("memory_limit bounds the GPU memory for a NumPy array, and needs device='cuda'")
        return framework
    if framework.name != NUMPY.name:
        raise ValueError(f"device is only for NumPy arrays: {framework.name} arrays are used where they lie")
    if memory_limit is not None and read_count(memory_limit, "memory_limit") == 0:
        raise ValueError("memory_limit is 0: leave it out to use what is free")
    if str(device) == "cpu":
        return framework
    gpu = re.fullmatch("cuda(?::([0-9]{1,9}))?", str(device))
    if gpu is None:
        raise ValueError(f"device is {device!r}, but must be 'cpu', 'cuda' or 'cuda:N'")
    return NumPy(
        framework.hand_back, gpu=int(gpu[1]) if gpu[1] else current_gpu(), memory_limit=int(memory_limit or 0)
    )


def read_index_dtype(framework: Framework, given: Any) -> int:
    """Returns its flag."""
    if given is None:
        return framework.index_flag(None)
    name = str(given).removeprefix("torch.")
    if name not in INDEX_TYPES and isinstance(given, (type, np.dtype)):
        name = np.dtype(given).name
    if name not in INDEX_TYPES:
        raise ValueError(f"index_dtype is {name}, but must be int32 or int64")
    return framework.index_flag(name)


def read_positions(framework: Framework, keys: Array, given: Any, name: str) -> Array:
    """Integers that go with the keys. A list or a NumPy array is copied to their device."""
    if framework_of(given).name == NUMPY.name:
        positions = framework.from_host(keys, given, name)
    else:
        positions = read_array(framework, given, name)
    if framework.dtype_name(positions) not in INDEX_TYPES and 0 not in positions.shape:
        raise TypeError(f"{name} has dtype {framework.dtype_name(positions)}, but must be int32 or int64")
    return positions


def read_offsets(framework: Framework, keys: Array, given: Any) -> Array:
    if keys.ndim != 1:
        raise ValueError(f"offsets need one-dimensional keys, but these have shape {tuple(keys.shape)}")
    offsets = read_positions(framework, keys, given, "offsets")
    if offsets.ndim != 1 or offsets.shape[0] == 0:
        raise ValueError(f"offsets has shape {tuple(offsets.shape)}, but must be a list of at least one")
    return offsets


def complaint_about_offsets(keys: Array) -> str:
    return f"offsets must never decrease, and must lie between 0 and {keys.shape[0]}"


def read_out(framework: Framework, given: Any, name: str, like: Array, dtypes: Sequence[str] = ()) -> Array:
    """An output with the shape of `like`, and its dtype unless `dtypes` names others."""
    check_kind(framework, given, name)
    out = framework.adopt_out(given, name)
    if out.shape != like.shape:
        raise ValueError(f"{name} has shape {tuple(out.shape)}, but the result has {tuple(like.shape)}")
    if dtypes:
        if framework.dtype_name(out) not in dtypes or framework.is_byte_swapped(out):
            raise TypeError(f"{name} has dtype {out.dtype}, but must be {' or '.join(dtypes)}")
    elif out.dtype != like.dtype:
        raise TypeError(f"{name} has dtype {out.dtype}, but the result has {like.dtype}")
    return out


def check_out_tuple(out: object, count: int) -> None:
    if not isinstance(out, (tuple, list)) or len(out) != count:
        raise TypeError(f"out must be a tuple of {count} arrays, one for each result")
    if any(out[i] is earlier for i in range(count) for earlier in out[:i]):
        raise ValueError("out holds the same array twice")


def check_kind(framework: Framework, given: Any, name: str) -> None:
    if framework_of(given).name != framework.name:
        raise TypeError(f"{name} has type {type(given).__name__}, but the keys are a {framework.name} array")


def _read_integer(given: Any, name: str) -> int:
    return given if type(given) is int else framework_of(given).read_integer(given, name)
