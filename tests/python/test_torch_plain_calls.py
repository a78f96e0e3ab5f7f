"""The extension takes torch's common calls in one step, and declines all others."""

import sys
import weakref

import pytest
from hypothesis import given
from hypothesis import strategies as st

torch = pytest.importorskip("torch")

import lanesort.torch  # noqa: E402
from lanesort import _core  # noqa: E402
from lanesort.torch._tensors import TENSORS  # noqa: E402
from tensors import assert_same, draw, reference  # noqa: E402


def sort(x, dim, descending=False):
    return _core.sort(TENSORS.hooks, x, _core.NAN_LARGEST + descending, 0, dim, True, True)


def top_k(x, dim, k, descending=False):
    return _core.top_k(TENSORS.hooks, x, _core.NAN_LARGEST + descending, 0, dim, k, True, True)


@given(st.data(), st.lists(st.integers(0, 4), min_size=1, max_size=4), st.booleans())
def test_dense_tensors_take_one_step(device, data, shape, descending):
    x = draw(shape, device).clone(memory_format=torch.contiguous_format)
    dim = data.draw(st.integers(-x.ndim, x.ndim - 1))
    k = data.draw(st.integers(0, shape[dim]))
    expected = reference(x, dim, descending)
    whole, front = sort(x, dim, descending), top_k(x, dim, k, descending)
    assert_same(whole, expected)
    assert_same(front, [each.narrow(dim, 0, k) for each in expected])
    for each in (*whole, *front):
        assert each.device == x.device and each.stride() == torch.empty(each.shape).stride()
        each.resize_(1000)  # a tensor over foreign memory would refuse


def test_all_else_goes_the_general_way(device):
    x = draw((4, 6), device)
    for keys in (x[:, ::2], x[:1].expand(4, 6), x.cfloat(), x.to("meta"), x.to_sparse()):
        assert sort(keys, -1) is None
    for dim in (2, -3, 1 << 70, True, 1.0, None):
        assert sort(x, dim) is None
    for k in (-1, 7, 1 << 70, True, 1.0, None):
        assert top_k(x, 1, k) is None


def test_a_torch_without_the_direct_allocators(device, monkeypatch):
    monkeypatch.setattr(TENSORS, "hooks", TENSORS.hooks._replace(allocate_on_host=None, allocate_on_gpu=None))
    x = draw((4, 60), device)
    expected = reference(x, -1, True)
    assert_same(lanesort.torch.sort(x, descending=True), expected)
    assert_same(lanesort.torch.topk(x, 5), [each[:, :5] for each in expected])


def test_nothing_leaks(device):
    x = draw((4, 600), device)
    watched = (x, x.dtype, torch.int64, TENSORS.hooks)
    before = [sys.getrefcount(each) for each in watched]
    results = []
    for call, *arguments in [(sort, 1), (top_k, 1, 500), (top_k, 1, 0), (top_k, 1, 601), (sort, 5)] * 20:
        results += map(weakref.ref, call(x, *arguments) or ())
    assert len(results) == 120 and not any(result() is not None for result in results)
    assert [sys.getrefcount(each) for each in watched] == before


@pytest.mark.parametrize("step", [0, 2, 7])
@pytest.mark.parametrize("length", [0, 1, 2, 300])
def test_strided_vectors_give_torchs_results(served, device, length, step):
    x = draw((2100,), device).as_strided((length,), (step,))
    results = served.sort(x, descending=True)
    assert_same(results, reference(x, -1, True))
    assert all(each.is_contiguous() for each in results)
