"""Arrays that offer only DLPack or the CUDA array interface. With --gpu they lie there."""

import gc
import types
import weakref

import lanesort
import numpy as np
import oracle
import pytest
from oracle import assert_same

torch = pytest.importorskip("torch")


class Plain:
    """A library from before DLPack 1.0."""

    def __init__(self, tensor):
        self.tensor = tensor

    def __dlpack__(self, stream=None):
        return self.tensor.__dlpack__(stream=stream)

    def __dlpack_device__(self):
        return self.tensor.__dlpack_device__()


class WithNamespace(Plain):
    shape = property(lambda self: self.tensor.shape)

    def __dlpack__(self, **options):
        return self.tensor.__dlpack__(**options)

    def __array_namespace__(self):
        return types.SimpleNamespace(from_dlpack=lambda array: WithNamespace(torch.from_dlpack(array)))


def with_cuda_interface(tensor):
    return types.SimpleNamespace(__cuda_array_interface__=tensor.__cuda_array_interface__, tensor=tensor)


def pytest_generate_tests(metafunc):
    if "wrap" in metafunc.fixturenames:
        on_gpu = [with_cuda_interface] if metafunc.config.getoption("--gpu") else []
        metafunc.parametrize("wrap", [Plain, WithNamespace, *on_gpu])


def get(result, wrap, device):
    if wrap is WithNamespace:
        tensor = result.tensor
    else:
        tensor = torch.as_tensor(result, device=device) if device == "cuda" else torch.tensor(result)
    assert tensor.device.type == device
    return tensor.cpu().numpy()


def groups(keys, **options):
    return [each for each in vars(lanesort.group_by(keys, **options)).values() if not isinstance(each, int)]


CALLS = [
    lambda x: [lanesort.sort(x, axis=0)],
    lambda x: lanesort.sort(x, axis=None, descending=True, return_indices=True),
    lambda x: lanesort.sort_by_key(x, x),
    lambda x: [lanesort.lexsort(x)],
    lambda x: lanesort.top_k(x, 3, lengths=[5, 0, 2, 4]),
    lambda x: lanesort.unique(x, True, True, True),
    lambda x: [lanesort.unique(x, axis=1)],
    lambda x: groups(x, size=9),
    lambda x: lanesort.kth(x, 2),
    lambda x: [lanesort.nanquantile(x, [0.3, 1.0], 1), lanesort.median(x)],
    lambda x: [lanesort.filter_logits(x, top_k=[1, 2, 3, 4])],
]


@pytest.mark.parametrize("step", [1, 2])
def test_every_operation(wrap, device, step):
    keys = np.random.default_rng(0).integers(0, 50, (4, 3000)).astype("float32")
    x = wrap(torch.tensor(keys, device=device)[:, ::step])
    for call in CALLS:
        for result, expected in zip(call(x), call(keys[:, ::step]), strict=True):
            assert_same(get(result, wrap, device), np.asarray(expected))


def test_every_key_type(wrap, device):
    for dtype in oracle.KEY_TYPES:
        keys = oracle.draw(dtype, 500)
        x = wrap(torch.tensor(keys, device=device))
        assert_same(get(lanesort.sort(x), wrap, device), keys[oracle.argsort(keys)])
    assert get(lanesort.argsort(wrap(torch.zeros(0, device=device))), wrap, device).shape == (0,)


def test_types_that_numpy_lacks(device):
    keys = torch.tensor([3, -1, 2], dtype=torch.bfloat16, device=device)
    values, moved = lanesort.sort_by_key(WithNamespace(keys), WithNamespace(keys.to(torch.float8_e5m2)))
    assert values.tensor.dtype == torch.bfloat16 and moved.tensor.dtype == torch.float8_e5m2
    assert values.tensor.tolist() == moved.tensor.float().tolist() == [-1, 2, 3]


@pytest.mark.parametrize("step", [1, 2])
def test_out(wrap, device, step):
    keys, indices = torch.tensor([5, 4, 3, 2, 1], device=device), torch.zeros(5, dtype=int, device=device)
    out = wrap(keys[::step]), wrap(indices[::step])
    assert lanesort.sort(out[0], offsets=[0, 3], return_indices=True, out=out).values is out[0]
    assert keys.tolist() == ([3, 4, 5, 2, 1] if step == 1 else [1, 4, 3, 2, 5])
    assert indices[::step].tolist()[:3] == [2, 1, 0]
    with pytest.raises(ValueError, match="offsets"):
        lanesort.sort(out[0], offsets=[0, 9])


def test_read_only_arrays():
    keys = np.broadcast_to(np.int32([3, 1, 2]), 3)
    assert lanesort.sort(WithNamespace(keys)).tensor.tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match="read-only"):
        lanesort.sort(keys, out=WithNamespace(keys))


def test_a_result_lasts_as_long_as_its_consumer(device):
    lent = []
    x = WithNamespace(torch.tensor([2, 1], device=device))

    def from_dlpack(array):
        lent.append(weakref.ref(array))
        array.__dlpack__(), array.__dlpack__(max_version=(1, 0))  # capsules that nothing consumes
        return torch.from_dlpack(array)

    x.__array_namespace__ = lambda: types.SimpleNamespace(from_dlpack=from_dlpack)
    result = lanesort.sort(x)
    gc.collect()
    assert lent[0]() is not None and result.tolist() == [1, 2]
    del result
    assert lent[0]() is None
