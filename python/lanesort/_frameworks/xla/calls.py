"""What the operations share: making a call, checking it, and differentiating it.

The calls have no derivatives. Where JAX needs them, the values are gathered by the indices instead, which
gives every mode and order of differentiation at once.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from lanesort import _core
from lanesort._frameworks.base import Array, require_version

require_version("JAX", jax.__version__, "0.6.2")

# A result's shape and dtype, or None if it is not wanted.
Wanted = tuple[tuple[int, ...], Any] | None

STATUS = ((), np.uint32)


def _register() -> None:
    for name, addresses in _core.xla_handlers().items():
        for platform, address in zip(("cpu", "CUDA"), addresses, strict=True):
            handler = jax.ffi.pycapsule(ctypes.c_void_p(address))  # type: ignore[no-untyped-call]
            jax.ffi.register_ffi_target(f"lanesort_{name}", handler, platform)


_register()


def call(
    name: str,
    flags: int,
    threads: int,
    options: Sequence[int],
    operands: Sequence[Array | None],
    results: Sequence[Wanted],
    takes_batches: bool,
) -> list[Array]:
    """Runs an operation of extension/xla/operations.c, which lists what each takes.

    Args:
        takes_batches: The operation can take vmap's dimension in front of all others. Otherwise vmap loops.
    """
    given = [each for each in operands if each is not None]
    # Under shard_map, the type of a result must say that it varies across devices wherever an operand does.
    like_all = sum(jnp.zeros_like(each, np.int32, shape=()) for each in given)
    types = [jax.typeof(jnp.broadcast_to(like_all, each[0]).astype(each[1])) for each in results if each]
    absent = [sum((each is None) << i for i, each in enumerate(buffers)) for buffers in (operands, results)]
    method = "broadcast_all" if takes_batches else "sequential"
    function = jax.ffi.ffi_call(f"lanesort_{name}", types, vmap_method=method)
    integers = np.array([flags, threads, *absent, *options], np.int64)
    made = iter(function(*map(jax.lax.stop_gradient, given), options=integers))
    return [next(made) if each else None for each in results]


def differentiable(run: Callable[..., Any], by_gathering: Callable[..., Any], *arrays: Any) -> Any:
    """Two functions with the same results, of which JAX can differentiate the second."""
    function = jax.custom_jvp(run)
    function.defjvp(partial(jax.jvp, by_gathering))
    return function(*arrays)


def gather(source: Array, axis: int, indices: Array) -> Array:
    """Gives 0 where the index is -1. Any dimensions of `source` beyond those of `indices` move whole."""
    indices = indices.reshape(indices.shape + (1,) * (source.ndim - indices.ndim))
    sharding = jax.typeof(source).sharding
    if any(sharding.spec):  # explicit axes, along which JAX gathers only when told to
        source = jax.sharding.reshard(source, sharding.update(spec=()))  # type: ignore[no-untyped-call]
    if source.shape[axis] == 0:
        return jnp.zeros_like(
            source, shape=(*source.shape[:axis], indices.shape[axis], *source.shape[axis + 1 :])
        )
    return jnp.where(indices < 0, jnp.zeros((), source.dtype), jnp.take_along_axis(source, indices, axis))


def checked(run: Callable[[bool], Sequence[Array]], flags: int, complaint: str) -> list[Array]:
    """Waits for the verdict on a call's offsets, lengths or group keys, where its results are concrete.

    Otherwise the call gets no status to report to, so it fails when it runs.

    Args:
        run: Returns the status if it is told to, and then the results.
    """
    if flags & _core.UNCHECKED:
        return list(run(False)[1:])
    try:
        status, *results = run(True)
        if isinstance(status, jax.core.Tracer):
            return list(run(False)[1:])
        if status.item():
            raise ValueError(complaint)
    except jax.errors.JaxRuntimeError as error:
        if "INVALID_ARGUMENT: lanesort" not in str(error):
            raise
        raise ValueError(str(error).partition("INVALID_ARGUMENT: ")[2]) from None
    return results


def has_64_bits() -> bool:
    return bool(jax.dtypes.canonicalize_dtype(np.int64).itemsize == 8)


def as_options(numbers: Any, dtype: Any) -> list[int]:
    """Integers that hold the bytes of an array of these numbers."""
    data = np.array(numbers, dtype).tobytes()
    return [int(each) for each in np.frombuffer(data + bytes(-len(data) % 8), np.int64)]


def index_dtype(flags: int) -> Any:
    return np.int32 if flags & _core.INT32_INDICES else np.int64
