"""Sorts checked arrays of any strides into given outputs. Every interface ends here."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from lanesort import _core
from lanesort._frameworks.base import Array, Framework


def sort_into(
    framework: Framework,
    keys: Array,
    axis: int,
    flags: int,
    values: Array | None,
    indices: Array | None,
    payloads: tuple[Array, ...] = (),
    payload_outs: tuple[Array, ...] = (),
    offsets: Array | None = None,
    check: bool = True,
    threads: int = 0,
    before_copies: Callable[[], None] | None = None,
) -> None:
    status = framework.new_word(keys) if check and offsets is not None else None
    key_type = framework.key_type(keys)

    if framework.is_byte_swapped(keys) or not framework.run(
        _core.sort,
        threads,
        keys,
        key_type,
        axis,
        flags,
        values,
        indices,
        payloads,
        payload_outs,
        offsets,
        status,
    ):
        if before_copies is not None:
            before_copies()
        outs = (values, indices, *payload_outs)
        _sort_copies(framework, threads, (key_type, axis, flags), (keys, *payloads), outs, offsets, status)

    if status is not None and framework.has_failed(status, keys):
        raise ValueError(f"offsets must never decrease, and must lie between 0 and {keys.shape[0]}")


def _sort_copies(
    framework: Framework,
    threads: int,
    how: tuple[int | None, int, int],
    inputs: tuple[Array, ...],
    outs: tuple[Array | None, ...],
    offsets: Array | None,
    status: Array | None,
) -> None:
    """Sort dense copies of the inputs: straight into `outs` if those are dense too, else by way of more."""
    keys, *payloads = map(framework.dense, inputs)
    segments = (None if offsets is None else framework.dense(offsets), status)

    def into(targets: tuple[Array | None, ...]) -> tuple[Any, ...]:
        return (_core.sort, threads, keys, *how, *targets[:2], tuple(payloads), targets[2:], *segments)

    if not any(map(framework.is_byte_swapped, inputs)) and framework.run(*into(outs)):
        return
    dtypes_from: tuple[Array, ...] = (keys, outs[1], *payloads)
    targets = tuple(
        None if out is None else framework.empty(keys, out.shape, like.dtype)
        for out, like in zip(outs, dtypes_from, strict=True)
    )
    framework.run_dense(*into(targets))
    for out, target in zip(outs, targets, strict=True):
        if out is not None:
            framework.copy_into(out, target)
