"""Derivatives, vmap and compilation."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")

import lanesort.torch  # noqa: E402
from lanesort._core import INT32_INDICES  # noqa: E402
from tensors import assert_same  # noqa: E402


def distinct(device, *shape):
    order = torch.randperm(torch.Size(shape).numel(), generator=torch.Generator().manual_seed(0))
    return order.double().reshape(shape).to(device)


def test_derivatives(served, device):
    x = distinct(device, 3, 4).T.requires_grad_()

    def values(keys):
        return served.sort(keys, 0, True).values

    assert values(x).stride() == x.stride()
    assert torch.autograd.gradcheck(values, x, check_forward_ad=True, check_batched_grad=True)
    assert torch.autograd.gradgradcheck(lambda keys: values(keys) ** 2, x)


def test_function_transforms(served, device):
    x = torch.tensor([2.0, 0.0, 1.0], device=device)
    permutation = torch.eye(3, device=device)[[1, 2, 0]]
    for jacobian in (torch.func.jacrev, torch.func.jacfwd):
        assert torch.equal(jacobian(lambda keys: served.sort(keys).values)(x), permutation)


@pytest.mark.parametrize("dtype", [torch.float64, torch.int32])
def test_vmap(served, device, dtype):
    x = distinct(device, 3, 4, 5).to(dtype)
    batched = torch.vmap(lambda keys: tuple(served.sort(keys, 0)), in_dims=1, out_dims=1)(x)
    assert all(map(torch.equal, batched, served.sort(x, 0)))
    assert torch.equal(torch.vmap(torch.vmap(served.argsort))(x), served.argsort(x))
    assert torch.equal(torch.vmap(lambda key: served.sort(key).values)(x[0, 0]), x[0, 0])


@pytest.fixture
def compiled():
    """Inductor takes long, so these graphs are traced but not lowered. test_torch_export.py lowers two."""
    torch.compiler.reset()
    return lambda function: torch.compile(function, fullgraph=True, backend="aot_eager")


def test_compile(served, device, compiled):
    def top(keys):
        values, indices = served.sort(keys * 2, descending=True)
        return values[:, 0], indices[:, 0], served.argsort(keys)[:, -1]

    function = compiled(top)
    # The second length makes it dynamic.
    for length, needs_gradient in [(600, False), (700, False), (700, True)]:
        x = distinct(device, 2, length).requires_grad_(needs_gradient)
        lanesort.torch.stats(reset=True)
        largest, place, last = function(x)
        assert lanesort.torch.stats().served == 2
        assert torch.equal(largest, x.amax(1) * 2) and torch.equal(place, x.argmax(1))
        assert torch.equal(last, place)
    largest.sum().backward()
    assert torch.equal(x.grad, 2.0 * (x == x.amax(1, keepdim=True)).double())


def test_exported_graph_keeps_gradients(device):
    class Smallest(torch.nn.Module):
        def forward(self, keys):
            return lanesort.torch.sort(keys).values[0]

    x = torch.tensor([2.0, 0.0, 1.0], device=device)
    torch.export.export(Smallest(), (x,)).module()(x.requires_grad_()).backward()
    assert x.grad.tolist() == [0, 1, 0]


def test_array_interface_derivatives(device):
    keys = distinct(device, 6).requires_grad_()
    payload = distinct(device, 6, 2).requires_grad_()

    def reorder(*arrays):
        return lanesort.sort_by_key(*arrays, offsets=[0, 2, 6], descending=True)

    assert torch.autograd.gradcheck(reorder, (keys, payload), check_forward_ad=True)
    assert all(map(torch.equal, reorder(keys, payload), reorder(keys.detach(), payload.detach())))
    ids = keys.detach().to(torch.uint32)
    assert reorder(ids, payload, ids)[2].tolist() == reorder(keys)[0].tolist()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize(
    "function",
    [
        lambda x: lanesort.torch.sort(x).values,
        lambda x: lanesort.torch.sort(x[5, 5]).values,
        lambda x: lanesort.torch.topk(x, 100, 0).values,
        lambda x: lanesort.torch.unique(x, dim=1),
        lambda x: lanesort.top_k(x, 200, nan_largest=True, lengths=[150] * 256).values,
        lambda x: lanesort.sort_by_key(x[:, :16], x.reshape(256, 16, 16))[1],
    ],
)
def test_needing_gradients_changes_no_bit(device, dtype, function):
    x = torch.arange(-32768, 32768, dtype=torch.int16).view(dtype).reshape(256, 256).to(device)
    expected = function(x)
    result = function(x.requires_grad_())
    assert_same([result.detach()], [expected])
    assert result.stride() == expected.stride()


def test_sixteen_bit_floats_are_differentiated_batched_and_compiled(device, compiled):
    def weighted(keys):
        return (lanesort.torch.sort(keys, 0).values * weights).sum()

    x, weights = distinct(device, 2, 4, 3).bfloat16(), distinct(device, 4, 3).bfloat16()
    expected = weights.expand_as(x).gather(1, x.argsort(1).argsort(1))
    assert torch.equal(torch.vmap(torch.func.grad(weighted))(x), expected)
    assert torch.equal(torch.func.jacfwd(weighted)(x[0]), expected[0])
    keys = x[0].clone().requires_grad_()
    compiled(weighted)(keys).backward()
    assert torch.equal(keys.grad, expected[0])


@pytest.mark.filterwarnings("ignore:ComplexHalf")
@pytest.mark.parametrize("dtype", [torch.float8_e4m3fn, torch.complex32, torch.complex64, torch.bool])
def test_any_payload_follows_keys_that_need_gradients(device, dtype):
    keys, payload = distinct(device, 3, 4), (distinct(device, 3, 4, 2) % 5).float().to(dtype)
    expected = lanesort.sort_by_key(keys, payload)[1]
    assert_same([lanesort.sort_by_key(keys.requires_grad_(), payload)[1]], [expected])


def test_array_interface_compiles(device, compiled):
    def by_key(keys, payload):
        return lanesort.sort_by_key(keys, payload, axis=0)[1], lanesort.argsort(keys, index_dtype=torch.int32)

    arrays = distinct(device, 5, 3), distinct(device, 5, 3, 2)
    assert all(map(torch.equal, compiled(by_key)(*arrays), by_key(*arrays)))


def test_numpy_offsets_compile():
    offsets = np.array([0, 2])
    function = torch.compile(lambda x: lanesort.sort(x, offsets=offsets), fullgraph=True, backend="eager")
    assert function(torch.tensor([3, 1, 0])).tolist() == [1, 3, 0]


def test_out_under_compile_and_vmap(device):
    def with_outs(x):
        values, indices, in_place = torch.empty_like(x), torch.empty_like(x, dtype=torch.int64), x.clone()
        lanesort.sort(x, return_indices=True, out=(values, indices))
        return values, indices, lanesort.sort(in_place, out=in_place)

    x = distinct(device, 3, 4)
    values, indices = torch.sort(x)
    for function in (torch.compile(with_outs, fullgraph=True, backend="aot_eager"), torch.vmap(with_outs)):
        assert all(map(torch.equal, function(x), (values, indices, values)))


def test_writing_in_place_is_seen_by_autograd(device):
    weight, x = torch.ones(3, device=device, requires_grad=True), torch.rand(3, device=device)
    product = (weight * x).sum()
    lanesort.sort(x, out=x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.backward()


@pytest.mark.parametrize("name", ["sort", "argsort", "top_k", "unique", "unique with a size", "lexsort"])
def test_operators_are_well_formed(device, name):
    x, sorting = distinct(device, 3, 4).T, (0, 0, 0, None)
    arguments = {
        "sort": (x, *sorting),
        "argsort": (x, *sorting),
        "top_k": (x, INT32_INDICES, 0, 0, 2, None),
        "unique": (x, 0, 0, 31, None),
        "unique with a size": (x[0], INT32_INDICES, 0, 6, 5),
        "lexsort": (list(x), 0, 0, [0, 1, 0, 1]),
    }[name]
    operator = getattr(torch.ops.lanesort, name.split()[0]).v2
    assert set(torch.library.opcheck(operator, arguments).values()) == {"SUCCESS"}


@pytest.mark.parametrize("dtype", [torch.uint8, torch.uint16, torch.uint32, torch.uint64])
def test_top_k_fills_unsigned_keys_under_vmap(device, dtype):
    fill = torch.iinfo(dtype).max - 1
    x = torch.tensor([[1, 2, 3], [6, 5, 4]], dtype=dtype, device=device)
    values = torch.vmap(lambda row: lanesort.top_k(row, 3, lengths=2, fill=fill).values)(x)
    assert values.tolist() == [[2, 1, fill], [6, 5, fill]]


def test_top_k_of_segments_in_an_empty_batch(device):
    offsets = torch.tensor([0, 1, 4], device=device)
    top = torch.vmap(lambda row: tuple(lanesort.top_k(row, 3, offsets=offsets)))
    assert [part.shape for part in top(torch.ones(0, 4, device=device))] == [(0, 2, 3)] * 2


def test_topk_derivatives_and_vmap(served, device):
    x = distinct(device, 3, 4, 5)

    def values(keys):
        return served.topk(keys, 2, 1).values

    batched = torch.vmap(lambda keys: tuple(served.topk(keys, 2, 0, False)), in_dims=1, out_dims=1)(x)
    assert all(map(torch.equal, batched, served.topk(x, 2, 0, False)))
    assert torch.equal(torch.vmap(lambda key: served.topk(key, 1).values)(x[0, 0]), x[0, 0])
    x = x[0].requires_grad_()
    assert torch.autograd.gradcheck(values, x, check_forward_ad=True, check_batched_grad=True)
    assert torch.autograd.gradgradcheck(lambda keys: values(keys) ** 2, x)


def test_topk_compiles(served, device, compiled):
    function = compiled(lambda keys, k: tuple(served.topk(keys, k)))
    for length, k, needs_gradient in [(600, 2, False), (700, 3, True)]:
        x = distinct(device, length).requires_grad_(needs_gradient)
        lanesort.torch.stats(reset=True)
        values, indices = function(x, k)
        assert lanesort.torch.stats().served == 1
        assert values.tolist() == x[indices].tolist() == [length - 1 - i for i in range(k)]
    values.sum().backward()
    assert torch.equal(x.grad, (x >= length - k).double())


def test_unique_compiles(served, device, compiled):
    function = compiled(lambda keys: served.unique(keys, return_inverse=True, return_counts=True))
    for keys, counts in [([5, 2, 5, 5], [1, 3]), ([1, 2, 0, 1], [1, 2, 1])]:
        lanesort.torch.stats(reset=True)
        found = function(torch.tensor(keys, device=device))
        assert lanesort.torch.stats().served == 1
        assert (found[0][found[1]].tolist(), found[2].tolist()) == (keys, counts)


def test_padding_has_no_gradient(device):
    x = distinct(device, 2, 4).requires_grad_()
    for function in (
        lambda keys: lanesort.top_k(keys, 3, lengths=[4, 1]).values,
        lambda keys: lanesort.top_k(keys, 5, lengths=[4, 1], sorted=False, fill=-2.5).values,
        lambda keys: lanesort.top_k(keys, 3, axis=None, offsets=[1, 2, 8], fill=9).values,
        lambda keys: lanesort.group_by(keys, axis=0, size=3).values,
        lambda keys: lanesort.unique(keys),
    ):
        assert torch.equal(function(x), function(x.detach()))
        assert torch.autograd.gradcheck(function, x, check_forward_ad=True)


def test_changing_one_result_of_group_by_leaves_the_others(device):
    x = distinct(device, 3).requires_grad_()
    groups = lanesort.group_by(torch.tensor([1, 0, 1], device=device), num_groups=2)
    first = x.gather(0, groups.order)[0]
    groups.inverse_indices.zero_(), groups.counts.zero_()
    first.backward()
    assert x.grad.tolist() == [0, 1, 0] and groups.offsets.tolist() == [0, 1, 3]


def test_array_interface_vmap(device):
    x, lengths = distinct(device, 3, 6), torch.tensor([6, 0, 2], device=device)

    def functions(keys, length):
        top = lanesort.top_k(keys, 3, lengths=length)
        top += lanesort.top_k(keys, 2, offsets=torch.stack([0 * length, length]), fill=-1)
        return *top, lanesort.top_k(x[0], 3, lengths=length).indices, lanesort.lexsort([x[0], keys % 2])

    expected = [torch.stack(each) for each in zip(*map(functions, x, lengths), strict=True)]
    assert all(map(torch.equal, torch.vmap(functions)(x, lengths), expected))


def test_serving_options_of_top_k_compile(device, compiled):
    x, lengths = distinct(device, 3, 6), torch.tensor([6, 0, 2], device=device)

    def select(keys):
        return tuple(lanesort.top_k(keys, 8, lengths=lengths, sorted=False, fill=-torch.inf, check=False))

    assert all(map(torch.equal, compiled(select)(x), select(x)))


def test_grouping_compiles(device, compiled):
    def route(scores):
        experts = lanesort.top_k(scores, 2).indices
        groups = lanesort.group_by(experts, num_groups=4)
        return groups.order, groups.offsets, lanesort.lexsort([scores[:, 0], experts[:, 0]], descending=True)

    scores = distinct(device, 9, 4)
    assert all(map(torch.equal, compiled(route)(scores), route(scores)))
