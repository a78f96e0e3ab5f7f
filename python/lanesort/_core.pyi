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

def sort(
    reader: object,
    scratch: Callable[[Any, int], Any],
    stream: int,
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
    the shapes, the types and the axis; the module checks devices, strides and overlap.
    """
