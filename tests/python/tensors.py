"""Tensors, and torch's own answers for them."""

import lanesort.torch
import oracle
import pytest
import torch

# Taken before any test routes the CPU.
TORCH_SORT = torch.library.get_kernel("aten::sort.stable", "CPU")


def reference(x, dim=-1, descending=False):
    x = x.detach().cpu().resolve_neg()
    keyset = torch._C._dispatch_keys(x) & torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)
    return TORCH_SORT.call_boxed(keyset, x, stable=True, dim=dim, descending=descending)


def draw(shape, device, dtype="float32"):
    return torch.from_numpy(oracle.draw(dtype, shape)).to(device)


def assert_same(results, expected):
    for actual, wanted in zip(results, expected, strict=True):
        assert (actual.dtype, actual.shape) == (wanted.dtype, wanted.shape)
        as_bytes = [
            each.cpu().flatten().clone(memory_format=torch.contiguous_format) for each in (actual, wanted)
        ]
        assert torch.equal(*(each.view(torch.uint8) for each in as_bytes))


def assert_raises_as_torch(name, call, device, routed):
    x = torch.ones(2, 3, device=device)
    with pytest.raises(Exception) as torchs:
        call(getattr(torch, name), x)
    with lanesort.torch.enable(devices=(device,) if routed else ()), pytest.raises(Exception) as ours:
        call(getattr(torch if routed else lanesort.torch, name), x)
    assert ours.type is torchs.type


def samples(name, device):
    """torch's own test inputs for an operator."""
    pytest.importorskip("expecttest")
    from torch.testing._internal.common_methods_invocations import op_db

    (op,) = (op for op in op_db if op.name == name)
    dtypes = (torch.float32, torch.bfloat16, torch.int64, torch.uint8)
    found = [sample for dtype in dtypes for sample in op.sample_inputs(device, dtype)]
    assert len(found) > 20
    return found
