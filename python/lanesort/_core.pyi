"""The extension. Every operation starts with a framework's Hooks, the keys, flags, and a number of threads.

An operation returns None, with nothing written, unless the library can take the arguments as they are: keys
of its types, an axis and a k that are ints in range, and strides and alignment that need no copy. So a common
call can come here first, and be checked and explained in Python only if it has to.

The extension checks every array's type and device. The caller checks the shapes of the further arrays.
A `status` or `count` is an array of eight bytes, or the address of memory that the GPU can write.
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

NANS_APART: int
UNPADDED: int
CONSECUTIVE: int
NUMBERED: int

SKIP_NANS: int
HIGHER: int
NEAREST: int
BOTH: int
FLOAT32_QUANTILES: int

UNCHECKED: int
INT32_INDICES: int

class UnusableGpu(RuntimeError):
    """There is no such GPU, its driver is too old, or this build has no code for it."""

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
    threads: int,
    axis: int,
    values: Any,
    indices: Any,
    payloads: tuple[Any, ...] = (),
    payload_outs: tuple[Any, ...] = (),
    offsets: Any = None,
    status: Any = None,
    /,
) -> tuple[Any, Any] | None:
    """Returns the values and the indices. Each is given as an array to write, True for a new one, or None."""

def top_k(
    hooks: tuple[Any, ...],
    keys: Any,
    flags: int,
    threads: int,
    axis: int,
    k: int,
    values: Any,
    indices: Any,
    lengths: Any = None,
    status: Any = None,
    /,
) -> tuple[Any, Any] | None:
    """As sort. New results are dense. `lengths` has the keys' shape, with 1 along the axis."""

def kth(
    hooks: tuple[Any, ...],
    keys: Any,
    flags: int,
    threads: int,
    axis: int,
    places: Any,
    values: Any,
    indices: Any,
    weights: Any,
    offsets: Any,
    status: Any,
    /,
) -> bool | None:
    """The outputs are new and dense, or None.

    `places` is a tuple of ints or of floats, or a vector, or an array that has the weights' shape, or None
    for the commonest key.
    """

def filter_logits(
    hooks: tuple[Any, ...],
    logits: Any,
    flags: int,
    threads: int,
    out: Any,
    top_k: Any,
    top_p: Any,
    temperature: Any,
    status: Any,
    /,
) -> bool | None:
    """Each parameter is a number, which is 0 for the default, or a vector with one for each row."""

def lexsort(
    hooks: tuple[Any, ...],
    keys: Any,
    flags: int,
    threads: int,
    columns: tuple[Any, ...],
    column_flags: tuple[int, ...],
    indices: Any,
    /,
) -> bool | None:
    """The first column leads, and is `keys` too. `indices` is dense."""

def unique(
    hooks: tuple[Any, ...],
    keys: Any,
    flags: int,
    threads: int,
    capacity: int,
    count: Any,
    status: Any,
    *outs: Any,
) -> bool | None:
    """Groups the keys of a vector or the rows of a matrix.

    The outputs are the values, first indices, inverse, counts, order and offsets. Each is dense or None.
    """
