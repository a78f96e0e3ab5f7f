"""lanesort.torch and the routed operators, against torch's own stable sort on the CPU."""

import doctest
import sys
import warnings

import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st

torch = pytest.importorskip("torch")

import lanesort.torch  # noqa: E402
from tensors import assert_raises_as_torch, assert_same, draw, reference, samples  # noqa: E402


@pytest.mark.parametrize("descending", [False, True])
def test_every_type(served, device, descending):
    every_bfloat16 = torch.arange(-32768, 32768, dtype=torch.int16).view(torch.bfloat16).to(device)
    for x in [every_bfloat16] + [draw((5, 300), device, dtype) for dtype in oracle.KEY_TYPES]:
        result = served.sort(x, descending=descending)
        assert type(result) is torch.return_types.sort and result.values.device == x.device
        expected = reference(x, -1, descending)
        assert_same(result, expected)
        assert_same([served.argsort(x, -1, descending)], expected[1:])


@given(st.data(), st.lists(st.integers(0, 4), max_size=4), st.booleans())
def test_any_layout(served, device, data, shape, descending):
    x = draw(shape, device).permute(data.draw(st.permutations(range(len(shape)))))
    x = x[tuple(slice(data.draw(st.integers(0, 1)), None, data.draw(st.integers(1, 2))) for _ in shape)]
    if data.draw(st.booleans()):
        x = x.expand(2, *x.shape)
    dim = data.draw(st.integers(-max(x.ndim, 1), max(x.ndim, 1) - 1))
    result = served.sort(x, dim, descending)
    assert_same(result, reference(x, dim, descending))
    if x.numel():
        same_layout = torch.empty_strided(x.shape, x.stride())
        assert [each.stride() for each in result] == [each.stride() for each in reference(same_layout, dim)]


def test_torchs_own_samples(served, device):
    for name in ("sort", "argsort"):
        for sample in samples(name, device):
            result = getattr(served, name)(sample.input, *sample.args, **sample.kwargs)
            order = {option: value for option, value in sample.kwargs.items() if option != "stable"}
            expected = reference(sample.input, *sample.args, **order)
            assert_same(*((result, expected) if name == "sort" else ([result], expected[1:])))


def test_axis_is_another_name_for_dim(served, device):
    x = draw((3, 4), device)
    assert_same([served.sort(x, axis=0).values, served.argsort(x, axis=0)], reference(x, 0))
    with pytest.raises(TypeError):
        served.sort(x, 1, axis=0)


def test_out(served, device):
    x = draw((6, 4), device).T
    expected = reference(x)
    out = x.new_empty(0), x.new_empty(0, dtype=torch.int64)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        result = served.sort(x, out=out)
    assert type(result) is torch.return_types.sort_out
    assert result.values is out[0] and result.indices is out[1] and out[0].stride() == x.stride()
    assert_same(out, expected)

    wide = x.new_zeros(4, 12)
    served.sort(x, stable=True, out=(wide[:, ::2], out[1]))
    assert_same([wide[:, ::2], wide[:, 1::2]], [expected[0], torch.zeros(4, 6)])
    with pytest.warns(UserWarning, match="was resized"):
        assert_same(served.sort(x, out=(x.new_empty(3), out[1])), expected)
    assert_same([served.argsort(x, stable=True, out=x.new_empty(0, dtype=torch.int64))], expected[1:])

    version = x._version
    assert_same(served.sort(x, out=(x, out[1])), expected)
    assert x._version > version


def test_inference_tensors_are_written_only_in_inference_mode(device):
    keys = draw((100,), device)
    with torch.inference_mode():
        out = torch.zeros_like(keys), keys.new_zeros(100, dtype=torch.int64)
    for call in (
        lambda: lanesort.sort(keys, return_indices=True, out=out),
        lambda: lanesort.torch.sort(keys, out=out),
        lambda: lanesort.torch.topk(keys, 100, largest=False, out=out),
    ):
        with pytest.raises(RuntimeError, match="nference"):
            call()
        with torch.inference_mode():
            assert_same(call(), reference(keys))


def test_overlapping_outs_are_refused_when_keys_need_gradients(device):
    keys, whole = draw((100,), device).requires_grad_(), draw((101,), device)
    with pytest.raises(ValueError, match=r"out\[1\] overlaps another output"):
        lanesort.sort_by_key(keys, keys.detach(), out=(whole[:100], whole[1:]))


