"""enable() leaves a working program working, and can be asked about and used as a decorator."""

import warnings

import pytest

torch = pytest.importorskip("torch")

import lanesort.torch  # noqa: E402
from lanesort import _core  # noqa: E402
from lanesort.torch import _routing, _tensors  # noqa: E402


def run_each_operation(device):
    x = torch.tensor([3, 1, 3, 2], device=device)
    assert x.sort().values.tolist() == [1, 2, 3, 3]
    assert x.topk(2).values.tolist() == [3, 3]
    assert x.unique().tolist() == [1, 2, 3]


def fail_with(monkeypatch, error, has_failed=lambda: True):
    for name in ("sort", "top_k", "unique"):

        def operation(*arguments, real=getattr(_core, name)):  # noqa: B008
            if has_failed():
                raise error
            return real(*arguments)

        monkeypatch.setattr(_core, name, operation)


def test_an_unusable_gpu_gets_one_warning_and_torchs_kernels(device, monkeypatch):
    monkeypatch.setattr(_routing, "_unusable_gpus", set())
    fail_with(monkeypatch, _core.UnusableGpu("lanesort: the driver is too old"))
    lanesort.torch.stats(reset=True)
    with lanesort.torch.enable(devices=device), pytest.warns(RuntimeWarning, match="too old") as caught:
        run_each_operation(device)
    assert len(caught) == 1 and lanesort.torch.stats().served == 0 and lanesort.torch.stats().declined >= 3


def test_without_memory_torchs_kernels_serve(device, monkeypatch):
    fail_with(monkeypatch, MemoryError())
    lanesort.torch.stats(reset=True)
    with lanesort.torch.enable(devices=device):
        run_each_operation(device)
    assert lanesort.torch.stats().served == 0 and lanesort.torch.stats().declined >= 3


@pytest.mark.parametrize("call", [torch.sort, torch.unique, lambda x: x.topk(1)])
def test_a_call_is_retried_once_the_cache_is_emptied(device, monkeypatch, call):
    emptied = []
    monkeypatch.setattr(_tensors.Tensors, "free_cache", lambda *_: emptied.append(True) or True)
    fail_with(monkeypatch, MemoryError(), lambda: not emptied)
    lanesort.torch.stats(reset=True)
    with lanesort.torch.enable(devices=device):
        call(torch.ones(5, device=device))
    assert lanesort.torch.stats() == (1, 0) and len(emptied) == 1


def test_a_torch_without_cuda(monkeypatch):
    monkeypatch.setattr(torch._C, "_has_cuda", False)
    monkeypatch.setattr(torch.library, "get_kernel", lambda *_: pytest.fail("there is no such kernel"))
    with warnings.catch_warnings(action="error"), lanesort.torch.enable():
        run_each_operation("cpu")


def test_a_torch_too_old_to_route(monkeypatch):
    monkeypatch.delattr(torch.library, "get_kernel")
    with pytest.warns(RuntimeWarning, match=r"needs torch 2\.9"), lanesort.torch.enable(devices="cpu"):
        assert not lanesort.torch.is_enabled()
        run_each_operation("cpu")


def test_is_enabled():
    assert not lanesort.torch.is_enabled()
    with lanesort.torch.enable(devices="cpu"):
        assert [lanesort.torch.is_enabled(each) for each in (None, "cpu", "cuda")] == [True, True, False]
    assert not lanesort.torch.is_enabled()


def test_a_decorator_routes_only_during_calls(device):
    @lanesort.torch.enable(devices=device)
    def sort(depth):
        if depth:
            sort(depth - 1)
        return torch.ones(3, device=device).sort(dim=depth)

    assert not lanesort.torch.is_enabled() and sort.__name__ == "sort"
    lanesort.torch.stats(reset=True)
    with pytest.raises(IndexError):
        sort(1)
    assert lanesort.torch.stats() == (1, 1) and not lanesort.torch.is_enabled()
