"""What an operation needs from an array library."""

from __future__ import annotations

import functools
import operator
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple, TypeVar, cast

from lanesort import _core

Array = Any
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

# Where an array's elements lie: its address, item size, shape and strides, in bytes.
Placement = tuple[int, int, tuple[int, ...], tuple[int, ...]]

_LOW_HALF = (1 << 32) - 1


class Hooks(NamedTuple):
    """What the extension needs from a framework. extension/call.h lists the fields in the same order."""

    # A DLPack exchange table, or None for the buffer protocol, or a function of an array that returns a
    # DLPack capsule, or a Placement with the GPU's ordinal added.
    reader: object
    # The library's code for each dtype. Others are missing or have 0.
    types: Mapping[Any, int]
    int32: Any
    int64: Any
    # The methods of Framework that have these names.
    dtype: Callable[[str], Any]
    takes: Callable[[Any], bool]
    takes_out: Callable[[Any], bool]
    empty: Callable[..., Array]
    empty_like: Callable[..., Array]
    truncate: Callable[..., Array]
    new_word: Callable[..., Any]
    read_word: Callable[..., int]
    # The stream for an array's GPU, unless a table tells it.
    stream: Callable[[Array], int] | None = None
    # The most threads for a call that names no number.
    threads: Callable[[], int] | None = None
    # The GPU through which host arrays go, and the most bytes to use of it.
    gpu: int | None = None
    memory_limit: int = 0
    # Faster than `empty`: functions of a shape, strides and a dtype. The second serves only the current GPU.
    allocate_on_host: Callable[..., Array] | None = None
    allocate_on_gpu: Callable[..., Array] | None = None
    current_gpu: Callable[[], int] | None = None
    # Faster than `takes` and `empty`: the type of plain keys, which also allocates given a shape and a dtype.
    array_type: type | None = None


_HOOK_METHODS = Hooks._fields[Hooks._fields.index("dtype") : Hooks._fields.index("stream")]


