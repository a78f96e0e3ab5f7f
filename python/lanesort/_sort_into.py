"""Sorts checked arrays of any strides into given outputs. Every interface ends here."""

from __future__ import annotations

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
) -> None:
    status = None
    if offsets is not None and check and not framework.is_capturing(keys):
        status = framework.empty(keys, (1,), framework.dtype("int32"))
    how = (framework.key_type(keys), axis, flags)

    if framework.is_byte_swapped(keys) or not framework.run(
        _core.sort, threads, keys, *how, values, indices, payloads, payload_outs, offsets, status
    ):
        outs = (values, indices, *payload_outs)
        _sort_copies(framework, threads, how, (keys, *payloads), outs, offsets, status)

    if status is not None and status.item():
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

    def run(targets: tuple[Array | None, ...]) -> bool:
        arrays = (*targets[:2], tuple(payloads), targets[2:], *segments)
        return framework.run(_core.sort, threads, keys, *how, *arrays)

    if not any(map(framework.is_byte_swapped, inputs)) and run(outs):
        return
    dtypes_from: tuple[Array, ...] = (keys, outs[1], *payloads)
    targets = tuple(
        None if out is None else framework.empty(keys, out.shape, like.dtype)
        for out, like in zip(outs, dtypes_from)
    )
    if not run(targets):
        raise RuntimeError("lanesort: dense copies of these arrays still have unusable strides")
    for out, target in zip(outs, targets):
        if out is not None:
            framework.copy_into(out, target)
