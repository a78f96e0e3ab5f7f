"""Exported programs, AOTInductor packages, and DTensors under the compiler."""

import io
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")

import lanesort.torch  # noqa: E402
from tensors import assert_same  # noqa: E402
from torch.export.passes import move_to_device_pass  # noqa: E402


class Current(torch.nn.Module):
    def forward(self, x):
        ids = x.long().flatten()
        groups = lanesort.group_by(ids, size=8, index_dtype=torch.int32)
        return (
            *lanesort.torch.sort(x),
            lanesort.argsort(x, index_dtype=torch.int32),
            *lanesort.torch.topk(x, 3),
            groups.counts,
            groups.order,
            lanesort.lexsort([ids, x.flatten()], descending=[True, False]),
        )


class AsRelease01Exported(torch.nn.Module):
    def forward(self, x):
        operators, ids = torch.ops.lanesort, x.long().flatten()
        groups = operators.unique.default(ids, 0, 31, torch.int32, 8, True, 0)
        return (
            *operators.sort.default(x, torch.int64, 1, 2, None, False, 0),
            operators.argsort.default(x, torch.int32, 1, 0, None, True, 0),
            *operators.top_k.default(x, 3, 1, 3, torch.int64, None, False, 0),
            groups[3],
            groups[4],
            operators.lexsort.default([x.flatten(), ids], [0, 1], torch.int64, 0),
        )


class Both(torch.nn.Module):
    def forward(self, x):
        return *Current().forward(x), *AsRelease01Exported().forward(x.clone())


def scores(device, seed):
    return (6 * torch.rand(4, 700, generator=torch.Generator().manual_seed(seed))).to(device)


@pytest.mark.parametrize("module", [Current, AsRelease01Exported])
def test_a_saved_program_loads_and_runs(device, module):
    file = io.BytesIO()
    torch.export.save(torch.export.export(module(), (scores(device, 0),)), file)
    file.seek(0)
    x = scores(device, 1)
    assert_same(torch.export.load(file).module()(x), Current()(x))


def test_a_program_that_release_01_saved_loads_and_runs(device):
    """The file is Current, exported by lanesort 0.1 and torch 2.11, without source lines or sample inputs."""
    program = torch.export.load(Path(__file__).parent / "fixtures/exported_by_0.1.pt2")
    x = scores(device, 1)
    assert_same(move_to_device_pass(program, device).module()(x), Current()(x))


class Unchanged(torch.nn.Module):
    def forward(self, x):
        return *torch.sort(x[:, :9]), x.argsort(0), *x.topk(3), x.median(), x.long().unique()


def test_redirect_reaches_compiled_and_exported_graphs(device):
    def redirected(x):
        with lanesort.torch.Redirect():
            return Unchanged().forward(x)

    x = scores(device, 0)
    with lanesort.torch.Redirect():
        exported = torch.export.export(Unchanged(), (x,)).module()
    for program in (exported, torch.compile(redirected, fullgraph=True, backend="aot_eager")):
        lanesort.torch.stats(reset=True)
        results = program(x)
        assert lanesort.torch.stats() == (5, 0)
        assert_same(results, Unchanged()(x))


@pytest.mark.inductor
def test_inductor(device):
    def everything(x):
        strided = (2 * x).T
        direct = *Current().forward(x), *lanesort.torch.sort(strided, 0), lanesort.torch.unique(x.long())
        # The rows are longer than those for which Inductor writes its own sort.
        return *direct, *x.sort(), *x.topk(3)

    x = scores(device, 0)
    with lanesort.torch.enable(devices=device):
        lanesort.torch.stats(reset=True)
        results = torch.compile(everything, fullgraph=True)(x)
        assert lanesort.torch.stats().served >= 5
        assert_same(results, everything(x))


@pytest.mark.inductor
def test_an_aotinductor_package(device, tmp_path):
    program = torch.export.export(Both(), (scores(device, 0),))
    package = torch._inductor.aoti_compile_and_package(program, package_path=str(tmp_path / "both.pt2"))
    x = scores(device, 1)
    assert_same(torch._inductor.aoti_load_package(package)(x), Current()(x) * 2)


def test_a_dtensor_goes_to_torch_under_the_compiler():
    from torch.distributed.tensor import DeviceMesh, DTensor, Shard
    from torch.testing._internal.distributed.fake_pg import FakeStore

    torch.distributed.init_process_group("fake", rank=0, world_size=1, store=FakeStore())
    try:
        local = scores("cpu", 0)
        x = DTensor.from_local(local, DeviceMesh("cpu", [0]), [Shard(0)])
        top = torch.compile(lambda x: lanesort.torch.topk(x, 3).values, fullgraph=True, backend="aot_eager")
        assert torch.equal(top(x).to_local(), local.topk(3).values)
    finally:
        torch.distributed.destroy_process_group()


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")
def test_a_trace_never_freezes_a_k_that_depends_on_a_shape(device):
    x = scores(device, 0)
    half = torch.jit.trace(lambda x: lanesort.torch.topk(x, x.shape[1] // 2).values, x[:, :10].clone())
    assert torch.equal(half(x), x.topk(350).values)
    with pytest.raises(TypeError, match="cannot record"):
        torch.jit.trace(lambda x: lanesort.top_k(x, x.shape[1] // 2).values, x)