def test_out_that_overlaps_the_input(served, device):
    whole = draw((101,), device)
    expected = reference(whole[:100])
    assert_same(served.sort(whole[:100], out=(whole[1:], whole.new_empty(100, dtype=torch.int64))), expected)


def test_lazily_negated_and_parameters(served, device):
    x = torch.tensor([1.0, 3.0, 2.0], device=device)
    assert served.sort(torch._neg_view(x)).values.tolist() == [-3, -2, -1]
    assert served.sort(torch.nn.Parameter(x)).values.tolist() == [1, 2, 3]
    with torch.inference_mode():
        out = torch.empty_like(x), torch.empty_like(x, dtype=torch.int64)
        assert served.sort(x + 1, out=out).values.tolist() == [2, 3, 4]


@pytest.mark.parametrize("routed", [False, True])
@pytest.mark.parametrize(
    "call",
    [
        lambda sort, x: sort(x, 2),
        lambda sort, x: sort(x, "rows"),
        lambda sort, x: sort(x, descending=1),
        lambda sort, x: sort(x.tolist()),
        lambda sort, x: sort(x.to(torch.complex64)),
        lambda sort, x: sort(x.to_sparse()),
        lambda sort, x: sort(x, out=(x.double(), x.long())),
        lambda sort, x: sort(x, out=(x.clone(), x.int())),
        lambda sort, x: sort(x, out=x),
        lambda sort, x: sort(x, out=(x[:1].clone().expand(2, 3), x.long())),
        lambda sort, x: sort(x.clone().requires_grad_(), out=(x, x.long())),
    ],
)
def test_exception_types_are_torchs(device, routed, call):
    assert_raises_as_torch("sort", call, device, routed)


def test_routing_is_switched_and_counted(device):
    x = torch.rand(100, device=device)

    def served_by(call):
        lanesort.torch.stats(reset=True)
        call()
        return lanesort.torch.stats().served

    levels = torch.linspace(0, 1, 50, device=device)  # for only a few, torch may select instead of sorting
    quantiles = x.quantile(levels)
    assert served_by(x.sort) == 0
    lanesort.torch.enable(devices=(device,))
    try:
        for call in (x.sort, x.argsort, x.msort, lambda: x.quantile(levels)):
            assert served_by(call) == 1
        assert torch.equal(x.quantile(levels), quantiles)
        with lanesort.torch.enable(devices=(device,)):
            pass
        assert served_by(x.sort) == 1
    finally:
        lanesort.torch.disable()
    assert served_by(x.sort) == 0
    with pytest.raises(ValueError, match="'mps'"):
        lanesort.torch.enable(devices=("mps",))


def test_declined_calls_are_counted_once(device):
    lanesort.torch.stats(reset=True)
    assert lanesort.torch.sort(torch.empty(3, device="meta")).values.is_meta
    with lanesort.torch.enable(devices=(device,)), pytest.raises(Exception, match=r"(?i)complex"):
        lanesort.torch.sort(torch.ones(3, dtype=torch.complex64, device=device))
    assert lanesort.torch.stats() == (0, 2)


def test_array_interface_refusals(device):
    x = torch.ones(3, device=device)
    for keys, words in [
        (x.to_sparse(), "sparse"),
        (x.to("meta"), "meta"),
        (x.to(torch.float8_e5m2), "float8"),
    ]:
        with pytest.raises(TypeError, match=words):
            lanesort.sort(keys)
    with pytest.raises(RuntimeError, match="requires gradients"):
        lanesort.sort(x, out=x.clone().requires_grad_())


def test_without_the_exchange_table(device, monkeypatch):
    tensors = lanesort.torch._tensors
    monkeypatch.setattr(tensors.TENSORS, "hooks", tensors.TENSORS.hooks._replace(reader=tensors._to_capsule))
    x = draw((30, 2000), device)[1:, 1:]
    assert_same(lanesort.torch.sort(x), reference(x))
    assert lanesort.torch.sort(x.to("meta")).values.is_meta


@pytest.mark.parametrize("module", ["", "._sort", "._topk", "._unique", "._routing", "._redirect"])
def test_docstrings(module):
    result = doctest.testmod(sys.modules[f"lanesort.torch{module}"], extraglobs={"torch": torch})
    assert result.attempted and not result.failed
