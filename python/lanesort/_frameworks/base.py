"""What an operation needs from an array library."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from lanesort import _core

Array = Any

_LOW_HALF = (1 << 32) - 1


class Placement(NamedTuple):
    """Where an array's elements lie, in bytes."""

    address: int
    item_size: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @staticmethod
    def of(address: int, item_size: int, shape: Sequence[int], strides: Iterable[int]) -> Placement:
        """The stride of a dimension with one element means nothing, so it is left out of comparisons."""
        steps = (stride if size > 1 else 0 for size, stride in zip(shape, strides, strict=True))
        return Placement(address, item_size, tuple(shape), tuple(steps))


class Framework(ABC):
    name: str

    # How the extension reads an array: a DLPack exchange table, a function that returns a DLPack capsule,
    # or None for the buffer protocol.
    reader: object = None

    # Whether an array of no dimensions counts as one row of one key.
    sorts_scalars = False

    @abstractmethod
    def adopt(self, given: Any, name: str) -> Array:
        """The argument as an array, or a TypeError that says why lanesort cannot take it."""

    @abstractmethod
    def from_list(self, like: Array, numbers: Any) -> Array:
        """A sequence or NumPy array as an array on the device of `like`."""

    @abstractmethod
    def empty(self, like: Array, shape: tuple[int, ...], dtype: Any) -> Array:
        """A dense array, the last dimension fastest, on the device of `like`."""

    @abstractmethod
    def empty_like(self, like: Array, dtype: Any) -> Array:
        """A dense array of the same shape and device, whose dimensions lie in the same order."""

    @abstractmethod
    def dense(self, array: Array) -> Array:
        """The array, or a copy if need be: aligned, in native byte order, the last dimension fastest."""

    def empty_vectors(self, like: Array, lengths: tuple[int, ...], dtype: Any) -> Sequence[Array]:
        """Dense vectors, which may be parts of one allocation."""
        return [self.empty(like, (length,), dtype) for length in lengths]

    def move_axis(self, array: Array, source: int, destination: int) -> Array:
        order = [d for d in range(array.ndim) if d != source]
        order.insert(destination, source)
        return array.transpose(order)

    def truncate(self, array: Array, length: int, by_copy: bool) -> Array:
        """The start of a dense array that nothing else has seen. A copy frees the rest."""
        return array[:length].copy() if by_copy else array[:length]

    def dtype(self, name: str) -> Any:
        return name

    def dtype_name(self, array: Array) -> str:
        return str(array.dtype.name)

    def key_type(self, keys: Array) -> int | None:
        return _core.KEY_TYPES.get(self.dtype_name(keys))

    def index_dtype(self, name: str | None) -> Any:
        return self.dtype(name or "int64")

    def is_int64(self, index_dtype: Any) -> bool:
        return bool(index_dtype == "int64")

    def is_byte_swapped(self, array: Array) -> bool:
        return False

    def is_traced(self, *arrays: Array | None) -> bool:
        """Whether the framework must see the call, to differentiate, batch or compile it."""
        return False

    def prepare_out(self, out: Array, name: str) -> None:  # noqa: B027
        """Called before an array of the caller's is written. Raises if it must not be."""

    def placement(self, array: Array) -> Placement | None:
        """None where it is unknown."""
        return None

    def copy_into(self, target: Array, source: Array) -> None:
        target[...] = source

    def scratch(self, like: Array, size: int) -> Array:
        return self.empty(like, (size,), self.dtype("uint8"))

    def is_capturing(self, like: Array) -> bool:
        """Whether the stream is recording a CUDA graph, so that nothing may wait for it."""
        return False

    def new_word(self, like: Array, on_device: bool = False) -> Any:
        """Eight bytes for a count or a verdict that the host will wait for, or None while it cannot wait.

        Args:
            on_device: Kernels read the word too, so it must lie near them.
        """
        return None if self.is_capturing(like) else self.empty(like, (2,), self.dtype("int32"))

    def read_word(self, word: Any, like: Array, is_stored_once: bool = False) -> int:
        """Waits for the GPU. A word is read once.

        Args:
            is_stored_once: Then it can be taken before the stream has finished.
        """
        low, high = word.tolist()
        return int(high << 32 | low & _LOW_HALF)

    def has_failed(self, word: Any, like: Array, is_stored_once: bool = False) -> bool:
        return self.read_word(word, like, is_stored_once) & _LOW_HALF != 0

    def run(self, operation: Callable[..., bool], threads: int, keys: Array, *arguments: object) -> bool:
        """Call an operation of the extension with this framework's reader, allocator and stream."""
        return operation(self.reader, self.scratch, 0, threads, keys, *arguments)

    def run_dense(
        self, operation: Callable[..., bool], threads: int, keys: Array, *arguments: object
    ) -> None:
        if not self.run(operation, threads, keys, *arguments):
            raise RuntimeError("lanesort: dense copies of these arrays still have unusable strides")
