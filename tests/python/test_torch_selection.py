"""kthvalue, median, quantile and mode as torch has them, and the selections under torch's transforms."""

import pytest

torch = pytest.importorskip("torch")

import lanesort  # noqa: E402
import lanesort.torch  # noqa: E402
from tensors import assert_raises_as_torch, assert_same, draw, reference  # noqa: E402
from torch.testing import assert_close  # noqa: E402

METHODS = ["linear", "lower", "higher", "nearest", "midpoint"]


def by_torch(name, *arguments, **options):
    """torch's answer on the CPU, whatever is routed."""
    routed = [each for each in ("cpu", "cuda") if lanesort.torch.is_enabled(each)]
    lanesort.torch.disable()
    try:
        return getattr(torch, name)(
            *(each.cpu() if torch.is_tensor(each) else each for each in arguments), **options
        )
    finally:
        lanesort.torch.enable(devices=routed)


def with_nans(shape, device, dtype=torch.float32):
    x = torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(0))
    x[0, ::3] = x[1] = torch.nan
    return x.to(device)


def assert_equal(found, wanted, tolerance=0):
    assert_close(found, wanted, rtol=tolerance, atol=tolerance, equal_nan=True, check_device=False)


@pytest.mark.parametrize("shape", [(5, 26), (5, 2001)])
def test_kthvalue_and_medians(served, device, shape):
    ties, x = draw(shape, device), with_nans(shape, device)
    for dim in (0, -1):
        assert_same(served.kthvalue(ties, 4, dim), [part.select(dim, 3) for part in reference(ties, dim)])
        for name in ("median", "nanmedian"):
            values, indices = getattr(served, name)(x, dim, True)
            assert_equal(values, by_torch(name, x, dim, True).values)
            assert_equal(x.gather(dim, indices), values)
    assert served.median(x, 1).indices[:2].tolist() == [0, 0]
    for name in ("median", "nanmedian"):
        assert_equal(getattr(served, name)(x.T), by_torch(name, x))


def test_mode(served, device):
    x = torch.randint(9, (6, 300), generator=torch.Generator().manual_seed(0)).to(device)
    for keys, dim in (x, 1), (x.half(), 0), (x > 4, 1):
        values, indices = served.mode(keys, dim, True)
        assert_equal(values, by_torch("mode", keys, dim, True).values)
        assert_equal(indices, (keys == values).int().argmax(dim, True))
    assert served.mode(torch.tensor([torch.nan, 2, torch.nan, 1], device=device)).values == 1


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("name", ["quantile", "nanquantile"])
def test_quantiles(served, device, name, dtype):
    x, several = (
        with_nans((4, 3, 42), device, dtype),
        torch.tensor([0, 0.3, 0.5, 1], dtype=dtype, device=device),
    )
    for method in METHODS:
        for arguments in (0.3,), (0.7, None, True), (several, 2), (several, 0, True), (several[1], -1):
            found = getattr(served, name)(x, *arguments, interpolation=method)
            assert_equal(
                found, by_torch(name, x, *arguments, interpolation=method), 3 * torch.finfo(dtype).eps
            )


def test_a_quantile_of_more_than_torch_takes(served, device):
    x = torch.arange(2**24 + 3, dtype=torch.float32, device=device)
    assert served.quantile(x, 0.5) == 2**23 + 1


def test_out(served, device):
    x = with_nans((3, 9), device)
    for name, arguments in ("kthvalue", (2, 1)), ("median", (1,)), ("nanmedian", (1,)), ("mode", (1,)):
        out = x.new_empty(0), x.new_empty(0, dtype=torch.int64)
        assert getattr(served, name)(x, *arguments, out=out).values is out[0]
        assert_same(out, getattr(served, name)(x, *arguments))
    out = x.new_empty(3)
    assert served.quantile(x, 0.2, 1, out=out) is out
    assert_equal(out, served.quantile(x, 0.2, 1))


