"""filter_logits."""

from __future__ import annotations

import math
import numbers
from typing import Any

from lanesort import _arguments as arguments
from lanesort import _core
from lanesort._frameworks import framework_of
from lanesort._frameworks.base import Array, Framework, must_fit, retried_without_cache
from lanesort._frameworks.numpy import NUMPY

_LOGIT_TYPES = ("float32", "float16", "bfloat16")
_RULES = {"top_k": "be at least 1", "top_p": "lie between 0 and 1", "temperature": "be positive and finite"}

# The range of normal float32 numbers. The library reads 0 as "not given".
_LEAST, _GREATEST = 2.0**-126, (2 - 2.0**-23) * 2.0**127


def filter_logits(
    logits: Any,
    /,
    *,
    top_k: Any = None,
    top_p: Any = None,
    temperature: Any = None,
    out: Array | None = None,
    check: bool = True,
    threads: int | None = None,
) -> Array:
    """Set to -inf all of each row but the likeliest logits, for top-k and top-p sampling, without a sort.

    What stays is the shortest prefix of the stable descending sort that holds top_p of the mass of the first
    top_k, and at least one logit. NaNs count as the largest. If the largest is not finite, only its ties have
    mass. Each parameter is a number, or an array with one for each row.

    Args:
        logits: A NumPy, torch, CuPy or JAX array of float32, float16 or bfloat16. Its last axis is a row.
        top_k: The most logits that may stay, from 1.
        top_p: The share of the mass to keep, from 0 to 1.
        temperature: Divides the logits for their masses. Those that stay are returned as they were.
        out: An array to write, which may be `logits`.
        check: False skips the wait for the GPU's verdict on arrays of parameters. A bad one is then ignored.
        threads: The most CPU threads to use.

    >>> import numpy as np
    >>> filter_logits(np.float32([0, 3, 1, 2]), top_p=0.8)
    array([-inf,   3., -inf,   2.], dtype=float32)
    """
    framework = framework_of(logits)
    flags = 0 if check else _core.UNCHECKED
    given = (
        0 if top_k is None else _read_if_number(top_k, "top_k"),
        0.0 if top_p is None else _read_if_number(top_p, "top_p"),
        0.0 if temperature is None else _read_if_number(temperature, "temperature"),
    )
    if out is not True and (
        done := framework.in_one_step(
            _core.filter_logits, logits, flags, threads, True if out is None else out, *given
        )
    ):
        return done[0]

    logits = framework.adopt(logits, "logits")
    if framework.dtype_name(logits) not in _LOGIT_TYPES:
        raise TypeError(
            f"logits has dtype {framework.dtype_name(logits)}, but must be {' or '.join(_LOGIT_TYPES)}"
        )
    if logits.ndim == 0:
        raise ValueError("logits has no dimensions, but needs one for its rows to lie along")
    top_k, top_p, temperature = (
        _read_array(framework, logits, each, name) if is_array(each) else each
        for each, name in zip(given, _RULES, strict=True)
    )
    parameters = top_k, top_p, temperature
    if out is not None:
        target = arguments.read_out(framework, out, "out", logits)
    how = flags, arguments.read_threads(threads)
    if not framework.is_traced(logits, out, *(each for each in parameters if is_array(each))):
        result = run_filter(framework, logits, *how, parameters, None if out is None else target)
    elif out is None:
        result = framework.traced_filter(logits, *how, parameters)
    else:
        framework.copy_into(target, framework.traced_filter(logits, *how, parameters))
    if out is not None:
        framework.finish_writing(target)
        return out
    return result if framework.hand_back is None else framework.hand_back(result)


def is_array(parameter: Any) -> bool:
    return not isinstance(parameter, (int, float))


def _read_if_number(given: Any, name: str) -> Any:
    return _read_number(given, name) if not is_array(given) or isinstance(given, numbers.Real) else given


def _read_array(framework: Framework, logits: Array, given: Any, name: str) -> Array:
    """A vector with one parameter for each row."""
    if framework_of(given).name == NUMPY.name:
        array = NUMPY.adopt(given, name)
        if array.dtype.kind not in "iuf":
            raise TypeError(f"{name} has dtype {array.dtype}, but must hold real numbers")
        for number in (array.min(), array.max()) if array.size else ():
            _read_number(number.item(), name)
        given = framework.from_host(logits, array.astype("int64" if name == "top_k" else "float32"), name)
    if name == "top_k":
        array = arguments.read_positions(framework, logits, given, name)
    else:
        array = framework.convert(arguments.read_array(framework, given, name), framework.dtype("float32"))
    rows = tuple(logits.shape[:-1])
    if array.ndim == 0:
        array = framework.module.broadcast_to(array, rows)
    if tuple(array.shape) not in (rows, (*rows, 1)):
        raise ValueError(f"{name} has shape {tuple(array.shape)}, but the rows of logits have {rows}")
    return array.reshape(-1)


def _read_number(given: Any, name: str) -> int | float:
    if name == "top_k":
        count = given if isinstance(given, int) else NUMPY.read_integer(given, name)
        if count >= 1:
            return min(int(count), 1 << 62)
    elif 0 <= given <= 1 if name == "top_p" else 0 < given < math.inf:
        return min(max(float(given), _LEAST), _GREATEST)
    raise ValueError(f"{name} is {given}, but must {_RULES[name]}")


@retried_without_cache
def run_filter(
    framework: Framework,
    logits: Array,
    flags: int,
    threads: int,
    parameters: tuple[Any, Any, Any],
    out: Any = None,
) -> Array:
    """Filters a checked array of any strides, into `out` or a new dense array."""
    hooks, target = framework.hooks, True if out is None else out
    try:
        if results := _core.filter_logits(hooks, logits, flags, threads, target, *parameters):
            return results[0]
        dense, *copies = (framework.dense(each) if is_array(each) else each for each in (logits, *parameters))
        (result,) = must_fit(_core.filter_logits(hooks, dense, flags, threads, True, *copies))
    except _core.BadArray:
        raise ValueError(complaint(parameters)) from None
    if out is None:
        return framework.convert(result, logits.dtype)
    framework.copy_into(out, result)
    return out


def complaint(parameters: tuple[Any, Any, Any]) -> str:
    """The rules of the parameters that are arrays."""
    names = [name for name, each in zip(_RULES, parameters, strict=True) if is_array(each)]
    return "; ".join(f"{name} must {_RULES[name]}" for name in names)