class Framework(ABC):
    name: str
    module: Any  # for the functions that all frameworks name alike, such as `where`

    # Whether its arrays have operators. Otherwise they have `to_host`, and `hand_back` takes NumPy's too.
    has_arithmetic = True

    # Turns a new result into the caller's kind of array, where the operations use another.
    hand_back: Callable[[Array], Array] | None = None

    # Whether an array of no dimensions counts as one row of one key.
    sorts_scalars = False

    # For traced arrays, these stand in for run_sort, run_top_k and so on.
    traced_sort: Callable[..., list[Array]]
    traced_top_k: Callable[..., Sequence[Array]]
    traced_unique: Callable[..., list[Array]]
    traced_lexsort: Callable[..., Array]
    traced_kth: Callable[..., Sequence[Array]]
    traced_filter: Callable[..., Array]

    def __init__(self, reader: object, types: Mapping[Any, int], **hooks: Any) -> None:
        hooks |= {name: getattr(self, name) for name in _HOOK_METHODS}
        self.hooks = Hooks(reader, types, self.dtype("int32"), self.dtype("int64"), **hooks)

    def in_one_step(self, operation: Callable[..., Any], keys: Any, flags: int, *arguments: Any) -> Any:
        """Offers the extension a call whose arrays nothing has looked at. None if it needs more than that."""
        return operation(self.hooks, keys, flags | _core.AS_GIVEN, *arguments)

    def unobserved(self, keys: Any) -> AbstractContextManager[Any]:
        """A context for many small steps on these keys, which spares each the framework's hooks if it may."""
        return nullcontext()

    def takes(self, given: Any) -> bool:
        """Whether an argument is this framework's plain array, whose memory is all there is to it."""
        return False

    def takes_out(self, given: Any) -> bool:
        """The same for an array that is about to be written."""
        return self.takes(given)

    @abstractmethod
    def adopt(self, given: Any, name: str) -> Array:
        """The argument as an array to read, or a TypeError that says why lanesort cannot take it."""

    @abstractmethod
    def adopt_out(self, given: Any, name: str) -> Array:
        """The same for an array that is about to be written."""

    @abstractmethod
    def from_host(self, like: Array, numbers: Any, name: str) -> Array:
        """A list or a NumPy array, as an array on the device of `like`."""

    @abstractmethod
    def dtype(self, name: str) -> Any: ...

    @abstractmethod
    def dtype_name(self, array: Array) -> str: ...

    # The next three are needed unless every call is traced.

    def empty(self, like: Array, shape: tuple[int, ...], dtype: Any) -> Array:
        """A dense array, the last dimension fastest, on the device of `like`."""
        raise NotImplementedError

    def empty_like(self, like: Array, dtype: Any) -> Array:
        """A dense array of the same shape and device, whose dimensions lie in the same order."""
        raise NotImplementedError

    def dense(self, array: Array) -> Array:
        """The array, or a copy if need be: aligned, in native byte order, the last dimension fastest."""
        raise NotImplementedError

    def read_integer(self, given: Any, name: str) -> int:
        try:
            return operator.index(given)
        except TypeError:
            raise TypeError(f"{name} must be an integer, not {type(given).__name__}") from None

    def index_flag(self, name: str | None) -> int:
        return _core.INT32_INDICES if name == "int32" else 0

    def index_dtype(self, flags: int) -> Any:
        return self.hooks.int32 if flags & _core.INT32_INDICES else self.hooks.int64

    def move_axis(self, array: Array, source: int, destination: int) -> Array:
        order = [d for d in range(array.ndim) if d != source]
        order.insert(destination, source)
        return array.transpose(order)

    def truncate(self, array: Array, length: int, by_copy: bool) -> Array:
        """The start of a dense array that nothing else has seen. A copy frees the rest."""
        return array[:length].copy() if by_copy else array[:length]

    def convert(self, array: Array, dtype: Any) -> Array:
        return array if array.dtype == dtype else array.astype(dtype)

    def widest_float(self) -> str:
        return "float64"

    def copy_into(self, target: Array, source: Array) -> None:
        target[...] = source

    def finish_writing(self, out: Array) -> None:
        """Waits for the GPU where the caller's later work would not."""
        return

    def is_byte_swapped(self, array: Array) -> bool:
        return False

    def is_traced(self, *arrays: Array | None) -> bool:
        """Whether the framework must see the call, to differentiate, batch or compile it."""
        return False

    def placement(self, array: Array) -> Placement | None:
        """None where it is unknown."""
        return None

    def is_capturing(self, like: Array) -> bool:
        """Whether the stream is recording a CUDA graph, so that nothing may wait for it."""
        return False

    def free_cache(self, like: Array) -> bool:
        """Gives the GPU back the memory that the framework keeps for later. False if it cannot."""
        return False

    def new_word(self, like: Array, on_device: bool) -> Any:
        """Eight bytes for a count or a status that the host will wait for, or None while it cannot wait.

        They are an array, or the address of pinned memory.

        Args:
            on_device: Kernels read the word too, so it must lie near them.
        """
        return None if self.is_capturing(like) else self.empty(like, (2,), self.hooks.int32)

    def read_word(self, word: Any, like: Array, has_arrived: bool) -> int:
        """Waits for the GPU, unless the word is known to have arrived. A word is read once."""
        low, high = word.tolist()
        return int(high << 32 | low & _LOW_HALF)


def require_version(name: str, found: str, oldest: str) -> None:
    def number(version: str) -> list[int]:
        return [int(part) for part in re.findall("[0-9]+", version)]

    if number(found) < number(oldest):
        raise ImportError(f"lanesort needs {name} {oldest} or later, but this is {name} {found}")


def retried_without_cache(run: Function) -> Function:
    """A kernel is loaded at its first use, into memory that the framework's cache may have taken."""

    @functools.wraps(run)
    def retried(framework: Framework, keys: Array, *arguments: Any) -> Any:
        try:
            return run(framework, keys, *arguments)
        except MemoryError as error:
            # The traceback holds the first try's arrays, and each of them holds on to a block of the cache.
            error.__traceback__ = None
            if not framework.free_cache(keys):
                raise
        return run(framework, keys, *arguments)

    return cast(Function, retried)


def handed_back(hand_back: Callable[[Array], Array], results: Sequence[Array]) -> list[Array]:
    return [None if each is None else hand_back(each) for each in results]


def must_fit(results: Result | None) -> Result:
    """The extension's results for dense copies, which only unchecked arguments can make it decline."""
    if results is None:
        raise ValueError("lanesort: the keys' dtype, their shape or an option does not suit this operation")
    return results
