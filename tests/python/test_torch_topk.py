"""lanesort.torch.topk and the routed operator, against the start of torch's stable sort on the CPU."""

import oracle
import pytest

torch = pytest.importorskip("torch")

from tensors import assert_raises_as_torch, assert_same, draw, reference, samples  # noqa: E402


def expected_top(x, k, dim=-1, largest=True, sorted=True):
    top = [each.narrow(dim, 0, k) if x.ndim else each for each in reference(x, dim, largest)]
    return top if sorted or not x.ndim else [each.gather(dim, top[1].argsort(dim)) for each in top]


@pytest.mark.parametrize("largest", [False, True])
def test_every_type(served, device, largest):
    every_bfloat16 = torch.arange(-32768, 32768, dtype=torch.int16).view(torch.bfloat16).to(device)
    for x in [every_bfloat16] + [draw((5, 3000), device, dtype) for dtype in oracle.KEY_TYPES]:
        result = served.topk(x, 300, largest=largest)
        assert type(result) is torch.return_types.topk and result.values.device == x.device
        assert_same(result, expected_top(x, 300, -1, largest))


def test_unsorted_results_are_in_input_order(served, device):
    x = torch.randn(3, 5000, device=device).round()
    for keys in (x, x.clone().requires_grad_()):
        assert_same(
            [each.detach() for each in served.topk(keys, 700, sorted=False)],
            expected_top(x, 700, sorted=False),
        )


def test_torchs_own_samples(served, device):
    for sample in samples("topk", device):
        arguments = (sample.input, *sample.args)
        assert_same(served.topk(*arguments, **sample.kwargs), expected_top(*arguments, **sample.kwargs))


def test_results_are_contiguous(served, device):
    whole = draw((4, 5, 6), device)
    for x in (whole.permute(2, 0, 1), whole[:, ::2, 1:], whole[:1].expand(3, 5, 6), whole[:, :, :0]):
        for dim, k in [(0, 0), (0, 2), (-2, torch.tensor(1))]:
            result = served.topk(x, k, dim)
            assert_same(result, expected_top(x, int(k), dim))
            assert all(each.is_contiguous() for each in result)


def test_out(served, device):
    x = draw((6, 4), device)
    expected = expected_top(x, 2, 0)
    out = x.new_empty(0), x.new_empty(0, dtype=torch.int64)
    result = served.topk(x, 2, axis=0, out=out)
    assert type(result) is torch.return_types.topk_out and result[0] is out[0] and result[1] is out[1]
    assert_same(out, expected)
    version = out[0]._version
    assert_same(served.topk(x, 2, 0, False, out=out), expected_top(x, 2, 0, False))
    assert out[0]._version > version
    with pytest.warns(UserWarning, match="was resized"):
        assert_same(served.topk(x, 2, 0, out=(x.new_empty(3), out[1])), expected)
    assert_same(served.topk(x, 2, 0, out=(x[::3], out[1])), expected)


@pytest.mark.parametrize("routed", [False, True])
@pytest.mark.parametrize(
    "call",
    [
        lambda topk, x: topk(x, 4),
        lambda topk, x: topk(x, -1),
        lambda topk, x: topk(x, 1.0),
        lambda topk, x: topk(x[0, 0], 2),
        lambda topk, x: topk(x, 1, 2),
        lambda topk, x: topk(x, 1, largest=1),
        lambda topk, x: topk(x.to(torch.complex64), 1),
        lambda topk, x: topk(x, 3, out=(x.double(), x.long())),
        lambda topk, x: topk(x.clone().requires_grad_(), 3, out=(x, x.long())),
    ],
)
def test_exception_types_are_torchs(device, routed, call):
    assert_raises_as_torch("topk", call, device, routed)
