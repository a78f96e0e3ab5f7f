"""Refuses outputs that overlap other arrays, in the calls where the library sees only copies of them."""

from __future__ import annotations

from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np

from lanesort._frameworks.base import Array, Framework, Placement

# The exact test can take exponential time. Views made by slicing and transposing need a few steps.
_MOST_STEPS = 1 << 20


def refuse_overlaps(
    framework: Framework, outs: Sequence[Array], sources: Sequence[Array | None], inputs: Sequence[Array]
) -> None:
    """Raises ValueError unless each output is apart from every other array, or exactly its source.

    Args:
        sources: For each output, the input that it reorders, or None.
    """
    written = [_place(framework, out) for out in outs]
    for number, (out, source) in enumerate(zip(written, sources, strict=True)):
        name = f"out[{number}]" if len(outs) > 1 else "out"
        if out is not None and 0 in out[3]:
            raise ValueError(f"{name} overlaps itself, as a broadcast array does")
        if any(_overlap(out, earlier) for earlier in written[:number]):
            raise ValueError(f"{name} overlaps another output")
        others = [_place(framework, each) for each in inputs]
        if source is not None and _place(framework, source) == out:
            others.remove(out)
        if any(_overlap(out, other) for other in others):
            rule = "" if source is None else "; it may share memory only by being exactly its own input"
            raise ValueError(f"{name} overlaps an input{rule}")


def _place(framework: Framework, array: Array) -> Placement | None:
    """None if the array has no bytes, or their addresses are unknown."""
    place = framework.placement(array)
    if place is None or 0 in (place[1], *place[2]):
        return None
    address, item_size, shape, strides = place
    # The stride of a dimension with one element means nothing, so it must not tell two arrays apart.
    steps = tuple(stride if size > 1 else item_size for size, stride in zip(shape, strides, strict=True))
    return address, item_size, shape, steps


def _overlap(first: Placement | None, second: Placement | None) -> bool:
    if first is None or second is None:
        return False
    try:
        # NumPy's stubs know only the limits 0 and -1.
        return bool(np.shares_memory(_stand_in(*first), _stand_in(*second), _MOST_STEPS))  # type: ignore[arg-type]
    except np.exceptions.TooHardError:
        return True


def _stand_in(address: int, item_size: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> Array:
    """A NumPy array at the same addresses. It is never read, so they may be a GPU's."""
    interface = {"data": (address, True), "typestr": f"|V{item_size}", "shape": shape, "strides": strides}
    return np.asarray(SimpleNamespace(__array_interface__={"version": 3, **interface}))