def test_gradients(served, device):
    x = (
        torch.randn(3, 8, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
        .to(device)
        .requires_grad_()
    )
    q = x.new_tensor([0.2, 0.9], requires_grad=True)

    def select(x, q):
        pairs = served.kthvalue(x, 2), served.median(x, 0), served.nanmedian(x, 1), served.mode(x)
        return (
            *(pair.values for pair in pairs),
            served.median(x),
            served.quantile(x, q, 1),
            served.nanquantile(x, 0.4),
        )

    assert torch.autograd.gradcheck(select, (x, q), check_forward_ad=True, fast_mode=True)
    ties = x.new_tensor([1, 5, 5, 5, 5, 9], requires_grad=True)
    served.median(ties).backward()
    assert ties.grad.tolist() == [0, 0.25, 0.25, 0.25, 0.25, 0]


@pytest.mark.parametrize("routed", [False, True])
@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("kthvalue", lambda f, x: f(x, 4)),
        ("kthvalue", lambda f, x: f(x, 0)),
        ("median", lambda f, x: f(x, 2)),
        ("median", lambda f, x: f(x[:, :0], 1)),
        ("mode", lambda f, x: f(x[:, :0])),
        ("quantile", lambda f, x: f(x, 1.5)),
        ("quantile", lambda f, x: f(x.cpu(), torch.tensor([1.5]))),
        ("quantile", lambda f, x: f(x.half(), 0.5)),
        ("quantile", lambda f, x: f(x, 0.5, interpolation="cubic")),
    ],
)
def test_errors_are_torchs(device, name, call, routed):
    assert_raises_as_torch(name, call, device, routed)


def selections(x):
    return (
        *lanesort.kth(x, [3, 1]),
        lanesort.nanquantile(x, 0.3, -1),
        lanesort.filter_logits(x, top_k=5, top_p=0.8),
        *lanesort.torch.median(x, -1),
        lanesort.torch.quantile(x, 0.6, -1),
    )


def test_compile_export_and_vmap(device):
    class Selections(torch.nn.Module):
        def forward(self, x):
            return selections(x)

    x = with_nans((4, 20), device)
    for run in (
        torch.compile(selections, backend="aot_eager", fullgraph=True),
        torch.export.export(Selections(), (x,)).module(),
        torch.vmap(selections),
    ):
        assert_equal(run(x), selections(x))


@pytest.mark.filterwarnings("ignore:There is a performance drop")  # torch has no batching rule for it
@pytest.mark.filterwarnings("ignore:Dynamo does not know")  # and breaks the graph at it
def test_routed_quantile_under_transforms(device):
    x = with_nans((4, 20), device)
    wanted = x.quantile(0.3, -1)
    with lanesort.torch.enable(devices=device):
        assert_equal(torch.vmap(lambda row: row.quantile(0.3))(x), wanted)
        assert_equal(torch.compile(lambda x: x.quantile(0.3, -1), backend="aot_eager")(x), wanted)
        with torch.inference_mode():
            assert_equal(x.quantile(0.3, -1), wanted)


def test_gradients_of_kth_and_the_filter(device):
    x = torch.tensor([0.0, 3, 1, 2], device=device, requires_grad=True)
    (
        lanesort.kth(x, 1, offsets=[0, 3, 4]).values.sum() + lanesort.filter_logits(x, top_k=2).exp().sum()
    ).backward()
    assert_close(x.grad, x.new_tensor([0, torch.e**3, 1, torch.e**2]))


def test_logits_filter(device):
    scores = torch.tensor([[1.0, 3, 2], [3, 2, 1]], device=device).bfloat16()
    processor = lanesort.torch.LogitsFilter(top_p=0.9, temperature=scores.new_tensor([0.25, 2]))
    assert processor(None, scores).tolist() == [[-torch.inf, 12, -torch.inf], [1.5, 1, 0.5]]
