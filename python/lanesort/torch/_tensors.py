"""PyTorch tensors, sorted in the current stream of their device."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch._C import (
    DisableTorchFunction,
    _are_functorch_transforms_active,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch.autograd import forward_ad
from torch.compiler import is_compiling

from lanesort import _core
from lanesort._frameworks.base import Array, Placement, require_version
from lanesort._frameworks.numpy import NUMPY
from lanesort._frameworks.words import WithPinnedWords

require_version("torch", torch.__version__, "2.5")

KEY_TYPES = {getattr(torch, name): code for name, code in _core.KEY_TYPES.items() if hasattr(torch, name)}
SIGNED_TYPES = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}  # by size
_NAMES = {dtype: str(dtype).removeprefix("torch.") for dtype in KEY_TYPES}

# A ROCm build calls its devices "cuda" too.
_CUDA_IS_NVIDIA = torch.version.hip is None

# What torch's compiled graphs allocate with. They skip the argument parser and the dispatcher, which take
# half of torch.empty's time. Each takes a shape and strides as plain tuples, and a dtype.
_GUARDS = getattr(torch._C._dynamo, "guards", None)
_allocate_on_cpu = getattr(_GUARDS, "_empty_strided_cpu", None)
_allocate_on_current_gpu = getattr(_GUARDS, "_empty_strided_cuda", None)


def is_dense_and_reachable(tensor: Tensor) -> bool:
    on_known_device = _CUDA_IS_NVIDIA if tensor.is_cuda else tensor.is_cpu
    return on_known_device and tensor.layout is torch.strided and not tensor.is_nested


def is_transformed() -> bool:
    """Whether forward-mode AD or a torch.func transform is active. Their tensors look like any other."""
    return forward_ad._current_level >= 0 or _are_functorch_transforms_active()


def needs_derivatives(tensor: Tensor) -> bool:
    return (tensor.requires_grad and torch.is_grad_enabled()) or is_transformed()


def is_frozen(out: Tensor) -> bool:
    """Whether torch forbids writing a tensor that was made in inference mode."""
    return not is_compiling() and out.is_inference() and not torch.is_inference_mode_enabled()


def _is_watched() -> bool:
    """Whether a compiler, a transform or a mode needs to see every call."""
    return is_compiling() or is_transformed() or _len_torch_dispatch_stack() > 0 or _is_tracing()


def _is_plain(given: Any) -> bool:
    """The exchange table would export other tensors without complaint, but their memory is missing, or is not
    their value, or is not all that the result needs."""
    return type(given) is Tensor and not (
        given.requires_grad or given.is_neg() or given.is_conj() or given._is_zerotensor()
    )


def is_traced(*tensors: Tensor | None) -> bool:
    """Whether a call must go through the dispatcher."""
    if _is_watched():
        return True
    for tensor in tensors:  # noqa: SIM110 (a generator takes three times as long)
        if tensor is not None and not _is_plain(tensor):
            return True
    return False


def _to_capsule(tensor: Tensor) -> object:
    """For a torch that has no exchange table, such as 2.9."""
    if not is_dense_and_reachable(tensor) or tensor.is_quantized:
        raise BufferError(f"lanesort cannot read a {tensor.type()} of layout {tensor.layout}")
    return torch._C._to_dlpack(tensor.detach())


def _stream(tensor: Tensor) -> int:
    return torch.cuda.current_stream(tensor.device).cuda_stream


class Tensors(WithPinnedWords):
    """Tensors whose memory can be used at once. _framework.py adds the traced ones."""

    name = "torch"
    module = torch
    sorts_scalars = True

    def __init__(self) -> None:
        super().__init__(
            getattr(Tensor, "__dlpack_c_exchange_api__", _to_capsule),
            KEY_TYPES,
            stream=_stream,
            threads=torch.get_num_threads,
            allocate_on_host=_allocate_on_cpu,
            allocate_on_gpu=_allocate_on_current_gpu,
            current_gpu=getattr(torch._C, "_cuda_getDevice", None),
        )

    def in_one_step(self, operation: Callable[..., Any], keys: Any, flags: int, *arguments: Any) -> Any:
        if _is_watched():
            return None
        # A default device is a function mode, which would send each look at a tensor through Python.
        with DisableTorchFunction():
            return operation(self.hooks, keys, flags | _core.AS_GIVEN, *arguments)

    def unobserved(self, keys: Any) -> AbstractContextManager[Any]:
        is_free = not _is_watched() and type(keys) is Tensor
        return DisableTorchFunction() if is_free else nullcontext()

    takes = staticmethod(_is_plain)

    def takes_out(self, given: Any) -> bool:
        if not _is_plain(given) or is_frozen(given):
            return False
        torch.autograd.graph.increment_version(given)
        return True

    def adopt(self, given: Any, name: str) -> Array:
        if is_dense_and_reachable(given) and not given.is_quantized:
            return given
        if given.is_nested or given.is_quantized:
            kind = "nested" if given.is_nested else "quantized"
            raise TypeError(f"{name} is a {kind} tensor, which is not supported")
        if given.layout is not torch.strided:
            raise TypeError(f"{name} has layout {given.layout}, but only dense tensors are supported")
        raise TypeError(f"{name} is on device {given.device}, neither the CPU nor an NVIDIA GPU")

    def adopt_out(self, given: Any, name: str) -> Array:
        out = self.adopt(given, name)
        if out.requires_grad and torch.is_grad_enabled():
            raise RuntimeError(f"{name} requires gradients, so it cannot be written in place")
        if is_frozen(out):
            raise RuntimeError(f"{name} is an inference tensor, which can only be written in inference mode")
        if not is_compiling():
            # Autograd must notice if it had saved the old contents.
            torch.autograd.graph.increment_version(out)
        return out

    def from_host(self, like: Array, numbers: Any, name: str) -> Array:
        # A list may hold tensors, and the compiler cannot read a NumPy array's byte order.
        if not isinstance(numbers, (list, tuple)) and not is_compiling():
            # torch refuses even negative strides that are never used, which only a copy is free of.
            numbers = NUMPY.from_host(like, numbers, name).copy()
        return torch.tensor(numbers, device=like.device)

    def read_integer(self, given: Any, name: str) -> int:
        if not is_compiling() and _is_tracing():
            raise TypeError(
                f"{name} is computed from tensors, which torch.jit.trace cannot record: use int()"
            )
        return super().read_integer(given, name)

    def empty(self, like: Array, shape: tuple[int, ...], dtype: Any) -> Array:
        return like.new_empty(size=shape, dtype=dtype)  # the keyword spares torch an attempt to read varargs

    def empty_like(self, like: Array, dtype: Any) -> Array:
        return torch.empty_like(like, dtype=dtype)

    def dense(self, array: Array) -> Array:
        is_aligned = array.data_ptr() % array.element_size() == 0
        return array.contiguous() if is_aligned else array.clone(memory_format=torch.contiguous_format)

    def move_axis(self, array: Array, source: int, destination: int) -> Array:
        return array.movedim(source, destination)

    def truncate(self, array: Array, length: int, by_copy: bool) -> Array:
        if by_copy:
            return array.narrow_copy(0, 0, length)
        return array.resize_(length) if array.ndim == 1 else array.resize_(length, array.shape[1])

    def dtype(self, name: str) -> Any:
        return getattr(torch, name)

    def dtype_name(self, array: Array) -> str:
        return _NAMES.get(array.dtype) or str(array.dtype).removeprefix("torch.")

    def placement(self, array: Array) -> Placement | None:
        if is_compiling() or is_transformed() or _is_tracing():
            return None
        if type(array) not in (Tensor, torch.nn.Parameter) or not torch._C._has_storage(array):
            return None
        size, address = array.element_size(), array.data_ptr()
        strides = tuple(size * step for step in array.stride())
        return (address, size, tuple(array.shape), strides) if address else None

    def convert(self, array: Array, dtype: Any) -> Array:
        return array.to(dtype)

    def copy_into(self, target: Array, source: Array) -> None:
        target.copy_(source)

    def is_capturing(self, like: Array) -> bool:
        if not like.is_cuda:
            return False
        if like.get_device() == torch._C._cuda_getDevice():  # entering a device takes microseconds
            return torch.cuda.is_current_stream_capturing()
        with torch.cuda.device(like.device):
            return torch.cuda.is_current_stream_capturing()

    def free_cache(self, like: Array) -> bool:
        if not like.is_cuda or self.is_capturing(like):
            return False
        torch.cuda.empty_cache()
        return True

    def allocate_pinned(self, size: int) -> tuple[object, int]:
        page = torch.empty(size, dtype=torch.uint8, device="cpu", pin_memory=True)
        return page, page.data_ptr()

    def wait(self, like: Array) -> None:
        torch.cuda.current_stream(like.get_device()).synchronize()


TENSORS = Tensors()
