"""The route of sparse coalesce. Only CUDA has it, so without --gpu these tests lend it to the CPU."""

import pytest

torch = pytest.importorskip("torch")

import lanesort.torch  # noqa: E402
from lanesort import _core  # noqa: E402
from lanesort.torch import _coalesce, _routing  # noqa: E402
from tensors import assert_same  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:Sparse invariant checks")


@pytest.fixture
def entries(device, monkeypatch):
    """The fewest that are routed."""
    if device == "cpu":
        monkeypatch.setitem(_routing._SPARSE_KEYS, "CPU", "SparseCPU")
        monkeypatch.setattr(_coalesce, "FEWEST_ENTRIES", 3000)
    torch.manual_seed(0)
    return _coalesce.FEWEST_ENTRIES


def draw(shape, entries, device, dtype=torch.float32, dense=(), repeated=0.0):
    """The values differ so much in size that the order of a sum shows. Both arrays have strides."""
    indices = torch.stack([torch.randint(size, (entries,), device=device) for size in shape], 1)
    indices[torch.rand(entries, device=device) < repeated] = min(shape) // 2
    values = (3 * torch.randn(2 * entries, *dense, device=device, dtype=torch.float64)).sinh().to(dtype)[::2]
    return torch.sparse_coo_tensor(indices.T, values, shape + dense, check_invariants=False)


def coalesce_by_torch(sparse):
    if sparse.is_cuda:
        return sparse.coalesce()
    # torch's CPU kernel adds in input order, as its CUDA kernel does, only if the sort inside it is stable.
    with pytest.MonkeyPatch.context() as patch:
        patch.delitem(_routing._SPARSE_KEYS, "CPU")
        with lanesort.torch.enable(devices="cpu"):
            return sparse.coalesce()


def assert_as_torch(sparse, served):
    before = sparse._indices().clone(), sparse._values().clone()
    expected = coalesce_by_torch(sparse)
    lanesort.torch.stats(reset=True)
    with lanesort.torch.enable(devices=sparse.device.type):
        result = sparse.coalesce()
    if served or sparse.is_cuda:  # on the CPU, torch's kernel calls the routed sort
        assert lanesort.torch.stats().served == served
    assert lanesort.torch.stats().declined == 0
    assert result.is_coalesced() and (result.shape, result.device) == (expected.shape, expected.device)
    assert not served or (result.indices().is_contiguous() and result.values().is_contiguous())
    assert_same((result.indices(), result.values()), (expected.indices(), expected.values()))
    assert_same((sparse._indices(), sparse._values()), before)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("repeated", [0, 0.3])
@pytest.mark.parametrize("shape", [(1,), (1 << 40,), (30, 70), (900, 1, 1100), (3, (1 << 61) + 1)])
def test_sums_are_torchs(device, entries, shape, repeated, dtype):
    assert_as_torch(draw(shape, entries, device, dtype, repeated=repeated), served=1)


def test_special_values(device, entries):
    sparse = draw((entries,), entries, device)
    # torch's CPU kernel starts a sum from its first value, and so keeps a -0.
    special = [float("inf"), -float("inf"), 1e-45, 0.0, -0.0 if device == "cuda" else 0.0]
    sparse._values().copy_(torch.tensor(special)[torch.randint(5, (entries,))])
    assert_as_torch(sparse, served=1)


def test_the_rest_is_left_to_torch(device, entries, monkeypatch):
    monkeypatch.setattr(_core, "unique", lambda *_: pytest.fail("routed"))
    for count in (0, 1, entries - 1):
        assert_as_torch(draw((300, 70), count, device), served=0)
    for dtype in (torch.float16, torch.bfloat16, torch.int64, torch.complex64):
        assert_as_torch(draw((300, 70), entries, device, dtype), served=0)
    assert_as_torch(draw((300, 70), entries, device, dense=(2,)), served=0)


def test_disable_gives_it_back(device, entries, monkeypatch):
    sparse = draw((300, 70), entries, device)
    monkeypatch.setattr(_core, "unique", lambda *_: 1 / 0)
    lanesort.torch.enable(devices=device)
    try:
        with pytest.raises(ZeroDivisionError):
            sparse.coalesce()
    finally:
        lanesort.torch.disable()
    assert sparse.coalesce().is_coalesced()


def test_gradients(device, entries):
    indices = draw((300, 70), entries, device)._indices()
    values = torch.randn(entries, device=device, requires_grad=True)
    weights = torch.randn(300, 70, device=device)
    lanesort.torch.stats(reset=True)
    with lanesort.torch.enable(devices=device):
        result = torch.sparse_coo_tensor(indices, values, (300, 70), check_invariants=False).coalesce()
        assert result.coalesce() is result and lanesort.torch.stats() == (1, 0)
        (result.values() * weights[tuple(result.indices())]).sum().backward()
    assert torch.equal(values.grad, weights[tuple(indices)])
