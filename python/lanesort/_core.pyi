from collections.abc import Callable
from typing import Any

VERSION: str
HAS_CUDA: int
KEY_TYPES: dict[str, int]

DESCENDING: int
NAN_LARGEST: int
UNSTABLE: int
BITONIC: int
RADIX: int

NANS_APART: int
UNPADDED: int
CONSECUTIVE: int
NUMBERED: int

def sort(
    reader: object,
    scratch: Callable[[Any, int], Any],
    place: int | tuple[int, int],
    threads: int,
    keys: Any,
    key_type: int,
    axis: int,
    flags: int,
    values: Any | None,
    indices: Any | None,
    payloads: tuple[Any, ...],
    payload_outs: tuple[Any, ...],
    offsets: Any | None,
    status: Any | None,
    /,
) -> bool:
    """Sort into the given outputs. Returns False, with nothing written, if strides or alignment forbid it.

    Every operation starts with the same five arguments, which Framework.run supplies. The caller has checked
    the shapes, the types and the axis; the module checks devices, strides and overlap. `place` is the stream
    for device arrays. For host arrays it is 0, or a GPU's ordinal and a limit on its memory. A `status` or
    `count` is an array, or the address of memory that the GPU can write.
    """

def lexsort(
    reader: object,
    scratch: Callable[[Any, int], Any],
    place: int | tuple[int, int],
    threads: int,
    keys: Any,
    columns: tuple[Any, ...],
    key_types: tuple[int, ...],
    flags: tuple[int, ...],
    indices: Any,
    /,
) -> bool:
    """The first column leads, and is `keys` too. `indices` is dense."""

def unique(
    reader: object,
    scratch: Callable[[Any, int], Any],
    place: int | tuple[int, int],
    threads: int,
    keys: Any,
    key_type: int,
    flags: int,
    capacity: int,
    count: Any,
    status: Any | None,
    values: Any | None,
    first_indices: Any | None,
    inverse: Any | None,
    counts: Any | None,
    order: Any | None,
    offsets: Any | None,
    /,
) -> bool:
    """Group the keys of a vector or the rows of a matrix. The outputs are dense, and `count` has 8 bytes."""

def top_k(
    reader: object,
    scratch: Callable[[Any, int], Any],
    place: int | tuple[int, int],
    threads: int,
    keys: Any,
    key_type: int,
    axis: int,
    flags: int,
    k: int,
    values: Any,
    indices: Any,
    lengths: Any | None,
    status: Any | None,
    /,
) -> bool:
    """The outputs have elements. `lengths` has the keys' shape, with 1 along the axis."""

def anew(
    tools: tuple[object, ...] | None, keys: Any, axis: Any, descending: Any, k: Any = ..., /
) -> tuple[Any, Any] | None:
    """New values and int64 indices: the sort, or with `k` its front. NaNs are the largest keys.

    Returns None, for the caller to go the general way, unless the keys are dense, the last dimension fastest,
    on the CPU or the current GPU, and the other arguments are valid and plain. anew.c lists the `tools`.
    """
