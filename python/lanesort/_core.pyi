"""The extension. Every operation starts with a framework's Hooks, the keys, flags, and a number of threads.

An operation returns a tuple of results, or None, with nothing written, unless the library can take the
arguments as they are: keys of its types, an axis and a k that are ints in range, further arrays of the right
shapes, and strides and alignment that need no copy. Threads that are None or 0 mean the framework's number.

With the flag AS_GIVEN the arguments are a user's, unchecked. Whatever is uncommon or wrong about them then
gives None too, so that Python prepares the call or explains the mistake only if it has to.
"""

from typing import Any

VERSION: str
TARGETS: str
KEY_TYPES: dict[str, int]

# The address of a C function that any thread may call to give up one reference to a Python object.
RELEASE_LATER: int

DESCENDING: int
NAN_LARGEST: int
UNSTABLE: int
BITONIC: int
RADIX: int

UNSORTED: int
SEGMENTED: int

NANS_APART: int
UNPADDED: int
CONSECUTIVE: int
NUMBERED: int

SKIP_NANS: int
HIGHER: int
NEAREST: int
BOTH: int
FLOAT32_QUANTILES: int
WITH_INDICES: int
WITH_WEIGHTS: int
WITHOUT_WAIT: int
DROPS_AXIS: int

UNCHECKED: int
INT32_INDICES: int
AS_GIVEN: int

class UnusableGpu(RuntimeError):
    """There is no such GPU, its driver is too old, or this build has no code for it."""

class BadArray(ValueError):
    """The GPU has found bad offsets, lengths, places, parameters or group numbers."""

def describe_gpus() -> tuple[tuple[Any, ...], ...]:
    """The fields of GpuInfo for each card."""

def read_dlpack(capsule: object, /) -> tuple[int, int, tuple[int, ...], tuple[int, ...], int, int, bool]:
    """A Placement, the GPU or -1, DLPack's code for the type, and whether the tensor is read-only."""

def to_dlpack(owner: object, description: tuple[Any, ...], type_code: int, is_versioned: bool, /) -> object:
    """A capsule that keeps `owner` alive. `description` is a Placement with the GPU or -1 added."""

def xla_handlers() -> dict[str, tuple[int, int]]:
    """For each operation, the addresses of the C functions that XLA calls on the CPU and on a GPU."""

def sort(
    hooks: tuple[Any, ...],
    keys: Any,
    flags: int,
    threads: int | None,
    axis: int,
    values: Any,
    indices: Any,
    payloads: tuple[Any, ...] = (),
    offsets: Any = None,
    payload_outs: tuple[Any, ...] | None = None,
    /,
) -> tuple[Any, ...] | None:
    """Returns the values, the indices and the payloads.

    Each of the first two is given as an array to write, True for a new one, or None.
    """

def top_k(
    hooks: tuple[Any, ...],
    keys: Any,
    flags: int,
    threads: int | None,
    axis: int,
    k: int,
    values: Any,
    indices: Any,
    limits: Any = None,
    fill: int | None = None,
    /,
) -> tuple[Any, Any] | None:
    """As sort. New results are dense. `fill` holds the bits of a key.

    With SEGMENTED, `limits` are offsets. Otherwise they are lengths, in the keys' shape without the axis or
    with 1 along it.
    """

def kth(
    hooks: tuple[Any, ...],
    keys: Any,
    flags: int,
    threads: int | None,
    axis: int,
    places: Any,
    offsets: Any = None,
    /,
) -> tuple[Any, Any, Any] | None:
    """Returns the values, and the indices and the weights or None, all dense.

    `places` is a tuple of ints or of floats, or a vector, or an array that the caller has found to have the
    weights' shape, or None for the commonest key.
    """

def filter_logits(
    hooks: tuple[Any, ...],
    logits: Any,
    flags: int,
    threads: int | None,
    out: Any,
    top_k: Any,
    top_p: Any,
    temperature: Any,
    /,
) -> tuple[Any] | None:
    """`out` may be True. Each parameter is a number, which is 0 for the default, or has one for each row."""

def lexsort(
    hooks: tuple[Any, ...],
    keys: Any,
    flags: int,
    threads: int | None,
    columns: tuple[Any, ...],
    column_flags: tuple[int, ...],
    /,
) -> tuple[Any] | None:
    """The first column leads, and is `keys` too."""

def unique(
    hooks: tuple[Any, ...],
    keys: Any,
    flags: int,
    threads: int | None,
    wanted: int,
    size: int | None,
    fills: bool = False,
    /,
) -> tuple[Any, ...] | None:
    """Groups the keys of a vector or the rows of a matrix; or with AS_GIVEN, all keys of any array.

    Returns the fields of Groups, of which those that are not `wanted` are None. Without `size`, `fills`
    makes the inverse and the counts empty arrays instead.
    """
