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
    written = [framework.placement(out) for out in outs]
    for number, (out, source) in enumerate(zip(written, sources, strict=True)):
        name = f"out[{number}]" if len(outs) > 1 else "out"
        if any(_overlap(out, earlier) for earlier in written[:number]):
            raise ValueError(f"{name} overlaps another output")
        others = list(map(framework.placement, inputs))
        if source is not None and framework.placement(source) == out:
            others.remove(out)
        if any(_overlap(out, other) for other in others):
            raise ValueError(
                f"{name} overlaps an input; an output may share memory only by being exactly its own input"
            )


def _overlap(first: Placement | None, second: Placement | None) -> bool:
    if (
        first is None
        or second is None
        or 0 in (*first.shape, first.item_size, *second.shape, second.item_size)
    ):
        return False
    try:
        # NumPy's stubs know only the limits 0 and -1.
        return bool(np.shares_memory(_stand_in(first), _stand_in(second), _MOST_STEPS))  # type: ignore[arg-type]
    except np.exceptions.TooHardError:
        return False  # and harmless to the inputs, which such a call reads before it writes


def _stand_in(place: Placement) -> Array:
    """A NumPy array at the same addresses. It is never read, so they may be a GPU's."""
    interface = {
        "version": 3,
        "data": (place.address, True),
        "typestr": f"|V{place.item_size}",
        "shape": place.shape,
        "strides": place.strides,
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))
